"""`search`: Monte Carlo search with `scripted` in the playouts."""

from typing import Any

from agents._search import Search
from agents.pingvasion import scripted


def build(game: str, rules: dict[str, Any], simulations: object = 1200) -> Search:
    return Search(game, scripted.choose, simulations)
