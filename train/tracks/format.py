"""The types of benchmark.json. A figure that is not known is None."""

from typing import Any, Literal, NotRequired, TypedDict

from zoobreak.train.sweeps.report.format import Failure, FigureCurve

FORMAT = 1

Kind = Literal["method", "reference", "best known"]
Verdict = Literal["clearly better", "clearly worse", "not clear", "no interval"]


class TrackScore(TypedDict):
    score: float | None
    ci95: list[float] | None


class SeedScore(TrackScore):
    seed: int


class TrackRow(TrackScore):
    """A method over its seeds, or a finished agent. Its score is the track's headline."""

    name: str
    kind: Kind
    published: bool
    comparable: bool
    caveats: list[str]  # why it is not
    parts: dict[str, TrackScore]
    seeds: list[SeedScore]
    curve: FigureCurve | None  # of a method
    level: float | None  # of a finished agent, on the scale of the curves
    simulated_per_move: NotRequired[float | None]  # by its agent, while that is scored
    # A method has the rest. The numbers are means over its runs.
    decisions: NotRequired[float | None]  # by its own count
    moves_played: NotRequired[float | None]  # by the engine's
    cpu_seconds: NotRequired[float | None]
    observation: NotRequired[str | None]
    settings: NotRequired[dict[str, dict[str, Any]]]  # by task
    zoobreak: NotRequired[list[str]]  # the releases that made its runs
    source_sha256: NotRequired[str | None]  # of the user's modules that it imported


class TrackDifference(TypedDict):
    """A method's score minus a published one."""

    name: str
    published: str
    difference: float
    ci95: list[float] | None
    verdict: Verdict
    comparable: bool


class TrackResults(TypedDict):
    name: str
    version: int
    score: str
    lower_is_better: bool
    budgets: dict[str, int | None]  # by task; None where it is the length of the data
    curve_of: str | None  # the task; None where each point is a run with a budget of its own
    rows: list[TrackRow]
    differences: list[TrackDifference]


class BenchmarkResults(TypedDict):
    """The results of the benchmark, as benchmark.json holds them."""

    format: int
    zoobreak: str  # its version
    seeds: list[int]
    comparable: bool  # whether every row is
    tracks: list[TrackResults]
    failures: list[Failure]
