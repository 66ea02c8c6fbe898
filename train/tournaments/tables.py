"""A tournament's tables, for the terminal, for Markdown and as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from zoobreak.agents.evaluation.display import short_labels, table_lines, wrapped
from zoobreak.agents.evaluation.printout import task_title
from zoobreak.train.console.tables import (
    Document,
    Table,
    csv_table,
    interval_cells,
    markdown_table,
    print_lines,
)

_LABEL_WIDTH = 32


def grid(document: Document) -> list[list[Any]]:
    """Arranges `results` as a square in the order of `ranked`, with None for no match."""
    cells = {(row["agent"], row["against"]): row for row in document["results"]}
    return [[cells.get((one, many)) for many in ranked(document)] for one in ranked(document)]


def ranked(document: Document) -> list[str]:
    return [row["agent"] for row in document["ratings"]]


def column_role(document: Document) -> str:
    others = document["options"]["num_players"] - 1
    role = "partner" if document["cooperative"] else "opponent"
    return role if others == 1 else f"{others} {role}s"


def print_tournament(document: Document) -> None:
    """Prints a tournament's win rates and ratings, as the command does.

    Args:
        document: What `tournament` returned, or the content of `tournament.json`.
    """
    print_lines(tournament_lines(document))


def tournament_lines(document: Document) -> Iterator[str]:
    yield from wrapped(task_title(document))
    for table in _tables(document, short_labels(ranked(document), _LABEL_WIDTH)):
        yield from [*wrapped(table.caption), *table_lines(table.header, table.rows), ""]


def as_markdown(document: Document) -> str:
    lines = [f"# {task_title(document)}"]
    for table in _tables(document, {name: name for name in ranked(document)}):
        lines += markdown_table(table)
    return "\n".join(lines) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Writes `results` or `ratings` as CSV, with the interval in two columns."""
    figures = ({key: value for key, value in row.items() if key != "ci95"} for row in rows)
    intervals = (interval_cells("", row["ci95"]) for row in rows)
    return csv_table([one | ends for one, ends in zip(figures, intervals, strict=True)])


def _tables(document: Document, labels: Mapping[str, str]) -> list[Table]:
    names, cells = [labels[name] for name in ranked(document)], grid(document)

    def square(caption: str, form: str, key: str = "win_rate") -> Table:
        rows = [
            [name, *(form.format_map(cell) if cell and key in cell else "" for cell in row)]
            for name, row in zip(names, cells, strict=True)
        ]
        return Table(caption, ["agent", *names], rows)

    word = "with" if document["cooperative"] else "against"
    caption = f"Win rate of the row {word} the column as its {column_role(document)} (95% interval)"
    tables = [square(caption, "{win_rate:.3f} ({ci95[0]:.3f}–{ci95[1]:.3f})")]
    if not document["cooperative"] and any(row["nobody_wins"] for row in document["results"]):
        tables.append(square("Share of those games that nobody won", "{nobody_wins:.3f}"))
    if any("replaced_replies" in row for row in document["results"]):
        caption = "Replies replaced by random moves in those games, on both sides"
        tables.append(square(caption, "{replaced_replies:,}", "replaced_replies"))
    number = "{:.3f}" if document["cooperative"] else "{:+.0f}"
    ratings = [
        [name, number.format(row["rating"]), " to ".join(map(number.format, row["ci95"]))]
        for name, row in zip(names, document["ratings"], strict=True)
    ]
    caption = f"Ratings: {document['rating_method']}"
    return [*tables, Table(caption, ["agent", "rating", "95% interval"], ratings)]
