"""One of our states as OpenSpiel's, and what a seat sees of it."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pyspiel

from zoobreak.envs.engine.batch import SINGLETONS
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.counting import count_moves_of_any_seat
from zoobreak.envs.engine.game import Array, Game, State
from zoobreak.envs.engine.loops import as_state, loops_for
from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.validation import whole_number

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
ILLEGAL = -100  # in place of a player
_ROW = SINGLETONS[0]


class Steps:
    """Compiled steps of one state. Unlike the engine's loops, they stop wherever chance is next."""

    def __init__(self, game: Game) -> None:
        rules, state_type, is_forced = game.rules, game.rules.STATE, game.is_forced

        @jitable
        def player(s: State) -> int:
            return TERMINAL if s.over else CHANCE if rules.awaits_chance(s) else int(s.seat)

        @compiled
        def start(state: Array) -> int:
            """Gives the first player."""
            s = state.view(state_type)[0]
            rules.start(s)
            return player(s)

        @compiled
        def apply(state: Array, actions: Array, move: int) -> tuple[int, bool]:
            """Plays a move. Gives the next player or ILLEGAL, and whether a seat had a choice."""
            s, was_a_choice = state.view(state_type)[0], False
            if s.over:
                return ILLEGAL, False
            if rules.awaits_chance(s):
                if not (0 <= move < rules.NUM_OUTCOMES and rules.chance_of(s, move) > 0):
                    return ILLEGAL, False
                rules.apply_chance(s, move)
                s.draws += 1
            else:
                if not (0 <= move < rules.NUM_ACTIONS and rules.is_legal(s, int(s.seat), move)):
                    return ILLEGAL, False
                was_a_choice = not is_forced(s, move)
                rules.apply_action(s, move)
                actions[s.steps] = move
                s.steps += 1
            return player(s), was_a_choice

        @compiled
        def legal_actions(state: Array) -> Array:
            s, mask = state.view(state_type)[0], np.zeros(rules.NUM_ACTIONS, np.int8)
            rules.write_mask(s, int(s.seat), mask)
            return np.flatnonzero(mask)

        @compiled
        def chances(state: Array) -> Array:
            """Gives the probability of each outcome."""
            s, probabilities = state.view(state_type)[0], np.empty(rules.NUM_OUTCOMES)
            for outcome in range(rules.NUM_OUTCOMES):
                probabilities[outcome] = rules.chance_of(s, outcome)
            return probabilities

        self.start, self.apply = start, apply
        self.legal_actions, self.chances = legal_actions, chances


@cache
def steps_for(game: Game) -> Steps:
    return Steps(game)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises a state by its attributes, so they are plain data."""

    _counts_moves = True

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.engine: Game = game.engine
        self.bytes: Array = game.blank.copy()
        self.actions = np.zeros(self.engine.rules.MAX_STEPS, np.uint8)
        self._player = steps_for(self.engine).start(self.bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialized, (self.get_game(), self.serialize())

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == TERMINAL

    def _legal_actions(self, player: int) -> list[int]:
        actions: list[int] = steps_for(self.engine).legal_actions(self.bytes).tolist()
        return actions

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._player != CHANCE:
            raise InputError("this state is not a chance node")
        chances = steps_for(self.engine).chances(self.bytes).tolist()
        return [(outcome, chance) for outcome, chance in enumerate(chances) if chance > 0]

    def _apply_action(self, action: int) -> None:
        player, was_a_choice = steps_for(self.engine).apply(self.bytes, self.actions, action)
        if player == ILLEGAL:
            raise InputError(f"illegal action {action}: the state allows {self.legal_actions()}")
        self._player = player
        if was_a_choice and self._counts_moves:
            count_moves_of_any_seat(1)

    def replay(self, moves: Iterable[int]) -> None:
        """Applies the moves of an invented past, which nobody plays and so are not counted."""
        self._counts_moves = False
        for move in moves:
            self.apply_action(move)
        del self._counts_moves

    def _action_to_string(self, player: int, action: int) -> str:
        if player == CHANCE:
            return str(self.get_game().outcome_name(action))
        return self.engine.action_name(self.position(), action)

    def returns(self) -> list[float]:
        rewards, shares, scores = np.zeros((3, 1, self.num_players()))
        loops_for(self.engine).write_results(self.bytes[None], _ROW, rewards, shares, scores)
        return list(rewards[0].tolist())

    def __str__(self) -> str:
        return self.engine.text(self.position(), None)

    def position(self) -> State:
        return as_state(self.engine, self.bytes)

    def checked_seat(self, player: int) -> int:
        return whole_number("player", player, 0, self.num_players() - 1)


def _deserialized(game: Any, text: str) -> Any:
    return game.deserialize_state(text)


class Observer:
    """Writes one seat's observation: the history form for perfect recall, and else the usual."""

    def __init__(self, game: Game, recalls: bool) -> None:
        loops, layout = loops_for(game), game.layout(recalls)
        self._game, self._recalls = game, recalls
        self._observe = loops.observe_history if recalls else loops.observe
        self._mask = np.zeros((1, game.rules.NUM_ACTIONS), np.int8)
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = {
            field.name: self.tensor[layout.slices[field.name]].reshape(field.shape or 1)
            for field in layout.fields
        }
        self._seen = layout.named(self.tensor[None])[0]

    def set_from(self, state: SpielState, player: int) -> None:
        seat = SINGLETONS[state.checked_seat(player)]
        if state.current_player() == CHANCE:  # Observations are defined only between moves.
            self.tensor.fill(0)
        else:
            states, actions, vectors = state.bytes[None], state.actions[None], self.tensor[None]
            self._observe(states, actions, False, _ROW, seat, vectors, self._mask)

    def string_from(self, state: SpielState, player: int) -> str:
        seat = state.checked_seat(player)
        if not self._recalls:
            return self._game.text(state.position(), seat)
        if self._game.information_state is None:  # There are no secrets.
            return f"{seat_name(seat)}\n{state.history_str()}"
        if state.current_player() == CHANCE:
            return f"{seat_name(seat)}\nCards dealt: {state.move_number()}"
        self.set_from(state, seat)
        return self._game.information_state(self._seen, seat)
