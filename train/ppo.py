"""Trains a policy by self-play PPO, and scores it. This is `zoobreak train ppo`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zoobreak.envs.inputs.files import PathLike
from zoobreak.train import run as any_method
from zoobreak.train.console.arguments import Parser
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.single import SingleRun

__all__ = ["resume", "run"]


def run(
    config: PathLike | None = None,
    out: PathLike | None = None,
    *,
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Trains a policy, evaluates it, and returns the run folder.

    Args:
        config: A preset's name or a YAML file.
        out: The run folder. By default it is a new one in `runs/`.
        progress: Whether to show a progress bar.
        **settings: Keys of a config, such as `game`, `rules` and `steps`. They win over `config`.
            What neither sets comes from the preset for the game and its rules.
    """
    return any_method.run("ppo", out, config=config, progress=progress, **settings)


def resume(
    folder: PathLike, config: PathLike | None = None, *, progress: bool = True, **settings: Any
) -> Path:
    """Finishes a run with the weights that it would have had unbroken, and returns its folder.

    Args:
        folder: The run's folder.
        config: A preset or a file that repeats the run's settings. Name the run's own
            config.yaml if it imports code of yours.
        progress: Whether to show a progress bar.
        **settings: They may repeat the run's own, but change only `device`, `eval_games` and
            `checkpoint_seconds`.
    """
    single = SingleRun("ppo")
    single.progress = progress
    return single.resume(folder, config, settings)


def build_parser() -> Parser:
    return any_method.build_parser(Method("ppo"), "ppo")


def main(argv: Sequence[str] | None = None) -> None:
    any_method.main(argv, "ppo")


if __name__ == "__main__":
    main()
