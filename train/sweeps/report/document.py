"""Gathering a sweep's results from its folder."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from zoobreak.agents.evaluation.statistics import OVER_DEALS, OVER_LOSSES, OVER_SEEDS
from zoobreak.train.runs.measurements import (
    GAIN,
    REGRET,
    WIN_RATE,
    Curves,
    Effort,
    Figures,
    Measurements,
)
from zoobreak.train.runs.method import TOLERANCE
from zoobreak.train.runs.sources import changed_since, combined
from zoobreak.train.sweeps.plan import FLOOR, UNIT, Plan, RowPlan, TaskPlan
from zoobreak.train.sweeps.report.format import (
    FORMAT,
    AcrossTasks,
    Audit,
    Failure,
    MeanCurve,
    MethodRow,
    Overshoot,
    ReferenceRow,
    Scores,
    SeedRow,
    SweepDifference,
    SweepResults,
    TaskResults,
    interval_key,
)
from zoobreak.train.sweeps.report.statistics import (
    ACROSS_TASKS,
    BETWEEN_METHODS,
    Estimate,
    across_tasks,
    difference,
    estimate_of,
    mean_curve,
    pooled,
)

#: An opponent that is stepped by hand may make this many times the learner's moves.
_BUSIEST_OPPONENT = 2
_DIFFERENCES = {WIN_RATE: "difference", REGRET: "regret_difference", GAIN: "gain_difference"}
_HOW_COMPUTED = {
    "ppo": OVER_SEEDS,
    "references": OVER_DEALS,
    "references_regret": OVER_LOSSES,
    "normalised": f"(win rate - {FLOOR}'s) / ({UNIT}'s - {FLOOR}'s)",
    "across_tasks": ACROSS_TASKS,
}


class _Pooled(NamedTuple):
    plan: RowPlan
    seeds: list[SeedRow]
    curves: list[Curves]  # none for agents that were trained elsewhere


class _Scale(NamedTuple):
    """The win rates that count as 0 and 1 in a normalised score."""

    floor: float
    unit: float

    def __call__(self, win_rate: float) -> float:
        return (win_rate - self.floor) / (self.unit - self.floor)


class _StoredTask:
    """What the folder holds of one task."""

    def __init__(self, plan: TaskPlan, root: Path, failures: dict[str, str]) -> None:
        self.plan = plan
        stored = {name: one.stored(root) for name, one in plan.references.items()}
        self._references = {name: figures for name, figures in stored.items() if figures}
        by_agent = {plan.references[k].agent.name: v for k, v in self._references.items()}
        floor, unit = by_agent.get(FLOOR), by_agent.get(UNIT)
        self.scale = None
        if floor and unit and unit.ci95[0] > floor.ci95[1]:  # Else luck alone may part them.
            self.scale = _Scale(floor.win_rate, unit.win_rate)
        self._figures = [*self._references.values()]
        self.rows = [self._pooled(row, root, failures) for row in plan.rows]

    def results(self) -> TaskResults:
        plan = self.plan
        best_plays = (one.best_play for one in self._figures if one.best_play is not None)
        results = TaskResults(
            name=plan.name,
            game=plan.game.name,
            version=plan.game.version,
            options=plan.options.plain(),
            against=plan.against,
            best_play=next(best_plays, None),
            in_iqm=bool(self.scale),
            references=[self._reference_row(*pair) for pair in self._references.items()],
            ppo=[self._method_row(*row) for row in self.rows],
        )
        if plan.training.variants:
            results["variants"] = plan.training.variants
        if plan.scored != (plan.options,):
            results["scored_on"] = [options.plain() for options in plan.scored]
        return results

    def _pooled(self, row: RowPlan, root: Path, failures: dict[str, str]) -> _Pooled:
        found = _Pooled(row, [], [])
        for one in row.evaluations:
            if figures := one.stored(root):
                found.seeds.append(self._seed_row(one.seed, one.path, figures))
        for run in (run for run in row.runs if run.path not in failures):
            stored = run.measured(root)
            if not (stored and stored.result and stored.curve):
                failures[run.path] = "it has no result; delete its folder to redo it"
                continue
            found.seeds.append(self._seed_row(run.settings.seed, run.path, stored.result))
            found.curves.append(stored.curves)
            if stored.effort:
                found.seeds[-1]["audit"] = _audit(
                    stored, stored.effort, self.plan.options.num_players
                )
        return found

    def _seed_row(self, seed: int, path: str, figures: Figures) -> SeedRow:
        self._figures.append(figures)
        return cast(SeedRow, {"seed": seed, "path": path, **self._scores(figures)})

    def _scores(self, figures: Figures) -> Scores:
        scores = Scores(
            games=figures.games,
            win_rate=figures.win_rate,
            ci95=list(figures.ci95),
            regret=figures.regret,
            regret_ci95=list(figures.regret_ci95) if figures.regret_ci95 else None,
            normalised=self.scale(figures.win_rate) if self.scale else None,
        )
        if figures.gain is not None:
            scores["gain"], scores["gain_ci95"] = figures.gain, [figures.gain] * 2
        if figures.simulated_per_move:
            scores["simulated_per_move"] = figures.simulated_per_move
        if figures.replaced_replies is not None:
            scores["replaced_replies"] = figures.replaced_replies
        if figures.variants:  # The scale is that of their mean.
            scores["variants"] = [self._scores(v) | {"normalised": None} for v in figures.variants]
        return scores

    def _reference_row(self, name: str, figures: Figures) -> ReferenceRow:
        evaluation = self.plan.references[name]
        agent, path = evaluation.agent, evaluation.path
        return ReferenceRow(
            name=name, agent=agent.name, sha256=agent.sha256, path=path, **self._scores(figures)
        )

    def _method_row(self, row: RowPlan, runs: list[SeedRow], curves: list[Curves]) -> MethodRow:
        found: Any = {"name": row.name, "grid": row.grid_point, "runs": runs}
        found |= dict.fromkeys((WIN_RATE, "ci95", REGRET, "regret_ci95", "curve", "normalised"))
        found["games"] = sum(run["games"] for run in runs)
        for figure in (WIN_RATE, REGRET, GAIN):
            if seeds := _estimates(runs, figure):
                found[figure], found[interval_key(figure)] = pooled(seeds)
            if curves and all(figure in one for one in curves):
                found[f"{figure}_curve"] = mean_curve([one[figure] for one in curves])
        if curve := found.pop(f"{WIN_RATE}_curve", None):
            found["curve"] = MeanCurve(
                steps=curve["steps"], win_rate=curve["mean"], ci95=curve["ci95"]
            )
        if self.scale and runs:
            found["normalised"] = self.scale(found[WIN_RATE])
        if simulated := sum(run.get("simulated_per_move", 0) for run in runs):
            found["simulated_per_move"] = simulated / len(runs)
        if any("replaced_replies" in run for run in runs):
            found["replaced_replies"] = sum(run.get("replaced_replies", 0) for run in runs)
        return found  # type: ignore[no-any-return]


def sweep_results(plan: Plan, root: Path, failures: dict[str, str]) -> SweepResults:
    tasks = [_StoredTask(task, root, failures) for task in plan.tasks]
    results = SweepResults(
        format=FORMAT,
        seeds=list(plan.seeds),
        methods=dict(_HOW_COMPUTED),
        tasks=[task.results() for task in tasks],
        across_tasks=list(_across(tasks, len(plan.seeds))),
        failures=[Failure(path=path, error=failures[path]) for path in sorted(failures)],
    )
    if plan.baseline:
        results["methods"]["differences"] = BETWEEN_METHODS
        results["differences"] = [d for task in tasks for d in _differences(task, plan.baseline)]
    if plan.has_methods:
        results["overshoots"] = [one for task in tasks for one in _overshoots(task)]
    _warn_of_old_runs([seed for task in tasks for row in task.rows for seed in row.seeds], root)
    return results


def _audit(stored: Measurements, effort: Effort, players: int) -> Audit:
    moves_a_decision = players * _BUSIEST_OPPONENT if players > 1 else 1
    return Audit(
        decisions=effort.decisions,
        moves_played=effort.moves,
        least_decisions=effort.learner_moves + effort.moves_of_any_seat // moves_a_decision,
        touched=stored.touched,
        source_sha256=combined([stored.sources]),
        changed_modules=changed_since(stored.sources),
    )


def _warn_of_old_runs(runs: Sequence[SeedRow], root: Path) -> None:
    changed = {run["path"]: run["audit"]["changed_modules"] for run in runs if "audit" in run}
    if old := [path for path in changed if changed[path]]:
        modules = ", ".join(dict.fromkeys(name for path in old for name in changed[path]))
        warnings.warn(
            f"the code of {modules} has changed since {len(old)} of its runs: {', '.join(old)}. "
            f"To redo these old runs, delete their folders in {root}, or choose another --out",
            stacklevel=1,
        )


def _estimates(runs: Sequence[SeedRow], figure: str) -> list[Estimate]:
    """Returns none unless every seed has this figure."""
    is_known = all(run.get(figure) is not None for run in runs)
    return [estimate_of(run, figure) for run in runs if is_known]


def _across(tasks: Sequence[_StoredTask], seeds: int) -> Iterator[AcrossTasks]:
    """Yields each row's IQM, but not of one that lacks a run, whose tasks would weigh unequally."""
    counted = [(task, task.scale) for task in tasks if task.scale]
    by_name: dict[str, list[tuple[list[float], Estimate]]] = {}
    for task, scale in counted:
        for row, runs, _ in (one for one in task.rows if len(one.seeds) == seeds):
            rates = _estimates(runs, WIN_RATE)
            mean = pooled(rates)
            own = Estimate(scale(mean.value), mean.ci95 and [scale(end) for end in mean.ci95])
            scores = [scale(rate.value) for rate in rates]
            by_name.setdefault(row.name, []).append((scores, own))
    for name, rows in by_name.items():
        if len(rows) == len(counted):
            iqm = across_tasks([scores for scores, _ in rows], [own for _, own in rows])
            yield AcrossTasks(name=name, tasks=len(rows), iqm=iqm.value, ci95=iqm.ci95)


