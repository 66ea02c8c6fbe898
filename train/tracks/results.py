"""Gathering a track's rows from a sweep, and comparing them with the published ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import zoobreak
from zoobreak.agents.evaluation.display import shown
from zoobreak.envs.inputs.files import NotSaved, Saves, read_results
from zoobreak.train.console.outputs import save_report
from zoobreak.train.runs.code import combined
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.record import Record
from zoobreak.train.sweeps.report.document import Records, releases
from zoobreak.train.sweeps.report.files import flat_tables, reported, write_report
from zoobreak.train.sweeps.report.format import FigureCurve, SweepResults
from zoobreak.train.sweeps.report.statistics import Estimate, difference, estimate_of, pooled
from zoobreak.train.tracks.format import (
    FORMAT,
    BenchmarkResults,
    SeedScore,
    TrackDifference,
    TrackResults,
    TrackRow,
    TrackScore,
    Verdict,
)
from zoobreak.train.tracks.plot import tracks_picture
from zoobreak.train.tracks.tables import (
    BUDGET_CHANGED,
    FILES,
    as_csv,
    benchmark_lines,
    benchmark_report,
)
from zoobreak.train.tracks.track import FOLDER, SEEDS, SWEEP, Track, find_tracks, tracks_of

PUBLISHED = FOLDER / "published.json"


class _RulesScore(NamedTuple):
    """One agent's score under one set of rules of one task."""

    rules: str
    score: Estimate


