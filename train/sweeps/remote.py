"""A worker on another machine, and the files that travel to it and back as bytes."""

import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from envs.inputs.files import write_atomically
from train.runs.folder import RunFolder
from train.sweeps.jobs import Job, Outcome, Run, attempt

Files = dict[str, bytes]  # by their paths within the sweep's folder
_POLL_SECONDS = 1.0


class Remote:
    """Does one job at a time in a scratch folder, and sends each new checkpoint home."""

    def begin(self, job: Job, files: Files) -> tuple[Files, Outcome | None]:
        self._job, self._scratch = job, tempfile.TemporaryDirectory(prefix="zoobreak-")
        self._root, self._sent = Path(self._scratch.name), 0
        for name, content in files.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_bytes(content)
        thread = ThreadPoolExecutor(1)
        self._outcome = thread.submit(attempt, job, self._root)
        thread.shutdown(wait=False)
        return self.news()

    def news(self) -> tuple[Files, Outcome | None]:
        """Waits for a new checkpoint, or for the outcome."""
        folder = RunFolder(self._root / self._job.path)
        while not wait([self._outcome], _POLL_SECONDS).done:
            saved = folder.checkpoint.stat().st_mtime_ns if folder.checkpoint.exists() else 0
            if saved != self._sent:
                self._sent = saved
                return _read([folder.config, folder.checkpoint], self._root), None
        with self._scratch:
            return _read(_run_files(self._job, self._root), self._root), self._outcome.result()


def pack(job: Job, root: Path) -> Files:
    return _read([*(root / name for name in job.inputs), *_run_files(job, root)], root)


def unpack(job: Job, files: Files, root: Path) -> None:
    """Takes only the files of the job's own run folder."""
    if isinstance(job, Run):
        with RunFolder(root / job.path).locked():
            for path in _run_files(job, root):
                if (name := path.relative_to(root).as_posix()) in files:
                    write_atomically(path, files[name])


def _run_files(job: Job, root: Path) -> list[Path]:
    """In the order of writing, for the evaluation marks a finished run."""
    if not isinstance(job, Run):
        return []
    f = RunFolder(root / job.path)
    return [f.config, f.checkpoint, f.progress, f.events, f.policy, f.curves, f.evaluation]


def _read(paths: list[Path], root: Path) -> Files:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.exists()}
