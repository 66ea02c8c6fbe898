"""A sweep's tables, for the terminal, for Markdown and as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence

from zoobreak.agents.evaluation.matches import SELF
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import csv_text
from zoobreak.train.console.labels import short_labels
from zoobreak.train.console.tables import (
    Table,
    markdown_table,
    markdown_text,
    print_line,
    print_table,
)
from zoobreak.train.sweeps.plan import FLOOR, UNIT
from zoobreak.train.sweeps.report.format import (
    Failure,
    MethodRow,
    ReferenceRow,
    Scores,
    SweepResults,
    TaskResults,
)

BEST_PLAY = "best play"
PICTURE = "sweep.png"
_NOTHING = "–"
_LONGEST_LABEL = 48  # It leaves a terminal room for a figure and its interval.
_USUAL_MEASURES = ("team win rate", f"win rate against {UNIT}")


def measure(task: TaskResults) -> str:
    if task["against"] == SELF:
        return "team win rate"
    cooperative = find_game(task["game"], task["version"]).options.read(task["options"]).cooperative
    return f"win rate {'with' if cooperative else 'against'} {task['against']}"


def method_names(document: SweepResults) -> list[str]:
    return list(dict.fromkeys(row["name"] for task in document["tasks"] for row in task["ppo"]))


def reference_names(document: SweepResults) -> list[str]:
    rows = (row for task in document["tasks"] for row in task["references"])
    return list(dict.fromkeys(row["name"] for row in rows))


def print_sweep(document: SweepResults) -> None:
    """Prints the tables of each task, then the score across tasks, and last what failed."""
    for table in (*_task_tables(document), *_across_table(document)):
        print_line(table.caption)
        labels = short_labels((name for name, *_ in table.rows), _LONGEST_LABEL)
        print_table(table.header, [[labels[name], *rest] for name, *rest in table.rows])
    for note in _notes(document):
        print_line(note)


def as_markdown(document: SweepResults) -> str:
    lines = ["# Results", "", f"![Learning curves]({PICTURE})"]
    for table in (_overview(document), *_across_table(document), *_task_tables(document)):
        lines += markdown_table(table)
    lines += ["", *(f"- {markdown_text(note)}" for note in _notes(document))]
    return "\n".join(lines) + "\n"


def as_csv(document: SweepResults) -> str:
    """A row for each task and agent."""
    text = io.StringIO()
    writer = csv.writer(text)
    header = ["task", "agent", "against", "seeds", "games", "win_rate", "ci95_low", "ci95_high"]
    header += ["regret", "regret_ci95_low", "regret_ci95_high", "normalised", "best_play"]
    has_gains = any(map(_has_gains, document["tasks"]))
    if "differences" in document:
        header += ["baseline", "difference", "difference_ci95_low", "difference_ci95_high"]
    writer.writerow(header + ["gain", "gain_ci95_low", "gain_ci95_high"] * has_gains)
    differences = {(one["task"], one["name"]): one for one in document.get("differences", [])}
    for task in document["tasks"]:
        for row, seeds in _agents(task):
            cells: list[object] = [*map(csv_text, (task["name"], row["name"], task["against"]))]
            cells += [seeds, row["games"], row["win_rate"], *bounds(row["ci95"])]
            cells += [row["regret"], *bounds(row["regret_ci95"])]
            cells += [row["normalised"], task["best_play"]]
            if seeds and (gap := differences.get((task["name"], row["name"]))):
                cells += [csv_text(gap["baseline"]), gap["difference"]]
                cells += bounds(gap["difference_ci95"])
            cells += [None] * (len(header) - len(cells))
            writer.writerow(cells + [row.get("gain"), *bounds(row.get("gain_ci95"))] * has_gains)
    return text.getvalue()


def _agents(task: TaskResults) -> Iterator[tuple[ReferenceRow | MethodRow, int | None]]:
    """Each row, with its number of seeds if it is a method's."""
    yield from ((row, None) for row in task["references"])
    yield from ((row, len(row["runs"])) for row in task["ppo"])


def _has_gains(task: TaskResults) -> bool:
    return any("gain" in row for row, _ in _agents(task))


def _overview(document: SweepResults) -> Table:
    references, methods, rows = reference_names(document), method_names(document), []
    for task in document["tasks"]:
        cells = [task["name"]]
        for names, own in ((references, task["references"]), (methods, task["ppo"])):
            rates = {row["name"]: _with_margin(row) for row in own}
            cells += [rates.get(name, _NOTHING) for name in names]
        rows.append([*cells, figure_text(task["best_play"])])
    usual = all(measure(task) in _USUAL_MEASURES for task in document["tasks"])
    opponent = UNIT if usual else "the task's opponent"
    caption = f"Win rate of the team, or else of one seat against {opponent}"
    header = ["task", *references, *methods, BEST_PLAY]
    return Table(f"{caption} (± holds the 95% interval)", header, rows)


