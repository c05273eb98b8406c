"""The analyses of sections 5.1 and 6 of the paper, and a view of the attention."""
