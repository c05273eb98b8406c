"""Summaries from a trained model: the text-to-text graph, its export, and `Summarizer`."""
