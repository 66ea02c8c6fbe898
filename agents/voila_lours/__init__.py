"""Private: the agents of one game. Reach them through `agents.load`."""

__all__: list[str] = []
