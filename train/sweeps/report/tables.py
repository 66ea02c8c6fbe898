"""A sweep's tables, for the terminal, for Markdown and as CSV."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from zoobreak.agents.evaluation.display import wrapped
from zoobreak.agents.evaluation.matches import SELF
from zoobreak.envs.engine.registry import find_game
from zoobreak.train.console.tables import (
    Report,
    Table,
    csv_table,
    figure_text,
    interval_cells,
    margin_text,
    print_lines,
)
from zoobreak.train.runs.record import TITLES
from zoobreak.train.sweeps.plan import FLOOR, UNIT
from zoobreak.train.sweeps.report.format import (
    Failure,
    MethodRow,
    ReferenceRow,
    SweepResults,
    TaskResults,
    interval_key,
)

BEST_PLAY = "best play"
PICTURE = "sweep.png"
FILES = ("sweep.json", "sweep.csv", "sweep.md", "runs.csv", "curves.csv", PICTURE)
EFFORT_CAPTION = "moves in a run of training, and in play"
EFFORT = {
    "decisions": "own count",
    "moves_played": "engine's count",
    "simulated_per_move": "simulated per move",
    "replaced_replies": "replaced replies",
}
_MOST_PATHS = 5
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
    """Prints the tables of each task, then the score across tasks, and last what failed.

    Args:
        document: What `sweep` returns, or the content of a sweep.json.
    """
    print_lines(sweep_lines(document))


def sweep_lines(document: SweepResults) -> list[str]:
    report = sweep_report(document)
    tables = [line for table in report.tables for line in table.lines()]
    return [*tables, *(line for note in report.notes for line in wrapped(note))]


def sweep_report(document: SweepResults) -> Report:
    tables = [table for task in document["tasks"] for table in _task_tables(document, task)]
    tables += _across_table(document)
    picture = "Learning curves", PICTURE
    return Report(
        "Results",
        picture,
        _overview(document).trimmed(),
        [one.trimmed() for one in tables if one.rows],
        list(_notes(document)),
    )


def as_csv(document: SweepResults) -> str:
    """Returns a line for each task and agent."""
    differences = {(one["task"], one["name"]): one for one in document.get("differences", [])}
    has_gains, lines = any(map(_has_gains, document["tasks"])), []
    for task in document["tasks"]:
        for row, seeds in _agents(task):
            line: dict[str, Any] = {
                "task": task["name"],
                "agent": row["name"],
                "against": task["against"],
            }
            line |= {"seeds": seeds, "games": row["games"]} | figure_cells(
                row, "win_rate", "regret"
            )
            line |= {"normalised": row["normalised"], "best_play": task["best_play"]}
            if "differences" in document:
                gap: Any = differences.get((task["name"], row["name"]), {}) if seeds else {}
                line |= {"baseline": gap.get("baseline")} | figure_cells(gap, "difference")
            line |= figure_cells(row, "gain") if has_gains else {}
            lines.append(line | {key: _effort(row).get(key) for key in EFFORT})
    return csv_table(lines)


def effort_table(caption: str, rows: Iterable[tuple[str, Mapping[str, Any]]]) -> list[Table]:
    """Returns a table of what these agents used in training and in play, if any used anything."""
    used = {name: row for name, row in rows if any(map(row.get, EFFORT))}
    keys = [key for key in EFFORT if any(row.get(key) for row in used.values())]
    cells = [[name, *(count_text(row.get(key)) for key in keys)] for name, row in used.items()]
    return [Table(caption, ["agent", *(EFFORT[key] for key in keys)], cells)] if used else []


def count_text(count: float | None) -> str:
    return figure_text(count, form=".2g" if count and count < 10 else ",.0f")


def _effort(row: Any) -> dict[str, Any]:
    audits = [run.get("audit") for run in row.get("runs", [])]
    if not (audits and all(audits)):
        return dict(row)
    return {**row, **{key: fmean(a[key] for a in audits) for key in ("decisions", "moves_played")}}


def figure_cells(row: Mapping[str, Any], *figures: str) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for figure in figures:
        key = interval_key(figure)
        cells |= {figure: row.get(figure)} | interval_cells(key.removesuffix("ci95"), row.get(key))
    return cells


def _agents(task: TaskResults) -> Iterator[tuple[ReferenceRow | MethodRow, int | None]]:
    """Yields each row, with its number of seeds if it is a method's."""
    yield from ((row, None) for row in task["references"])
    yield from ((row, len(row["runs"])) for row in task["ppo"])


