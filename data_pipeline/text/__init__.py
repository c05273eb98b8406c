"""Text to blocks, sentences and tokens."""
