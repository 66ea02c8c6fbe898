"""Filling a sweep's outline with the figures of its records, which gives sweep.json."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from zoobreak.agents.evaluation.statistics import OVER_DEALS, OVER_LOSSES, OVER_SEEDS
from zoobreak.train.runs.code import combined
from zoobreak.train.runs.job import DamagedError, Place
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.record import GAIN, REGRET, WIN_RATE, Effort, Figures, Record
from zoobreak.train.sweeps.plan import FLOOR, UNIT
from zoobreak.train.sweeps.report import statistics
from zoobreak.train.sweeps.report.format import (
    FORMAT,
    AcrossTasks,
    Audit,
    Failure,
    Overshoot,
    Scores,
    SweepResults,
    interval_key,
)
from zoobreak.train.sweeps.report.statistics import Estimate, estimate_of, pooled

Records = Mapping[str, Record]  # the finished ones, by their paths
#: An opponent that is stepped by hand may make this many times the learner's moves.
_BUSIEST_OPPONENT = 2
_DIFFERENCES = {WIN_RATE: "difference", REGRET: "regret_difference", GAIN: "gain_difference"}
_OF_A_TASK = ("name", "game", "version", "options", "against", "variants", "scored_on")
_HOW_COMPUTED = {
    "ppo": OVER_SEEDS,
    "references": OVER_DEALS,
    "references_regret": OVER_LOSSES,
    "normalised": f"(win rate - {FLOOR}'s) / ({UNIT}'s - {FLOOR}'s)",
    "across_tasks": statistics.ACROSS_TASKS,
}


class _Scale(NamedTuple):
    """The win rates that count as 0 and 1 in a normalised score."""

    floor: float
    unit: float

    def __call__(self, win_rate: float) -> float:
        return (win_rate - self.floor) / (self.unit - self.floor)


def read_records(outline: Any, root: Path, failures: dict[str, str | None]) -> Records:
    """Reads the finished results but for those in `failures`, to which it adds any it must drop."""
    records = {}
    for task in outline["tasks"]:
        for row in (*(row["runs"] for row in task["ppo"]), *([one] for one in task["references"])):
            found = {}
            for place in (Place(root, one["path"]) for one in row if one["path"] not in failures):
                try:
                    if (record := place.read()) and record.result:
                        found[place.path] = record
                except DamagedError as error:
                    failures[place.path] = str(error)
            # Two commands may have shared the folder. The newest run says what the row is.
            newest = sorted(found, key=lambda path: -Place(root, path).file.stat().st_mtime)
            for path in newest:
                if changes := _differences_within_row(found[path], found[newest[0]]):
                    failures[path] = f"it differs from the newer runs of its row: {changes}"
                else:
                    records[path] = found[path]
    return records


def sweep_results(
    outline: Any, records: Records, failures: Mapping[str, str | None]
) -> SweepResults:
    tasks = [_task(task, records) for task in outline["tasks"]]
    runs = [records[run["path"]] for task in tasks for row in task["ppo"] for run in row["runs"]]
    results = SweepResults(
        format=FORMAT,
        zoobreak=releases(runs),
        seeds=outline["seeds"],
        methods=dict(_HOW_COMPUTED),
        tasks=tasks,
        across_tasks=list(_across(tasks, records, len(outline["seeds"]))),
        failures=[Failure(path=p, error=error) for p, error in sorted(failures.items()) if error],
        overshoots=list(_overshoots(tasks, records)),
    )
    if "differences" in outline:
        results["methods"]["differences"] = statistics.BETWEEN_METHODS
        rows = {(task["name"], row["name"]): row["runs"] for task in tasks for row in task["ppo"]}
        gaps = (_difference(pair, rows) for pair in outline["differences"])
        results["differences"] = [gap for gap in gaps if "difference" in gap]
    return results


def releases(records: Iterable[Record]) -> list[str]:
    return sorted({record.zoobreak or "0.3.0 or earlier" for record in records})


def _differences_within_row(record: Record, newest: Record) -> str:
    if record.request.agent:  # Each seed has an agent of its own.
        return ""
    shared = record.sources.keys() & newest.sources.keys()
    edited = [name for name in shared if record.sources[name][0] != newest.sources[name][0]]
    changes = record.request.changes(
        newest.request.model_copy(update={"seed": record.request.seed})
    )
    return changes or (f"the code of {', '.join(edited)} has changed" if edited else "")


def _task(outline: Any, records: Records) -> Any:
    stored = [
        (one, records[one["path"]]) for one in outline["references"] if one["path"] in records
    ]
    scale, task = _scale(outline, records), {k: outline[k] for k in _OF_A_TASK if k in outline}
    task["references"] = [
        {"name": one["name"], "agent": record.request.agent, "sha256": _result(record).sha256}
        | {"path": one["path"], **_scores(_result(record), scale)}
        for one, record in stored
    ]
    task["ppo"] = [_row(row, records, scale) for row in outline["ppo"]]
    paths = [one["path"] for row in task["ppo"] for one in row["runs"]]
    best_plays = [_result(r).best_play for r in (*(r for _, r in stored), *map(records.get, paths))]
    best_play = next((value for value in best_plays if value is not None), None)
    return task | {"best_play": best_play, "in_iqm": bool(scale)}


def _scale(task: Any, records: Records) -> _Scale | None:
    stored = (records[one["path"]] for one in task["references"] if one["path"] in records)
    floor, unit = map({one.request.agent: one.result for one in stored}.get, (FLOOR, UNIT))
    is_clear = floor and unit and unit.ci95[0] > floor.ci95[1]  # Else chance alone may part them.
    return _Scale(floor.win_rate, unit.win_rate) if floor and unit and is_clear else None


def _row(outline: Any, records: Records, scale: _Scale | None) -> Any:
    runs: list[Any] = []
    for one in (one for one in outline["runs"] if one["path"] in records):
        record = records[one["path"]]
        runs.append({"seed": one["seed"], "path": one["path"], **_scores(_result(record), scale)})
        if record.effort:
            runs[-1]["audit"] = _audit(record, record.effort)
    row = {"name": outline["name"], "grid": outline["grid"], "runs": runs}
    row |= dict.fromkeys((WIN_RATE, "ci95", REGRET, "regret_ci95", "curve", "normalised"))
    row["games"] = sum(run["games"] for run in runs)
    for figure in (WIN_RATE, REGRET, GAIN):
        if seeds := _estimates(runs, figure):
            row[figure], row[interval_key(figure)] = pooled(seeds)
        curves = [records[run["path"]].curves.get(figure, []) for run in runs]
        if curves and all(curves):
            row[f"{figure}_curve"] = statistics.mean_curve(curves)
    if curve := row.pop(f"{WIN_RATE}_curve", None):
        row["curve"] = {"steps": curve["steps"], WIN_RATE: curve["mean"], "ci95": curve["ci95"]}
    if scale and runs:
        row["normalised"] = scale(row[WIN_RATE])
    if simulated := sum(run.get("simulated_per_move", 0) for run in runs):
        row["simulated_per_move"] = simulated / len(runs)
    if any("replaced_replies" in run for run in runs):
        row["replaced_replies"] = sum(run.get("replaced_replies", 0) for run in runs)
    return row


def _result(record: Record | None) -> Figures:
    assert record and record.result
    return record.result


def _scores(figures: Figures, scale: _Scale | None) -> Scores:
    scores: Any = figures.model_dump(mode="json", include=Scores.__required_keys__)  # type: ignore[arg-type]
    scores["normalised"] = scale(figures.win_rate) if scale else None
    if figures.gain is not None:
        scores["gain"], scores["gain_ci95"] = figures.gain, [figures.gain] * 2
    if figures.simulated_per_move:
        scores["simulated_per_move"] = figures.simulated_per_move
    if figures.replaced_replies is not None:
        scores["replaced_replies"] = figures.replaced_replies
    if figures.variants:  # The scale is that of their mean.
        scores["variants"] = [_scores(variant, None) for variant in figures.variants]
    return scores  # type: ignore[no-any-return]


def _audit(record: Record, effort: Effort) -> Audit:
    players = record.request.options.num_players
    moves_a_decision = players * _BUSIEST_OPPONENT if players > 1 else 1
    return Audit(
        decisions=effort.decisions,
        moves_played=effort.moves,
        least_decisions=effort.learner_moves + effort.moves_of_any_seat // moves_a_decision,
        touched=record.touched,
        source_sha256=combined([record.sources]),
        changed_modules=[],
    )


def _estimates(runs: Sequence[Any], figure: str) -> list[Estimate]:
    """Returns none unless every seed has this figure."""
    is_known = all(run.get(figure) is not None for run in runs)
    return [estimate_of(run, figure) for run in runs if is_known]


def _across(tasks: Sequence[Any], records: Records, seeds: int) -> Iterator[AcrossTasks]:
    """Yields each row's IQM, but not of one that lacks a run, whose tasks would weigh unequally."""
    counted = [(task, scale) for task in tasks if (scale := _scale(task, records))]
    by_name: dict[str, list[tuple[list[float], Estimate]]] = {}
    for task, scale in counted:
        for row in (row for row in task["ppo"] if len(row["runs"]) == seeds):
            own = Estimate(row["normalised"], row["ci95"] and list(map(scale, row["ci95"])))
            scores = [run["normalised"] for run in row["runs"]]
            by_name.setdefault(row["name"], []).append((scores, own))
    for name, rows in by_name.items():
        if len(rows) == len(counted):
            iqm = statistics.across_tasks(*zip(*rows, strict=True))
            yield AcrossTasks(name=name, tasks=len(rows), iqm=iqm.value, ci95=iqm.ci95)


def _difference(pair: Any, rows: Mapping[tuple[str, str], Any]) -> Any:
    gap = {key: pair[key] for key in ("task", "name", "baseline")}
    gap |= dict.fromkeys(("regret_difference", "regret_difference_ci95"))
    for figure, key in _DIFFERENCES.items():
        sides = [_estimates(rows[gap["task"], gap[side]], figure) for side in ("name", "baseline")]
        if all(sides):
            gap[key], gap[interval_key(key)] = statistics.difference(*sides)
    return gap


def _overshoots(tasks: Sequence[Any], records: Records) -> Iterator[Overshoot]:
    for task, row in ((task, row) for task in tasks for row in task["ppo"] if row["curve"]):
        runs = [records[run["path"]] for run in row["runs"]]
        most = max(runs, key=lambda record: record.curve[-1][0] / record.budget)
        if (used := most.curve[-1][0]) > most.budget * (1 + TOLERANCE):
            yield Overshoot(task=task["name"], name=row["name"], budget=most.budget, decisions=used)
