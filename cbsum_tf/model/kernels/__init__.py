"""The loops and the projection that training spends its time in.

Each has a plain statement, and a tuned one with the same arguments and results.
"""
