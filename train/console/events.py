"""TensorBoard's event files. We only add to them, since a running TensorBoard reads on."""

import io
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter


def open_to_append(path: Path) -> int:
    """Begins the file, or cuts off a torn last event. Returns the step of its newest, or -1."""
    records = list(RawEventFileLoader(str(path)).Load()) if path.is_file() else []
    with path.open("ab") as file:
        file.truncate(len(_framed(records)))
        if not records:
            opening = Event(wall_time=time.time(), file_version="brain.Event:2")
            file.write(_framed([opening.SerializeToString()]))
    return Event.FromString(records[-1]).step if records[1:] else -1


def encoded(rows: Iterable[Mapping[str, float]], seconds: float) -> bytes:
    """Returns an event for each row of a log that has been running for so many seconds."""
    events = []
    for row in rows:
        when = time.time() - seconds + row.get("seconds", seconds)
        events.append(event := Event(wall_time=when, step=int(row["steps"])))
        for name in row.keys() - {"steps"}:
            event.summary.value.add(tag=f"train/{name}", simple_value=row[name])
    return _framed(event.SerializeToString() for event in events)


def _framed(records: Iterable[bytes]) -> bytes:
    content = io.BytesIO()
    for record in records:
        RecordWriter(content).write(record)
    return content.getvalue()
