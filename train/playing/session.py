"""One game between a person and agents, with hints on request."""

import contextlib
import math
import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.seating import CALLER, SeatedAgents, rotated
from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import PathLike, Saves, write_json
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.views.records import write_record
from zoobreak.envs.words import Moves
from zoobreak.train.console.terminal import Terminal

_COMMANDS = "Also: hint, board, help, quit."
_LONGEST_MOVE = 100  # characters
_MOVES_SHOWN = 3
_WORTH_SHOWING = 0.005


class Session:
    """One game in the terminal. `others` are loaded agents, from the person's left neighbour on."""

    def __init__(
        self, games: GameBatch, seat: int, others: Sequence[Any], file: PathLike | None
    ) -> None:
        self._games, self._game, self._seat, self._file = games, games.game, seat, file
        self._seated = SeatedAgents(games, others)
        self._seated.lineups[:] = rotated([CALLER, *range(len(others))], np.array([seat]))
        self._terminal, self._adviser = Terminal(games.game), _Adviser(games)
        self._saves = Saves()
        self._untold: tuple[State, int] | None = None  # a position, and the action taken in it

    def run(self, seed: int) -> dict[str, Any]:
        """Plays until the game ends or the person leaves. The record is saved in any case."""
        self._games.seed(seed)
        self._seated.deal(self._games.rows)
        self._save()
        self._saves.finish(None)  # Nothing is lost yet.
        try:
            self._welcome(seed)
            self._play()
        except EOFError:
            self._terminal.say(["", "You left the game."])
        except KeyboardInterrupt:
            self._terminal.say([""])
            raise
        finally:
            self._save()
            if self._file is not None and not self._saves.failures:
                self._terminal.say([f"The record is in {self._file}"])
        record = write_record(self._games, 0)
        self._saves.finish(record)
        return record

    def _welcome(self, seed: int) -> None:
        self._terminal.say([f"{self._game.title} (seed {seed})"], "bold")
        for seat, index in enumerate(self._seated.lineups[0]):
            who = "you" if index == CALLER else self._seated.agents[index].provenance["name"]
            self._terminal.say([f"  {seat_name(seat)}: {who}"])
        self._terminal.say(["", *self._help(), ""])

    def _play(self) -> None:
        games = self._games
        while True:
            self._seated.play(games.rows, self._watch)
            self._tell()
            if games.turn()[1]:
                break
            self._save()  # The terminal may be closed while it waits.
            action = self._ask()
            self._untold = games.position(), action
            games.step(games.rows, np.array([action]))
            self._terminal.say([""])
            self._tell()
        self._terminal.show_board(games.game.text(games.position(), self._seat))
        share = games.results(games.rows).shares[0, self._seat]
        verdict = "You win!" if share == 1 else "You share the win." if share else "You lose."
        self._terminal.say(["", verdict], "bold")

    def _watch(self, rows: Array, observation: object, chances: Array, actions: Array) -> None:
        """Tells the last step, as `SeatedAgents` calls this before it takes the next."""
        self._tell()
        self._untold = self._games.position(), int(actions[0])

    def _tell(self) -> None:
        if self._untold:
            events = self._game.commentary.events
            self._terminal.say(events(*self._untold, self._games.position(), self._seat))
        self._untold = None

    def _save(self) -> None:
        """Saves the record. A failure ends no game, and counts only if the last try fails."""
        self._saves = Saves()
        if self._file is not None:
            with self._saves.attempt():
                write_json(self._file, write_record(self._games, 0))

    def _ask(self) -> int:
        """Asks for a legal action of the seat to move. Raises EOFError if the person leaves."""
        s = self._games.position()
        moves = Moves(self._game, s)
        self._show(s, moves)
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
                    self._show(s, moves)
                case "help":
                    self._terminal.say(self._help())
                case _ if not typed and len(moves.names) == 1:
                    return next(iter(moves.names))
                case _:
                    try:
                        return moves.read(typed)
                    except InputError as error:
                        self._terminal.say([str(error)])

    def _show(self, s: State, moves: Moves) -> None:
        self._terminal.show_board(self._game.text(s, int(s.seat)))
        self._terminal.say(["", *_menu(moves.menu, self._terminal.width)])

    def _read(self) -> str:
        try:
            typed = input("Your move (or hint, help, quit): ")
        except UnicodeDecodeError:
            typed = "\N{REPLACEMENT CHARACTER}"
        if not sys.stdin.isatty():  # No terminal has echoed the end of the line.
            self._terminal.say([""])
        return typed.strip()[:_LONGEST_MOVE]

    def _help(self) -> list[str]:
        commentary = self._game.commentary
        return [*commentary.guide(self._games.options), commentary.HOW_TO_TYPE, _COMMANDS]


def _menu(moves: dict[str, str], width: int) -> list[str]:
    """Keys and names in few lines, so that the board stays on the screen."""
    patterns = {name.replace(key, "N") for key, name in moves.items()}
    if len(moves) > 1 and len(patterns) == 1:
        return [f" N) {patterns.pop()}, where N is one of", "    " + " ".join(moves)]
    items = [f"{key:>2}) {name}" for key, name in moves.items()]
    column = max(map(len, items)) + 1
    rows = math.ceil(len(items) / max(1, width // column))
    return ["".join(i.ljust(column) for i in items[row::rows]).rstrip() for row in range(rows)]


class _Adviser:
    """Gives hints from the observation of the seat to move alone, so they give nothing away."""

    def __init__(self, games: GameBatch) -> None:
        self._games = games

    def hint(self) -> list[str]:
        games = self._games
        vectors, masks = games.observe(games.rows, history=True)
        observation = {"observation": vectors, "action_mask": masks}
        if solving.is_solved(games.game, games.options):
            heading = "optimal would {}. The chances to win, with best play from there on:"
            figures = solving.action_values(games.game, games.options, observation)[0]
            worth_showing = masks[0] > 0
        else:
            name, agent = self._strongest
            heading = name + " would {}. Its probabilities:"
            figures = agent.probabilities(observation)[0]
            worth_showing = figures >= _WORTH_SHOWING
        best = sorted(np.flatnonzero(worth_showing), key=lambda a: -figures[a])[:_MOVES_SHOWN]
        names = [games.game.action_name(games.position(), int(action)) for action in best]
        lines = [f"  {figures[a]:7.2%}  {name}" for a, name in zip(best, names, strict=True)]
        return ["Hint: " + heading.format(names[0]), *lines]

    @cached_property
    def _strongest(self) -> tuple[str, Any]:
        game, options = self._games.game, self._games.options
        for name in ("expert", "pretrained"):
            # A policy warns of rules that it was not trained for.
            with contextlib.suppress(InputError, UserWarning), warnings.catch_warnings():
                warnings.simplefilter("error", UserWarning)
                return name, as_agent(name, game, options)
        return "search", as_agent("search", game, options)
