"""A sweep's tables and notes, with the cells and notes that the benchmark's share."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from zoobreak.agents.evaluation.display import wrapped
from zoobreak.agents.evaluation.matches import SELF
from zoobreak.envs.engine.registry import find_game
from zoobreak.train.console import tables
from zoobreak.train.console.tables import Table, count_text, with_interval, with_margin
from zoobreak.train.runs.record import GAIN, OWN_MOVES, REGRET, TITLES, WIN_RATE
from zoobreak.train.sweeps.plan import FLOOR, UNIT
from zoobreak.train.sweeps.report.format import GAPS, Json, SweepResults, interval_key

BEST_PLAY = "best play"
FILES = ("sweep.json", "sweep.csv", "sweep.md", "runs.csv", "curves.csv", "sweep.png")
_EFFORT = {
    "decisions": "own count",
    "moves_played": "engine's count",
    "simulated_per_move": "simulated per move",
    "replaced_replies": "replaced replies",
}
_MOST_NAMED = 5


def print_sweep(document: SweepResults) -> None:
    """Prints the tables of each task, then the score across tasks, and last what failed.

    Args:
        document: What `sweep` returns, or the content of a sweep.json.
    """
    tables.print_lines(sweep_lines(document))


def sweep_lines(document: SweepResults) -> list[str]:
    lines = [line for table in _tables(document) if table.rows for line in (*table.lines(), "")]
    return lines + [line for note in _notes(document) for line in wrapped(note)]


def as_markdown(document: SweepResults) -> str:
    rates: dict[tuple[bool, str], dict[str, str]] = {}  # A method may have a reference's name.
    for task in document["tasks"]:
        for row in task["references"] + task["ppo"]:
            text = with_margin(row[WIN_RATE], row["ci95"])
            rates.setdefault(("runs" in row, row["name"]), {})[task["name"]] = text
    every = [*overview("Win rates", rates), *_tables(document)]
    return tables.markdown_page("Results", "sweep.png", every, _notes(document))


def as_csv(document: SweepResults) -> str:
    """Returns a line for each task and agent."""
    gaps = {(gap["task"], gap["name"]): gap for gap in document.get("differences", [])}
    rows = [(task, row) for task in document["tasks"] for row in task["references"] + task["ppo"]]
    has_gains, lines = any(GAIN in row for _, row in rows), []
    for task, row in rows:
        seeds = len(row["runs"]) if "runs" in row else None
        line = {"task": task["name"], "agent": row["name"], "against": task["against"]}
        line |= {"seeds": seeds, "games": row["games"]} | csv_cells(row, WIN_RATE, REGRET)
        line |= {"normalised": row["normalised"], "best_play": task["best_play"]}
        if "differences" in document:
            gap = gaps.get((task["name"], row["name"]), {}) if seeds else {}
            line |= {"baseline": gap.get("baseline")} | csv_cells(gap, "difference")
        lines.append(line | (csv_cells(row, GAIN) if has_gains else {}) | _effort(row))
    return tables.csv_table(lines)


def measure(task: Json) -> str:
    if task["against"] == SELF:
        return "team win rate"
    cooperative = find_game(task["game"], task["version"]).options.read(task["options"]).cooperative
    return f"win rate {'with' if cooperative else 'against'} {task['against']}"


def _tables(document: SweepResults) -> Iterator[Table]:
    for task in document["tasks"]:
        name, rows = task["name"], task["references"] + task["ppo"]
        scores = [(row["name"], {"games": _games(row)} | _figures(row)) for row in rows]
        if (best := task["best_play"]) is not None:
            scores.append((BEST_PLAY, {"games": "exact"} | _figures({WIN_RATE: best, REGRET: 0})))
        sets = len(task.get("scored_on", []))
        mean = f", mean over {sets} sets of rules" if sets > 1 else ""
        yield Table.of(f"{name} ({measure(task)}{mean})", scores)
        yield effort_table(name, [(row["name"], _effort(row)) for row in rows])
        gaps = [gap for gap in document.get("differences", []) if gap["task"] == name]
        for baseline in dict.fromkeys(gap["baseline"] for gap in gaps):
            own = [gap for gap in gaps if gap["baseline"] == baseline]
            cells = [(gap["name"], _figures(gap, GAPS, "+")) for gap in own]
            yield Table.of(f"{name}: difference from {baseline}", cells)
    across = [
        (row["name"], {"tasks": str(row["tasks"]), "IQM": with_interval(row["iqm"], row["ci95"])})
        for row in document["across_tasks"]
        if row["tasks"] > 1
    ]
    yield Table.of(f"Interquartile mean across tasks, with {FLOOR} at 0 and {UNIT} at 1", across)


def _games(row: Json) -> str:
    seeds = len(row.get("runs", []))
    return f"{seeds} × {row['games'] // seeds:,}" if seeds > 1 else count_text(row["games"] or None)


def _figures(row: Json, keys: Mapping[str, str] = {}, sign: str = "") -> dict[str, str]:
    """`keys` says under which key the row has each figure, if not under its name."""
    cells = {}
    for figure, title in TITLES.items():
        key, form = keys.get(figure, figure), sign + form_of(figure)
        cells[title] = with_interval(row.get(key), row.get(interval_key(key)), form)
    return cells


def _effort(row: Json) -> Json:
    effort = {key: row.get(key) for key in _EFFORT}
    if (audits := [run.get("audit") for run in row.get("runs", [])]) and all(audits):
        effort |= {key: fmean(one[key] for one in audits) for key in ("decisions", "moves_played")}
    return effort


def _notes(document: SweepResults) -> Iterator[str]:
    yield "In brackets are 95% intervals: over seeds for methods, and over deals for references."
    tasks, seeds = document["tasks"], len(document["seeds"])
    for task in tasks:
        if tasks[1:] and task["references"] and not task["in_iqm"]:
            yield f"{task['name']} is left out across tasks: {UNIT} did not clearly beat {FLOOR}."
        short = [row for row in task["ppo"] if len(row["runs"]) < seeds]
        if counts := [f"{row['name']} has {len(row['runs'])} of {seeds} seeds" for row in short]:
            yield f"Runs of {task['name']} are missing: {_some_of(counts)}."
        for row in task["ppo"]:
            if any(OWN_MOVES in run.get("audit", {}).get("touched", ()) for run in row["runs"]):
                yield f"{task['name']}: {row['name']} used {OWN_MOVES}."
    for over in document.get("overshoots", []):
        yield (
            f"{over['task']}: {over['name']} used up to {over['decisions']:,} decisions of a "
            f"budget of {over['budget']:,}. Smaller rollouts would make the comparison fair."
        )
    yield from closing_notes(document.get("zoobreak", []), document["failures"])


def closing_notes(releases: list[str], failures: list[Json]) -> Iterator[str]:
    if releases:
        yield f"The runs were made by Zoobreak {' and '.join(releases)}."
    for cause in dict.fromkeys(failure["error"] for failure in failures):
        paths = [failure["path"] for failure in failures if failure["error"] == cause]
        yield f"Failed: {_some_of(paths)}: {cause}"


def _some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def overview(caption: str, cells: Mapping[tuple[Any, str], dict[str, str]]) -> list[Table]:
    """Returns agents by tasks, unless there is one task. An agent is its group's rank and name."""
    rows = [(agent[1], cells[agent]) for agent in sorted(cells, key=lambda agent: agent[0])]
    table = Table.of(f"{caption} (± holds the 95% interval)", rows)
    return [table] if len(table.header) > 2 else []


def effort_table(title: str, agents: list[tuple[str, Json]]) -> Table:
    """Leaves out the agents and the counts that are zero throughout."""
    used = [key for key in _EFFORT if any(row.get(key) for _, row in agents)]
    agents = [(name, row) for name, row in agents if any(map(row.get, used))]
    cells = [(name, {_EFFORT[k]: count_text(row.get(k)) for k in used}) for name, row in agents]
    return Table.of(f"{title}: moves in a run of training, and in play", cells)


def form_of(figure: str) -> str:
    return ".3f" if figure == WIN_RATE else ".4f"


def csv_cells(row: Json, *figures: str) -> Json:
    cells: Json = {}
    for figure in figures:
        key = interval_key(figure)
        cells[figure] = row.get(figure)
        cells |= tables.interval_cells(key.removesuffix("ci95"), row.get(key))
    return cells
