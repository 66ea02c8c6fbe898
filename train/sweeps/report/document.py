"""Gathering a sweep's results from its folder."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from zoobreak.agents.evaluation.statistics import OVER_DEALS, OVER_LOSSES, OVER_SEEDS, over_seeds
from zoobreak.train.runs.curves import GAIN, REGRET, WIN_RATE
from zoobreak.train.sweeps.evaluations import Figures
from zoobreak.train.sweeps.measuring import TOLERANCE, Curves
from zoobreak.train.sweeps.plan import FLOOR, UNIT, Plan, Row, TaskPlan
from zoobreak.train.sweeps.report.format import (
    FORMAT,
    AcrossTasks,
    Difference,
    Failure,
    MeanCurve,
    MethodRow,
    Overshoot,
    ReferenceRow,
    Scores,
    SeedRow,
    SweepResults,
    TaskResults,
)
from zoobreak.train.sweeps.report.statistics import (
    ACROSS_TASKS,
    BETWEEN_METHODS,
    Estimate,
    across_tasks,
    difference,
    mean_curve,
)

_HOW_COMPUTED = {
    "ppo": OVER_SEEDS,
    "references": OVER_DEALS,
    "references_regret": OVER_LOSSES,
    "normalised": f"(win rate - {FLOOR}'s) / ({UNIT}'s - {FLOOR}'s)",
    "across_tasks": ACROSS_TASKS,
}


class _Seed(NamedTuple):
    seed: int
    path: str
    figures: Figures
    curves: Curves  # none for an agent that was trained elsewhere


class _Pooled(NamedTuple):
    plan: Row
    seeds: list[_Seed]


class _Scale(NamedTuple):
    """The win rates that count as 0 and 1 in a normalised score."""

    floor: float
    unit: float

    def __call__(self, win_rate: float) -> float:
        return (win_rate - self.floor) / (self.unit - self.floor)


class _Task:
    """What the folder holds of one task. A finished run that cannot be read joins `failures`."""

    def __init__(self, plan: TaskPlan, root: Path, failures: dict[str, str]) -> None:
        self.plan = plan
        stored = {name: one.stored(root) for name, one in plan.references.items()}
        self._references = {name: figures for name, figures in stored.items() if figures}
        self.rows = [_Pooled(row, list(_seeds(row, root, failures))) for row in plan.rows]
        by_agent = {plan.references[k].agent.name: v for k, v in self._references.items()}
        floor, unit = by_agent.get(FLOOR), by_agent.get(UNIT)
        self.scale = None
        if floor and unit and unit.ci95[0] > floor.ci95[1]:  # Else luck alone may part them.
            self.scale = _Scale(floor.win_rate, unit.win_rate)

    def results(self) -> TaskResults:
        plan = self.plan
        figures = [*self._references.values(), *(s.figures for r in self.rows for s in r.seeds)]
        results = TaskResults(
            name=plan.name,
            game=plan.game.name,
            version=plan.game.version,
            options=plan.options.plain(),
            against=plan.against,
            best_play=next((one.best_play for one in figures if one.best_play is not None), None),
            in_iqm=bool(self.scale),
            references=[self._reference_row(*pair) for pair in self._references.items()],
            ppo=[self._method_row(*row) for row in self.rows],
        )
        if plan.training.variants:
            results["variants"] = plan.training.variants
        if plan.scored != (plan.options,):
            results["scored_on"] = [options.plain() for options in plan.scored]
        return results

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
        if figures.variants:  # The scale is that of their mean.
            scores["variants"] = [self._scores(v) | {"normalised": None} for v in figures.variants]
        return scores

    def _reference_row(self, name: str, figures: Figures) -> ReferenceRow:
        evaluation = self.plan.references[name]
        agent, path = evaluation.agent, evaluation.path
        return ReferenceRow(
            name=name, agent=agent.name, sha256=agent.sha256, path=path, **self._scores(figures)
        )

    def _method_row(self, row: Row, seeds: list[_Seed]) -> MethodRow:
        runs = [SeedRow(seed=one.seed, path=one.path, **self._scores(one.figures)) for one in seeds]
        wins = over_seeds(runs, "win_rate", "ci95") if runs else {}
        regrets = over_seeds(runs, "regret", "regret_ci95") if _regrets(seeds) else {}
        curves = {
            name: mean_curve([one.curves[name] for one in seeds], row.runs[0].measures_itself)
            for name in (WIN_RATE, REGRET, GAIN)
            if seeds and all(name in one.curves for one in seeds)
        }
        curve = curves.get(WIN_RATE)
        pooled = MethodRow(
            name=row.name,
            grid=row.grid_point,
            win_rate=wins.get("win_rate"),
            ci95=wins.get("ci95"),
            regret=regrets.get("regret"),
            regret_ci95=regrets.get("regret_ci95"),
            curve=MeanCurve(steps=curve["steps"], win_rate=curve["mean"], ci95=curve["ci95"])
            if curve
            else None,
            games=sum(run["games"] for run in runs),
            runs=runs,
            normalised=self.scale(wins["win_rate"]) if self.scale and wins else None,
        )
        if _gains(seeds):
            gains = over_seeds(runs, "gain", "gain_ci95")
            pooled["gain"], pooled["gain_ci95"] = gains["gain"], gains["gain_ci95"]
        if REGRET in curves:
            pooled["regret_curve"] = curves[REGRET]
        if GAIN in curves:
            pooled["gain_curve"] = curves[GAIN]
        return pooled


def sweep_results(plan: Plan, root: Path, failures: dict[str, str]) -> SweepResults:
    tasks = [_Task(task, root, failures) for task in plan.tasks]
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
    return results


def _seeds(row: Row, root: Path, failures: dict[str, str]) -> Iterator[_Seed]:
    for evaluation in row.evaluations:
        if figures := evaluation.stored(root):
            yield _Seed(evaluation.seed, evaluation.path, figures, {})
    for run in (run for run in row.runs if run.path not in failures):
        try:
            yield _Seed(run.settings.seed, run.path, *run.results(root))
        except (OSError, ValueError, LookupError, TypeError, OverflowError, csv.Error) as error:
            cause, file = str(error).replace(f"{root / run.path}/", ""), run.result_file(root).name
            failures[run.path] = f"cannot read it ({cause}); delete its {file} to redo it"


def _win_rates(seeds: Sequence[_Seed]) -> list[Estimate]:
    return [Estimate(one.figures.win_rate, [*one.figures.ci95]) for one in seeds]


def _regrets(seeds: Sequence[_Seed]) -> list[Estimate]:
    """Empty unless every seed has one."""
    pairs = [(one.figures.regret, one.figures.regret_ci95) for one in seeds]
    known = [Estimate(regret, [*ci95]) for regret, ci95 in pairs if regret is not None and ci95]
    return known if len(known) == len(seeds) else []


def _gains(seeds: Sequence[_Seed]) -> list[Estimate]:
    """Empty unless every seed has one."""
    known = [Estimate(one.figures.gain, None) for one in seeds if one.figures.gain is not None]
    return known if len(known) == len(seeds) else []


def _across(tasks: Sequence[_Task], seeds: int) -> Iterator[AcrossTasks]:
    """A row that lacks a run gets no figure, since its tasks would weigh unequally."""
    counted = [(task, task.scale) for task in tasks if task.scale]
    by_name: dict[str, list[tuple[list[float], Estimate]]] = {}
    for task, scale in counted:
        for row, finished in (one for one in task.rows if len(one.seeds) == seeds):
            mean = over_seeds([one.figures.plain() for one in finished], "win_rate", "ci95")
            own = Estimate(
                scale(mean["win_rate"]), mean["ci95"] and [scale(b) for b in mean["ci95"]]
            )
            scores = [scale(one.figures.win_rate) for one in finished]
            by_name.setdefault(row.name, []).append((scores, own))
    for name, rows in by_name.items():
        if len(rows) == len(counted):
            iqm = across_tasks([scores for scores, _ in rows], [own for _, own in rows])
            yield AcrossTasks(name=name, tasks=len(rows), iqm=iqm.value, ci95=iqm.ci95)


def _differences(task: _Task, baseline: str) -> Iterator[Difference]:
    """Where the baseline is a method with a grid, each row meets its nearest point."""
    named = [row for row in task.rows if row.plan.name == baseline]
    bases = named or [row for row in task.rows if row.plan.method == baseline]
    for row, seeds in (one for one in task.rows if bases and one not in bases):
        base = min(bases, key=lambda base: _distance(row, base.plan))
        if not seeds or not base.seeds:
            continue
        wins = difference(_win_rates(seeds), _win_rates(base.seeds))
        ours, theirs = _regrets(seeds), _regrets(base.seeds)
        regrets = difference(ours, theirs) if ours and theirs else None
        gap = Difference(
            task=task.plan.name,
            name=row.name,
            baseline=base.plan.name,
            difference=wins.value,
            difference_ci95=wins.ci95,
            regret_difference=regrets.value if regrets else None,
            regret_difference_ci95=regrets.ci95 if regrets else None,
        )
        if (ours := _gains(seeds)) and (theirs := _gains(base.seeds)):
            gap["gain_difference"], gap["gain_difference_ci95"] = difference(ours, theirs)
        yield gap


def _distance(row: Row, other: Row) -> int:
    return sum(other.grid_point.get(key, value) != value for key, value in row.grid_point.items())


def _overshoots(task: _Task) -> Iterator[Overshoot]:
    for row, seeds in task.rows:
        used = max((one.curves[WIN_RATE][-1][0] for one in seeds if one.curves), default=0)
        if row.runs and used > (budget := row.runs[0].settings.steps) * (1 + TOLERANCE):
            yield Overshoot(task=task.plan.name, name=row.name, budget=budget, decisions=used)
