"""One seat in each game against agents: what the single-seat and vector views share."""

from typing import Any, NamedTuple

import numpy as np

from envs._engine import luck
from envs._engine.choosing import EvenPlay
from envs._engine.contract import Array
from envs._engine.core import NO_SCRIPT, Core
from envs._engine.table import CALLER, Table, distinct, rotated
from envs._input.errors import InputError
from envs._input.models import whole_number


class Sight(NamedTuple):
    """What the learner gets of each game."""

    observations: Array
    rewards: Array
    terminated: Array
    infos: dict[str, Array]


class Learner:
    def __init__(self, core: Core, others: Any, seat: int | None) -> None:
        players = core.options.num_players
        if not isinstance(others, list | tuple):
            others = [EvenPlay() if others is None else others] * (players - 1)
        if len(others) != players - 1:
            raise InputError(f"others must be one agent or {players - 1}, not {len(others)}")
        agents, indices = distinct(others)
        self.core, self.table = core, Table(core, agents)
        self._lineup = [CALLER, *indices]
        self._seat = None if seat is None else whole_number("seat", seat, 0, players - 1)

    @property
    def seats(self) -> Array:
        return (self.table.lineups == CALLER).argmax(axis=1)  # type: ignore[no-any-return]

    def deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        """Starts new games, and plays up to the learner's first move or to their end."""
        if not len(rows):
            return
        self.table.deal(rows, script)
        if self._seat is None:
            draws = luck.branches(self.core.field("key")[rows], luck.Purpose.SEAT)
            seats = (draws % np.uint64(len(self._lineup))).astype(np.int64)
        else:
            seats = np.full(len(rows), self._seat)
        self.table.lineups[rows] = rotated(self._lineup, seats)
        self.table.play(rows)

    def step(self, rows: Array, actions: Array) -> None:
        """Plays the learner's actions, then up to its next move or to the end."""
        core = self.core
        if core.strict:
            for i in np.flatnonzero(core.field("over")[rows] & (actions != 0))[:1]:
                raise InputError(core.masked_message(rows[i], self.seats[rows[i]], actions[i], [0]))
        core.step(rows, actions)
        self.table.play(rows)

    def look(self, stepped: Array) -> Sight:
        """Only games where `stepped` holds can end: a new one that is over waits for a step."""
        core, seats = self.core, self.seats
        observations, masks = core.observe(core.rows, seats)
        over = core.field("over")
        masks[over, 0] = 1
        terminated = over & stepped
        rewards, shares, scores = (
            np.where(terminated, result[core.rows, seats], 0.0)
            for result in core.results(core.rows)
        )
        infos = {
            "action_mask": masks,
            "seat": seats,
            "illegal_action": (core.field("offender") == seats).astype(np.int64),
            "win_share": shares,
        }
        if core.game.has_scores:
            infos["score"] = scores.astype(np.int64)
        return Sight(observations, rewards, terminated, infos)

    def masks(self) -> Array:
        masks = self.core.observe(self.core.rows, self.seats)[1].astype(bool)
        masks[self.core.field("over"), 0] = True
        return masks
