"""Learning, and the commands. Each public module lists its public names in `__all__`."""
