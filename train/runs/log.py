"""A row for each update, as CSV, as TensorBoard events and as a plot."""

import io
import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.runs.curves import LOSS_TITLES, LOSSES
from zoobreak.train.runs.folder import RunFolder

COLUMNS = (
    *("steps", "seconds", "win_rate", "policy_loss", "value_loss", "entropy", "approx_kl"),
    *LOSSES,  # They come last, as older checkpoints lack them.
)
Row = dict[str, float]  # without what was not measured


class Log:
    """The checkpoint holds the rows, so a file that cannot be written only brings a warning."""

    def __init__(self, folder: RunFolder, table: list[list[float]]) -> None:
        self._folder, self._failed = folder, set[Path]()
        self._rows: list[Row] = list(map(_as_row, table))
        self._newest_event = 0  # its step
        self._write_csv()
        with self._writing(folder.events):
            self._open_events()

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._append(self._folder.progress, _line(row).encode())
        self._add_events([row])

    def last(self, column: str, default: float = 0) -> float:
        return self._rows[-1].get(column, default) if self._rows else default

    def latest(self) -> Row:
        """The newest value of each column that has one."""
        return {name: value for row in self._rows for name, value in row.items()}

    def table(self) -> Array:
        return np.array([[row.get(name, math.nan) for name in COLUMNS] for row in self._rows])

    def finish(self, measure: str) -> None:
        if self._folder.progress in self._failed:
            self._write_csv()
        with self._writing(self._folder.curves):
            self.plot(measure)

    def plot(self, against: str) -> None:
        from matplotlib.figure import Figure

        from zoobreak.train.console.plots import log_scale

        titles = {
            **LOSS_TITLES,
            "win_rate": f"win rate ({against})",
            "entropy": "entropy",
            "value_loss": "value loss",
        }
        measured, picture = self.latest(), io.BytesIO()
        names = [name for name in titles if name in measured]
        figure = Figure(figsize=(3.6 * len(names), 3.2), layout="constrained")
        for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
            rows = [row for row in self._rows if name in row]
            marker = "." if len(rows) < 100 else None
            axes.plot([row["steps"] for row in rows], [row[name] for row in rows], marker=marker)
            if name in LOSSES:
                log_scale(axes, [row[name] for row in rows])
            axes.set_title(titles[name], parse_math=False)
            axes.set_xlabel("decisions")
            axes.grid(alpha=0.3)
        figure.savefig(picture, format="png", dpi=120)
        write_atomically(self._folder.curves, picture.getvalue())

    def _write_csv(self) -> None:
        with self._writing(self._folder.progress):
            text = ",".join(COLUMNS) + "\n" + "".join(map(_line, self._rows))
            write_atomically(self._folder.progress, text)

    def _open_events(self) -> None:
        """A running TensorBoard reads on from where it was, so the file is kept and added to."""
        path = self._folder.events
        records = list(RawEventFileLoader(str(path)).Load()) if path.is_file() else []
        self._newest_event = Event.FromString(records[-1]).step if records else 0
        with path.open("ab") as file:
            file.truncate(sum(len(_framed(record)) for record in records))  # The last may be torn.
            if not records:
                opening = Event(wall_time=time.time(), file_version="brain.Event:2")
                file.write(_framed(opening.SerializeToString()))
        self._add_events(self._rows)

    def _add_events(self, rows: list[Row]) -> None:
        """A resumed run repeats the updates since its checkpoint, which the file already has."""
        began = time.time() - self.last("seconds")
        fresh = [row for row in rows if row["steps"] > self._newest_event]
        self._append(self._folder.events, b"".join(_event(row, began) for row in fresh))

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


def _as_row(values: list[float]) -> Row:
    pairs = zip(COLUMNS, values, strict=False)
    return {name: value for name, value in pairs if not math.isnan(value)}


def _line(row: Row) -> str:
    rest = (f"{row[name]:.6g}" if name in row else "" for name in COLUMNS[1:])
    return ",".join([str(int(row["steps"])), *rest]) + "\n"


def _event(row: Row, began: float) -> bytes:
    event = Event(wall_time=began + row["seconds"], step=int(row["steps"]))
    for name in COLUMNS[1:]:
        if name in row:
            event.summary.value.add(tag=f"train/{name}", simple_value=row[name])
    return _framed(event.SerializeToString())


def _framed(record: bytes) -> bytes:
    content = io.BytesIO()
    RecordWriter(content).write(record)
    return content.getvalue()
