"""The true shares of two agents, and that of a best response."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from zoobreak.agents.pingvasion.solver.asking import Asker
from zoobreak.agents.pingvasion.solver.hands import hands_of, plan_shape
from zoobreak.agents.pingvasion.solver.showdown import play_values
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion.options import PingvasionOptions

EVEN_SHARE = 0.5


def exact_shares(options: PingvasionOptions, lineup: Sequence[Any], progress: bool) -> Array:
    agent, rival = lineup
    if agent is rival:
        return np.full(2, EVEN_SHARE)  # The seats are alike.
    plan = np.empty(plan_shape(options.zones))
    for gift, part in enumerate(_plan_by_gift(options, agent, "Asking the agent", progress)):
        plan[gift] = part
    share = 0.0
    for received, part in enumerate(_plan_by_gift(options, rival, "Asking its rival", progress)):
        share += np.einsum("gks,gks->", plan[:, received], play_values(options, received, part))
    return np.array([share, 1 - share])


def response_share(options: PingvasionOptions, agent: Any, seat: int, progress: bool) -> float:
    return best_share(options, _plan_by_gift(options, agent, "Best response", progress))


def best_share(options: PingvasionOptions, rivals_plan: Iterable[Array]) -> float:
    """Returns the share of a seat that chooses the best play, and before that the best gift."""
    hands = hands_of(options.zones)
    gift_values = np.zeros(hands.hand_of.shape)  # [gift, kept]
    for received, part in enumerate(rivals_plan):
        gift_values += play_values(options, received, part).max(axis=-1)
    return float(gift_values[hands.gifts, hands.kept].max(axis=-1).sum())


def _plan_by_gift(
    options: PingvasionOptions, agent: Any, status: str, progress: bool
) -> Iterator[Array]:
    gifts = len(hands_of(options.zones).pairs)
    with progress_bar(status, gifts, progress) as advance:
        asker = Asker(options, agent)
        for gift in range(gifts):
            yield asker.plan(gift)
            advance(1)
