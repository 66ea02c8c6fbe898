"""The built-in networks' passes as compiled code, for training and search on the CPU.

These networks are so small that torch spends most of its time between matrix products, and much
of that holding Python's lock. The torch modules own the weights, and tests hold both ways equal.
"""
