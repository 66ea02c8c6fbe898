"""The document of an evaluation, and the result in each of its rows."""

from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from zoobreak.agents.evaluation.display import Shown
from zoobreak.agents.loaded import Provenance

FORMAT = 1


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


class Result(Shown):
    """One agent's score against one line-up: a row of the JSON file, whose keys are attributes too.

    It prints as a table, and `dict(result)` shows all of it. What was not measured is left out of
    the row, and reads as None.

    Attributes:
        agent: The agent's name.
        against: Who filled the other seats.
        games: The number of games played, which is 0 for an exact score.
        deals: The number of independent deals.
        seed: The seed of the deals.
        win_rate: The agent's mean share of the win.
        ci95: Its 95% interval, whose method `interval` names.
        exact: Whether the score is a sum over all outcomes.
        win_rate_by_seat: The win rate in seat 0, 1 and so on.
        lineup: Each player's name, settings and hash of weights, starting with the agent. The hash
            is `sha256`, or `files` for the files that a factory's settings name.
        replaced_replies: How many replies of text agents named no move.
        best_play: The win rate of perfect play.
        regret: What the team loses against it, with `regret_ci95` and `regret_interval`.
        regret_by_kind: The parts lost by flipping too often, stopping too early and tile choice.
        regret_by_seat: Each player's part, with its interval and kinds: first the agent's, then
            its left neighbour's. The parts sum to `regret`.
        mistakes: The agent's five costliest positions, each with its cost, the agent's choice and
            the best choice, in words and with their exact values.
        other: In a comparison, the second agent's result.
        difference: The paired difference in win rate, with `difference_ci95` and
            `difference_interval`.
        regret_difference: The same for regret, with `regret_difference_ci95`.
        seeds: In a mean over training seeds, each policy's result.
        variants: In a mean over variants, the result of each, with its `options`.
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
    replaced_replies: int | None  # of all text agents in the line-up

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
    variants: "list[Result] | None"
    options: dict[str, Any] | None  # of one variant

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
    options: dict[str, Any]  # with variants, those of the first
    agent: str | list[str]
    seed: int
    results: list[Result]
    gain: NotRequired[float]  # of a best response, where a run has computed it
