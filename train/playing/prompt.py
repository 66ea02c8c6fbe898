"""Asking a person for a move."""

import math
import sys

from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import State
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.words import Moves
from zoobreak.train.console.terminal import Terminal
from zoobreak.train.playing.hints import Adviser

_COMMANDS = "Also: hint, board, help, quit."
_LONGEST_MOVE = 100  # characters


class Prompt:
    def __init__(self, games: GameBatch, terminal: Terminal) -> None:
        self._games, self._game, self._terminal = games, games.game, terminal
        self._adviser = Adviser(games)

    def ask(self) -> int:
        """Asks for a legal action of the seat to move. Raises EOFError if the person leaves."""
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
                    self._terminal.say(help_lines(self._games))
                case _:
                    action = self._move(s, typed)
                    if action is not None:
                        return action

    def _show(self, s: State) -> None:
        self._terminal.show_board(self._game.text(s, int(s.seat)))
        self._terminal.say(["", *_menu(Moves(self._game, s).menu, self._terminal.width)])

    def _read(self) -> str:
        try:
            typed = input("Your move (or hint, help, quit): ")
        except UnicodeDecodeError:
            typed = "\N{REPLACEMENT CHARACTER}"
        if not sys.stdin.isatty():  # No terminal has echoed the end of the line.
            self._terminal.say([""])
        return typed.strip()[:_LONGEST_MOVE]

    def _move(self, s: State, typed: str) -> int | None:
        """Returns the action that was typed, or else None, after saying why not."""
        moves = Moves(self._game, s)
        if not typed and len(moves.names) == 1:
            return next(iter(moves.names))
        try:
            return moves.read(typed)
        except InputError as error:
            self._terminal.say([str(error)])
            return None


def help_lines(games: GameBatch) -> list[str]:
    commentary = games.game.commentary
    return [*commentary.guide(games.options), commentary.HOW_TO_TYPE, _COMMANDS]


def _menu(moves: dict[str, str], width: int) -> list[str]:
    """Keys and names in few lines, so that the board stays on the screen."""
    patterns = {name.replace(key, "N") for key, name in moves.items()}
    if len(moves) > 1 and len(patterns) == 1:
        return [f" N) {patterns.pop()}, where N is one of", "    " + " ".join(moves)]
    items = [f"{key:>2}) {name}" for key, name in moves.items()]
    column = max(map(len, items)) + 1
    rows = math.ceil(len(items) / max(1, width // column))
    return ["".join(i.ljust(column) for i in items[row::rows]).rstrip() for row in range(rows)]
