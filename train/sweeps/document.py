"""A sweep's results as JSON data, gathered from its folder."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation import read_evaluation
from agents.evaluation.matches import SELF
from agents.evaluation.statistics import OVER_DEALS, OVER_LOSSES, OVER_SEEDS, over_seeds
from envs.engine.game import Array
from envs.inputs.errors import InputError
from train.runs.folder import RunFolder
from train.sweeps.jobs import Run
from train.sweeps.plan import FLOOR, UNIT, Plan, Task, Variant
from train.sweeps.references import Figures
from train.sweeps.statistics import ACROSS_TASKS, across_tasks, mean_curve

FORMAT = 1
Data = dict[str, Any]
_METHODS = {
    "ppo": OVER_SEEDS,
    "references": OVER_DEALS,
    "references_regret": OVER_LOSSES,
    "normalised": f"(win rate - {FLOOR}'s) / ({UNIT}'s - {FLOOR}'s)",
    "across_tasks": ACROSS_TASKS,
}


def sweep_document(plan: Plan, root: Path, failures: dict[str, str]) -> Data:
    """A finished run that cannot be read joins the `failures`."""
    tasks = [_task(task, root, failures) for task in plan.tasks]
    return {
        "format": FORMAT,
        "seeds": list(plan.seeds),
        "methods": _METHODS,
        "tasks": tasks,
        "across_tasks": _across(tasks, len(plan.seeds)),
        "failures": [{"path": path, "error": failures[path]} for path in sorted(failures)],
    }


def _task(task: Task, root: Path, failures: dict[str, str]) -> Data:
    against = SELF if task.options.cooperative else UNIT
    references = [
        {"name": one.name, "agent": one.agent, "sha256": one.sha256, "path": one.path}
        | figures.plain()
        for one in task.references
        if (figures := one.stored(root))
    ]
    variants = [_variant(variant, against, root, failures) for variant in task.variants]
    runs = [run for variant in variants for run in variant["runs"]]
    best = [row.pop("best_play") for row in (*references, *runs)]
    scale = _scale(references)
    for row in (*references, *variants, *runs):
        known = scale is not None and row["win_rate"] is not None
        row["normalised"] = (row["win_rate"] - scale[0]) / scale[1] if scale and known else None
    return {
        "name": task.name,
        "game": task.game.name,
        "version": task.game.version,
        "options": task.options.plain(),
        "against": against,
        "best_play": next((value for value in best if value is not None), None),
        "in_iqm": scale is not None,
        "references": references,
        "ppo": variants,
    }


def _scale(references: list[Data]) -> tuple[float, float] | None:
    """The zero and the unit of normalised scores, unless luck alone may part the two agents."""
    by_agent = {row["agent"]: row for row in references}
    floor, unit = by_agent.get(FLOOR), by_agent.get(UNIT)
    if not floor or not unit or unit["ci95"][0] <= floor["ci95"][1]:
        return None
    return floor["win_rate"], unit["win_rate"] - floor["win_rate"]


def _variant(variant: Variant, against: str, root: Path, failures: dict[str, str]) -> Data:
    runs: list[Data] = []
    curves = []
    for run in variant.runs:
        if run.path in failures:
            continue
        try:
            figures, curve = _figures(run, against, root), _curve(RunFolder(root / run.path))
        except (OSError, ValueError, LookupError, TypeError, csv.Error) as error:
            cause = str(error).replace(f"{root / run.path}/", "")
            failures[run.path] = f"cannot read it ({cause}); delete its evaluation.json to redo it"
            continue
        runs.append({"seed": run.settings.seed, "path": run.path} | figures.plain())
        curves.append(curve)
    row: Data = {"name": variant.name, "grid": variant.point}
    row |= dict.fromkeys(("win_rate", "ci95", "regret", "regret_ci95", "curve"))
    if runs:
        row |= over_seeds(runs, "win_rate", "ci95") | {"curve": mean_curve(curves)}
        if all(run["regret"] is not None for run in runs):
            row |= over_seeds(runs, "regret", "regret_ci95")
    return row | {"games": sum(run["games"] for run in runs), "runs": runs}


def _figures(run: Run, against: str, root: Path) -> Figures:
    for result in read_evaluation(RunFolder(root / run.path).evaluation)["results"]:
        if result.against == against:
            return Figures.read({key: result[key] for key in Figures.model_fields})
    raise InputError(f"it has no result against {against}")


def _curve(folder: RunFolder) -> Array:
    with folder.progress.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["steps"], row["win_rate"]) for row in csv.DictReader(file) if row["win_rate"]]
    curve = np.array(rows, np.float64)
    if not rows or not np.isfinite(curve).all():
        raise InputError(f"{folder.progress.name} has no win rates")
    return curve


def _across(tasks: list[Data], seeds: int) -> list[Data]:
    """A grid point that lacks a run gets no figure, since its tasks would weigh unequally."""
    counted = [task["ppo"] for task in tasks if task["in_iqm"]]
    rows = []
    for variants in zip(*counted, strict=True):
        scores = [[run["normalised"] for run in variant["runs"]] for variant in variants]
        if all(len(task) == seeds for task in scores):
            rows.append({"name": variants[0]["name"], "tasks": len(scores)} | across_tasks(scores))
    return rows
