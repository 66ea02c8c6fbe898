"""A row for each update, as CSV, as TensorBoard events and as a plot."""

import io
import math
import time

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from envs.engine.game import Array
from envs.inputs.files import write_atomically
from train.runs.folder import RunFolder

COLUMNS = ("steps", "seconds", "win_rate", "policy_loss", "value_loss", "entropy", "approx_kl")
Row = dict[str, float]  # `win_rate` is NaN where it was not measured


class Log:
    """The checkpoint holds the rows. Both files are written anew from them, so none is doubled."""

    def __init__(self, folder: RunFolder, table: Array | None) -> None:
        self._folder = folder
        stored = [] if table is None else table.tolist()
        self.rows: list[Row] = [dict(zip(COLUMNS, row, strict=True)) for row in stored]
        write_atomically(folder.progress, ",".join(COLUMNS) + "\n" + "".join(map(_line, self.rows)))
        opening = _framed(Event(wall_time=time.time(), file_version="brain.Event:2"))
        write_atomically(folder.events, opening + b"".join(map(_event, self.rows)))

    def add(self, row: Row) -> None:
        self.rows.append(row)
        with self._folder.progress.open("ab") as lines, self._folder.events.open("ab") as events:
            lines.write(_line(row).encode())
            events.write(_event(row))

    def table(self) -> Array:
        return np.array([[row[name] for name in COLUMNS] for row in self.rows])

    def plot(self, against: str) -> None:
        from matplotlib.figure import Figure

        figure, picture = Figure(figsize=(11, 3.2), layout="constrained"), io.BytesIO()
        titles = {
            "win_rate": f"win rate ({against})",
            "entropy": "entropy",
            "value_loss": "value loss",
        }
        for axes, (name, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
            rows = [row for row in self.rows if not math.isnan(row[name])]
            marker = "." if len(rows) < 100 else None
            axes.plot([row["steps"] for row in rows], [row[name] for row in rows], marker=marker)
            axes.set_title(title, parse_math=False)
            axes.set_xlabel("decisions")
            axes.grid(alpha=0.3)
        figure.savefig(picture, format="png", dpi=120)
        write_atomically(self._folder.curves, picture.getvalue())


def _line(row: Row) -> str:
    rest = ("" if math.isnan(row[name]) else f"{row[name]:.6g}" for name in COLUMNS[1:])
    return ",".join([str(int(row["steps"])), *rest]) + "\n"


def _event(row: Row) -> bytes:
    event = Event(wall_time=time.time(), step=int(row["steps"]))
    for name in COLUMNS[1:]:
        if not math.isnan(row[name]):
            event.summary.value.add(tag=f"train/{name}", simple_value=row[name])
    return _framed(event)


def _framed(event: Event) -> bytes:
    content = io.BytesIO()
    RecordWriter(content).write(event.SerializeToString())
    return content.getvalue()
