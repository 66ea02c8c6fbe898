"""A job on another machine, and the files that travel to it and back."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.runs.code import Code
from zoobreak.train.runs.job import Job, Place
from zoobreak.train.runs.request import Request
from zoobreak.train.sweeps.workers import End, Report
from zoobreak.train.sweeps.workers.local import LocalPool

Files = dict[str, bytes | None]  # by their paths within the sweep's folder; None if deleted
_NEWS_SECONDS = 1.0


def attempt(
    path: str, request: Request, code: Code, files: Files
) -> Iterator[tuple[Files, Report]]:
    """Does a job in a scratch folder, and yields the files that have changed with each report."""
    with tempfile.TemporaryDirectory(prefix="zoobreak-") as scratch:
        job, pool = Job(Place(Path(scratch), path), request), LocalPool(1)
        store(files, job.place.root)
        sent, due = _versions(job.place), 0.0
        report: Report = 0.0
        with pool.opened([job]):
            pool.start(job, code)
            while not isinstance(report, End):
                for _, report in pool.news():  # noqa: B007
                    pass
                if isinstance(report, End) or time.monotonic() > due:
                    before, sent, due = sent, _versions(job.place), time.monotonic() + _NEWS_SECONDS
                    changed = [path for path in sent | before if sent.get(path) != before.get(path)]
                    yield _read(changed, job.place.root), report


def needed_files(job: Job) -> Files:
    """Returns the job's inputs, and what an earlier attempt has left."""
    root = job.place.root
    return _read([*(root / name for name in job.request.inputs), *_versions(job.place)], root)


def store(files: Files, root: Path) -> None:
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        elif "tfevents" in name and path.exists() and content.startswith(old := path.read_bytes()):
            with path.open("ab") as file:  # TensorBoard would not notice a file that was replaced.
                file.write(content[len(old) :])
        else:
            write_atomically(path, content)


def _versions(place: Place) -> dict[Path, tuple[int, int]]:
    """Returns the time and the size of each file but the hidden ones. The record comes last."""
    versions = {}
    for top in (place.held_out_file, *place.contents()):
        for path in (top, *top.rglob("*")):
            with suppress(FileNotFoundError):  # The method may be deleting it.
                if path.is_file() and "/." not in f"/{path.relative_to(place.root).as_posix()}":
                    versions[path] = path.stat().st_mtime_ns, path.stat().st_size
    return versions


def _read(paths: Iterable[Path], root: Path) -> Files:
    files: Files = {}
    for path in paths:
        files[name := path.relative_to(root).as_posix()] = None
        with suppress(FileNotFoundError):
            files[name] = path.read_bytes()
    return files
