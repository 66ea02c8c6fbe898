"""The agent that searches: it draws a belief, tries its guide's best cards, and plays the best."""

import math
from functools import cached_property

import numpy as np

from zoobreak.agents.networks import pretrained
from zoobreak.agents.networks.kernel_agent import KernelAgent, sped_up
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.pingvasion.planning.beliefs import (
    Belief,
    informed_belief,
    plain_belief,
    take_back_face_down,
)
from zoobreak.agents.pingvasion.planning.habits import Habits
from zoobreak.agents.pingvasion.planning.lookahead import Lookahead
from zoobreak.agents.search.worlds import AskedOnce, hashes
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import forced_actions, one_hot
from zoobreak.envs.engine.agent import Agent, Batch
from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.game import Array, Options, wants_history
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.observation import OBSERVATION
from zoobreak.envs.pingvasion.options import MAX_ROUNDS

MAX_SIMULATIONS = 1_000_000
_EXPERT_SIMULATIONS = 3200  # times seats, since a playout costs in proportion to them
_DECISIVE_ROUNDS = 3  # the last ones, in which search gains most
_CANDIDATES = 8
_MOST_WORLDS = 512  # at a time, which bounds the memory


def playouts_for_move(simulations: int, rounds_left: int) -> int:
    """Returns a move's budget. Each round before the decisive ones gets half of the next one's."""
    return simulations >> max(rounds_left - _DECISIVE_ROUNDS, 0)


class Planner:
    """Plays by `guide` with search on top, and expects the other seats to play as `model` does.

    Each observation is searched on its own and seeds its own worlds, so the answer never varies.
    """

    def __init__(
        self, guide: ModuleAgent, model: Agent, options: Options, simulations: object
    ) -> None:
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._guide = sped_up(ModuleAgent(guide.module, False, guide.observation))
        self._model, self._options = AskedOnce(sped_up(model)), options
        critic = KernelAgent(pretrained.build(GAME.name, options.model_dump()))
        self._lookahead = Lookahead(self._guide, self._model, critic)

    def probabilities(self, observation: Batch) -> Array:
        vectors, masks = observation["observation"], observation["action_mask"]
        actions, free = forced_actions(masks)
        with torch_threads(1):  # Its batches are too small for more.
            for row, key in zip(free, hashes(vectors[free]), strict=True):
                actions[row] = self._choose(vectors[row], masks[row], key)
        return one_hot(actions, masks)

    @cached_property
    def _habits(self) -> Habits:
        return Habits(self._model, self._options)

    def _choose(self, vector: Array, mask: Array, key: rng.Key) -> int:
        """Chooses by sequential halving: each share of the budget drops the worse half."""
        seen = OBSERVATION.named(vector[: OBSERVATION.size])
        rounds_left = round(((seen["rounds"] - seen["round"]) * MAX_ROUNDS).item())
        budget = playouts_for_move(self.simulations, rounds_left)
        affordable = max(math.isqrt(budget) // 2, 2) if budget > 1 else 1
        shown = vector[: GAME.layout(wants_history(self._guide)).size]
        (cards,), (totals,) = self._lookahead.candidates(
            {"observation": shown[None], "action_mask": mask[None]},
            min(_CANDIDATES, affordable, int(mask.sum())),
        )
        halvings = math.ceil(math.log2(len(cards)))
        for share_key in rng.branches(key, range(halvings)):
            totals += self._wins(vector, cards, budget // halvings // len(cards), share_key)
            kept = np.argsort(-totals, kind="stable")[: (len(cards) + 1) // 2]
            cards, totals = cards[kept], totals[kept]
        return int(cards[0])

    def _wins(self, vector: Array, cards: Array, worlds: int, key: rng.Key) -> Array:
        wins = np.zeros(len(cards))
        for first in range(0, worlds, _MOST_WORLDS):
            count = min(worlds - first, _MOST_WORLDS)
            belief = self._belief(vector, count, rng.branches(key, first)[0])
            take_back_face_down(belief.worlds)
            wins += self._lookahead.wins(belief, cards)
        return wins

    def _belief(self, vector: Array, count: int, key: rng.Key) -> Belief:
        return plain_belief(vector, count, key, self._habits)


class Expert(Planner):
    """`pretrained` with search on top. It expects `pretrained` in the other seats too."""

    def __init__(self, options: Options, simulations: object = None) -> None:
        if simulations is None:
            simulations = _EXPERT_SIMULATIONS // options.num_players
        policy = pretrained.build(GAME.name, options.model_dump())
        super().__init__(policy, policy, options, simulations)
        self.provenance = policy.provenance | {"settings": {"simulations": self.simulations}}
        self.trained_rules = policy.trained_rules
        touch("expert")

    def probabilities(self, observation: Batch) -> Array:
        touch("expert")
        return super().probabilities(observation)


class Attacker(Planner):
    """A planner that is sure of its model, and so infers the hidden cards from the others' play."""

    observation = "history"

    @cached_property
    def _choices(self) -> dict[int, int]:
        return {}  # Small games repeat their positions.

    def _choose(self, vector: Array, mask: Array, key: rng.Key) -> int:
        if key not in self._choices:
            self._choices[key] = super()._choose(vector, mask, key)
        return self._choices[key]

    def _belief(self, vector: Array, count: int, key: rng.Key) -> Belief:
        return informed_belief(vector, count, key, self._habits, self._model)
