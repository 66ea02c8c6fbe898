"""The rules, a seat's position and its moves in words, for people and for language models."""

import difflib
import re
from functools import cached_property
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
    """Returns the rules of a game in a few paragraphs, with the values of its options filled in.

    Args:
        game: The name of the game.
        version: The version of the game.
        **rules: The game's options, such as `num_players`.
    """
    found = find_game(game, version)
    return "\n\n".join(found.commentary.guide(found.options.from_keywords(rules, found.name)))


def describe(game: str, observation: Observation, *, version: int = 0) -> str:
    """Returns all that one seat's observation holds as text, with a numbered list of its moves.

    An observation does not say whose it is, so the text calls the observer `player_0` and his left
    neighbour `player_1`. A seat that is not to move gets the position without moves. After the
    end, the text only says that the game is over.

    Args:
        game: The name of the game.
        observation: The dict with `observation` and `action_mask`, in either form. With the history
            form, Pingvasion's text also tells what the seat drew, passed, got, played and saw.
        version: The version of the game.

    Raises:
        ValueError: No position gives this observation.
    """
    return Situation(find_game(game, version), observation).text()


class Moves:
    """The legal moves of the seat to move. `menu` has the name of each under its shortest key."""

    def __init__(self, game: Game, s: State) -> None:
        spellings = game.commentary.spellings(s)
        self.names = {action: game.action_name(s, action) for action in spellings}
        self.menu = {forms[0]: self.names[action] for action, forms in spellings.items()}
        #: All the ways to write each move, with its name last.
        self.spellings = {a: (*forms, self.names[a]) for a, forms in spellings.items()}

    @cached_property
    def _actions(self) -> dict[str, int]:
        return {_key(form): action for action, forms in self.spellings.items() for form in forms}

    def read(self, typed: str) -> int:
        """Returns the action that a person typed. If there is none, the error says what to do."""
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
    """Drops case and punctuation. But -1 stays apart from 1, and 1.2 or "1 2" from 12."""
    return " ".join([normalised(spelling), *_NUMBER.findall(spelling)])
