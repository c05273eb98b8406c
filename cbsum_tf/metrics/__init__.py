"""Scores of summaries. Nothing here imports TensorFlow."""
