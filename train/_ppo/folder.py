"""A run's folder: its files, and the lock that keeps a second run out."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from agents._neural.files import POLICY_NAME
from envs._input.errors import InputError, printable
from envs._input.files import PathLike, write_whole
from train._ppo.settings import Settings


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.config = self.path / "config.yaml"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.progress = self.path / "progress.csv"
        self.events = self.path / "events.out.tfevents.zoobreak"
        self.policy = self.path / POLICY_NAME
        self.curves = self.path / "curves.png"
        self.evaluation = self.path / "evaluation.json"  # written last: it marks a finished run

    def __str__(self) -> str:
        return printable(self.path)

    def check_unused(self) -> None:
        files = (self.config, self.checkpoint, self.progress, self.policy, self.curves)
        if any(file.exists() for file in (*files, self.evaluation)):
            raise InputError(
                f"{self} already holds a run: choose another --out, or go on with --resume {self}"
            )

    def begin(self, settings: Settings) -> None:
        self.check_unused()
        text = yaml.safe_dump(settings.plain(), sort_keys=False, allow_unicode=True)
        write_whole(self.config, text)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however the process ends."""
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is using {self} right now") from None
        except OSError as error:
            raise InputError(f"cannot use {self} as a run folder: {error.strerror}") from None
        try:
            for draft in self.path.glob(".*.????????.part"):  # left by a killed `write_whole`
                draft.unlink()
            yield
        finally:
            lock.release()
