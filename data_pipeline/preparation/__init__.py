"""Rows to TFRecords, a vocabulary and a report."""
