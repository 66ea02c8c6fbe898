"""Private: the contract for a game, and the compiled core that runs any game under all views."""
