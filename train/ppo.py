"""Trains a policy by self-play PPO, and evaluates it against the baselines."""

import argparse
import contextlib
import itertools
import time
from collections.abc import Container, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation import Evaluation, read_evaluation
from zoobreak.agents.evaluation.precompiling import precompiling
from zoobreak.agents.networks.files import BUILT_IN
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.garbage import collector_paused, collector_spared
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.files import PathLike
from zoobreak.train.console.arguments import Parser, given_rules
from zoobreak.train.console.evaluation import print_evaluation
from zoobreak.train.console.outputs import locked, report
from zoobreak.train.runs.checks import check_runnable, opponent_hashes, users_factories
from zoobreak.train.runs.config import anchored, repeated_config, resolve, resumed
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.run import Run
from zoobreak.train.runs.settings import Settings
from zoobreak.train.runs.signals import deferred_signals

__all__ = ["resume", "run"]

_PPO = Method("ppo")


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
    resolved = anchored(resolve(config, settings))
    if out is not None:
        RunFolder(out).check_unused()
    check_runnable(resolved)
    folder = RunFolder(_new_folder(resolved) if out is None else out)
    with locked(folder.path, "run"):
        folder.check_unused()
        _train(folder, resolved, progress)
    return folder.path


def resume(
    folder: PathLike, config: PathLike | None = None, *, progress: bool = True, **settings: Any
) -> Path:
    """Finishes a run with the weights that it would have had unbroken, and returns its folder.

    Args:
        folder: The run's folder.
        config: A preset or a file that repeats the run's settings. Name the run's own
            config.yaml if it imports code of yours.
        progress: Whether to show a progress bar.
        **settings: They may repeat the run's own, but change only `device`, `eval_games`,
            `checkpoint_seconds` and the folder in which an opponent's file now lies.
    """
    begun = RunFolder(folder)
    if not begun.config.is_file():
        raise InputError(f"{begun} holds no run to resume; begin one with --out {begun}")
    flags = Settings.with_known_keywords(settings)
    stored = begun.settings()
    given = repeated_config(config, stored) if config else {}
    resolved = resumed(stored, [given, flags])
    with locked(begun.path, "run"):
        if not begun.evaluation.exists():
            _refuse_imports(begun, stored, given | flags)
            check_runnable(resolved)
            _train(begun, resolved, progress)
    return begun.path


def _train(folder: RunFolder, settings: Settings, progress: bool) -> None:
    game, options = settings.found_game, settings.rule_sets.each()[0]
    with (
        deferred_signals(f"go on with --resume {folder}") as signals,
        precompiling(game, options, baselines(game), settings.threads),
    ):
        if not folder.config.exists():  # It comes before the imports, which take seconds.
            folder.write_settings(settings)
        with collector_paused():
            import zoobreak.train.selfplay.ppo  # noqa: F401
            from zoobreak.train.runs.measurer import Measurer
        with collector_spared():
            arguments, hashes = _PPO.arguments(settings, {}), opponent_hashes(settings)
            run = Run(str(folder.path), _PPO, settings, arguments, opponent_hashes=hashes)
            Measurer(run, Path(), progress, signals).measure()


def _refuse_imports(folder: RunFolder, stored: Settings, given: Container[str]) -> None:
    """Refuses code that the user has not named again, as a run's folder never imports by itself."""
    imported = [] if "opponents" in given else users_factories(stored)
    if stored.network not in BUILT_IN and "network" not in given:
        imported.append(stored.network)
    for name in imported:
        raise InputError(
            f"this run imports {quoted(name)}. If you trust it, say so by adding "
            f"--config {folder}/{folder.config.name}"
        )


def _new_folder(settings: Settings) -> Path:
    """Makes a folder, which claims it. So runs that start in the same second get one each."""
    name = f"{settings.game}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for copy in itertools.count(1):
        path = Path("runs", name if copy == 1 else f"{name}-{copy}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


def build_parser() -> Parser:
    parser = Parser("ppo", __doc__)
    parser.add_task_flags()
    parser.add_argument("--config", metavar="NAME_OR_FILE", help="a preset or a YAML file")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    place.add_argument("--resume", metavar="DIR", help="go on with the run in this folder")
    parser.add_argument("--details", action="store_true", help="also print the costliest mistakes")
    group = parser.add_argument_group(
        "settings", "These win over the config and the presets, which win over the defaults."
    )
    for name, field in Settings.model_fields.items():
        if field.description:
            nargs = "+" if name == "opponents" else None
            flag = f"--{name.replace('_', '-')}"
            purpose = field.description + _default_in_words(field.default)
            group.add_argument(flag, metavar="X", nargs=nargs, help=purpose)
            if "_" in name:
                group.add_argument(f"--{name}", nargs=nargs, help=argparse.SUPPRESS)
    return parser


def _default_in_words(value: object) -> str:
    if value is None or value == []:
        return ""
    return f" Default: {' '.join(value) if isinstance(value, tuple) else str(value).lower()}."


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        report(partial(_run_by_flags, given), partial(print_evaluation, details=given.details))


def _run_by_flags(given: argparse.Namespace) -> Evaluation:
    flags: dict[str, Any] = vars(given) | {"rules": given_rules(given) or None}
    settings = {k: v for k, v in flags.items() if k in Settings.model_fields and v is not None}
    if given.resume is not None:
        folder = RunFolder(resume(given.resume, given.config, **settings))
    else:
        folder = RunFolder(run(given.config, given.out, **settings))
    print(f"The run is in {folder}")
    return read_evaluation(folder.evaluation)


if __name__ == "__main__":
    main()
