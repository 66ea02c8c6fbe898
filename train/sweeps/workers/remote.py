"""A worker on another machine, and the files that travel to it and back."""

import pickle
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty

from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.console.outputs import locked
from zoobreak.train.runs.run import Run
from zoobreak.train.sweeps.jobs import Job, JobEnd, Report
from zoobreak.train.sweeps.workers.process import Reports, Worker

Files = dict[str, bytes]  # by their paths within the sweep's folder
_NEWS_SECONDS = 1.0


class Remote:
    """Does one job at a time in a scratch folder, and sends home each file that changes."""

    def __init__(self) -> None:
        self._worker, self._reports = Worker(), Reports()

    def start(self) -> None:
        """Returns once Ray has found this worker a node."""

    def begin(self, order: bytes) -> bytes:
        self._job, files = pickle.loads(order)
        self._scratch = tempfile.TemporaryDirectory(prefix="zoobreak-")
        self._root = Path(self._scratch.name)
        _write(files, self._root)
        self._sent = _versions(self._job, self._root)
        self._worker.begin(self._job, self._root, self._reports)
        return self.news()

    def news(self) -> bytes:
        """Returns the changed files and the latest report, after a second or when the job ends."""
        report: Report | None = None
        deadline = time.monotonic() + _NEWS_SECONDS
        with suppress(Empty):
            while not isinstance(report, JobEnd) and (left := deadline - time.monotonic()) > 0:
                _, report = self._reports.get(timeout=left)
        before, self._sent = self._sent, _versions(self._job, self._root)
        changed = [path for path, version in self._sent.items() if version != before.get(path)]
        files = _read(changed, self._root)
        if isinstance(report, JobEnd):
            self._scratch.cleanup()
        return pickle.dumps((files, report))


def pack(job: Job, root: Path) -> bytes:
    """Returns the order for `Remote.begin`: the job, its inputs, and its run's files so far."""
    paths = [*(root / name for name in job.inputs), *_versions(job, root)]
    return pickle.dumps((job, _read(paths, root)))


def unpack(job: Job, news: bytes, root: Path) -> Report | None:
    """Stores the files that came home, and gives the report that came with them."""
    files, report = pickle.loads(news)
    if files:
        with locked(root / job.path, "run"):
            _write(files, root)
    return report  # type: ignore[no-any-return]


def _versions(job: Job, root: Path) -> dict[Path, tuple[int, int]]:
    """Returns the time and the size of each file of a run."""
    versions = {}
    for path in job.files(root) if isinstance(job, Run) else ():
        with suppress(FileNotFoundError):  # The method may be deleting it.
            versions[path] = path.stat().st_mtime_ns, path.stat().st_size
    return versions


def _read(paths: Iterable[Path], root: Path) -> Files:
    files = {}
    for path in paths:
        with suppress(FileNotFoundError):
            files[path.relative_to(root).as_posix()] = path.read_bytes()
    return files


def _write(files: Files, root: Path) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(root / name, content)
