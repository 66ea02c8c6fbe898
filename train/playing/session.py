"""One game between a person and agents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.engine.seating import CALLER, SeatedAgents, rotated
from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.files import PathLike, Saves, write_json
from zoobreak.envs.views.records import write_record
from zoobreak.train.console.terminal import Terminal
from zoobreak.train.playing.prompt import Prompt, help_lines


class Session:
    """One game in the terminal. `others` are loaded agents, from the person's left neighbour on."""

    def __init__(
        self, games: GameBatch, seat: int, others: Sequence[Any], file: PathLike | None
    ) -> None:
        self._games, self._seat, self._file = games, seat, file
        self._seated = SeatedAgents(games, others)
        self._seated.lineups[:] = rotated([CALLER, *range(len(others))], np.array([seat]))
        self._terminal = Terminal(games.game)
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
        game = self._games.game
        self._terminal.say([f"{game.title} (seed {seed})"], "bold")
        for seat, index in enumerate(self._seated.lineups[0]):
            who = "you" if index == CALLER else self._seated.agents[index].provenance["name"]
            self._terminal.say([f"  {seat_name(seat)}: {who}"])
        self._terminal.say(["", *help_lines(self._games), ""])

    def _play(self) -> None:
        games, prompt = self._games, Prompt(self._games, self._terminal)
        while True:
            self._seated.play(games.rows, self._watch)
            self._tell()
            if games.turn()[1]:
                break
            self._save()  # The terminal may be closed while it waits.
            action = prompt.ask()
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
            events = self._games.game.commentary.events
            self._terminal.say(events(*self._untold, self._games.position(), self._seat))
        self._untold = None

    def _save(self) -> None:
        """Saves the record. A failure ends no game, and counts only if the last try fails."""
        self._saves = Saves()
        if self._file is not None:
            with self._saves.attempt():
                write_json(self._file, write_record(self._games, 0))
