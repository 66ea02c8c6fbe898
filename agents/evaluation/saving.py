"""What an evaluation can leave behind: a row for each deal, and games as records."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from zoobreak.agents.evaluation.deals import DealResults, Deals
from zoobreak.agents.evaluation.matches import Match, label
from zoobreak.agents.loaded import name_of
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import csv_text
from zoobreak.envs.inputs.files import PathLike, Saves, atomic_file, check_writable, write_json
from zoobreak.envs.inputs.folders import results_folder
from zoobreak.envs.views.records import write_record

RECORDS_KEPT = 5  # of each sort


class Outputs:
    """The files of one evaluation. One that cannot be written costs no result."""

    def __init__(self, deals: PathLike | None, records: PathLike | None) -> None:
        self.saves = Saves()
        self._deals_path = None if deals is None else Path(deals)
        self._folder = None if records is None else Path(records)
        self._writer: Any = None
        self._failure: OSError | None = None
        self._records: dict[Match, _Records] = {}

    @contextmanager
    def opened(self, players: int) -> Iterator[None]:
        """Rows go to a draft as they come, which takes the file's place only when it is whole."""
        with ExitStack() as folder, ExitStack() as draft:
            if self._folder:
                folder.enter_context(results_folder(self._folder, "evaluation", ["match*-*.json"]))
            if path := self._deals_path:
                check_writable(path)
                file = codecs.getwriter("utf-8")(draft.enter_context(atomic_file(path)))
                self._writer = csv.writer(file)
                seats = [f"share_in_seat_{seat}" for seat in range(players)]
                self._writer.writerow(["agent", "against", "deal", "share", *seats, "regret"])
            yield
            with self.saves.attempt(), draft:
                if self._failure:
                    raise self._failure

    def add(self, deals: Deals, played: DealResults) -> None:
        if self._writer:
            self._write_rows(deals, played)
        if self._folder:
            stem = self._folder / f"match{len(self._records) + 1}"
            records = self._records.setdefault(deals.match, _Records(deals.match, stem))
            records.add(deals, played.own_regrets)

    def finish(self, match: Match) -> None:
        if match in self._records:
            with self.saves.attempt():
                self._records[match].save()

    def _write_rows(self, deals: Deals, played: DealResults) -> None:
        names = csv_text(deals.match.name), csv_text(label(deals.match.against))
        numbers = np.column_stack([played.shares.mean(axis=1), played.shares]).tolist()
        losses = [""] * len(numbers) if played.regrets is None else played.regrets.tolist()
        try:
            for deal, row, loss in zip(deals.numbers.tolist(), numbers, losses, strict=True):
                self._writer.writerow([*names, deal, *row, loss])
        except OSError as error:
            self._failure = error


class _Records:
    """A match's first games, whatever their outcome, and its worst."""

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
