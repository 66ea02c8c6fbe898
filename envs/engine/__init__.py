"""The contract for a game, and the compiled batch that runs any game under all views."""
