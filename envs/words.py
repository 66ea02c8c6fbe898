"""The rules, a seat's position and its moves in words, for people and for language models."""

import difflib
import re
from typing import Any

from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.game import Game, State
from zoobreak.envs.engine.observations import decoded
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import normalised

_NUMBER = re.compile(r"[-+]?[\d.,]*\d")
_SEATING = "You are player_0, and the others are numbered from your left neighbour on."


def rules_text(game: str, *, version: int = 0, **rules: Any) -> str:
    """The rules of the game with these options, in a few paragraphs."""
    found = find_game(game, version)
    return "\n\n".join(found.commentary.guide(found.options.from_keywords(rules, found.name)))


def describe(game: str, observation: Observation, *, version: int = 0) -> str:
    """All that one seat's observation holds, in either form, with the legal moves."""
    return Situation(find_game(game, version), observation).text()


class Moves:
    """The legal moves of the seat to move. `menu` has the name of each under its shortest key."""

    def __init__(self, game: Game, s: State) -> None:
        spellings = game.commentary.spellings(s)
        self.names = {action: game.action_name(s, action) for action in spellings}
        self.menu = {forms[0]: self.names[action] for action, forms in spellings.items()}
        self._actions = {
            _key(form): action
            for action, forms in spellings.items()
            for form in (*forms, self.names[action])
        }

    def read(self, typed: str) -> int:
        """The action that these words mean. If there is none, the error says what to do."""
        if _key(typed) in self._actions:
            return self._actions[_key(typed)]
        complaint = f"{quoted(typed)} is not a move that you have now." if typed else "Type a move."
        nearest = difflib.get_close_matches(_key(typed), self._actions, n=1, cutoff=0.7)
        if nearest:
            complaint += f" Did you mean '{self.names[self._actions[nearest[0]]]}'?"
        raise InputError(complaint)


class Situation:
    """What one observation tells its seat. `moves` is None unless that seat is to move."""

    def __init__(self, game: Game, observation: Observation) -> None:
        self._game = game
        self._seen, self._state, to_move = decoded(observation, game)
        self.moves = Moves(game, self._state) if to_move else None

    def text(self) -> str:
        if self._state.over:
            return "The game is over."
        ending = ["You are not to move."]
        if self.moves:
            ending = ["Legal moves:", *(f"{key}) {name}" for key, name in self.moves.menu.items())]
        return "\n".join([_SEATING, "", self._game.describe(self._seen, self._state), "", *ending])


def _key(spelling: str) -> str:
    """Case and punctuation do not count, but -1 is not 1, and 1.2 or "1 2" is not 12."""
    return " ".join([normalised(spelling), *_NUMBER.findall(spelling)])
