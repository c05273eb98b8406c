"""Beam search, sampling and their constraints, over word ids."""
