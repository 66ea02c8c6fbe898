"""The interface for planning: states as values, with chance in the open."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.counting import count_moves_of_any_seat
from zoobreak.envs.engine.game import HEADER_OFFSETS, Array, Game, Options
from zoobreak.envs.engine.loops import blank_state
from zoobreak.envs.engine.observations import as_batch, checked_decisions, has_history
from zoobreak.envs.engine.simulating import NO_ROW, key_of_call, simulator_loops
from zoobreak.envs.engine.threads import in_parts
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.checks import one_integer_each
from zoobreak.envs.views.states import Kind, States, check_states

MAX_STATES = 1 << 24


class Simulator:
    """Plays a game on `States`, for planning. `envs.make_simulator` makes one.

    No call changes its arguments. Chance is drawn afresh for every row of every call, and follows
    from the seed and the calls so far. A row that has ended passes through every call unchanged.
    Copies of a seeded simulator draw what it would draw, and those of an unseeded one their own.

    Attributes:
        num_players: The number of seats, P.
        num_actions: The length of an action mask, A.
        num_outcomes: The length of a row of `States.chance`.
    """

    def __init__(
        self, game: Game, variants: Sequence[Options], history: bool, threads: int, seed: object
    ) -> None:
        self.num_players = variants[0].num_players
        self.num_actions, self.num_outcomes = game.rules.NUM_ACTIONS, game.rules.NUM_OUTCOMES
        self._game, self._threads = game, threads
        self._kind = Kind(game, self.num_players, history and game.has_secrets)
        self._blanks = np.array([blank_state(game, options) for options in variants])
        self._seed = None if seed is None else rng.checked_seed(seed)
        self._calls = 0

    def __repr__(self) -> str:
        return f"<simulator of {self._kind}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_stream"}

    def start(self, count: int) -> States:
        """Deals new games, each at its first decision.

        Args:
            count: How many. Each draws one of the simulator's `variants` evenly.
        """
        count = whole_number("count", count, 0, MAX_STATES)
        start, key, out = simulator_loops(self._game).start, self._next_key(), self._room(count)
        in_parts(count, self._threads, lambda p: start(self._blanks, key, p.start, out[p]))
        return self._states(out, self._no_past(count, self._kind.recalls))

    def sample(self, observation: Observation) -> States:
        """Draws, for each observation, a world that its seat cannot tell from its own.

        The observer is seat 0 of that world. Only the observation is used, for the rules too, so
        they may differ from the simulator's in all but the number of players.

        Args:
            observation: The `observation` and `action_mask` of seats that are to move, each with
                a row for every world that is wanted. With perfect recall, the other seats get a
                past that fits it, and remember that past.
        """
        game = self._game
        recalls = self._kind.recalls or (game.has_secrets and has_history(observation, game))
        vectors = checked_decisions(as_batch(observation, game, recalls)[0], game, self.num_players)
        sample, count, key = simulator_loops(game).sample[recalls], len(vectors), self._next_key()
        out, past = self._room(count), self._no_past(count, recalls)
        for row in in_parts(
            count, self._threads, lambda p: sample(vectors[p], key, p.start, out[p], past[p])
        ):
            if row != NO_ROW:
                self._calls -= 1
                raise InputError(f"observation {row} has a history that no game gives")
        return self._states(out, past if self._kind.recalls else self._no_past(count, False))

    def step(self, states: States, actions: Any) -> States:
        """Plays a move in each state, and all the chance up to the next decision.

        Args:
            states: States that are at a decision, or have ended.
            actions: An integer for each state. Any will do where the game has ended.

        Raises:
            ValueError: If an action is illegal. The message names its row.
        """
        return self._move(states, actions, draws=True)

    def apply(self, states: States, actions: Any) -> States:
        """Plays a move in each state, and stops before any chance that follows it.

        Args:
            states: States that are at a decision, or have ended.
            actions: An integer for each state. Any will do where the game has ended.

        Raises:
            ValueError: If an action is illegal. The message names its row.
        """
        return self._move(states, actions, draws=False)

    def resolve(self, states: States, outcomes: Any = None) -> States:
        """Plays one outcome of chance in each state that awaits one. More chance may follow it.

        Args:
            states: Any states. Those that await no chance pass unchanged.
            outcomes: An integer for each state: a column of `states.chance`, or anything where no
                chance is awaited. Without them, all chance up to the next decision is drawn.

        Raises:
            ValueError: If an outcome is impossible. The message names its row.
        """
        check_states(states, self._kind)
        loops, count, packed = simulator_loops(self._game), len(states), states._packed
        out = self._room(count)
        if outcomes is None:
            key = self._next_key()
            in_parts(count, self._threads, lambda p: loops.draw(packed[p], key, p.start, out[p]))
            return self._states(out, states._past.copy())
        given = one_integer_each("outcomes", outcomes, count, "state")
        for row in in_parts(
            count, self._threads, lambda p: loops.resolve(packed[p], given[p], p.start, out[p])
        ):
            if row != NO_ROW:
                possible = np.flatnonzero(states[row].chance).tolist()
                raise InputError(
                    f"impossible outcome {given[row]} in row {row}: its chance allows {possible}"
                )
        return self._states(out, states._past.copy())

    def _move(self, states: States, actions: Any, draws: bool) -> States:
        check_states(states, self._kind)
        move, count, packed = simulator_loops(self._game).move, len(states), states._packed
        given = one_integer_each("actions", actions, count, "state")
        key, out = self._next_key() if draws else np.uint64(0), self._room(count)
        reports = in_parts(
            count, self._threads, lambda p: move(packed[p], given[p], draws, key, p.start, out[p])
        )
        for row, _ in reports:
            if row != NO_ROW:
                self._calls -= draws  # A refused call uses up no chance.
                raise self._refusal(states[row], row, given[row])
        count_moves_of_any_seat(sum(unforced for _, unforced in reports))
        past = states._past.copy()
        if self._kind.recalls:
            rows, at = np.flatnonzero(~states.terminated), HEADER_OFFSETS["steps"]
            past[rows, packed[:, at : at + 2].view(np.int16)[rows, 0]] = given[rows]
        return self._states(out, past)

    def _refusal(self, state: States, row: int, action: int) -> Exception:
        legal = np.flatnonzero(state.action_mask).tolist()
        if action in legal:
            return RuntimeError(f"{self._game.name} has not ended after its MAX_STEPS")
        why = f"its mask allows {legal}" if legal else "it awaits chance, so resolve() it first"
        return InputError(f"illegal action {action} in row {row}: {why}")

    @cached_property
    def _stream(self) -> rng.Key:
        """It is made at its first use and never copied, so an unseeded copy draws its own."""
        # A branch of its own, as the user may well pass the seed of the game that is planned for.
        return rng.branches(rng.checked_seed(self._seed), rng.Purpose.RESAMPLE)[0]

    def _next_key(self) -> rng.Key:
        self._calls += 1
        return np.uint64(key_of_call(self._stream, self._calls))

    def _room(self, count: int) -> Array:
        return np.empty((count, self._game.simulated.PACKED_BYTES), np.uint8)

    def _no_past(self, count: int, recalls: bool) -> Array:
        return np.zeros((count, self._game.rules.MAX_STEPS * recalls), np.uint8)

    def _states(self, packed: Array, past: Array) -> States:
        return States(self._kind, self._threads, packed, past)
