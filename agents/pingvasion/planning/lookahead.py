"""What each card is worth to seat 0, over a belief. Values are shares of the win.

Every seat chooses from its own observation, so no line of play relies on a hidden card. Before the
last round, a card is followed by the guide's play for a few rounds, and a critic judges the rest.
The last round is short enough to try the seat's later choices too (expectimax).
"""

import numpy as np

from zoobreak.agents.networks.kernel_agent import KernelAgent
from zoobreak.agents.pingvasion.planning.beliefs import Belief
from zoobreak.agents.search.worlds import copies, grouped, hashes, shown_to
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import Agent, Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import SeatedAgents

# Of the estimates after this round and the next: later ones are truer, and earlier ones steadier.
_ROUND_WEIGHTS = (1, 2)
_MARGIN_SCALE = 3.0  # Points of lead, by which the odds of a distant win grow e-fold.
_LATER_CANDIDATES = 4  # cards that are tried at a later choice of the last round
_FEWEST_ALIKE = 3  # worlds that must look alike for that: among fewer, choosing would be peeking
_PRIOR_WEIGHT = 0.1  # wins in one world that make up for an e-fold lower probability
_LEAST_PROBABILITY = 1e-9
_DECIMALS = 3  # of log-probabilities, so that rounding does not choose among equal cards


class Lookahead:
    """`guide` ranks seat 0's cards by its probabilities, and `model` plays the other seats."""

    def __init__(self, guide: Agent, model: Agent, critic: KernelAgent) -> None:
        self._guide, self._model, self._critic = guide, model, critic

    def candidates(self, observation: Batch, count: int) -> tuple[Array, Array]:
        """Returns the guide's best cards in each row, and their head starts: -inf if masked."""
        chances = np.maximum(self._guide.probabilities(observation), _LEAST_PROBABILITY)
        priors = np.where(observation["action_mask"], np.log(chances).round(_DECIMALS), -np.inf)
        cards = np.argsort(-priors, axis=1, kind="stable")[:, :count]
        return cards, _PRIOR_WEIGHT * np.take_along_axis(priors, cards, axis=1)

    def wins(self, belief: Belief, cards: Array) -> Array:
        """Returns the weighted sum of each card's values. All cards meet the same worlds."""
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
        cards, totals = self.candidates(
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


def _smoothed_shares(worlds: GameBatch) -> Array:
    """While cards are still to be drawn, the margin says more than who won by it."""
    scores = worlds.results(worlds.rows).scores
    margins = scores[:, 0] - scores[:, 1:].max(axis=1)
    return 1 / (1 + np.exp(-margins / _MARGIN_SCALE))  # type: ignore[no-any-return]
