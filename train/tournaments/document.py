"""The JSON document of a tournament."""

from typing import Any, NotRequired, TypedDict

from zoobreak.agents.loaded import Provenance

FORMAT = 1


class Cell(TypedDict):
    """The result of one agent among copies of another."""

    agent: str
    against: str
    games: int
    deals: int
    win_rate: float
    ci95: list[float]
    nobody_wins: float  # the share of games without a winner
    replaced_replies: NotRequired[int]  # of the text agents on both sides, if there are any


class Rating(TypedDict):
    """One agent's rating, with its 95% interval."""

    agent: str
    rating: float
    ci95: list[float]


class Tournament(TypedDict):
    """The results of a tournament, as `tournament.json` holds them."""

    format: int
    game: str
    version: int
    options: dict[str, Any]
    seed: int
    cooperative: bool
    agents: list[str]
    descriptions: list[Provenance]  # in the order of `agents`
    interval: str
    results: list[Cell]
    rating_method: str
    rating_interval: str
    ratings: list[Rating]  # best first
