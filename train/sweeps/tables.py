"""A sweep's tables, for the terminal, for Markdown and as CSV."""

import csv
import io
from collections.abc import Sequence

from agents.evaluation.matches import SELF
from envs.inputs.errors import csv_text
from train.console.tables import (
    Document,
    Table,
    markdown_table,
    markdown_text,
    print_line,
    print_table,
)

BEST_PLAY = "best play"
PICTURE = "sweep.png"
_NOTHING = "–"


def measure(task: Document) -> str:
    return "team win rate" if task["against"] == SELF else f"win rate against {task['against']}"


def agent_names(document: Document, kind: str) -> list[str]:
    """The names of the `references` or of the `ppo` rows, over all tasks."""
    return list(dict.fromkeys(row["name"] for task in document["tasks"] for row in task[kind]))


def print_sweep(document: Document) -> None:
    """Prints a table for each task, then the figure across tasks and what failed."""
    for table in (*map(_task_table, document["tasks"]), *_across_table(document)):
        print_line(table.caption)
        print_table(table.header, table.rows)
    for note in _notes(document):
        print_line(note)


def as_markdown(document: Document) -> str:
    lines = ["# Results", "", f"![Learning curves]({PICTURE})"]
    tables = [_overview(document), *_across_table(document), *map(_task_table, document["tasks"])]
    for table in tables:
        lines += markdown_table(table)
    lines += ["", *(f"- {markdown_text(note)}" for note in _notes(document))]
    return "\n".join(lines) + "\n"


def as_csv(document: Document) -> str:
    """A row for each task and agent."""
    text = io.StringIO()
    writer = csv.writer(text)
    rates = ["win_rate", "ci95_low", "ci95_high", "regret", "regret_ci95_low", "regret_ci95_high"]
    writer.writerow(
        ["task", "agent", "against", "seeds", "games", *rates, "normalised", "best_play"]
    )
    for task in document["tasks"]:
        for row in (*task["references"], *task["ppo"]):
            cells = [csv_text(task["name"]), csv_text(row["name"]), task["against"]]
            cells += [len(row["runs"]) if "runs" in row else None, row["games"]]
            for figure, interval in (("win_rate", "ci95"), ("regret", "regret_ci95")):
                cells += [row[figure], *(row[interval] or (None, None))]
            writer.writerow([*cells, row["normalised"], task["best_play"]])
    return text.getvalue()


def _overview(document: Document) -> Table:
    kinds = ("references", "ppo")
    columns = [(kind, name) for kind in kinds for name in agent_names(document, kind)]
    rows = []
    for task in document["tasks"]:
        cells = {(kind, row["name"]): _with_margin(row) for kind in kinds for row in task[kind]}
        rates = [cells.get(column, _NOTHING) for column in columns]
        rows.append([task["name"], *rates, _figure(task["best_play"])])
    caption = (
        "Win rate of the team, or else of one seat against scripted (± holds the 95% interval)"
    )
    return Table(caption, ["task", *(name for _, name in columns), BEST_PLAY], rows)


def _task_table(task: Document) -> Table:
    solved, rows = task["best_play"] is not None, []
    for row in (*task["references"], *task["ppo"]):
        seeds = len(row["runs"]) if "runs" in row else 1
        games = f"{seeds} × {row['games'] // seeds:,}" if seeds > 1 else f"{row['games']:,}"
        rows.append([row["name"], games, _figure(row["win_rate"], row["ci95"])])
        if solved:
            rows[-1].append(_figure(row["regret"], row["regret_ci95"], digits=4))
    if solved:
        rows.append([BEST_PLAY, "exact", _figure(task["best_play"]), "0"])
    header = ["agent", "games", "win rate (95% interval)", *["regret (95% interval)"] * solved]
    return Table(f"{task['name']} ({measure(task)})", header, rows)


def _across_table(document: Document) -> list[Table]:
    rows = [
        [row["name"], str(row["tasks"]), _figure(row["iqm"], row["ci95"])]
        for row in document["across_tasks"]
    ]
    caption = "Interquartile mean of normalised scores across tasks (random is 0, scripted is 1)"
    return [Table(caption, ["agent", "tasks", "IQM (95% interval)"], rows)] if rows else []


def _notes(document: Document) -> list[str]:
    notes = ["Intervals are over training seeds for PPO, and over deals for the other agents."]
    notes += [
        f"Left out across tasks, as scripted was not shown to beat random there: {task['name']}"
        for task in document["tasks"]
        if not task["in_iqm"]
    ]
    return notes + [f"Failed: {row['path']}: {row['error']}" for row in document["failures"]]


def _with_margin(row: Document) -> str:
    if not row["ci95"]:
        return _figure(row["win_rate"])
    margin = max(abs(bound - row["win_rate"]) for bound in row["ci95"])
    return f"{_figure(row['win_rate'])} ±{_figure(margin)}"


def _figure(value: float | None, interval: Sequence[float] | None = None, digits: int = 3) -> str:
    if value is None:
        return _NOTHING
    bounds = " to ".join(f"{bound:.{digits}f}" for bound in interval or ())
    return f"{value:.{digits}f}" + (f" ({bounds})" if bounds else "")
