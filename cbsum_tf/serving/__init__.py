"""Exports, and summaries from a trained model."""
