"""One seat in each game against agents: what the single-seat and vector views share."""

from typing import Any, NamedTuple

import numpy as np

from envs.engine import rng
from envs.engine.actions import UniformPolicy
from envs.engine.batch import NO_SCRIPT, GameBatch
from envs.engine.game import Array
from envs.engine.seating import LEARNER, SeatedAgents, distinct, rotated
from envs.inputs.errors import InputError
from envs.inputs.validation import whole_number


class Timestep(NamedTuple):
    """What the learner gets of each game."""

    observations: Array
    rewards: Array
    terminated: Array
    infos: dict[str, Array]


class OneSeat:
    def __init__(self, games: GameBatch, others: Any, seat: int | None) -> None:
        players = games.options.num_players
        if not isinstance(others, list | tuple):
            others = [UniformPolicy() if others is None else others] * (players - 1)
        if len(others) != players - 1:
            raise InputError(f"others must be one agent or {players - 1}, not {len(others)}")
        agents, indices = distinct(others)
        self.games, self.seated = games, SeatedAgents(games, agents)
        self._lineup = [LEARNER, *indices]
        self._seat = None if seat is None else whole_number("seat", seat, 0, players - 1)

    @property
    def seats(self) -> Array:
        return (self.seated.lineups == LEARNER).argmax(axis=1)  # type: ignore[no-any-return]

    def deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        """Starts new games, and plays up to the learner's first move or to their end."""
        if not len(rows):
            return
        self.seated.deal(rows, script)
        if self._seat is None:
            draws = rng.branches(self.games.field("key")[rows], rng.Purpose.SEAT)
            seats = (draws % np.uint64(len(self._lineup))).astype(np.int64)
        else:
            seats = np.full(len(rows), self._seat)
        self.seated.lineups[rows] = rotated(self._lineup, seats)
        self.seated.play(rows)

    def step(self, rows: Array, actions: Array) -> None:
        """Plays the learner's actions, then up to its next move or to the end."""
        games = self.games
        if games.strict:
            for i in np.flatnonzero(games.field("over")[rows] & (actions != 0))[:1]:
                raise InputError(
                    games.masked_message(rows[i], self.seats[rows[i]], actions[i], [0])
                )
        games.step(rows, actions)
        self.seated.play(rows)

    def look(self, stepped: Array) -> Timestep:
        """Only games where `stepped` holds can end: a new one that is over waits for a step."""
        games, seats = self.games, self.seats
        observations, masks = games.observe(games.rows, seats)
        over = games.field("over")
        masks[over, 0] = 1
        terminated = over & stepped
        rewards, shares, scores = (
            np.where(terminated, result[games.rows, seats], 0.0)
            for result in games.results(games.rows)
        )
        infos = {
            "action_mask": masks,
            "seat": seats,
            "illegal_action": (games.field("offender") == seats).astype(np.int64),
            "win_share": shares,
        }
        if games.game.has_scores:
            infos["score"] = scores.astype(np.int64)
        return Timestep(observations, rewards, terminated, infos)

    def masks(self) -> Array:
        masks = self.games.observe(self.games.rows, self.seats)[1].astype(bool)
        masks[self.games.field("over"), 0] = True
        return masks
