"""Tables for the terminal and for Markdown, in which users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from envs.inputs.errors import printable

Document = Mapping[str, Any]
# Characters that Markdown, HTML or a forge's links and maths would act on.
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#:@]|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def print_line(text: str) -> None:
    from rich.console import Console
    from rich.text import Text

    Console().print(Text(printable(text)), soft_wrap=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns hold words, and the others numbers. Nothing is cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        justify = "left" if index < words else "right"
        table.add_column(Text(printable(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:  # A file or a pipe has room for each row on one line.
        unbounded = console.options.update_width(10_000)
        console.width = console.measure(table, options=unbounded).maximum
    console.print(table)


def markdown_table(table: Table) -> list[str]:
    """The lines of the table under its caption, with an empty line first."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    rule = "|---|" + "--:|" * (len(table.header) - 1)
    caption = f"**{markdown_text(table.caption)}**"
    return ["", caption, "", line(table.header), rule, *map(line, table.rows)]


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
