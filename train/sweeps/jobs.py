"""What a worker does, and what it reports.

A job names its files relative to a root, which is the sweep's folder or a stand-in for it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.sweeps.evaluations import Part, Played
from zoobreak.train.sweeps.runs import Run

_LONGEST_ERROR = 600
_SMALLEST_ADVANCE = 0.001  # A method may yield after every decision.

Job = Run | Part


class Outcome(NamedTuple):
    error: str | None = None
    played: Played | None = None
    died: bool = False  # its worker did, so another might succeed


#: The share of a job that is done, or at last how it ended.
Report = float | Outcome


def attempt(job: Job, root: Path, report: Callable[[float], None] = lambda share: None) -> Outcome:
    told = 0.0

    def tell(share: float) -> None:
        nonlocal told
        if share >= told + _SMALLEST_ADVANCE:
            report(told := share)

    try:
        return Outcome(played=job.do(root, tell))
    except (Exception, SystemExit) as error:  # A user's code can raise anything.
        return Outcome(in_words(error))


def in_words(error: BaseException) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return (kind + " ".join(str(error).split()))[:_LONGEST_ERROR]


def threads_for(jobs: Iterable[Job]) -> int:
    """The cores that a worker needs, to do any of these jobs."""
    return max((job.settings.threads for job in jobs if isinstance(job, Run)), default=1)


def needs_gpu(job: Job, has_gpus: bool = True) -> bool:
    """Whether to reserve a GPU for the job. `auto` takes one only if the cluster has any."""
    device = job.settings.device if isinstance(job, Run) else "cpu"
    return device.startswith("cuda") or (device == "auto" and has_gpus)
