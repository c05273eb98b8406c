"""Grids of runs, and their tables beside the paper's."""
