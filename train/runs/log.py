"""A run's figures by its decisions so far: as CSV, as TensorBoard events and as a plot."""

import csv
import io
import math
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.console import events
from zoobreak.train.console.plots import Line, Panel, panels_picture
from zoobreak.train.runs.record import EVENTS, LOSSES, PICTURE, PROGRESS, TITLES, WIN_RATE, Curves

_USUAL = ("policy_loss", "value_loss", "entropy", "approx_kl")
#: The first columns of progress.csv.
COLUMNS = ("steps", "seconds", WIN_RATE, *_USUAL, *LOSSES)
Row = dict[str, float]  # without what was not measured


class Log:
    """The run stores its curves elsewhere too, so a file that cannot be written only warns."""

    def __init__(self, folder: Path, rows: list[Row]) -> None:
        self._folder, self._failed, self.rows = folder, set[Path](), rows
        self._columns = list(dict.fromkeys(chain(COLUMNS, *rows)))
        self.has_csv = False
        self._began = time.monotonic() - (max((row.get("seconds", 0) for row in rows), default=0))
        self._newest_event = -1  # its step
        with self._writing(folder / EVENTS):
            self._newest_event = events.open_to_append(folder / EVENTS)
        self._add_events(rows)

    def add(self, steps: int, figures: Row) -> Row:
        """Adds a row if there are any figures, and returns it."""
        if not figures:
            return {}
        row = figures | {"steps": steps, "seconds": time.monotonic() - self._began}
        self.rows.append(row)
        new = [name for name in row if name not in self._columns]
        self._columns += new
        if self.has_csv and new:
            self.write_csv()
        elif self.has_csv:
            self._append(self._folder / PROGRESS, self._as_csv([row]).encode())
        self._add_events([row])
        return row

    def state(self) -> dict[str, Any]:
        """Returns the arguments of `rows_of`, for a checkpoint."""
        table = [[row.get(name, math.nan) for name in self._columns] for row in self.rows]
        return {"columns": self._columns, "table": np.array(table)}

    def curves(self) -> Curves:
        return {k: [(int(row["steps"]), row[k]) for row in self.rows if k in row] for k in TITLES}

    def write_csv(self) -> None:
        """Writes progress.csv whole, and from then on adds each row to it."""
        self.has_csv = True
        with self._writing(self._folder / PROGRESS):
            write_atomically(self._folder / PROGRESS, self._as_csv(self.rows, header=True))

    def finish(self, curves: Curves) -> None:
        """Adds the points that the log lacks: held-out ones, and those of earlier attempts."""
        rows: dict[float, Row] = {}
        for row in self.rows:
            rows.setdefault(row["steps"], {}).update(row)
        late: list[Row] = []
        for name, curve in curves.items():
            for steps, value in curve:
                if name not in rows.setdefault(steps, {"steps": steps}):
                    late.append({"steps": steps, name: value})
                rows[steps][name] = value
        self.rows = [rows[steps] for steps in sorted(rows)]
        self._add_events(late)
        if self.has_csv:
            self.write_csv()

    def plot(self, measure: str) -> None:
        titles = {name: TITLES[name] for name in LOSSES} | {WIN_RATE: f"win rate ({measure})"}
        titles |= {"entropy": "entropy", "value_loss": "value loss"}
        panels = []
        for name, title in titles.items():
            if rows := [row for row in self.rows if name in row]:
                line = Line([row["steps"] for row in rows], [row[name] for row in rows])
                panels.append(Panel(title, name in LOSSES, [line]))
        with self._writing(self._folder / PICTURE):
            write_atomically(self._folder / PICTURE, panels_picture(panels))

    def _as_csv(self, rows: Iterable[Row], header: bool = False) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, lineterminator="\n")
        if header:
            writer.writeheader()
        for row in rows:
            writer.writerow({k: f"{v:.6g}" for k, v in row.items()} | {"steps": int(row["steps"])})
        return text.getvalue()

    def _add_events(self, rows: list[Row]) -> None:
        """Adds only new rows, as a resumed run repeats the updates since its checkpoint."""
        new = [row for row in rows if row["steps"] > self._newest_event]
        self._append(self._folder / EVENTS, events.encoded(new, time.monotonic() - self._began))

    def _append(self, path: Path, content: bytes) -> None:
        if path not in self._failed:  # Nothing must follow a torn row.
            with self._writing(path), path.open("ab") as file:
                file.write(content)

    @contextmanager
    def _writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failed.add(path)
            cause = f"cannot write {printable(path)}: {error.strerror}"
            warnings.warn(f"{cause}. The run goes on without it", stacklevel=1)


def rows_of(columns: Iterable[str], table: Iterable[Iterable[float]]) -> list[Row]:
    pairs = (zip(columns, values, strict=False) for values in table)
    return [{name: float(one) for name, one in row if not math.isnan(one)} for row in pairs]


def rows_before(steps: int, file: Path) -> list[Row]:
    """Reads an earlier attempt's progress.csv, as far as it is whole."""
    rows = []
    with suppress(OSError, ValueError, TypeError, csv.Error):
        for line in csv.DictReader(file.read_text("utf-8-sig").splitlines()):
            if float(line["steps"]) < steps:
                rows.append({name: float(text) for name, text in line.items() if text != ""})
    return rows
