"""The types of sweep.json. A figure that is not known is None."""

from typing import Any, NotRequired, TypedDict

FORMAT = 1


def interval_key(figure: str) -> str:
    return "ci95" if figure in ("win_rate", "score") else f"{figure}_ci95"


class Scores(TypedDict):
    games: int
    win_rate: float | None
    ci95: list[float] | None
    regret: float | None
    regret_ci95: list[float] | None
    normalised: float | None
    gain: NotRequired[float]  # of a best response, where that is computed exactly
    gain_ci95: NotRequired[list[float] | None]
    variants: NotRequired[list["Scores"]]  # of a seed or a reference, for each of `scored_on`
    simulated_per_move: NotRequired[float]  # if the agent searches while it plays
    replaced_replies: NotRequired[int]  # if a text agent is seated


class ReferenceRow(Scores):
    name: str
    agent: str
    sha256: str | None
    path: str


class Audit(TypedDict):
    """What a run's method used, as far as the engine could see."""

    decisions: int  # by its own count
    moves_played: int  # by the engine's
    least_decisions: int  # that those moves allow, if the method stepped its opponents by hand
    touched: list[str]
    source_sha256: str | None
    changed_modules: list[str]  # empty, as a run of older code is never reported


class SeedRow(Scores):
    seed: int
    path: str
    audit: NotRequired[Audit]


class MeanCurve(TypedDict):
    steps: list[int]
    win_rate: list[float]
    ci95: list[list[float]] | None


class FigureCurve(TypedDict):
    steps: list[int]
    mean: list[float]
    ci95: list[list[float]] | None


class MethodRow(Scores):
    """One method at one point of the grid, pooled over its seeds."""

    name: str
    grid: dict[str, Any]
    curve: MeanCurve | None
    runs: list[SeedRow]
    regret_curve: NotRequired[FigureCurve]
    gain_curve: NotRequired[FigureCurve]


class TaskResults(TypedDict):
    name: str
    game: str
    version: int
    options: dict[str, Any]
    against: str
    best_play: float | None
    in_iqm: bool
    references: list[ReferenceRow]
    ppo: list[MethodRow]  # of every method
    variants: NotRequired[list[dict[str, Any]]]  # of training, each on top of `options`
    scored_on: NotRequired[list[dict[str, Any]]]  # all options, where they are not `options` alone


class AcrossTasks(TypedDict):
    name: str
    tasks: int
    iqm: float
    ci95: list[float] | None


class SweepDifference(TypedDict):
    """A row's figures minus the baseline's."""

    task: str
    name: str
    baseline: str
    difference: float
    difference_ci95: list[float] | None
    regret_difference: float | None
    regret_difference_ci95: list[float] | None
    gain_difference: NotRequired[float]
    gain_difference_ci95: NotRequired[list[float] | None]


class Overshoot(TypedDict):
    """A row whose last rollouts took it well past the budget."""

    task: str
    name: str
    budget: int
    decisions: int


class Failure(TypedDict):
    path: str
    error: str


class SweepResults(TypedDict):
    """The results of a sweep, as sweep.json holds them."""

    format: int
    zoobreak: NotRequired[list[str]]  # the releases that made its runs
    seeds: list[int]
    methods: dict[str, str]  # how each kind of figure was computed
    tasks: list[TaskResults]
    across_tasks: list[AcrossTasks]
    failures: list[Failure]
    differences: NotRequired[list[SweepDifference]]
    overshoots: NotRequired[list[Overshoot]]
