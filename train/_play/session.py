"""One game between a person and agents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from envs._engine.contract import Array, Record
from envs._engine.core import Core
from envs._engine.table import CALLER, Table, rotated
from envs._engine.wording import seat_name
from envs._input.files import PathLike, write_json
from envs.views.records import write_record
from train._cli.terminal import Terminal
from train._play.prompt import COMMANDS, Prompt


class Session:
    """`others` are loaded agents, from the person's left neighbour on."""

    def __init__(self, core: Core, seat: int, others: Sequence[Any], file: PathLike | None) -> None:
        self._core, self._seat, self._file = core, seat, file
        self._table = Table(core, others)
        self._table.lineups[:] = rotated([CALLER, *range(len(others))], np.array([seat]))
        self._terminal = Terminal(core.game)
        self._untold: tuple[Record, int] | None = None  # a position, and the action taken in it

    def run(self, seed: int) -> dict[str, Any]:
        """Plays until the game ends or the person leaves. The record is saved in any case."""
        self._core.seed(seed)
        self._table.deal(self._core.rows)
        self._save()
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
            if self._file is not None:
                self._terminal.say([f"The record is in {self._file}"])
        return write_record(self._core, 0)

    def _welcome(self, seed: int) -> None:
        game = self._core.game
        self._terminal.say([f"{game.title} (seed {seed})"], "bold")
        for seat, index in enumerate(self._table.lineups[0]):
            who = "you" if index == CALLER else self._table.agents[index]._description["name"]
            self._terminal.say([f"  {seat_name(seat)}: {who}"])
        self._terminal.say(["", *game.commentary.guide(self._core.position()), COMMANDS, ""])

    def _play(self) -> None:
        core, prompt = self._core, Prompt(self._core, self._terminal)
        while True:
            self._table.play(core.rows, self._watch)
            self._tell()
            if core.turn()[1]:
                break
            self._save()  # The terminal may be closed while it waits.
            action = prompt.ask()
            self._untold = core.position(), action
            core.step(core.rows, np.array([action]))
            self._terminal.say([""])
            self._tell()
        self._terminal.show_board(core.game.text(core.position(), self._seat))
        share = core.results(core.rows).shares[0, self._seat]
        verdict = "You win!" if share == 1 else "You share the win." if share else "You lose."
        self._terminal.say(["", verdict], "bold")

    def _watch(self, rows: Array, observation: object, chances: Array, actions: Array) -> None:
        """The table calls this before a step, so each step is told at the next."""
        self._tell()
        self._untold = self._core.position(), int(actions[0])

    def _tell(self) -> None:
        if self._untold:
            events = self._core.game.commentary.events
            self._terminal.say(events(*self._untold, self._core.position(), self._seat))
        self._untold = None

    def _save(self) -> None:
        if self._file is not None:
            write_json(self._file, write_record(self._core, 0))
