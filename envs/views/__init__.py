"""Private: the interfaces to a game, each written once for any game. `envs.make*` build them."""

__all__: list[str] = []