def _differences(task: _StoredTask, baseline: str) -> Iterator[SweepDifference]:
    """Where the baseline is a method with a grid, each row meets its nearest point."""
    named = [row for row in task.rows if row.plan.name == baseline]
    bases = named or [row for row in task.rows if row.plan.method == baseline]
    for row, seeds, _ in (one for one in task.rows if bases and one not in bases):
        base = min(bases, key=lambda base: _distance(row, base.plan))
        gap: Any = {"task": task.plan.name, "name": row.name, "baseline": base.plan.name}
        gap |= dict.fromkeys(("regret_difference", "regret_difference_ci95"))
        for figure, key in _DIFFERENCES.items():
            if (ours := _estimates(seeds, figure)) and (theirs := _estimates(base.seeds, figure)):
                gap[key], gap[interval_key(key)] = difference(ours, theirs)
        if "difference" in gap:
            yield gap


def _distance(row: RowPlan, other: RowPlan) -> int:
    return sum(other.grid_point.get(key, value) != value for key, value in row.grid_point.items())


def _overshoots(task: _StoredTask) -> Iterator[Overshoot]:
    for row, _, curves in task.rows:
        used = max((one[WIN_RATE][-1][0] for one in curves), default=0)
        if row.runs and used > (budget := row.runs[0].settings.steps) * (1 + TOLERANCE):
            yield Overshoot(task=task.plan.name, name=row.name, budget=budget, decisions=used)
