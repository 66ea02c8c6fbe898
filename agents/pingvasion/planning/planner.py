"""The agent that searches: it draws a belief, tries its guide's best cards, and plays the best.

Every seat chooses from its own observation, so no line of play relies on a hidden card. Before the
last round, a card is followed by the guide's play for a few rounds, and a critic judges the rest.
The last round is short enough to try the seat's later choices too (expectimax).
"""

import math
from functools import cached_property

import numpy as np

from zoobreak.agents.networks import pretrained
from zoobreak.agents.networks.kernel_agent import KernelAgent, sped_up
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.pingvasion.planning import beliefs
from zoobreak.agents.pingvasion.planning.habits import Habits
from zoobreak.agents.search.worlds import AskedOnce, copies, grouped, hashes, shown_to
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import forced_actions, one_hot
from zoobreak.envs.engine.agent import Agent, Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.game import Array, Options, wants_history
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.observation import OBSERVATION
from zoobreak.envs.pingvasion.options import MAX_ROUNDS

MAX_SIMULATIONS = 1_000_000
_EXPERT_SIMULATIONS = 3200  # times seats, since a playout costs in proportion to them
_DECISIVE_ROUNDS = 3  # the last ones, in which search gains most
_CANDIDATES = 8
_MOST_WORLDS = 512  # at a time, which bounds the memory

# Of the estimates after this round and the next: later ones are truer, and earlier ones steadier.
_ROUND_WEIGHTS = (1, 2)
_MARGIN_SCALE = 3.0  # Points of lead, by which the odds of a distant win grow e-fold.
_LATER_CANDIDATES = 4  # cards that are tried at a later choice of the last round
_FEWEST_ALIKE = 3  # worlds that must look alike for that: among fewer, choosing would be peeking
_PRIOR_WEIGHT = 0.1  # wins in one world that make up for an e-fold lower probability
_LEAST_PROBABILITY = 1e-9
_DECIMALS = 3  # of log-probabilities, so that rounding does not choose among equal cards


def playouts_for_move(simulations: int, rounds_left: int) -> int:
    """Returns a move's budget. Each round before the decisive ones gets half of the next one's."""
    return simulations >> max(rounds_left - _DECISIVE_ROUNDS, 0)


class Planner:
    """Plays by `guide` with search on top, and expects the other seats to play as `model` does.

    Each observation is searched on its own and seeds its own worlds, so the answer never varies.
    In those worlds it is seat 0.
    """

    def __init__(
        self, guide: ModuleAgent, model: Agent, options: Options, simulations: object
    ) -> None:
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._guide = sped_up(ModuleAgent(guide.module, False, guide.observation))
        self._model, self._options = AskedOnce(sped_up(model)), options
        self._critic = KernelAgent(pretrained.build(GAME.name, options.model_dump()))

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
        (cards,), (totals,) = self._candidates(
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
            beliefs.take_back_face_down(belief.worlds)
            wins += self._wins_in(belief, cards)
        return wins

    def _belief(self, vector: Array, count: int, key: rng.Key) -> beliefs.Belief:
        return beliefs.plain_belief(vector, count, key, self._habits)

    def _candidates(self, observation: Batch, count: int) -> tuple[Array, Array]:
        """Returns the guide's best cards in each row, and their head starts: -inf if masked."""
        chances = np.maximum(self._guide.probabilities(observation), _LEAST_PROBABILITY)
        priors = np.where(observation["action_mask"], np.log(chances).round(_DECIMALS), -np.inf)
        cards = np.argsort(-priors, axis=1, kind="stable")[:, :count]
        return cards, _PRIOR_WEIGHT * np.take_along_axis(priors, cards, axis=1)

    def _wins_in(self, belief: beliefs.Belief, cards: Array) -> Array:
        """Returns the weighted sum of each card's shares of the win, all in the same worlds."""
        self._let_others_move(belief.worlds)
        rows, tried = np.divmod(np.arange(len(belief.weights) * len(cards)), len(cards))
        worlds, s = copies(belief.worlds, rows), belief.worlds.position()
        worlds.step(worlds.rows, cards[tried])
        rounds_left = range(s["round"], s.rounds)
        if len(rounds_left) == 1:
            values = self._best_endings(worlds, belief.weights[rows], lines=tried)
        else:
            values = self._played_ahead(worlds, rounds_left[: len(_ROUND_WEIGHTS)])
        return np.bincount(tried, belief.weights[rows] * values)

    def _played_ahead(self, worlds: GameBatch, horizon: range) -> Array:
        rounds, estimates = worlds.field("round"), []
        for current in horizon:
            self._let_others_move(worlds)
            while len(rows := np.flatnonzero(rounds == current)):
                chances = self._guide.probabilities(shown_to(self._guide, worlds, rows))
                worlds.step(rows, chances.argmax(axis=1))
                self._let_others_move(worlds)
            over = worlds.field("over").all()
            estimates.append(_smoothed_shares(worlds) if over else self._judged(worlds))
        return np.average(estimates, axis=0, weights=_ROUND_WEIGHTS)

    def _judged(self, worlds: GameBatch) -> Array:
        """The critic sees the hidden cards of a world, as it saw the real ones in training."""
        _, rewards = self._critic.outputs(worlds.observe(worlds.rows)[0], worlds.states)
        players = worlds.options.num_players
        return np.asarray((rewards * (players - 1) + 1) / players)

    def _best_endings(self, worlds: GameBatch, weights: Array, lines: Array) -> Array:
        """Returns each world's result, if seat 0 makes one best choice for worlds that look alike.

        `lines` tells apart the worlds in which it has so far chosen or seen something else.
        """
        self._let_others_move(worlds)
        if worlds.field("over").all():  # It has equally many choices left in every world.
            return worlds.results(worlds.rows).shares[:, 0]
        observation = shown_to(self._guide, worlds, worlds.rows)
        first, groups = grouped(rng.branches(hashes(observation["observation"]), lines))
        cards, totals = self._candidates(
            {k: v[first] for k, v in observation.items()}, _LATER_CANDIDATES
        )
        totals[np.bincount(groups) < _FEWEST_ALIKE, 1:] = -np.inf

        rows, ranks = np.nonzero(np.isfinite(totals)[groups])
        choices = groups[rows], ranks
        after = copies(worlds, rows)
        after.step(after.rows, cards[choices])
        results = np.zeros((len(groups), _LATER_CANDIDATES))
        results[rows, ranks] = self._best_endings(
            after, weights[rows], lines=np.ravel_multi_index(choices, cards.shape)
        )
        np.add.at(totals, groups, weights[:, None] * results)
        return results[worlds.rows, totals.argmax(axis=1)[groups]]  # type: ignore[no-any-return]

    def _let_others_move(self, worlds: GameBatch) -> None:
        """Until seat 0 is to move, as it is when a round begins."""
        seated = SeatedAgents(worlds, [self._model])
        seated.lineups[:, 1:] = 0
        seated.play(worlds.rows)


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

    def _belief(self, vector: Array, count: int, key: rng.Key) -> beliefs.Belief:
        return beliefs.informed_belief(vector, count, key, self._habits, self._model)


def _smoothed_shares(worlds: GameBatch) -> Array:
    """While cards are still to be drawn, the margin says more than who won by it."""
    scores = worlds.results(worlds.rows).scores
    margins = scores[:, 0] - scores[:, 1:].max(axis=1)
    return 1 / (1 + np.exp(-margins / _MARGIN_SCALE))  # type: ignore[no-any-return]