class TrackSweep:
    """What a sweep holds of one track."""

    def __init__(self, track: Track, sweep: SweepResults, records: Records) -> None:
        self.track, self._sweep, self._records = track, sweep, records
        self._tasks = [_named(sweep["tasks"], track.name_of(task)) for task in track.tasks]
        self._has_one_budget = len(track.budgets) == 1
        # A name such as "paws, 10k" ends with the budget that the task has when it is not changed.
        self._names = [
            one.name.partition(",")[0] if track.steps else one.name for one in track.tasks
        ]
        budgets = [track.steps or task.steps for task in track.tasks]
        self._budgets = dict(zip(self._names, budgets, strict=True))

    def results(self, rows: list[TrackRow]) -> TrackResults:
        track = self.track
        lower_is_better = track.score != "win_rate"
        return TrackResults(
            name=track.name,
            version=track.version,
            score=track.score,
            lower_is_better=lower_is_better,
            budgets=self._budgets,
            curve_of=self._names[0] if self._has_one_budget else None,
            rows=rows,
            differences=list(_differences(rows, lower_is_better)),
        )

    def method(self, name: str) -> TrackRow:
        """Returns a method's row. A seed counts only if it has finished every task."""
        rows: list[Any] = [_named(task["ppo"], name) for task in self._tasks]
        by_task = [{run["seed"]: run for run in row["runs"]} for row in rows]
        whole = [seed for seed in self._sweep["seeds"] if all(seed in runs for runs in by_task)]
        cells = [self._cells([runs[seed] for runs in by_task]) for seed in whole]
        means = list(map(_mean, cells))
        parts = {
            part: _over_seeds([_mean([one[i] for i in indices]) for one in cells])
            for part, indices in self.track.parts.items()
        }
        caveats = list(dict.fromkeys(self._caveats(name, len(whole), rows)))
        row = TrackRow(
            name=name,
            kind="method",
            published=False,
            comparable=not caveats,
            caveats=caveats,
            score=(headline := _over_seeds(means))["score"],
            ci95=headline["ci95"],
            parts=parts,
            seeds=[SeedScore(seed=seed, **mean) for seed, mean in zip(whole, means, strict=True)],
            curve=self._curve(rows[0], parts) if whole else None,
            level=None,
        )
        return row | self._evidence(rows)  # type: ignore[no-any-return]

    def reference(self, name: str) -> TrackRow:
        rows = [_named(task["references"], name) for task in self._tasks]
        cells = self._cells(rows)
        plotted = self._cells(rows[:1]) if self._has_one_budget else cells
        return TrackRow(
            name=name,
            kind="best known" if name == self.track.best_known else "reference",
            published=False,
            comparable=True,
            caveats=[],
            score=(headline := _mean(cells))["score"],
            ci95=headline["ci95"],
            parts={part: _mean([cells[i] for i in own]) for part, own in self.track.parts.items()},
            seeds=[],
            curve=None,
            level=_mean(plotted)["score"],
            simulated_per_move=fmean(row.get("simulated_per_move", 0) for row in rows),
        )

    def seed_curves(self, row: TrackRow) -> list[Any]:
        """Returns the points of each seed behind a row's curve."""
        seeds = {one["seed"] for one in row["seeds"]}
        runs = [
            [run for run in _named(task["ppo"], row["name"])["runs"] if run["seed"] in seeds]
            for task in self._tasks
        ]
        if self._has_one_budget:
            return [self._records[run["path"]].curves.get(self.track.score, []) for run in runs[0]]
        budgets, score = list(self._budgets.values()), self.track.score
        return [
            [
                (budgets[own[0]], fmean(seed[i][score] for i in own))
                for own in self.track.parts.values()
            ]
            for seed in zip(*runs, strict=True)
        ]

    def _evidence(self, rows: Sequence[Any]) -> Any:
        """Returns what lets a reviewer check the method's row. Older runs lack some of it."""
        by_task = [[self._records[run["path"]] for run in row["runs"]] for row in rows]
        records = [record for runs in by_task for record in runs]
        results: list[Any] = [record.result for record in records]
        efforts = [record.effort for record in records]
        settings = {
            name: runs[0].request.settings
            for name, runs in zip(self._names, by_task, strict=True)
            if runs
        }

        def mean(parts: Sequence[object], name: str) -> float | None:
            values: list[Any] = [getattr(part, name, None) for part in parts]
            return fmean(values) if values and None not in values else None

        return {
            "simulated_per_move": mean(results, "simulated_per_move"),
            "decisions": mean(efforts, "decisions"),
            "moves_played": mean(efforts, "moves"),
            "cpu_seconds": mean(efforts, "cpu_seconds"),
            "observation": ", ".join(sorted({one.observation for one in results} - {None})) or None,
            "settings": settings,
            "source_sha256": combined(record.sources for record in records),
            "zoobreak": releases(records),
        }

    def _cells(self, by_task: Sequence[Any]) -> list[_RulesScore]:
        return [
            _RulesScore(str(rules), estimate_of(one, self.track.score))
            for task, scores in zip(self._tasks, by_task, strict=False)
            for rules, one in zip(
                task.get("scored_on", [task["options"]]),
                scores.get("variants", [scores]),
                strict=True,
            )
        ]

    def _curve(self, first_task: Any, parts: dict[str, TrackScore]) -> FigureCurve | None:
        """Returns the first task's curve, or where the budgets differ, the final score at each."""
        if not self._has_one_budget:
            budgets: list[Any] = list(self._budgets.values())
            figures: list[Any] = list(parts.values())
            return FigureCurve(
                steps=[budgets[indices[0]] for indices in self.track.parts.values()],
                mean=[figure["score"] for figure in figures],
                ci95=[figure["ci95"] for figure in figures] if figures[0]["ci95"] else None,
            )
        if self.track.score != "win_rate":
            return first_task.get(f"{self.track.score}_curve")  # type: ignore[no-any-return]
        curve = first_task["curve"]
        return FigureCurve(steps=curve["steps"], mean=curve["win_rate"], ci95=curve["ci95"])

    def _caveats(self, name: str, seeds: int, rows: Sequence[Any]) -> Iterator[str]:
        if self.track.is_for_tuning:
            yield "it is a tuning run"
        if seeds < SEEDS:
            yield f"it has finished {seeds} of the {SEEDS} seeds"
        elif seeds < len(self._sweep["seeds"]):  # The seeds that failed may be the bad ones.
            yield "some of its seeds failed"
        if self.track.steps:
            yield BUDGET_CHANGED
        tasks = [task["name"] for task in self._tasks]
        if any(one["name"] == name and one["task"] in tasks for one in self._sweep["overshoots"]):
            yield "it passed its budget by over 10%"
        for row in (row for row in rows if row["runs"]):
            yield from _audit_caveats(row["runs"], [self._records[r["path"]] for r in row["runs"]])


def _audit_caveats(runs: Sequence[Any], records: Sequence[Record]) -> Iterator[str]:
    audits, budget = [run["audit"] for run in runs if "audit" in run], records[0].budget
    if len(audits) < len(runs):
        yield "an older Zoobreak made some runs without counting; redo them in another --out"
    most = max((audit["moves_played"] for audit in audits), default=0)
    if records[0].request.data:
        if most or any(run.get("simulated_per_move") for run in runs):
            yield f"it {'played' if most else 'simulated'} moves of its own, which offline learning may not"
    elif any(a["least_decisions"] > max(budget, a["decisions"]) * (1 + TOLERANCE) for a in audits):
        yield f"the engine counted {most:,} moves on a budget of {budget:,}"
    yield from (f"it used {name}" for audit in audits for name in audit["touched"])


