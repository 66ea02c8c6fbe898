"""Tables for the terminal, Markdown and LaTeX, in which users' text stays text."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from zoobreak.agents.evaluation.display import COLUMNS, short_labels, table_lines, wrapped
from zoobreak.envs.inputs.errors import csv_text, printable

Document = Mapping[str, Any]
_LONGEST_LABEL = 50  # It leaves a terminal room for a figure and its interval.
_MOST_PLAIN_COLUMNS = 6
# Characters that Markdown, HTML or a forge's links and maths would act on.
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#:@]|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, they would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "×": r"$\times$", "–": "--", "’": "'"}
    | {'"': "''"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u0327", "`'^~\"c", strict=True))
_GREEK = {  # Unicode spells one of them "lamda".
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {letter: _GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, caption: str, rows: Sequence[tuple[str, Mapping[str, str]]]) -> "Table":
        """Lays out each agent's cells by their titles. Empty rows and columns are left out."""
        rows = [(name, cells) for name, cells in rows if any(cells.values())]
        titles = dict.fromkeys(title for _, cells in rows for title in cells)
        kept = [title for title in titles if any(cells.get(title) for _, cells in rows)]
        lines = [[name, *(cells.get(title) or "–" for title in kept)] for name, cells in rows]
        return cls(caption, ["agent", *kept], lines)

    def lines(self, marks: Sequence[str] = ()) -> list[str]:
        """Lays it out for a terminal. With a mark for each row, it is squeezed into one piece."""
        header, rows = self.header, self.rows
        is_folded = len(header) > _MOST_PLAIN_COLUMNS  # Then its titles take two lines.
        if is_folded:
            header, _, lower = map(list, zip(*(one.rpartition(" ") for one in header), strict=True))
            rows = [lower, *rows]
        _, *figures = zip(header, *rows, strict=True)
        room = COLUMNS - sum(2 + max(map(len, column)) for column in figures) - 2
        labels = short_labels((row[0] for row in rows), max(room, 12) if marks else _LONGEST_LABEL)
        starts = [""] * (len(rows) - len(marks)) + [f"{mark} " for mark in marks]
        rows = [[s + labels[name], *rest] for s, (name, *rest) in zip(starts, rows, strict=True)]
        title, rule, first, *rest = table_lines(header, rows)
        body = [first, rule] if is_folded else [rule, first]
        return [*wrapped(self.caption), title, *body, *rest]


def markdown_page(title: str, picture: str, tables: Iterable[Table], notes: Iterable[str]) -> str:
    lines = [f"# {title}", "", f"![Learning curves]({picture})"]
    lines += [line for table in tables if table.rows for line in markdown_table(table)]
    return "\n".join([*lines, "", *(f"- {markdown_text(note)}" for note in notes), ""])


def latex_page(tables: Iterable[Table], notes: Iterable[str]) -> str:
    """Returns a fragment for `\\input`, which needs no package."""
    lines = [line for table in tables if table.rows for line in latex_table(table)]
    return "\n".join([*lines, *(f"{latex_text(note)}\n" for note in notes)])


def csv_table(rows: Sequence[Mapping[str, Any]], header: Iterable[str] = ()) -> str:
    """Returns the rows under `header` and any further keys that they have."""
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(itertools.chain(header, *rows)))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: csv_text(v) if isinstance(v, str) else v for k, v in row.items()})
    return text.getvalue()


def interval_cells(prefix: str, interval: Sequence[float] | None) -> dict[str, float | None]:
    low, high = interval or (None, None)
    return {f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def print_lines(lines: Iterable[str]) -> None:
    """Prints them as they are, but for what a terminal would obey."""
    print("\n".join(map(printable, lines)))


def print_line(text: str) -> None:
    print_lines(wrapped(text))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
    print_lines([*table_lines(header, rows, words), ""])


def markdown_table(table: Table) -> list[str]:
    """Returns the lines of the table under its caption, with an empty line first."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    rule = "|---|" + "--:|" * (len(table.header) - 1)
    caption = f"**{markdown_text(table.caption)}**"
    return ["", caption, "", line(table.header), rule, *map(line, table.rows)]


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def latex_table(table: Table) -> list[str]:
    """Returns the lines of a floating table, with an empty line last."""
    header, *rows = (" & ".join(map(latex_text, r)) + r" \\" for r in (table.header, *table.rows))
    columns = "l" + "r" * (len(table.header) - 1)
    tabular = [rf"\begin{{tabular}}{{{columns}}}", header, r"\hline", *rows, r"\end{tabular}"]
    caption = rf"\caption{{{latex_text(table.caption)}}}"
    return [r"\begin{table}[!ht]", r"\centering\scriptsize", caption, *tabular, r"\end{table}", ""]


def latex_text(text: str) -> str:
    """Returns ASCII, as LaTeX without packages stops at most other signs."""
    return "".join(map(_latex_sign, unicodedata.normalize("NFC", printable(text))))


def _latex_sign(sign: str) -> str:
    if sign.isascii() or ord(sign) in _LATEX:
        return sign.translate(_LATEX)
    letter, *marks = list(unicodedata.normalize("NFKD", sign))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    if not marks and (name := _GREEK.get(letter)):
        return f"$\\{name}$"
    return f"{{[}}U+{ord(sign):04X}]"


def with_interval(value: float | None, interval: list[float] | None, form: str = ".3f") -> str:
    """An exact figure stands alone, and one that is not known is empty."""
    text = "" if value is None else f"{value:{form}}"
    low, high = (f"{bound:{form}}" for bound in interval or (0, 0))
    return text if low == high else f"{text} ({low} to {high})"


def with_margin(value: float | None, interval: list[float] | None, form: str = ".3f") -> str:
    """The margin is the longer side of the interval."""
    margin = max(abs(bound - (value or 0)) for bound in interval) if interval else 0
    text = with_interval(value, None, form)
    return f"{text} ±{margin:{form}}" if float(f"{margin:{form}}") else text


def count_text(count: float | None) -> str:
    return "" if count is None else f"{count:.2g}" if count < 10 else f"{count:,.0f}"
