"""The agents of Pingvasion. Reach them through `agents.load`."""

from typing import TYPE_CHECKING, cast

from agents.heuristic import heuristic_factory
from agents.pingvasion import novice, scripted, solver
from agents.pingvasion.solver import equilibrium
from agents.registry import GameAgents, Solver
from agents.search.monte_carlo import search_factory
from envs.pingvasion.options import PingvasionOptions

if TYPE_CHECKING:
    from torch import nn


def _network(width: int, depth: int, history: bool) -> "nn.Module":
    from agents.pingvasion.network import GameNetwork

    return GameNetwork(width, depth, history)


def _expert(game: str, rules: dict[str, object], simulations: object = None) -> object:
    from agents.pingvasion.planning.planner import Expert  # Only a neural agent loads torch.

    return Expert(PingvasionOptions.read(rules), simulations)


AGENTS = GameAgents(
    factories={
        "novice": heuristic_factory(novice.choose),
        "scripted": heuristic_factory(scripted.choose),
        "search": search_factory(scripted.choose, default_simulations=1200),
        "expert": _expert,
        "equilibrium": equilibrium.build,
    },
    network=_network,
    solver=cast(Solver, solver),
)
