"""Gathering a track's rows from a sweep, and comparing them with the published ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import zoobreak
from zoobreak.envs.inputs.files import read_results
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.measurements import read_measurements
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.sources import combined
from zoobreak.train.sweeps.report.format import FigureCurve, SeedRow, SweepResults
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
from zoobreak.train.tracks.track import FOLDER, SEEDS, Track, find_tracks

PUBLISHED = FOLDER / "published.json"


class _RulesScore(NamedTuple):
    """One agent's score under one set of rules of one task."""

    rules: str
    score: Estimate


class TrackSweep:
    """What a sweep holds of one track. `steps` is the budget that was set for all tasks, if any."""

    def __init__(self, track: Track, sweep: SweepResults, root: Path, steps: int | None) -> None:
        self.track, self._sweep, self._root = track, sweep, root
        by_name = {task["name"]: task for task in sweep["tasks"]}
        self._tasks = [by_name[track.name_of(task, steps)] for task in track.tasks]
        self._budgets = {task.name: steps or task.steps for task in track.tasks}
        self._has_one_budget = len({task.steps for task in track.tasks}) == 1

    def results(self, rows: list[TrackRow]) -> TrackResults:
        track = self.track
        lower_is_better = track.score != "win_rate"
        return TrackResults(
            name=track.name,
            version=track.version,
            score=track.score,
            lower_is_better=lower_is_better,
            budgets=self._budgets,
            curve_of=track.tasks[0].name if self._has_one_budget else None,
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

    def _evidence(self, rows: Sequence[Any]) -> Any:
        """Returns what lets a reviewer check the method's row. Older runs lack some of it."""
        settings, runs = {}, []
        for task, row in zip(self.track.tasks, rows, strict=True):
            for run in row["runs"]:
                stored = read_measurements(RunFolder(self._root / run["path"]))
                assert stored and stored.result
                settings[task.name] = stored.request["settings"]
                runs.append((stored.result, stored.effort, stored.sources))
        results, efforts, sources = zip(*runs, strict=True) if runs else ((), (), ())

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
            "source_sha256": combined(sources),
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
            budgets = list(self._budgets.values())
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
        if self._budgets != {task.name: task.steps for task in self.track.tasks}:
            yield "the budget was changed"
        tasks = [task["name"] for task in self._tasks]
        if any(one["name"] == name and one["task"] in tasks for one in self._sweep["overshoots"]):
            yield "it passed its budget by over 10%"
        for budget, row in zip(self._budgets.values(), rows, strict=True):
            yield from _audit_caveats(row["runs"], budget)


def _audit_caveats(runs: Sequence[SeedRow], budget: int) -> Iterator[str]:
    audits = [run["audit"] for run in runs if "audit" in run]
    if len(audits) < len(runs):
        yield "an older Zoobreak made some runs without counting; redo them in another --out"
    limits = [max(budget, audit["decisions"]) * (1 + TOLERANCE) for audit in audits]
    if any(audit["least_decisions"] > limit for audit, limit in zip(audits, limits, strict=True)):
        most = max(audit["moves_played"] for audit in audits)
        yield f"the engine counted {most:,} moves on a budget of {budget:,}"
    for audit in audits:
        yield from (f"it used {name}" for name in audit["touched"])
        yield from (f"some runs are from older code of {name}" for name in audit["changed_modules"])


def compared(
    methods: Sequence[str],
    tracks: Sequence[Track],
    sweep: SweepResults,
    root: Path,
    steps: int | None,
) -> BenchmarkResults:
    """Returns the methods' rows, each track's followed by the published ones."""
    parts = [TrackSweep(track, sweep, root, steps) for track in tracks]
    results = [one.results([*map(one.method, methods), *_published(one.track)]) for one in parts]
    return BenchmarkResults(
        format=FORMAT,
        zoobreak=zoobreak.__version__,
        seeds=sweep["seeds"],
        comparable=all(row["comparable"] for track in results for row in track["rows"]),
        tracks=results,
        failures=sweep["failures"],
    )


def _published(track: Track) -> list[TrackRow]:
    """Returns none where tuning has changed what is measured."""
    rows = {(t["name"], t["version"]): t["rows"] for t in read_results(PUBLISHED)["tracks"]}
    is_as_published = track.tasks == find_tracks(track.title)[0].tasks
    return rows[track.name, track.version] if is_as_published else []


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