def write_benchmark(root: Path, outline: Any, failures: dict[str, str | None]) -> BenchmarkResults:
    """Writes the reports of the benchmark and of its sweep, and returns the first."""
    methods, saves = [row["name"] for row in outline["tasks"][0]["ppo"]], Saves()
    with reported(outline, root / SWEEP, failures) as (sweep, records):
        tracks = tracks_of(task["name"] for task in sweep["tasks"])
        parts = [TrackSweep(track, sweep, records) for track in tracks]
        rows = [list(map(part.method, methods)) for part in parts]
        results = BenchmarkResults(
            format=FORMAT,
            zoobreak=zoobreak.__version__,
            seeds=sweep["seeds"],
            comparable=all(row["comparable"] for own in rows for row in own),
            tracks=[
                p.results(own + _published(p.track)) for p, own in zip(parts, rows, strict=True)
            ],
            failures=sweep["failures"],
        )
        seeds = {
            (part.track.title, row["name"]): part.seed_curves(row)
            for part, own in zip(parts, rows, strict=True)
            for row in own
        }
        results, tables = shown(results, benchmark_lines), benchmark_report(results)
        contents = results, as_csv(results), tables.as_markdown(), tables.as_latex()
        files = flat_tables(sweep, records, f"{SWEEP}/")
        files |= dict(zip(FILES, (*contents, lambda: tracks_picture(results, seeds)), strict=True))
        for write in (
            lambda: save_report(results, [root], files),
            lambda: write_report(sweep, records, [root / SWEEP]),
        ):
            try:
                write()
            except NotSaved as error:
                saves.failures += error.failures
    saves.finish(results)
    return results


def _published(track: Track) -> list[TrackRow]:
    """Returns none where tuning has changed what is measured."""
    rows = {(t["name"], t["version"]): t["rows"] for t in read_results(PUBLISHED)["tracks"]}
    is_as_published = all(task in find_tracks(track.title)[0].tasks for task in track.tasks)
    return rows.get((track.name, track.version), []) if is_as_published else []


def _named(rows: Sequence[Any], name: str) -> Any:
    return {row["name"]: row for row in rows}[name]


def _mean(cells: Sequence[_RulesScore]) -> TrackScore:
    """Tasks with the same rules play the same deals, so their luck adds up and does not cancel."""
    margins: dict[str, Any] = {}
    for rules, score in cells:
        margins[rules] = margins.get(rules, 0) + score.margins / len(cells)
    mean = float(np.mean([cell.score.value for cell in cells]))
    below, above = np.linalg.norm(list(margins.values()), axis=0).tolist()
    return TrackScore(score=mean, ci95=[mean - below, mean + above])


def _over_seeds(seeds: Sequence[TrackScore]) -> TrackScore:
    score, ci95 = pooled([estimate_of(seed, "score") for seed in seeds]) if seeds else (None, None)
    return TrackScore(score=score, ci95=ci95)


def _differences(rows: Sequence[TrackRow], lower_is_better: bool) -> Iterator[TrackDifference]:
    for row in (row for row in rows if not row["published"] and row["seeds"]):
        for other in (other for other in rows if other["published"]):
            gap = gap_between(row, other)
            yield TrackDifference(
                name=row["name"],
                published=other["name"],
                difference=gap.value,
                ci95=gap.ci95,
                verdict=_verdict(gap, lower_is_better),
                comparable=row["comparable"],
            )


def gap_between(method: TrackRow, other: TrackRow) -> Estimate:
    """Subtracts by Welch's t. Against a finished agent, both margins are added in quadrature."""
    if other["seeds"]:
        ours, theirs = ([estimate_of(s, "score") for s in row["seeds"]] for row in (method, other))
        return difference(ours, theirs)
    mean, fixed = estimate_of(method, "score"), estimate_of(other, "score")
    gap = mean.value - fixed.value
    below, above = np.hypot(mean.margins, fixed.margins[::-1]).tolist()
    return Estimate(gap, mean.ci95 and [gap - below, gap + above])


def _verdict(gap: Estimate, lower_is_better: bool) -> Verdict:
    if not gap.ci95:
        return "no interval"
    if gap.ci95[0] <= 0 <= gap.ci95[1]:
        return "not clear"
    return "clearly better" if (gap.value < 0) == lower_is_better else "clearly worse"
