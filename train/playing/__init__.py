"""A person at the terminal, in a game with agents."""
