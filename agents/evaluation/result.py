"""One row of an evaluation."""

from typing import Any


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
    lineup: list[dict[str, Any]] | None

    best_play: float | None
    regret: float | None
    regret_ci95: list[float] | None
    regret_interval: str | None
    regret_by_kind: dict[str, float] | None
    regret_by_seat: list[dict[str, Any]] | None
    mistakes: list[dict[str, Any]] | None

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

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"a result has no {name!r}") from None
