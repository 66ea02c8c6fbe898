"""A run's folder: the files that any method's run may have."""

from pathlib import Path

import yaml

from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import PathLike, write_atomically
from zoobreak.train.runs.config import read_config
from zoobreak.train.runs.settings import Settings


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.config = self.path / "config.yaml"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.progress = self.path / "progress.csv"
        self.events = self.path / "events.out.tfevents.zoobreak"
        self.policy = self.path / POLICY_NAME
        self.curves = self.path / "curves.png"
        self.evaluation = self.path / "evaluation.json"
        self.measurements = self.path / "measurements.json"
        self.traceback = self.path / "traceback.txt"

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
        write_atomically(self.config, text)
