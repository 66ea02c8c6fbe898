"""The types of an evaluation and of its rows."""

from typing import TYPE_CHECKING, Any, TypedDict

from agents.loaded import Provenance


class SeatRegret(TypedDict):
    agent: str
    regret: float
    regret_ci95: list[float]
    regret_by_kind: dict[str, float]


class Mistake(TypedDict):
    cost: float  # the chance to win that the agent's choice lost, on average
    kind: str
    action: str
    probability: float
    value: float
    best_action: str
    best_value: float
    position: str
    deal: int


class Result(dict[str, Any]):
    """A row of the JSON document, whose keys are attributes too.

    What was not measured is left out of the row, and reads as None.
    """

    agent: str | list[str]
    against: str | list[str]
    games: int  # really played
    deals: int
    seed: int
    win_rate: float
    ci95: list[float]
    exact: bool
    interval: str
    win_rate_by_seat: list[float]
    lineup: list[Provenance] | None

    best_play: float | None
    regret: float | None
    regret_ci95: list[float] | None
    regret_interval: str | None
    regret_by_kind: dict[str, float] | None
    regret_by_seat: list[SeatRegret] | None
    mistakes: list[Mistake] | None

    other: "Result | None"
    difference: float | None
    difference_ci95: list[float] | None
    difference_interval: str | None
    regret_difference: float | None
    regret_difference_ci95: list[float] | None

    seeds: "list[Result] | None"

    def __missing__(self, key: str) -> None:
        if key not in Result.__annotations__:
            raise KeyError(key)

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for a key.

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"a result has no {name!r}") from None


class Evaluation(TypedDict):
    """The JSON document of an evaluation, with a result for each opponent."""

    format: int
    game: str
    version: int
    options: dict[str, Any]
    agent: str | list[str]
    seed: int
    results: list[Result]
