"""The agents of Voilà l'ours. Reach them through `agents.load`."""

from typing import Any, cast

from zoobreak.agents.exact.solving import Optimal
from zoobreak.agents.heuristic import heuristic_factory
from zoobreak.agents.registry import BestPlay, GameAgents, Solver
from zoobreak.agents.search.monte_carlo import search_factory
from zoobreak.agents.voila_lours import solver
from zoobreak.agents.voila_lours.heuristics import novice, scripted
from zoobreak.envs.engine.registry import read_keywords


def _network(width: int, depth: int, history: bool) -> Any:
    from zoobreak.agents.voila_lours.network import VoilaNetwork

    return VoilaNetwork(width, depth)  # The history adds nothing here.


AGENTS = GameAgents(
    factories={
        "novice": heuristic_factory(novice),
        "scripted": heuristic_factory(scripted),
        "search": search_factory(scripted, simulations=30_000),
        "optimal": lambda game, rules: Optimal(*read_keywords(game, rules)),
    },
    network=_network,
    solver=cast(Solver, solver),
    best_play=cast(BestPlay, solver),
)
