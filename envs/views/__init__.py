"""The interfaces to a game, each written once for any game. `envs.make*` build them."""