def _task_tables(document: SweepResults) -> Iterator[Table]:
    for task in document["tasks"]:
        yield _scores_table(task)
        yield from _difference_tables(document, task)


def _scores_table(task: TaskResults) -> Table:
    solved, rows = task["best_play"] is not None, []
    for row, seeds in _agents(task):
        games = (
            f"{seeds} × {row['games'] // seeds:,}" if seeds and seeds > 1 else f"{row['games']:,}"
        )
        rows.append([row["name"], games, figure_text(row["win_rate"], row["ci95"])])
        if solved:
            rows[-1].append(figure_text(row["regret"], row["regret_ci95"], ".4f"))
        if _has_gains(task):
            rows[-1].append(
                figure_text(row.get("gain"), row.get("gain_ci95") if seeds else None, ".4f")
            )
    if solved:
        rows.append([BEST_PLAY, "exact", figure_text(task["best_play"]), "0"])
    header = ["agent", "games", "win rate (95% interval)", *["regret (95% interval)"] * solved]
    header += ["exact gain (95% interval)"] * _has_gains(task)
    sets = len(task.get("scored_on", []))
    mean = f", mean over {sets} sets of rules" if sets > 1 else ""
    return Table(f"{task['name']} ({measure(task)}{mean})", header, rows)


def _difference_tables(document: SweepResults, task: TaskResults) -> Iterator[Table]:
    gaps = [one for one in document.get("differences", []) if one["task"] == task["name"]]
    solved = task["best_play"] is not None
    losses = ["regret (95% interval)"] * solved + ["exact gain (95% interval)"] * _has_gains(task)
    header = ["method", "win rate (95% interval)", *losses]
    for baseline in dict.fromkeys(gap["baseline"] for gap in gaps):
        rows = [
            [
                gap["name"],
                figure_text(gap["difference"], gap["difference_ci95"], "+.3f"),
                figure_text(gap["regret_difference"], gap["regret_difference_ci95"], "+.4f")
                if solved
                else figure_text(
                    gap.get("gain_difference"), gap.get("gain_difference_ci95"), "+.4f"
                ),
            ][: len(header)]
            for gap in gaps
            if gap["baseline"] == baseline
        ]
        yield Table(f"{task['name']}: difference from {baseline}", header, rows)


def _across_table(document: SweepResults) -> list[Table]:
    rows = [
        [row["name"], str(row["tasks"]), figure_text(row["iqm"], row["ci95"])]
        for row in document["across_tasks"]
    ]
    caption = f"Interquartile mean across tasks, where {FLOOR} scores 0 and {UNIT} scores 1"
    return [Table(caption, ["agent", "tasks", "IQM (95% interval)"], rows)] if rows else []


def _notes(document: SweepResults) -> Iterator[str]:
    yield "Intervals are over training seeds for methods, and over deals for references."
    for task in (task for task in document["tasks"] if not task["in_iqm"]):
        yield f"{task['name']} is left out across tasks, as {UNIT} did not clearly beat {FLOOR}."
    for over in document.get("overshoots", []):
        yield (
            f"{over['task']}: {over['name']} used up to {over['decisions']:,} decisions of a "
            f"budget of {over['budget']:,}. Smaller rollouts would make the comparison fair."
        )
    yield from failure_notes(document["failures"])


def failure_notes(failures: Sequence[Failure]) -> Iterator[str]:
    by_cause: dict[str, list[str]] = {}
    for failure in failures:
        by_cause.setdefault(failure["error"], []).append(failure["path"])
    for cause, paths in by_cause.items():
        yield f"Failed: {', '.join(paths)}: {cause}"


def bounds(interval: Sequence[float] | None) -> Sequence[float | None]:
    return interval or (None, None)


def _with_margin(row: Scores) -> str:
    return margin_text(row["win_rate"], row["ci95"])


def margin_text(value: float | None, interval: Sequence[float] | None, form: str = ".3f") -> str:
    """The margin is the longer side of the interval."""
    if value is None or not interval:
        return figure_text(value, form=form)
    return f"{value:{form}} ±{max(abs(bound - value) for bound in interval):{form}}"


def figure_text(
    value: float | None, interval: Sequence[float] | None = None, form: str = ".3f"
) -> str:
    if value is None:
        return _NOTHING
    ends = " to ".join(f"{bound:{form}}" for bound in interval or ())
    return f"{value:{form}}" + (f" ({ends})" if ends else "")
