"""What an evaluation can leave behind: a row for each deal, and games as records."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.deals import Deals
from agents.evaluation.matches import Match, label
from agents.loaded import name_of
from envs.engine.game import Array
from envs.inputs.errors import InputError, csv_text, printable
from envs.inputs.files import PathLike, atomic_file, make_folder, write_json
from envs.views.records import write_record

RECORDS_KEPT = 5  # of each sort


class DealWriter:
    def __init__(self, file: Any, players: int) -> None:
        self._writer = csv.writer(file)
        seats = [f"share_in_seat_{seat}" for seat in range(players)]
        self._writer.writerow(["agent", "against", "deal", "share", *seats, "regret"])

    def write(self, deals: Deals, shares: Array, regrets: Array | None) -> None:
        names = csv_text(deals.match.name), csv_text(label(deals.match.against))
        numbers = np.column_stack([shares.mean(axis=1), shares]).tolist()
        losses = [""] * len(shares) if regrets is None else regrets.tolist()
        for deal, row, loss in zip(deals.numbers.tolist(), numbers, losses, strict=True):
            self._writer.writerow([*names, deal, *row, loss])


@contextmanager
def deal_file(path: PathLike | None, players: int) -> Iterator[DealWriter | None]:
    """Rows go to a draft as they come, which takes the file's place only when it is whole."""
    if path is None:
        yield None
        return
    path = Path(path)
    if path.is_dir():
        raise InputError(f"cannot write {printable(path)}: it is a folder; name a file")
    make_folder(path.parent, taken_by=[])
    with atomic_file(path) as file:
        yield DealWriter(codecs.getwriter("utf-8")(file), players)


class Records:
    """A match's first games, whatever their outcome, and its worst."""

    PATTERN = "match*-*.json"

    def __init__(self, match: Match, stem: Path) -> None:
        self._match, self._stem = match, stem
        self._samples: list[dict[str, Any]] = []
        self._worst: list[tuple[list[float], dict[str, Any]]] = []

    def add(self, deals: Deals, regrets: Array | None) -> None:
        """`regrets` is what the agent's own choices lost in each game."""
        rows, seats = deals.games.rows, deals.seat_of
        results = deals.games.results(rows)
        shares = results.shares[rows, seats]
        behind = results.scores.max(axis=1) - results.scores[rows, seats]
        lost = np.zeros(len(rows)) if regrets is None else regrets

        def record(row: int) -> dict[str, Any]:
            names = np.roll(np.array(list(map(name_of, self._match.lineup)), object), seats[row])
            about = {
                "deal": int(deals.deal_of[row]),
                "seat": int(seats[row]),
                "players": names.tolist(),
                "share": float(shares[row]),
                "regret": None if regrets is None else float(regrets[row]),
            }
            return write_record(deals.games, row) | {"evaluation": about}

        samples = rows[seats == deals.deal_of % self._match.rotations]  # one from each deal
        self._samples += map(record, samples[: RECORDS_KEPT - len(self._samples)])
        ranks = np.array([-lost, shares, -behind, deals.deal_of, seats])
        worst = np.lexsort(ranks[::-1])[:RECORDS_KEPT]
        self._worst += [(ranks[:, row].tolist(), record(row)) for row in worst]
        self._worst = sorted(self._worst, key=lambda pair: pair[0])[:RECORDS_KEPT]

    def save(self) -> None:
        sorts = {"sample": self._samples, "worst": [record for _, record in self._worst]}
        for sort, records in sorts.items():
            for number, record in enumerate(records, 1):
                write_json(f"{self._stem}-{sort}{number}.json", record)