def _has_gains(task: TaskResults) -> bool:
    return any("gain" in row for row, _ in _agents(task))


def _overview(document: SweepResults) -> Table:
    references, methods, rows = reference_names(document), method_names(document), []
    for task in document["tasks"]:
        cells = [task["name"]]
        for names, own in ((references, task["references"]), (methods, task["ppo"])):
            rates = {row["name"]: margin_text(row["win_rate"], row["ci95"]) for row in own}
            cells += [rates.get(name, figure_text(None)) for name in names]
        rows.append([*cells, figure_text(task["best_play"])])
    usual = all(measure(task) in _USUAL_MEASURES for task in document["tasks"])
    opponent = UNIT if usual else "the task's opponent"
    caption = f"Win rate of the team, or else of one seat against {opponent}"
    header = ["task", *references, *methods, BEST_PLAY]
    return Table(f"{caption} (± holds the 95% interval)", header, rows)


def _task_tables(document: SweepResults, task: TaskResults) -> Iterator[Table]:
    solved, rows = task["best_play"] is not None, []
    figures = ["win_rate", *["regret"] * solved, *["gain"] * _has_gains(task)]
    titles = [TITLES[figure] for figure in figures]
    for row, seeds in _agents(task):
        each = f"{seeds} × " if seeds and seeds > 1 else ""
        shown = row if seeds else {**row, "gain_ci95": None}  # A reference's gain is exact.
        games = f"{each}{row['games'] // (seeds or 1):,}"
        rows.append([row["name"], games, *(_text(shown, figure) for figure in figures)])
    if solved:
        rows.append([BEST_PLAY, "exact", figure_text(task["best_play"]), "0"])
    sets = len(task.get("scored_on", []))
    mean = f", mean over {sets} sets of rules" if sets > 1 else ""
    yield Table(f"{task['name']} ({measure(task)}{mean})", ["agent", "games", *titles], rows)

    efforts = ((row["name"], _effort(row)) for row, _ in _agents(task))
    yield from effort_table(f"{task['name']}: {EFFORT_CAPTION}", efforts)

    gaps = [one for one in document.get("differences", []) if one["task"] == task["name"]]
    keys = ["difference", *(f"{figure}_difference" for figure in figures[1:])]
    for baseline in dict.fromkeys(gap["baseline"] for gap in gaps):
        own = (gap for gap in gaps if gap["baseline"] == baseline)
        rows = [[gap["name"], *(_text(gap, key, "+") for key in keys)] for gap in own]
        yield Table(f"{task['name']}: difference from {baseline}", ["method", *titles], rows)


def _text(row: Mapping[str, Any], figure: str, sign: str = "") -> str:
    digits = 3 if figure in ("win_rate", "difference") else 4
    return figure_text(row.get(figure), row.get(interval_key(figure)), f"{sign}.{digits}f")


def _across_table(document: SweepResults) -> list[Table]:
    rows = [
        [row["name"], str(row["tasks"]), figure_text(row["iqm"], row["ci95"])]
        for row in document["across_tasks"]
        if row["tasks"] > 1
    ]
    caption = f"Interquartile mean across tasks, where {FLOOR} scores 0 and {UNIT} scores 1"
    return [Table(caption, ["agent", "tasks", "IQM"], rows)]


def _notes(document: SweepResults) -> Iterator[str]:
    yield "In brackets are 95% intervals: over seeds for methods, and over deals for references."
    yield from release_notes(document.get("zoobreak", []))
    for task in (
        task for task in document["tasks"] if document["tasks"][1:] and not task["in_iqm"]
    ):
        yield f"{task['name']} is left out across tasks, as {UNIT} did not clearly beat {FLOOR}."
    for over in document.get("overshoots", []):
        yield (
            f"{over['task']}: {over['name']} used up to {over['decisions']:,} decisions of a "
            f"budget of {over['budget']:,}. Smaller rollouts would make the comparison fair."
        )
    yield from failure_notes(document["failures"])


def release_notes(releases: Sequence[str]) -> list[str]:
    return [f"The runs were made by Zoobreak {' and '.join(releases)}."] if releases else []


def failure_notes(failures: Sequence[Failure]) -> Iterator[str]:
    by_cause: dict[str, list[str]] = {}
    for failure in failures:
        by_cause.setdefault(failure["error"], []).append(failure["path"])
    for cause, paths in by_cause.items():
        more = f" and {len(paths) - _MOST_PATHS} more" * (len(paths) > _MOST_PATHS)
        yield f"Failed: {', '.join(paths[:_MOST_PATHS])}{more}: {cause}"
