"""Playing every entrant against, or with, every other, and the document of the results."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NotRequired, TypedDict

import numpy as np

from zoobreak.agents.evaluation import ratings
from zoobreak.agents.evaluation.deals import Dealer, Deals, chunks
from zoobreak.agents.evaluation.display import shown
from zoobreak.agents.evaluation.matches import Match, Roster
from zoobreak.agents.evaluation.scoring import ReplacedReplies
from zoobreak.agents.evaluation.statistics import OVER_DEALS, Sample, share_interval
from zoobreak.agents.loaded import Provenance
from zoobreak.agents.progress import Advance, progress_bar
from zoobreak.train.tournaments.tables import tournament_lines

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


class _Pairing:
    """The running totals of one agent among copies of another."""

    def __init__(self, match: Match, seed: int) -> None:
        self.match, self.shares, self.unwon = match, Sample(), Sample()
        self.resampled = ratings.Resampled(seed, columns=3)
        self.replaced = ReplacedReplies(match)

    def add(self, shares: Any) -> None:
        """Adds `shares[deal, seat, place]`, with the lone agent in place 0."""
        own, others = shares[:, :, 0].mean(axis=1), shares[:, :, 1:].sum(axis=2).mean(axis=1)
        self.shares.add(own)
        self.unwon.add((~shares.any(axis=2)).mean(axis=1))
        self.resampled.add(np.column_stack([own, others, np.ones(len(own))]))

    def row(self, agent: str, against: str) -> Cell:
        cell: Cell = {
            "agent": agent,
            "against": against,
            "games": self.shares.count * self.match.rotations,
            "deals": self.shares.count,
            "win_rate": self.shares.mean,
            "ci95": list(share_interval(self.shares)),
            "nobody_wins": self.unwon.mean,
        }
        if counted := self.replaced.summary():
            cell["replaced_replies"] = counted["replaced_replies"]
        return cell


def play_tournament(
    roster: Roster, entrants: Mapping[str, Any], games: int, seed: int, progress: bool
) -> Tournament:
    options, names, agents = roster.options, list(entrants), list(entrants.values())
    cells = {
        (i, j): _Pairing(roster.match(agents[i], agents[j]), seed)
        for i, j in product(range(len(agents)), repeat=2)
        if i != j or options.cooperative
    }
    # With two players, both ways round are the same games.
    mirrored = options.num_players == 2
    played = [(i, j) for i, j in cells if i <= j or not mirrored]
    total = sum(cells[p].match.deals_for(games) * cells[p].match.rotations for p in played)
    with progress_bar("tournament", total, progress) as advance:
        for i, j in played:
            mirror = cells[j, i] if mirrored and i != j else None
            _play(cells[i, j], mirror, games, seed, advance)

    sums = np.zeros((3, 1 + ratings.RESAMPLES, len(agents), len(agents)))
    for (i, j), cell in cells.items():
        sums[:, :, i, j] = cell.resampled.sums.T
    own, others, deals = sums
    if options.cooperative:
        rated = ratings.cross_play_ratings(own, deals, seed)
    elif mirrored:  # `others` would count each game a second time.
        rated = ratings.luce_ratings(own, np.zeros_like(others), options.num_players, seed)
    else:
        rated = ratings.luce_ratings(own, others, options.num_players, seed)
    document: Tournament = {
        "format": FORMAT,
        "game": roster.game.name,
        "version": roster.game.version,
        "options": options.plain(),
        "seed": seed,
        "cooperative": options.cooperative,
        "agents": names,
        "descriptions": [roster.load(agent).provenance.copy() for agent in agents],
        "interval": OVER_DEALS,
        "results": [cell.row(names[i], names[j]) for (i, j), cell in cells.items()],
        "rating_method": ratings.CROSS_PLAY if options.cooperative else ratings.LUCE,
        "rating_interval": ratings.BOOTSTRAP,
        "ratings": [
            {"agent": names[i], "rating": float(rated[i, 0]), "ci95": rated[i, 1:].tolist()}
            for i in np.argsort(-rated[:, 0], kind="stable")
        ],
    }
    return shown(document, tournament_lines)


def _play(cell: _Pairing, mirror: _Pairing | None, games: int, seed: int, advance: Advance) -> None:
    if mirror:
        mirror.replaced = cell.replaced
    dealer = Dealer(cell.match, seed)
    for numbers in chunks(0, cell.match.deals_for(games), cell.match):
        with cell.replaced.counting():
            shares = np.concatenate(dealer.play(numbers, Deals.play))
        cell.add(shares)
        if mirror:
            mirror.add(shares[:, ::-1, ::-1])
        advance(len(numbers) * cell.match.rotations)
