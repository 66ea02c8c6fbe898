"""The agents of Pingvasion. Reach them through `agents.load`."""

from typing import Any, cast

from zoobreak.agents.heuristic import heuristic_factory
from zoobreak.agents.pingvasion import attacker, solver
from zoobreak.agents.pingvasion.heuristics import novice, scripted
from zoobreak.agents.pingvasion.solver.equilibrium import Equilibrium
from zoobreak.agents.registry import GameAgents, SearchAttack, Solver
from zoobreak.agents.search.monte_carlo import search_factory
from zoobreak.envs.pingvasion.options import PingvasionOptions


def _network(width: int, depth: int, history: bool) -> Any:
    from zoobreak.agents.pingvasion.network import PingvasionNetwork

    return PingvasionNetwork(width, depth, history)


def _expert(game: str, rules: dict[str, object], simulations: object = None) -> object:
    from zoobreak.agents.pingvasion.planning.planner import Expert  # It loads torch.

    return Expert(PingvasionOptions.read(rules), simulations)


AGENTS = GameAgents(
    factories={
        "novice": heuristic_factory(novice),
        "scripted": heuristic_factory(scripted),
        "search": search_factory(scripted, simulations=1200),
        "expert": _expert,
        "equilibrium": Equilibrium,
    },
    network=_network,
    solver=cast(Solver, solver),
    seats_are_alike=True,  # Both choose at once, and each sees the table from its own side.
    search_attack=cast(SearchAttack, attacker),
)
