"""A run's folder: its files, and the lock that keeps a second run out."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import yaml
from filelock import FileLock, Timeout

from agents._neural.files import POLICY_NAME
from envs._input.errors import InputError, printable
from envs._input.files import PathLike, write_whole
from train._ppo.config import read_config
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

    def settings(self) -> Settings:
        return Settings.read(read_config(self.config), self.config)

    def write_settings(self, settings: Settings) -> None:
        text = yaml.safe_dump(settings.plain(), sort_keys=False, allow_unicode=True)
        write_whole(self.config, text)

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path, "run")


@contextmanager
def locked(folder: Path, user: str) -> Iterator[None]:
    """Makes the folder, for one run or sweep. The system frees the lock however that ends."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another {user} is using {printable(folder)} right now") from None
    except OSError as error:
        raise InputError(f"cannot use {printable(folder)} for a {user}: {error.strerror}") from None
    try:
        for draft in folder.glob(".*.????????.part"):  # left by a killed `write_whole`
            draft.unlink()
        yield
    finally:
        lock.release()
