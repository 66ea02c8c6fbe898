"""Asking a person for a move."""

import difflib
import math
import re
import sys

from envs.engine.batch import GameBatch
from envs.engine.game import State
from envs.inputs.errors import quoted
from envs.inputs.names import normalised
from train.console.terminal import Terminal
from train.playing.hints import Adviser

COMMANDS = "Also: hint, board, help, quit."
_LONGEST_MOVE = 100  # characters
_NUMBER = re.compile(r"[-+]?[\d.,]*\d")


class Prompt:
    def __init__(self, games: GameBatch, terminal: Terminal) -> None:
        self._games, self._game, self._terminal = games, games.game, terminal
        self._adviser = Adviser(games)

    def ask(self) -> int:
        """A legal action of the seat to move. Raises EOFError if the person leaves."""
        s = self._games.position()
        self._show(s)
        while True:
            typed = self._read()
            match "help" if typed == "?" else normalised(typed):
                case "quit" | "q" | "exit":
                    raise EOFError
                case "hint" | "h":
                    with self._terminal.waiting("Thinking; the first hint can take a while"):
                        hint = self._adviser.hint()
                    self._terminal.say(hint)
                case "board":
                    self._show(s)
                case "help":
                    self._terminal.say([*self._game.commentary.guide(s), COMMANDS])
                case _:
                    action = self._move(s, typed)
                    if action is not None:
                        return action

    def _show(self, s: State) -> None:
        self._terminal.show_board(self._game.text(s, int(s.seat)))
        spellings = self._game.commentary.spellings(s)
        moves = {forms[0]: self._game.action_name(s, a) for a, forms in spellings.items()}
        self._terminal.say(["", *_menu(moves, self._terminal.width)])

    def _read(self) -> str:
        try:
            typed = input("Your move (or hint, help, quit): ")
        except UnicodeDecodeError:
            typed = "\N{REPLACEMENT CHARACTER}"
        if not sys.stdin.isatty():  # No terminal has echoed the end of the line.
            self._terminal.say([""])
        return typed.strip()[:_LONGEST_MOVE]

    def _move(self, s: State, typed: str) -> int | None:
        """The action that was typed, or else None, after saying why not."""
        legal = self._game.commentary.spellings(s)
        actions = {
            _key(spelling): action
            for action, spellings in legal.items()
            for spelling in (*spellings, self._game.action_name(s, action))
        }
        if not typed and len(legal) == 1:
            return next(iter(legal))
        if _key(typed) in actions:
            return actions[_key(typed)]
        complaint = f"{quoted(typed)} is not a move that you have now." if typed else "Type a move."
        nearest = difflib.get_close_matches(_key(typed), actions, n=1, cutoff=0.7)
        if nearest:
            complaint += f" Did you mean '{self._game.action_name(s, actions[nearest[0]])}'?"
        self._terminal.say([complaint])
        return None


def _menu(moves: dict[str, str], width: int) -> list[str]:
    """Keys and names in few lines, so that the board stays on the screen."""
    patterns = {name.replace(key, "N") for key, name in moves.items()}
    if len(moves) > 1 and len(patterns) == 1:
        return [f" N) {patterns.pop()}, where N is one of", "    " + " ".join(moves)]
    items = [f"{key:>2}) {name}" for key, name in moves.items()]
    column = max(map(len, items)) + 1
    rows = math.ceil(len(items) / max(1, width // column))
    return ["".join(i.ljust(column) for i in items[row::rows]).rstrip() for row in range(rows)]


def _key(spelling: str) -> str:
    """Case and punctuation do not count, but -1 is not 1, and 1.2 or "1 2" is not 12."""
    return " ".join([normalised(spelling), *_NUMBER.findall(spelling)])
