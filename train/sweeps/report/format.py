"""The keys of sweep.json."""

from typing import Any, NotRequired, TypedDict

from zoobreak.agents.evaluation.seeds import Estimate

FORMAT = 1
GAPS = {"win_rate": "difference", "regret": "regret_difference", "gain": "gain_difference"}
Json = dict[str, Any]


class SweepResults(TypedDict):
    """The results of a sweep, as sweep.json holds them. A figure that is not known is None.

    - **Scores** are `games`, `win_rate` with `ci95`, `regret` with `regret_ci95`, and `normalised`.
      Where they apply, there are also `gain` (the exact exploitability) with `gain_ci95`,
      `simulated_per_move` and `replaced_replies`.
    - **A task** has `name`, `game`, `version`, `options`, `against`, `best_play`, `in_iqm`,
      `references`, and under `ppo` the rows of every method. It may have the `variants` of its
      training, and the sets of rules that it is `scored_on`. Then each of its references and runs
      has `variants`, the scores under each set.
    - **A reference** has scores, `name`, `agent`, `sha256` and `path`.
    - **A row** is one method at one point of the grid. It has scores that are means over its seeds,
      `name`, `grid`, `runs`, and a `curve` of `steps`, `win_rate` and `ci95`. It may have a
      `regret_curve` or a `gain_curve`, of `steps`, `mean` and `ci95`.
    - **A run** has scores, `seed`, `path` and, if it was counted, an `audit`. That has `decisions`
      by the method's count, `moves_played` by the engine's, the `least_decisions` that those moves
      allow, what the method `touched`, its `source_sha256`, and an empty list `changed_modules`.

    Attributes:
        zoobreak: The releases that made the runs.
        methods: How each kind of figure was computed.
        across_tasks: Each row's `name`, number of `tasks`, and `iqm` with `ci95`.
        failures: The `path` and the `error` of each.
        differences: For a `task`, the row `name` minus the row `baseline`: `difference` in win
            rate, `regret_difference` and perhaps `gain_difference`, each with its `_ci95`.
        overshoots: The `task` and `name` of each row whose `decisions` went well past its `budget`.
    """

    format: int
    zoobreak: NotRequired[list[str]]
    seeds: list[int]
    methods: dict[str, str]
    tasks: list[Json]
    across_tasks: list[Json]
    failures: list[Json]
    differences: NotRequired[list[Json]]
    overshoots: NotRequired[list[Json]]


def interval_key(figure: str) -> str:
    return "ci95" if figure in ("win_rate", "score") else f"{figure}_ci95"


def estimate_of(row: Json, figure: str) -> Estimate:
    return Estimate(row[figure], row[interval_key(figure)])


def curve_of(row: Json, figure: str) -> Json | None:
    """Returns the `steps`, `mean` and `ci95` of a row's curve of any figure."""
    if figure == "win_rate" and (curve := row["curve"]):
        return {"steps": curve["steps"], "mean": curve[figure], "ci95": curve["ci95"]}
    return row.get(f"{figure}_curve")
