"""Where jobs are done, each in a new process: on this machine, or on a Ray cluster."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from zoobreak.train.runs.code import Code
from zoobreak.train.runs.job import Job

POLL_SECONDS = 0.5


class End(NamedTuple):
    error: str | None = None
    died: bool = False  # Its process did, so another might succeed.
    again: bool = False  # It is still to do.


#: The share of a job that is done, or at last how it ended.
Report = float | End


class Pool(Protocol):
    size: int  # how many jobs may be under way at once

    def opened(self, jobs: Sequence[Job]) -> AbstractContextManager[None]:
        """Gets ready for these jobs. All that it has started ends with the block."""

    def start(self, job: Job, code: Code) -> None:
        """Returns at once. It raises `InUseError` if another process has the job's lock."""

    def news(self) -> Iterator[tuple[Job, Report]]:
        """Waits a moment for reports."""
