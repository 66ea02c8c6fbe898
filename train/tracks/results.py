"""Gathers a track's rows from a sweep, and compares them with the published ones."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import zoobreak
from zoobreak.agents.evaluation.display import shown
from zoobreak.agents.evaluation.seeds import Estimate, difference
from zoobreak.agents.evaluation.statistics import over_seeds
from zoobreak.envs.inputs.files import read_results
from zoobreak.envs.inputs.modules import combined
from zoobreak.train.console.outputs import save_report
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.record import LOSSES, Curve, Record
from zoobreak.train.sweeps.report.document import Failures, Records, releases
from zoobreak.train.sweeps.report.files import flat_tables, report_files, reported
from zoobreak.train.sweeps.report.format import Json, SweepResults, curve_of, estimate_of
from zoobreak.train.tracks import plot, tables
from zoobreak.train.tracks.track import (
    BEST_KNOWN,
    FOLDER,
    FORMAT,
    METHOD,
    REFERENCE,
    SEEDS,
    SWEEP,
    BenchmarkResults,
    Track,
    find_tracks,
    tracks_of,
)

PUBLISHED = FOLDER / "published.json"


def write_benchmark(root: Path, outline: Any, failures: Failures) -> BenchmarkResults:
    """Writes the reports of the benchmark and of its sweep, and returns the first."""
    methods = [row["name"] for row in outline["tasks"][0]["ppo"]]
    with reported(outline, root / SWEEP, failures) as (sweep, records):
        tracks = tracks_of(task["name"] for task in sweep["tasks"])
        parts = [TrackSweep(track, sweep, records) for track in tracks]
        scored = [part.results([*map(part.method, methods), *part.published()]) for part in parts]
        results = BenchmarkResults(
            format=FORMAT,
            zoobreak=zoobreak.__version__,
            seeds=sweep["seeds"],
            comparable=all(row["comparable"] for track in scored for row in track["rows"]),
            tracks=scored,
            failures=sweep["failures"],
        )
        results = shown(results, tables.benchmark_lines)
        files: Json = {"benchmark.json": results, **tables.texts(results)}
        files |= flat_tables(sweep, records, f"{SWEEP}/")
        files |= {f"{SWEEP}/{name}": one for name, one in report_files(sweep, records).items()}
        seeds = {(p.track.title, name): p.seed_curves(name) for p in parts for name in methods}
        files[tables.PICTURE] = lambda: plot.tracks_picture(results, seeds)
        save_report(results, [root], files)
    return results


class TrackSweep:
    """What a sweep holds of one track."""

    def __init__(self, track: Track, sweep: SweepResults, records: Records) -> None:
        self.track, self._sweep, self._records = track, sweep, records
        self._tasks = [_named(sweep["tasks"], track.name_of(task)) for task in track.tasks]
        self._budgets = [track.steps or task.steps for task in track.tasks]
        #: With several budgets, a curve joins the final scores. Else it is the first task's.
        self._is_by_budget = len(track.budgets) > 1
        # A name such as "paws, 10k" ends with the budget that the task has when it is not changed.
        self._names = [t.name.partition(",")[0] if track.steps else t.name for t in track.tasks]

    def results(self, rows: list[Json]) -> Json:
        own = [row for row in rows if not row["published"] and row["seeds"]]
        published, is_loss = [row for row in rows if row["published"]], self.track.score in LOSSES
        return self.track.model_dump(include={"name", "version", "score"}) | {
            "lower_is_better": is_loss,
            "budgets": dict(zip(self._names, self._budgets, strict=True)),
            "curve_of": None if self._is_by_budget else self._names[0],
            "rows": rows,
            "differences": [_compared(row, other, is_loss) for row in own for other in published],
        }

    def published(self) -> list[Json]:
        """Returns none where tuning has changed what is measured."""
        rows = {tables.title(one): one["rows"] for one in read_results(PUBLISHED)["tracks"]}
        (frozen,) = find_tracks(self.track.title)
        is_unchanged = all(task in frozen.tasks for task in self.track.tasks)
        return rows.get(frozen.title, []) if is_unchanged else []

    def method(self, name: str) -> Json:
        rows, seeds = [_named(task["ppo"], name) for task in self._tasks], self._seeds(name)
        row = _row(name, METHOD, list(dict.fromkeys(self._caveats(name, rows, len(seeds)))))
        row |= _over_seeds([headline for headline, _ in seeds.values()])
        row["seeds"] = [{"seed": seed, **headline} for seed, (headline, _) in seeds.items()]
        by_part = {part: [own[part] for _, own in seeds.values()] for part in self.track.parts}
        row["parts"] = {part: _over_seeds(scores) for part, scores in by_part.items()}
        if seeds and self._is_by_budget:
            steps, scores = zip(*self._by_budget(row["parts"]), strict=True)
            bands = [part["ci95"] for part in row["parts"].values()] if row["ci95"] else None
            row["curve"] = {"steps": list(steps), "mean": list(scores), "ci95": bands}
        elif seeds:
            row["curve"] = curve_of(rows[0], self.track.score)
        return row | self._evidence(rows)

    def reference(self, name: str) -> Json:
        rows = [_named(task["references"], name) for task in self._tasks]
        row = _row(name, BEST_KNOWN if name == self.track.best_known else REFERENCE, [])
        row["level"] = _mean(self._cells(rows if self._is_by_budget else rows[:1]))["score"]
        row["simulated_per_move"] = fmean(one.get("simulated_per_move", 0) for one in rows)
        headline, row["parts"] = self._scores(rows)
        return row | headline

    def seed_curves(self, name: str) -> list[Curve]:
        """Returns the points of each seed behind a method's curve."""
        if self._is_by_budget:
            return [self._by_budget(parts) for _, parts in self._seeds(name).values()]
        runs = self._records_of(_named(self._tasks[0]["ppo"], name))
        return [record.curves.get(self.track.score, []) for record in runs]

    def _seeds(self, name: str) -> dict[int, tuple[Json, Json]]:
        """Returns the scores of each seed that has finished every task."""
        runs = [run for task in self._tasks for run in _named(task["ppo"], name)["runs"]]
        by_seed = {n: [run for run in runs if run["seed"] == n] for n in self._sweep["seeds"]}
        return {n: self._scores(own) for n, own in by_seed.items() if len(own) == len(self._tasks)}

    def _scores(self, by_task: list[Json]) -> tuple[Json, Json]:
        """Returns the headline and the parts of one seed or reference."""
        cells = self._cells(by_task)
        parts = {part: _mean([cells[i] for i in own]) for part, own in self.track.parts.items()}
        return _mean(cells), parts

    def _cells(self, by_task: list[Json]) -> list[tuple[str, Estimate]]:
        """Returns each set of rules of each task, with the score under it."""
        rules = [str(one) for t in self._tasks for one in t.get("scored_on", [t["options"]])]
        scores = [one for whole in by_task for one in whole.get("variants", [whole])]
        return [(rules[i], estimate_of(one, self.track.score)) for i, one in enumerate(scores)]

    def _by_budget(self, parts: Json) -> list[Any]:
        return [(self._budgets[own[0]], parts[p]["score"]) for p, own in self.track.parts.items()]

    def _records_of(self, *rows: Json) -> list[Record]:
        return [self._records[run["path"]] for row in rows for run in row["runs"]]

    def _evidence(self, rows: list[Json]) -> Json:
        """Returns what lets a reviewer check a method's row. Older runs lack some of it."""
        records = self._records_of(*rows)
        results, efforts = [one.result for one in records], [one.effort for one in records]
        observations = {result.observation for result in results if result and result.observation}
        by_task = zip(self._names, map(self._records_of, rows), strict=True)
        return {
            "simulated_per_move": _mean_of(results, "simulated_per_move"),
            "decisions": _mean_of(efforts, "decisions"),
            "moves_played": _mean_of(efforts, "moves"),
            "cpu_seconds": _mean_of(efforts, "cpu_seconds"),
            "observation": ", ".join(sorted(observations)) or None,
            "settings": {task: runs[0].request.settings for task, runs in by_task if runs},
            "source_sha256": combined(record.sources for record in records),
            "zoobreak": releases(records),
        }

    def _caveats(self, name: str, rows: list[Json], seeds: int) -> Iterator[str]:
        if self.track.is_for_tuning:
            yield "it is a tuning run"
        if seeds < SEEDS:
            yield f"it has finished {seeds} of the {SEEDS} seeds"
        elif seeds < len(self._sweep["seeds"]):  # The seeds that failed may be the bad ones.
            yield "some of its seeds failed"
        if self.track.steps:
            yield tables.BUDGET_CHANGED
        tasks = [task["name"] for task in self._tasks]
        if any(one["name"] == name and one["task"] in tasks for one in self._sweep["overshoots"]):
            yield "it passed its budget by over 10%"
        for row in rows:
            if records := self._records_of(row):
                yield from _audit_caveats(row["runs"], records[0])


