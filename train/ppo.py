"""Trains a policy by self-play PPO, and evaluates it against the baselines."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agents._evaluation import print_evaluation, read_evaluation
from envs._input.errors import InputError, quoted
from envs._input.files import PathLike
from train._cli.shell import Parser, clean_exit, given_rules
from train._ppo.checks import check_runnable, users_factories
from train._ppo.config import read_config, resolve
from train._ppo.folder import RunFolder
from train._ppo.settings import Settings

__all__ = ["resume", "run"]

_LISTS = ("opponents", "player_counts")


def run(
    config: PathLike | None = None,
    out: PathLike | None = None,
    *,
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Trains, evaluates, and gives the run folder.

    `config` is a preset's name or a file. `settings` are a config's keys, such as `game`, `rules`
    and `steps`, and win over it. What neither sets comes from the preset for the game and rules.
    """
    resolved = resolve(config, settings)
    folder = RunFolder(_new_path(resolved) if out is None else out)
    folder.check_unused()
    check_runnable(resolved)
    with folder.locked():
        folder.begin(resolved)
        _complete(folder, resolved, progress)
    return folder.path


def resume(
    folder: PathLike, config: PathLike | None = None, *, progress: bool = True, **settings: Any
) -> Path:
    """Finishes a run with the weights that it would have had unbroken.

    `config` and `settings` may repeat the run's own, but change only `device`, `eval_games` and
    `checkpoint_seconds`.
    """
    begun = RunFolder(folder)
    if not begun.config.is_file():
        raise InputError(f"{begun} holds no run to resume; begin one with --out {begun}")
    stored = Settings.read(read_config(begun.config), begun.config)
    resolved = resolve(config or begun.config, settings) if config or settings else stored
    if changed := stored.differences(resolved):
        raise InputError(f"a resumed run keeps its settings: {changed}")
    with begun.locked():
        if not begun.evaluation.exists():
            if config is None and "opponents" not in settings:
                _refuse_imports(begun, stored)
            check_runnable(resolved)
            _complete(begun, resolved, progress)
    return begun.path


def _complete(folder: RunFolder, settings: Settings, progress: bool) -> None:
    from train._ppo.course import complete  # Torch takes seconds, so input is checked first.

    complete(folder, settings, progress)


def _refuse_imports(folder: RunFolder, settings: Settings) -> None:
    for name in users_factories(settings):
        raise InputError(
            f"this run imports the opponent {quoted(name)}. If you trust it, say so by adding "
            f"--config {folder}/{folder.config.name}"
        )


def _new_path(settings: Settings) -> Path:
    first = path = Path("runs", f"{settings.game}-{time.strftime('%Y%m%d-%H%M%S')}")
    copies = 1
    while path.exists():
        copies += 1
        path = first.with_name(f"{first.name}-{copies}")
    return path


def _parser() -> Parser:
    parser = Parser("ppo", __doc__)
    parser.add_task_flags()
    parser.add_argument("--config", metavar="NAME_OR_FILE", help="a preset or a YAML file")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    place.add_argument("--resume", metavar="DIR", help="go on with the run in this folder")
    group = parser.add_argument_group("settings", "These win over the config and the presets.")
    for name, field in Settings.model_fields.items():
        if field.description:
            flag = f"--{name.replace('_', '-')}"
            group.add_argument(
                flag, metavar="X", nargs="+" if name in _LISTS else None, help=field.description
            )
            if "_" in name:
                group.add_argument(
                    f"--{name}", nargs="+" if name in _LISTS else None, help=argparse.SUPPRESS
                )
    return parser


def _main(argv: Sequence[str] | None = None) -> None:
    given = _parser().parse_args(argv)
    with clean_exit():
        flags = vars(given) | {"rules": given_rules(given) or None}
        settings = {k: v for k, v in flags.items() if k in Settings.model_fields and v is not None}
        if given.resume:
            folder = RunFolder(resume(given.resume, given.config, **settings))
        else:
            folder = RunFolder(run(given.config, given.out, **settings))
        print_evaluation(read_evaluation(folder.evaluation))
        print(f"The run is in {folder}")


if __name__ == "__main__":
    _main()
