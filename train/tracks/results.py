"""Gathering a track's rows from a sweep, and comparing them with the published ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import zoobreak
from zoobreak.agents.evaluation.statistics import over_seeds
from zoobreak.envs.inputs.files import read_results
from zoobreak.train.sweeps.report.format import FigureCurve, SweepResults
from zoobreak.train.sweeps.report.statistics import Estimate, difference
from zoobreak.train.tracks.format import (
    FORMAT,
    BenchmarkResults,
    Difference,
    Figure,
    Row,
    SeedScore,
    TrackResults,
    Verdict,
)
from zoobreak.train.tracks.track import FOLDER, SEEDS, Track

PUBLISHED = FOLDER / "published.json"
_UNKNOWN = Figure(score=None, ci95=None)


class _Cell(NamedTuple):
    """One agent's score under one set of rules of one task."""

    rules: str
    score: Estimate


class TrackSweep:
    """What a sweep holds of one track. `steps` is the budget that was set for all tasks, if any."""

    def __init__(self, track: Track, sweep: SweepResults, steps: int | None) -> None:
        self.track, self._sweep = track, sweep
        by_name = {task["name"]: task for task in sweep["tasks"]}
        self._tasks = [by_name[track.name_of(task, steps)] for task in track.tasks]
        self._budgets = {task.name: steps or task.steps for task in track.tasks}
        self._has_one_budget = len({task.steps for task in track.tasks}) == 1

    def results(self, rows: list[Row]) -> TrackResults:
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

    def method(self, name: str) -> Row:
        """A seed counts only if it has finished every task."""
        rows: list[Any] = [_named(task["ppo"], name) for task in self._tasks]
        by_task = [{run["seed"]: run for run in row["runs"]} for row in rows]
        whole = [seed for seed in self._sweep["seeds"] if all(seed in runs for runs in by_task)]
        cells = [self._cells([runs[seed] for runs in by_task]) for seed in whole]
        means = list(map(_mean, cells))
        parts = {
            part: _over_seeds([_mean([one[i] for i in indices]) for one in cells])
            for part, indices in self.track.parts.items()
        }
        caveats = list(self._caveats(name, len(whole)))
        return Row(
            name=name,
            kind="method",
            published=False,
            comparable=not caveats,
            caveats=caveats,
            **_over_seeds(means),
            parts=parts,
            seeds=[SeedScore(seed=seed, **mean) for seed, mean in zip(whole, means, strict=True)],
            curve=self._curve(rows[0], parts) if whole else None,
            level=None,
        )

    def reference(self, name: str) -> Row:
        rows = [_named(task["references"], name) for task in self._tasks]
        cells = self._cells(rows)
        plotted = self._cells(rows[:1]) if self._has_one_budget else cells
        return Row(
            name=name,
            kind="best known" if name == self.track.best_known else "reference",
            published=False,
            comparable=True,
            caveats=[],
            **_mean(cells),
            parts={part: _mean([cells[i] for i in own]) for part, own in self.track.parts.items()},
            seeds=[],
            curve=None,
            level=_mean(plotted)["score"],
        )

    def _cells(self, by_task: Sequence[Any]) -> list[_Cell]:
        score = self.track.score
        interval = "ci95" if score == "win_rate" else f"{score}_ci95"
        return [
            _Cell(str(rules), Estimate(one[score], one[interval]))
            for task, scores in zip(self._tasks, by_task, strict=False)
            for rules, one in zip(
                task.get("scored_on", [task["options"]]),
                scores.get("variants", [scores]),
                strict=True,
            )
        ]

    def _curve(self, first_task: Any, parts: dict[str, Figure]) -> FigureCurve | None:
        """That of the first task, or where the budgets differ, the final score at each."""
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

    def _caveats(self, name: str, seeds: int) -> Iterator[str]:
        if seeds < SEEDS:
            yield f"it has finished {seeds} of the {SEEDS} seeds"
        elif seeds < len(self._sweep["seeds"]):  # The seeds that failed may be the bad ones.
            yield "some of its seeds failed"
        if self._budgets != {task.name: task.steps for task in self.track.tasks}:
            yield "the budget was changed"
        tasks = [task["name"] for task in self._tasks]
        if any(one["name"] == name and one["task"] in tasks for one in self._sweep["overshoots"]):
            yield "it passed its budget by over 10%"


def compared(
    methods: Sequence[str], tracks: Sequence[Track], sweep: SweepResults, steps: int | None
) -> BenchmarkResults:
    """The methods' rows, each track's followed by the published ones."""
    published = {(t["name"], t["version"]): t["rows"] for t in read_results(PUBLISHED)["tracks"]}
    parts = [TrackSweep(track, sweep, steps) for track in tracks]
    results = [
        part.results([*map(part.method, methods), *published[track.name, track.version]])
        for track, part in zip(tracks, parts, strict=True)
    ]
    return document(results, sweep)


def document(tracks: list[TrackResults], sweep: SweepResults) -> BenchmarkResults:
    return BenchmarkResults(
        format=FORMAT,
        zoobreak=zoobreak.__version__,
        seeds=sweep["seeds"],
        comparable=all(row["comparable"] for track in tracks for row in track["rows"]),
        tracks=tracks,
        failures=sweep["failures"],
    )


def _named(rows: Sequence[Any], name: str) -> Any:
    return {row["name"]: row for row in rows}[name]


def _mean(cells: Sequence[_Cell]) -> Figure:
    """Tasks with the same rules play the same deals, so their luck adds up and does not cancel."""
    margins: dict[str, Any] = {}
    for rules, score in cells:
        margins[rules] = margins.get(rules, 0) + score.margins / len(cells)
    mean = float(np.mean([cell.score.value for cell in cells]))
    below, above = np.linalg.norm(list(margins.values()), axis=0).tolist()
    return Figure(score=mean, ci95=[mean - below, mean + above])


def _over_seeds(seeds: Sequence[Figure]) -> Figure:
    pooled = over_seeds(seeds, "score", "ci95") if seeds else _UNKNOWN
    return Figure(score=pooled["score"], ci95=pooled["ci95"])


def _differences(rows: Sequence[Row], lower_is_better: bool) -> Iterator[Difference]:
    for row in (row for row in rows if not row["published"] and row["seeds"]):
        for other in (other for other in rows if other["published"]):
            gap = gap_between(row, other)
            yield Difference(
                name=row["name"],
                published=other["name"],
                difference=gap.value,
                ci95=gap.ci95,
                verdict=_verdict(gap, lower_is_better),
                comparable=row["comparable"],
            )


def gap_between(method: Row, other: Row) -> Estimate:
    """Welch's t between two methods. For a finished agent, both margins are added in quadrature."""
    if other["seeds"]:
        ours, theirs = (list(map(_estimate, row["seeds"])) for row in (method, other))
        return difference(ours, theirs)
    mean, fixed = _estimate(method), _estimate(other)
    gap = mean.value - fixed.value
    below, above = np.hypot(mean.margins, fixed.margins[::-1]).tolist()
    return Estimate(gap, mean.ci95 and [gap - below, gap + above])


def _estimate(figure: Figure) -> Estimate:
    assert figure["score"] is not None
    return Estimate(figure["score"], figure["ci95"])


def _verdict(gap: Estimate, lower_is_better: bool) -> Verdict:
    if not gap.ci95:
        return "no interval"
    if gap.ci95[0] <= 0 <= gap.ci95[1]:
        return "not clear"
    return "clearly better" if (gap.value < 0) == lower_is_better else "clearly worse"