def _audit_caveats(runs: list[Json], first: Record) -> Iterator[str]:
    audits, budget = [run["audit"] for run in runs if "audit" in run], first.budget
    if len(audits) < len(runs):
        yield "an older Zoobreak made some runs without counting; redo them in another --out"
    most = max((audit["moves_played"] for audit in audits), default=0)
    if first.request.data:
        if any(run.get("simulated_per_move") for run in runs):
            yield "it simulated moves of its own, which offline learning may not"
    elif any(a["least_decisions"] > max(budget, a["decisions"]) * (1 + TOLERANCE) for a in audits):
        yield f"the engine counted {most:,} moves on a budget of {budget:,}"
    yield from (f"it used {name}" for audit in audits for name in audit["touched"])


def _row(name: str, kind: str, caveats: list[str]) -> Json:
    row = {"name": name, "kind": kind, "published": False, "comparable": not caveats}
    return row | {"caveats": caveats, "seeds": [], "curve": None, "level": None}


def _named(rows: list[Json], name: str) -> Json:
    return next(row for row in rows if row["name"] == name)


def _mean(cells: list[tuple[str, Estimate]]) -> Json:
    """Tasks with the same rules play the same deals, so their errors add up and do not cancel."""
    margins: dict[str, Any] = {}
    for rules, score in cells:
        margins[rules] = margins.get(rules, 0) + score.margins / len(cells)
    mean = float(np.mean([score.value for _, score in cells]))
    below, above = np.linalg.norm(list(margins.values()), axis=0).tolist()
    return {"score": mean, "ci95": [mean - below, mean + above]}


