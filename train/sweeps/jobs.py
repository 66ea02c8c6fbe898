"""What a worker does, and what it reports.

A job names its files relative to a root, which is the sweep's folder or a stand-in for it.
"""

from collections.abc import Callable, Iterable
from contextlib import chdir, suppress
from pathlib import Path
from traceback import format_exception
from typing import NamedTuple

from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.runs.checks import check_runnable, opponent_hashes
from zoobreak.train.runs.run import Run
from zoobreak.train.sweeps.scorings import Part, PartResult

_LONGEST_ERROR = 600
_SMALLEST_ADVANCE = 0.001  # A method may yield after every decision.

Job = Run | Part


class JobEnd(NamedTuple):
    error: str | None = None
    played: PartResult | None = None
    died: bool = False  # its worker did, so another might succeed


#: The share of a job that is done, or at last how it ended.
Report = float | JobEnd


def attempt(job: Job, root: Path, report: Callable[[float], None] = lambda share: None) -> JobEnd:
    told = 0.0

    def tell(share: float) -> None:
        nonlocal told
        if share >= told + _SMALLEST_ADVANCE:
            report(told := share)

    try:
        if isinstance(job, Part):
            return JobEnd(played=job.do(root, tell))
        _train(job, root, tell)
        return JobEnd()
    except (Exception, SystemExit) as error:  # A user's code can raise anything.
        return JobEnd(in_words(error))


def _train(run: Run, root: Path, tell: Callable[[float], None]) -> None:
    from zoobreak.train.runs.measurer import Measurer  # Only a worker needs its libraries.

    # Settings name their policy files from the root. Else a user's code may read its own files.
    reads_inputs = len(run.inputs) > len(run.against.inputs if run.against else ())
    details = run.folder(root).traceback  # The report has one line, which is too little to debug.
    with chdir(root if reads_inputs else Path.cwd()), run.locked(root):
        details.unlink(missing_ok=True)
        try:
            if not run.method.is_users:  # Its device need not be torch's.
                check_runnable(run.settings)
            if opponent_hashes(run.settings) != run.opponent_hashes:
                raise InputError("the worker has other weights for an opponent than the sweep has")
            Measurer(run, root).measure(tell)
        except Exception as error:
            with suppress(OSError):
                write_atomically(details, "".join(format_exception(error.__cause__ or error)))
            raise


def in_words(error: BaseException) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return (kind + " ".join(str(error).split()))[:_LONGEST_ERROR]


def threads_for(jobs: Iterable[Job]) -> int:
    """Returns the cores that a worker needs, to do any of these jobs."""
    return max((job.settings.threads for job in jobs if isinstance(job, Run)), default=1)


def needs_gpu(job: Job, has_gpus: bool = True) -> bool:
    """Says whether to reserve a GPU for the job. `auto` takes one only if the cluster has any."""
    device = job.settings.device if isinstance(job, Run) else "cpu"
    return device.startswith("cuda") or (device == "auto" and has_gpus)
