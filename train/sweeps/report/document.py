"""Fills a sweep's outline with the figures of its records, which gives sweep.json."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.seeds import (
    ACROSS_TASKS,
    BETWEEN_METHODS,
    Estimate,
    across_tasks,
    difference,
    mean_curve,
)
from zoobreak.agents.evaluation.statistics import OVER_DEALS, OVER_LOSSES, OVER_SEEDS, over_seeds
from zoobreak.envs.inputs.modules import combined
from zoobreak.train.runs.job import DamagedError, Place
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.record import GAIN, REGRET, TITLES, WIN_RATE, Figures, Record
from zoobreak.train.sweeps.plan import FLOOR, UNIT
from zoobreak.train.sweeps.report.format import (
    FORMAT,
    GAPS,
    Json,
    SweepResults,
    estimate_of,
    interval_key,
)

Records = Mapping[str, Record]  # the finished ones, by their paths
Failures = dict[str, str | None]  # why a path has no result; None if it is only not done yet
_Scale = Callable[[float], float]  # from a win rate to a normalised score
#: An opponent that is stepped by hand may make this many times the learner's moves.
_BUSIEST_OPPONENT = 2
_OF_A_TASK = ("name", "game", "version", "options", "against", "variants", "scored_on")
_SCORES = {"games", WIN_RATE, "ci95", REGRET, "regret_ci95"}
_HOW_COMPUTED = {
    "ppo": OVER_SEEDS,
    "references": OVER_DEALS,
    "references_regret": OVER_LOSSES,
    "normalised": f"(win rate - {FLOOR}'s) / ({UNIT}'s - {FLOOR}'s)",
    "across_tasks": ACROSS_TASKS,
}


def read_records(outline: Any, root: Path, failures: Failures) -> Records:
    """Reads the finished results but for those in `failures`, to which it adds any it must drop."""
    rows = [row["runs"] for task in outline["tasks"] for row in task["ppo"]]
    rows += [[reference] for task in outline["tasks"] for reference in task["references"]]
    records: dict[str, Record] = {}
    for row in rows:
        places = [Place(root, run["path"]) for run in row if run["path"] not in failures]
        newest = None  # Two commands may have shared the folder, so this says what the row is.
        for place in sorted(places, key=_written_at, reverse=True):
            try:
                record = place.read()
            except DamagedError as error:
                record, failures[place.path] = None, str(error)
            if record and record.result:
                newest = newest or record
                if changes := _changes(record, newest):
                    failures[place.path] = f"it differs from the newer runs of its row: {changes}"
                else:
                    records[place.path] = record
    return records


def _written_at(place: Place) -> float:
    return place.file.stat().st_mtime if place.file.exists() else 0  # Release 0.2 had no such file.


def _changes(record: Record, newest: Record) -> str:
    if record.request.agent:  # Each seed has an agent of its own.
        return ""
    shared = record.sources.keys() & newest.sources.keys()
    if edited := [name for name in shared if record.sources[name][0] != newest.sources[name][0]]:
        return f"the code of {', '.join(sorted(edited))} has changed"
    return record.request.changes(newest.request.model_copy(update={"seed": record.request.seed}))


def sweep_results(outline: Any, records: Records, failures: Failures) -> SweepResults:
    tasks = [_task(task, records) for task in outline["tasks"]]
    rows = {(task["name"], row["name"]): row for task in tasks for row in task["ppo"]}
    results = SweepResults(
        format=FORMAT,
        zoobreak=releases(records[run["path"]] for row in rows.values() for run in row["runs"]),
        seeds=outline["seeds"],
        methods=dict(_HOW_COMPUTED),
        tasks=tasks,
        across_tasks=list(_across_tasks(tasks, len(outline["seeds"]))),
        failures=[{"path": path, "error": why} for path, why in sorted(failures.items()) if why],
        overshoots=list(_overshoots(rows, records)),
    )
    if "differences" in outline:
        results["methods"]["differences"] = BETWEEN_METHODS
        gaps = [_difference(pair, rows) for pair in outline["differences"]]
        results["differences"] = [gap for gap in gaps if "difference" in gap]
    return results


def releases(records: Iterable[Record]) -> list[str]:
    return sorted({record.zoobreak or "0.3.0 or earlier" for record in records})


def _task(outline: Json, records: Records) -> Json:
    def finished(entries: list[Json]) -> list[tuple[Json, Any]]:
        return [(entry, records[entry["path"]]) for entry in entries if entry["path"] in records]

    task = {key: outline[key] for key in _OF_A_TASK if key in outline}
    task["references"] = [
        {"name": entry["name"], "agent": record.request.agent, "sha256": record.result.sha256}
        | {"path": entry["path"], **_scores(record.result)}
        for entry, record in finished(outline["references"])
    ]
    task["ppo"] = [_row(row, finished(row["runs"])) for row in outline["ppo"]]
    runs, scale = [run for row in task["ppo"] for run in row["runs"]], _scale(task)
    for scores in (*task["references"], *task["ppo"], *runs):
        scores["normalised"] = scale(scores[WIN_RATE]) if scale and scores["games"] else None
    best_plays = [record.result.best_play for _, record in finished(task["references"] + runs)]
    task["best_play"] = next((value for value in best_plays if value is not None), None)
    return task | {"in_iqm": bool(scale)}


def _scale(task: Json) -> _Scale | None:
    """Returns None unless the two agents that set the scale are further apart than by chance."""
    references = {row["agent"]: row for row in task["references"]}
    floor, unit = references.get(FLOOR), references.get(UNIT)
    if not (floor and unit and unit["ci95"][0] > floor["ci95"][1]):
        return None
    return lambda rate: (rate - floor[WIN_RATE]) / (unit[WIN_RATE] - floor[WIN_RATE])


def _row(outline: Json, finished: list[tuple[Json, Any]]) -> Json:
    runs = [
        {"seed": entry["seed"], "path": entry["path"]} | _scores(record.result) | _audit(record)
        for entry, record in finished
    ]
    row = {"name": outline["name"], "grid": outline["grid"], "runs": runs, "curve": None}
    row |= dict.fromkeys(sorted(_SCORES)) | {"games": sum(run["games"] for run in runs)}
    for figure in TITLES:
        if _estimates(runs, figure):
            row |= over_seeds(runs, figure, interval_key(figure))
        curves = [record.curves.get(figure) for _, record in finished]
        if curves and all(curves):
            row[f"{figure}_curve"] = mean_curve(curves)
    if curve := row.pop(f"{WIN_RATE}_curve", None):
        row["curve"] = {"steps": curve["steps"], WIN_RATE: curve["mean"], "ci95": curve["ci95"]}
    if simulated := sum(run.get("simulated_per_move", 0) for run in runs):
        row["simulated_per_move"] = simulated / len(runs)
    if any("replaced_replies" in run for run in runs):
        row["replaced_replies"] = sum(run.get("replaced_replies", 0) for run in runs)
    return row


def _scores(figures: Figures) -> Json:
    scores = figures.model_dump(mode="json", include=_SCORES) | {"normalised": None}
    if figures.gain is not None:
        scores[GAIN], scores["gain_ci95"] = figures.gain, [figures.gain] * 2
    if figures.simulated_per_move:
        scores["simulated_per_move"] = figures.simulated_per_move
    if figures.replaced_replies is not None:
        scores["replaced_replies"] = figures.replaced_replies
    if figures.variants:
        scores["variants"] = list(map(_scores, figures.variants))
    return scores


def _audit(record: Record) -> Json:
    if not (effort := record.effort):
        return {}
    players = record.request.options.num_players
    moves_a_decision = players * _BUSIEST_OPPONENT if players > 1 else 1
    least = effort.learner_moves + effort.moves_of_any_seat // moves_a_decision
    audit = {"decisions": effort.decisions, "moves_played": effort.moves, "least_decisions": least}
    code: Json = {"source_sha256": combined([record.sources]), "changed_modules": []}
    return {"audit": {**audit, "touched": record.touched, **code}}


def _estimates(runs: list[Json], figure: str) -> list[Estimate]:
    """Returns none unless every seed has this figure."""
    is_known = all(run.get(figure) is not None for run in runs)
    return [estimate_of(run, figure) for run in runs] if is_known else []


def _across_tasks(tasks: list[Json], seeds: int) -> Iterator[Json]:
    """Yields each row's IQM, but not of one that lacks a run, whose tasks would weigh unequally."""
    counted = [(task, scale) for task in tasks if (scale := _scale(task))]
    by_name: dict[str, list[tuple[list[float], Estimate]]] = {}
    for task, scale in counted:
        for row in (row for row in task["ppo"] if len(row["runs"]) == seeds):
            mean = Estimate(row["normalised"], row["ci95"] and list(map(scale, row["ci95"])))
            scores = [run["normalised"] for run in row["runs"]]
            by_name.setdefault(row["name"], []).append((scores, mean))
    for name, rows in by_name.items():
        if len(rows) == len(counted):
            iqm, ci95 = across_tasks(*zip(*rows, strict=True))
            yield {"name": name, "tasks": len(rows), "iqm": iqm, "ci95": ci95}


def _difference(pair: Json, rows: Mapping[tuple[str, str], Json]) -> Json:
    gap = {key: pair[key] for key in ("task", "name", "baseline")}
    gap |= {"regret_difference": None, "regret_difference_ci95": None}
    ours, theirs = (rows[gap["task"], gap[side]]["runs"] for side in ("name", "baseline"))
    for figure, key in GAPS.items():
        if all(sides := (_estimates(ours, figure), _estimates(theirs, figure))):
            gap[key], gap[interval_key(key)] = difference(*sides)
    return gap


def _overshoots(rows: Mapping[tuple[str, str], Json], records: Records) -> Iterator[Json]:
    for (task, name), row in rows.items():
        if row["curve"]:
            runs = [records[run["path"]] for run in row["runs"]]
            most = max(runs, key=lambda record: record.curve[-1][0] / record.budget)
            if (used := most.curve[-1][0]) > most.budget * (1 + TOLERANCE):
                yield {"task": task, "name": name, "budget": most.budget, "decisions": used}
