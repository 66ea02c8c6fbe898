"""The game in words and in pictures."""
