"""A tournament's tables, for the terminal, for Markdown and as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agents._evaluation.report import task_title
from agents._evaluation.saving import csv_text
from agents._evaluation.terminal import print_line, print_table
from envs._input.errors import printable

Document = Mapping[str, Any]
# Characters that Markdown, HTML or a forge's links and maths would act on.
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#:@]|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def grid(document: Document) -> list[list[Any]]:
    """`results` as a square in the order of `ranked`, with None where no match was played."""
    cells = {(row["agent"], row["against"]): row for row in document["results"]}
    return [[cells.get((one, many)) for many in ranked(document)] for one in ranked(document)]


def ranked(document: Document) -> list[str]:
    return [row["agent"] for row in document["ratings"]]


def column_role(document: Document) -> str:
    others = document["options"]["num_players"] - 1
    role = "partner" if document["cooperative"] else "opponent"
    return role if others == 1 else f"{others} {role}s"


def print_tournament(document: Document) -> None:
    print_line(task_title(document))
    for table in _tables(document):
        print_line(table.caption)
        print_table(table.header, table.rows)


def as_markdown(document: Document) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    lines = [f"# {task_title(document)}"]
    for table in _tables(document):
        lines += ["", table.caption, "", line(table.header)]
        lines += ["|---|" + "--:|" * (len(table.header) - 1), *map(line, table.rows)]
    return "\n".join(lines) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """`results` or `ratings`, with the interval in two columns."""
    flat = [
        {key: csv_text(v) if isinstance(v, str) else v for key, v in row.items() if key != "ci95"}
        | dict(zip(("ci95_low", "ci95_high"), row["ci95"], strict=True))
        for row in rows
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(flat[0]))
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def _tables(document: Document) -> list[Table]:
    names, cells = ranked(document), grid(document)

    def square(caption: str, form: str) -> Table:
        rows = [
            [name, *(form.format_map(cell) if cell else "" for cell in row)]
            for name, row in zip(names, cells, strict=True)
        ]
        return Table(caption, ["agent", *names], rows)

    word = "with" if document["cooperative"] else "against"
    caption = f"Win rate of the row {word} the column as its {column_role(document)} (95% interval)"
    tables = [square(caption, "{win_rate:.3f} ({ci95[0]:.3f}–{ci95[1]:.3f})")]
    if not document["cooperative"] and any(row["nobody_wins"] for row in document["results"]):
        tables.append(square("Share of those games that nobody won", "{nobody_wins:.3f}"))
    number = "{:.3f}" if document["cooperative"] else "{:+.0f}"
    ratings = [
        [row["agent"], number.format(row["rating"]), " to ".join(map(number.format, row["ci95"]))]
        for row in document["ratings"]
    ]
    caption = f"Ratings: {document['rating_method']}"
    return [*tables, Table(caption, ["agent", "rating", "95% interval"], ratings)]


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
