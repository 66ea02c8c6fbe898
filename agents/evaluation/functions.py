"""The public ways to score agents."""

from collections.abc import Sequence
from typing import Any

from agents.evaluation.document import DEFAULT_GAMES, evaluation_document
from agents.evaluation.result import Result
from agents.loading import AgentLike
from envs.inputs.errors import InputError
from envs.inputs.files import PathLike

Opponents = AgentLike | Sequence[AgentLike] | None


def evaluate(
    agent: AgentLike,
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    exact: bool = False,
    regret: bool | None = None,
    progress: bool = False,
    save_deals: PathLike | None = None,
    save_records: PathLike | None = None,
    **rules: Any,
) -> Result:
    """The agent's mean share of the win, with each deal played from every seat.

    Agents are names or objects. `against` fills the other seats: one agent, a list from the left
    neighbour on, or "self". By default it is "self" in cooperative play, and else "scripted".
    `games` is rounded up to whole deals. `exact` sums over all outcomes instead. `regret` is by
    default measured wherever best play is known. `save_deals` names a CSV file for each deal's
    result, and `save_records` a folder for sample games and the worst ones.
    """
    settings = {"exact": exact, "regret": regret, "progress": progress, **rules}
    settings |= {"save_deals": save_deals, "save_records": save_records}
    return _one_result(agent, game, against, games, seed, settings)


def compare(
    agent: AgentLike,
    other: AgentLike,
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    **settings: Any,
) -> Result:
    """`evaluate` for two agents on the same deals, with the same keywords.

    The result is `agent`'s. It also has `other`'s, and their paired `difference` in win rate.
    """
    if other is None:
        raise InputError("compare needs a second agent, not None")
    return _one_result(agent, game, against, games, seed, settings, compare=other)


def evaluate_seeds(
    policies: Sequence[AgentLike],
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    **settings: Any,
) -> Result:
    """`evaluate` for one policy from each training seed, with the same keywords.

    The result is their mean, with an interval over seeds. `seeds` holds each one's own result.
    """
    return _one_result(policies, game, against, games, seed, settings, pool=True)


def _one_result(
    agent: Any,
    game: str,
    against: Any,
    games: int,
    seed: int | None,
    settings: dict[str, Any],
    **design: Any,
) -> Result:
    document = evaluation_document(agent, game, [against], games, seed, **design, **settings)
    return document["results"][0]
