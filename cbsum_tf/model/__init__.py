"""The network, its losses and its search.

Shapes: B batch, S source, T target, V vocabulary, K beam, E embedding, H hidden, A attention.
"""
