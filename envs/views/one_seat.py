"""One seat in each game against agents: what the single-seat and vector views share."""

import os
import pkgutil
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.agent import Agent, AgentWithMemory
from zoobreak.envs.engine.batch import ALL, NO_SCRIPT
from zoobreak.envs.engine.counting import count_decisions
from zoobreak.envs.engine.game import Array, Options
from zoobreak.envs.engine.seating import CALLER, SeatedAgents, distinct, for_variants
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.validation import is_list, whole_number
from zoobreak.envs.views.base import Setup, View

Opponent = Agent | AgentWithMemory | str | os.PathLike[str]
Others = Opponent | Sequence[Opponent] | None

#: The one hook to the package above. It is imported when an opponent is first given by name.
_LOAD_AGENT = "zoobreak.agents:load"
_NAME = (str, os.PathLike)
_DRAWN = -1  # in place of a seat


class Timestep(NamedTuple):
    """What the caller gets of each game."""

    observations: Array
    rewards: Array
    terminated: Array
    infos: dict[str, Array]


class OneSeatView(View):
    def __init__(self, setup: Setup, others: Others, seat: int | None) -> None:
        super().__init__(setup)
        self._seated = SeatedAgents(self.games, [])
        self._next_seats = np.full_like(self.games.rows, _DRAWN)
        #: Each game's indices into `_seated.agents`, from the caller's seat on to the left.
        self._lineups = np.full_like(self._seated.lineups, CALLER)
        self.others, self.seat = others, seat

    @property
    def others(self) -> Others:
        """The opponents, as they were last given. New ones take over at once."""
        return self._others

    @others.setter
    def others(self, others: Others) -> None:
        self.set_others(others, ALL)
        self._others = others

    @property
    def seat(self) -> int | None:
        """The caller's seat from the next game on, or None to draw it for each game."""
        return self._seat

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self.set_seat(seat, ALL)
        self._seat = seat

    def action_masks(self) -> Array:
        """Returns the legal actions of all games as booleans."""
        self._require_reset("action_masks")
        masks = self.games.observe(self.games.rows, self._seats())[1].astype(bool)
        masks[self.games.field("over"), 0] = True
        return masks

    def set_others(self, others: Others, rows: Array | slice) -> None:
        """Sets `others` for some of the games."""
        before, newcomers = self._seated.agents, self._opponents(others)
        agents, indices = distinct([*before, *newcomers])
        opponents = self._lineups[:, 1:].copy()
        opponents[rows] = indices[len(before) :]
        playing, opponents = np.unique(opponents, return_inverse=True)
        self._seated.set_agents([agents[index] for index in playing])
        self._lineups[:, 1:] = opponents.reshape(self._lineups[:, 1:].shape)
        self._take_seats(self.games.rows, self._seats())

    def set_seat(self, seat: int | None, rows: Array | slice) -> None:
        """Sets `seat` for some of the games."""
        last = self.games.options.num_players - 1
        self._next_seats[rows] = _DRAWN if seat is None else whole_number("seat", seat, 0, last)

    def _opponents(self, others: Any) -> list[Any]:
        """Returns an agent for each other seat.

        Equal names give one agent, which is asked once for all.
        """
        count = self.games.options.num_players - 1
        if not is_list(others):
            others = [UniformPolicy() if others is None else others] * count
        if len(others) != count:
            raise InputError(f"others must be one agent or {count}, not {len(others)}")
        loaded: dict[object, Any] = {}
        for name in others:
            if isinstance(name, _NAME) and name not in loaded:
                loaded[name] = for_variants(partial(self._load, name), self.games.variants)
        return [loaded[other] if isinstance(other, _NAME) else other for other in others]

    def _load(self, name: object, options: Options) -> Any:
        game, load = self.games.game, pkgutil.resolve_name(_LOAD_AGENT)
        return load(name, game.name, version=game.version, **options.plain())

    def _seats(self) -> Array:
        """Returns the caller's seats in the games that are now played."""
        return (self._seated.lineups == CALLER).argmax(axis=1)  # type: ignore[no-any-return]

    def _take_seats(self, rows: Array, seats: Array) -> None:
        players = self.games.options.num_players
        offsets = (np.arange(players) - seats[:, None]) % players
        self._seated.lineups[rows] = self._lineups[rows[:, None], offsets]

    def _reset(self, seed: object, rows: Array, script: Array) -> Timestep:
        with self._seated.transaction():
            noted = self._seed_games(seed, rows)
            self._deal(rows, script)
            timestep = self._play_on(stepped=np.zeros(len(self.games.rows), bool))
        self._note_seed(noted)
        self._dealt = True
        return timestep

    def _deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        if not len(rows):
            return
        self._seated.deal(rows, script)
        draws = rng.branches(self.games.field("key")[rows], rng.Purpose.SEAT)
        drawn = (draws % np.uint64(self.games.options.num_players)).astype(np.int64)
        chosen = self._next_seats[rows]
        self._take_seats(rows, np.where(chosen == _DRAWN, drawn, chosen))

    def _step(self, rows: Array, actions: Array) -> None:
        games = self.games
        if games.strict:
            for i in np.flatnonzero(games.field("over")[rows] & (actions != 0))[:1]:
                seat = self._seats()[rows[i]]
                raise InputError(games.masked_message(rows[i], seat, actions[i], [0]))
        count_decisions(games.step(rows, actions))

    def _play_on(self, stepped: Array) -> Timestep:
        """Lets the opponents play up to the caller's next move, and gives what it then sees.

        Only games where `stepped` holds can end: a new one that is over waits for a step.
        """
        self._seated.play(self.games.rows)
        games, seats = self.games, self._seats()
        observations, masks = games.observe(games.rows, seats, history=self._history)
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
        if len(games.variants) > 1:
            infos["variant"] = games.variant()
        return Timestep(observations, rewards, terminated, infos)
