"""Tables for the terminal, Markdown and LaTeX, in which users' text stays text."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from zoobreak.envs.inputs.errors import printable

Document = Mapping[str, Any]
COLUMNS = 80
_GUTTER = "  "
# Characters that Markdown, HTML or a forge's links and maths would act on.
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#:@]|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, they would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "–": "--"}
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def print_lines(lines: Iterable[str]) -> None:
    """As they are, but for what a terminal would obey."""
    print("\n".join(map(printable, lines)))


def print_line(text: str) -> None:
    print_lines(wrapped(text))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
    print_lines([*table_lines(header, rows, words), ""])


def wrapped(text: str) -> list[str]:
    """Lines that fit, broken only at spaces."""
    return textwrap.wrap(printable(text), COLUMNS, break_long_words=False, break_on_hyphens=False)


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> list[str]:
    """The first `words` columns hold words, and the others numbers. Nothing is cut short.

    Numbers that do not fit beside the others go into a further table, with the words again.
    """
    columns = [
        _column(list(map(printable, cells)), is_words=index < words)
        for index, cells in enumerate(zip(header, *rows, strict=True))
    ]
    tables = [columns[: words + 1]]
    for column in columns[words + 1 :]:
        if cell_len(_GUTTER.join(cells[0] for cells in (*tables[-1], column))) > COLUMNS:
            tables.append(columns[:words])
        tables[-1].append(column)
    lines = [
        _GUTTER.join(cells).rstrip()
        for table in tables
        for cells in ((), *zip(*table, strict=True))
    ]
    return lines[1:]  # An empty line only between tables.


def _column(cells: list[str], is_words: bool) -> list[str]:
    """The cells at one width, with a rule under the first."""
    width = max(map(cell_len, cells))
    pads = {cell: " " * (width - cell_len(cell)) for cell in cells}
    title, *rest = (cell + pads[cell] if is_words else pads[cell] + cell for cell in cells)
    return [title, "-" * width, *rest]


def markdown_table(table: Table) -> list[str]:
    """The lines of the table under its caption, with an empty line first."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    rule = "|---|" + "--:|" * (len(table.header) - 1)
    caption = f"**{markdown_text(table.caption)}**"
    return ["", caption, "", line(table.header), rule, *map(line, table.rows)]


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def latex_table(table: Table) -> list[str]:
    """The lines of a floating table, with an empty line last."""
    header, *rows = (" & ".join(map(latex_text, r)) + r" \\" for r in (table.header, *table.rows))
    columns = "l" + "r" * (len(table.header) - 1)
    tabular = [rf"\begin{{tabular}}{{{columns}}}", header, r"\hline", *rows, r"\end{tabular}"]
    caption = rf"\caption{{{latex_text(table.caption)}}}"
    return [r"\begin{table}[!ht]", r"\centering\scriptsize", caption, *tabular, r"\end{table}", ""]


def latex_text(text: str) -> str:
    return printable(text).translate(_LATEX)