def _mean_of(runs: list[Any], count: str) -> float | None:
    values: list[Any] = [getattr(run, count, None) for run in runs]
    return fmean(values) if values and None not in values else None


def _over_seeds(seeds: list[Json]) -> Json:
    return over_seeds(seeds, "score", "ci95") if seeds else {"score": None, "ci95": None}


def gap_between(method: Json, other: Json) -> Estimate:
    """Subtracts by Welch's t. Against a finished agent, both margins are added in quadrature."""
    if other["seeds"]:
        ours, theirs = ([estimate_of(s, "score") for s in row["seeds"]] for row in (method, other))
        return difference(ours, theirs)
    mean, fixed = estimate_of(method, "score"), estimate_of(other, "score")
    gap = mean.value - fixed.value
    below, above = np.hypot(mean.margins, fixed.margins[::-1]).tolist()
    return Estimate(gap, mean.ci95 and [gap - below, gap + above])


def _compared(row: Json, other: Json, lower_is_better: bool) -> Json:
    gap, ci95 = gap_between(row, other)
    verdict = "clearly better" if (gap < 0) == lower_is_better else "clearly worse"
    if not ci95 or ci95[0] <= 0 <= ci95[1]:
        verdict = "not clear" if ci95 else "no interval"
    pair = {"name": row["name"], "published": other["name"], "comparable": row["comparable"]}
    return pair | {"difference": gap, "ci95": ci95, "verdict": verdict}
