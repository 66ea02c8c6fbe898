"""What each decision of sampled games loses against best play."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.evaluation.deals import Deals, is_compiled
from zoobreak.agents.evaluation.matches import Match
from zoobreak.agents.evaluation.result import Mistake
from zoobreak.agents.evaluation.statistics import OVER_LOSSES, Sample, loss_interval
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import name_of
from zoobreak.envs.engine.actions import forced_actions
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.game import Array, State

MISTAKES_KEPT = 5
_ROUNDING = 1e-6  # a smaller loss is no mistake


class _Ranked(NamedTuple):
    rank: tuple[float, int, int, int]  # costliest first, then by deal, seat and step
    in_words: Callable[[], Mistake]  # That is slow, and most are soon outranked.


class Regret:
    """Sums the losses by place in the line-up and by kind, and keeps the agent's costliest."""

    def __init__(self, match: Match) -> None:
        self._match, self._kinds = match, list(solving.mistake_kinds(match.game))
        self._team = Sample()
        self._places = [Sample() for _ in match.lineup]
        self._parts = [[Sample() for _ in self._kinds] for _ in match.lineup]
        self._mistakes: dict[bytes, _Ranked] = {}  # by observation, so that none comes twice
        self._is_compiled = is_compiled(match)
        self._ranking = threading.Lock()
        self._best_play = float(solving.best_play(match.game, match.options))  # before any thread

    def play(self, deals: Deals) -> tuple[Array, Array]:
        """Gives the shares, and the losses for `add`. Several threads may call it at once."""
        losses = np.zeros((len(deals.games.rows), len(self._places), len(self._kinds)))
        return deals.play(partial(self._watch, deals, losses)), losses

    def add(self, deals: Deals, losses: Array) -> tuple[Array, Array]:
        """Gives the team's regret in each deal, and the agent's own in each game."""
        parts = deals.by_place(losses).mean(axis=1)
        by_place = parts.sum(axis=2)
        team = by_place.sum(axis=1)
        self._team.add(team)
        for place, samples in enumerate(self._parts):
            self._places[place].add(by_place[:, place])
            for kind, sample in enumerate(samples):
                sample.add(parts[:, place, kind])
        own = self._is_agent(deals, deals.games.rows[:, None], np.arange(len(self._places)))
        return team, (losses.sum(axis=2) * own).sum(axis=1)

    def summary(self) -> dict[str, Any]:
        match = self._match
        parts = np.array([[sample.mean for sample in samples] for samples in self._parts])
        return {
            "best_play": self._best_play,
            **self._figures(self._team, parts.sum(axis=0)),
            "regret_interval": OVER_LOSSES,
            "regret_by_seat": [
                {"agent": name_of(agent), **self._figures(sample, by_kind)}
                for agent, sample, by_kind in zip(match.lineup, self._places, parts, strict=True)
            ],
            "mistakes": [mistake.in_words() for mistake in self._mistakes.values()],
        }

    def _figures(self, sample: Sample, by_kind: Array) -> dict[str, Any]:
        return {
            "regret": sample.mean,
            "regret_ci95": list(loss_interval(sample)),
            "regret_by_kind": dict(zip(self._kinds, by_kind.tolist(), strict=True)),
        }

    def _is_agent(self, deals: Deals, rows: Array, seats: Array) -> Array:
        is_agent = np.array([agent is self._match.lineup[0] for agent in self._match.lineup])
        return is_agent[(seats - deals.seat_of[rows]) % len(is_agent)]

    def _watch(
        self,
        deals: Deals,
        losses: Array,
        rows: Array,
        observation: dict[str, Array],
        probabilities: Array,
        actions: Array,
    ) -> None:
        match, vectors, masks = self._match, observation["observation"], observation["action_mask"]
        if not self._is_compiled or vectors.shape[1] != match.game.layout(history=False).size:
            vectors, masks = deals.games.observe(rows)  # The agent may have written into its own.
        free = forced_actions(masks)[1]  # A forced move loses nothing.
        rows, vectors, masks, probabilities = (
            array.take(free, axis=0) for array in (rows, vectors, masks, probabilities)
        )
        seats = deals.games.field("seat")[rows]
        observation = {"observation": vectors, "action_mask": masks}
        lost = solving.expected_losses(match.game, match.options, observation, probabilities)
        losses[rows, seats] += lost
        costs = np.einsum("ij->i", lost) * self._is_agent(deals, rows, seats)
        candidates = np.flatnonzero(costs >= self._least_cost())
        for i in candidates[np.argsort(-costs[candidates], kind="stable")]:
            if costs[i] < self._least_cost():
                break
            with self._ranking:
                self._consider(deals, rows[i], vectors[i].tobytes(), lost[i], probabilities[i])

    def _least_cost(self) -> float:
        if len(self._mistakes) < MISTAKES_KEPT:
            return _ROUNDING
        return -next(reversed(self._mistakes.values())).rank[0]

    def _consider(
        self, deals: Deals, row: int, key: bytes, lost: Array, probabilities: Array
    ) -> None:
        step = int(deals.games.field("steps")[row])
        rank = (-float(lost.sum()), int(deals.deal_of[row]), int(deals.seat_of[row]), step)
        if key in self._mistakes and self._mistakes[key].rank < rank:
            return
        vectors, masks = deals.games.observe(np.array([row]))
        seen, state = {"observation": vectors, "action_mask": masks}, deals.games.position(row)
        in_words = partial(self._in_words, rank[1], state, seen, lost, probabilities.copy())
        mistakes = self._mistakes | {key: _Ranked(rank, in_words)}  # Other threads read the old.
        ranked = sorted(mistakes.items(), key=lambda item: item[1].rank)
        self._mistakes = dict(ranked[:MISTAKES_KEPT])

    def _in_words(
        self, deal: int, state: State, observation: Batch, lost: Array, probabilities: Array
    ) -> Mistake:
        game = self._match.game
        values = solving.action_values(game, self._match.options, observation)[0]
        best = int(np.nanargmax(values))
        chosen = int(np.nanargmax(probabilities * (values[best] - values)))
        return {
            "cost": float(lost.sum()),
            "kind": self._kinds[lost.argmax()],
            "action": game.action_name(state, chosen),
            "probability": float(probabilities[chosen]),
            "value": float(values[chosen]),
            "best_action": game.action_name(state, best),
            "best_value": float(values[best]),
            "position": game.text(state, int(state.seat)),
            "deal": deal,
        }
