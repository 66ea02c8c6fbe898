"""Exact figures, for any game that has a solver."""
