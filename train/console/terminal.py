"""Telling a game in the terminal."""

import re
from collections.abc import Iterable

from rich.console import Console
from rich.status import Status
from rich.text import Text

from zoobreak.envs.engine.game import Game
from zoobreak.envs.inputs.errors import printable


class Terminal:
    """Prints text as it is: colour is added to the game's own words, and never means more."""

    def __init__(self, game: Game) -> None:
        self._console = Console()
        self._colours = game.commentary.COLOURS

    @property
    def width(self) -> int:
        return self._console.width

    def say(self, lines: Iterable[str], style: str = "") -> None:
        for line in lines:
            self._console.print(self._styled(line, style))

    def waiting(self, message: str) -> Status:
        """Shows a spinner for the length of a `with` block."""
        return self._console.status(message, spinner="line")

    def show_board(self, board: str) -> None:
        heading, *rest = board.splitlines()
        self.say(["", heading], "bold")
        self.say(rest)

    def _styled(self, line: str, style: str) -> Text:
        encoding = self._console.encoding
        text = Text(printable(line).encode(encoding, "replace").decode(encoding), style)
        for word, colour in self._colours.items():
            text.highlight_regex(rf"\b{re.escape(word)}( \d\b)?", colour)
        return text
