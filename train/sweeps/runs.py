"""A run: one method trained on one task with one seed, and what its folder holds."""

import contextlib
import csv
import hashlib
import json
import traceback
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from zoobreak.agents.evaluation import read_evaluation
from zoobreak.agents.evaluation.matches import default_opponent
from zoobreak.agents.loading import AgentLike
from zoobreak.agents.networks.files import BUILT_IN
from zoobreak.envs.engine.game import Options
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import users_code
from zoobreak.envs.inputs.files import read_results, write_atomically, write_json
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.envs.inputs.validation import Schema, check_format
from zoobreak.train.console.outputs import locked
from zoobreak.train.methods import Task, Training
from zoobreak.train.runs.checkpoint import met_other_opponents
from zoobreak.train.runs.checks import check_runnable, opponent_hashes, users_factories
from zoobreak.train.runs.curves import LOSSES, WIN_RATE, losses_in_words
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.settings import Settings
from zoobreak.train.sweeps.evaluations import Figures
from zoobreak.train.sweeps.inputs import PinnedAgent
from zoobreak.train.sweeps.measuring import (
    Curve,
    Curves,
    Scorer,
    checked,
    measure,
    seeded_globals,
    within_budget,
)
from zoobreak.train.sweeps.methods import COMMON, PPO, find_method

FORMAT = 1
MEASUREMENTS = "measurements.json"
_TRACEBACK = "traceback.txt"
_LOCK_FOLDER = ".sweep"  # The run's folder itself is the method's to lock.
_TASK = ("game", "version", "rules", "seed")


class Measurements(Schema):
    """What the sweep asked of a method, and what it has measured so far."""

    format: int = FORMAT
    request: dict[str, Any]
    curve: Curve  # of the win rate
    losses: Curves = Field(default_factory=dict)  # of the regret or the gain
    result: Figures | None = None  # It marks a finished run.

    @property
    def curves(self) -> Curves:
        return {WIN_RATE: self.curve, **self.losses}


@dataclass(frozen=True, eq=False)
class Run:
    path: str
    method: str
    settings: Settings  # For another method than ppo, only the task, seed and `COMMON` count.
    arguments: dict[str, Any]
    against: PinnedAgent | None  # None for the game's usual opponent
    held_out: tuple[Options, ...]
    inputs: tuple[str, ...]
    opponent_hashes: list[str | None]

    @property
    def measures_itself(self) -> bool:
        """PPO's own log and evaluation hold just what `measure` would find, on the same deals."""
        return self.method == PPO and self.against is None and not self.held_out

    def do(self, root: Path, tell: Callable[[float], None]) -> None:
        """`tell` hears which share of the budget is used."""
        from zoobreak.agents.networks.runtime import torch_threads

        settings = self.settings
        scorer = Scorer(settings, self.held_out, self.against, root)
        # From the root, no stored file of ppo's names a place on one machine. But a user's own
        # code may read files from where the sweep was started.
        has_users_code = users_factories(settings) or settings.network not in BUILT_IN
        stays = self.method != PPO or (has_users_code and not self._ppo_reads_inputs)
        folder = root / self.path if stays else Path(self.path)
        with (
            contextlib.chdir(Path.cwd() if stays else root),
            torch_threads(settings.threads),
            seeded_globals(settings.seed),  # What the worker did before must not matter.
            contextlib.closing(self._train(folder, tell)) as training,
        ):
            if not self.measures_itself:
                with locked(folder / _LOCK_FOLDER, "run"), _keeping_traceback(folder / _TRACEBACK):
                    self._measure(folder, training, scorer)
            else:
                for _ in training:
                    pass

    def result_file(self, root: Path) -> Path:
        folder = RunFolder(root / self.path)
        return folder.evaluation if self.measures_itself else folder.path / MEASUREMENTS

    def is_finished(self, root: Path) -> bool:
        if self.measures_itself:
            return self.result_file(root).exists()
        stored = _read_measurements(root / self.path)
        return bool(stored and stored.result)

    def is_in_use(self, root: Path) -> bool:
        folder = root / self.path
        try:
            with locked(folder if self.measures_itself else folder / _LOCK_FOLDER, "run"):
                return False
        except InputError:
            return True

    def results(self, root: Path) -> tuple[Figures, Curves]:
        """Of a finished run."""
        if self.measures_itself:
            folder = RunFolder(root / self.path)
            return self._own_figures(folder), _own_curves(folder)
        stored = _read_measurements(root / self.path)
        if not stored or not stored.result or not stored.curve:
            raise InputError("it has no result")
        return stored.result, stored.curves

    def standing(self, root: Path) -> list[str]:
        """Its latest regret or gain in words, for the progress bar."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, csv.Error):
            if self.measures_itself:
                curves = _own_curves(RunFolder(root / self.path))
            else:
                stored = _read_measurements(root / self.path)
                curves = stored.losses if stored else {}
            return losses_in_words({name: curve[-1][1] for name, curve in curves.items()})
        return []

    def conflict(self, root: Path) -> str:
        """In words, how the run in its folder differs from this one. Empty if it does not."""
        folder = RunFolder(root / self.path)
        try:
            stored = _read_measurements(folder.path)
            if stored and (stored.result or _has_own_files(folder.path)):
                if differences := _differences(stored.request, self._request()):
                    return differences
            elif folder.config.exists() and not self.measures_itself:
                return "it is a run of ppo, measured on its own rules against the usual opponent"
            return self._ppo_conflict(folder) if self.method == PPO else ""
        except InputError as error:
            return str(error)

    @property
    def _ppo_reads_inputs(self) -> bool:
        return len(self.inputs) > len(self.against.inputs if self.against else ())

    def _train(
        self, folder: Path, tell: Callable[[float], None]
    ) -> Generator[tuple[int, AgentLike], None, None]:
        settings, arguments = self.settings, self.arguments
        if self.method == PPO:
            check_runnable(settings)
            if opponent_hashes(settings) != self.opponent_hashes:
                raise InputError("the worker has other weights for an opponent than the sweep has")
            arguments = settings.plain()
            del arguments["seed"]
        variants = [
            options.model_dump(include=set(variant))
            for options, variant in zip(settings.rule_sets.each(), settings.variants, strict=False)
        ]
        task = Task(settings.game, settings.options.model_dump(), settings.steps, folder, variants)
        with users_code("the method failed") if self.method != PPO else contextlib.nullcontext():
            function = find_method(self.method)
            if self.method != PPO:
                arguments = Parameters(function).read(arguments, self.method)
            training = _as_generator(function(task, settings.seed, **arguments))
            with contextlib.closing(training):
                for decisions, agent in checked(training):
                    tell(min(decisions / settings.steps, 1.0))
                    yield decisions, agent

    def _measure(self, folder: Path, training: Training, scorer: Scorer) -> None:
        def save(curves: Curves, result: Figures | None = None) -> None:
            stored = Measurements(
                request=self._request(),
                curve=curves.get(WIN_RATE, []),
                losses={name: curves[name] for name in LOSSES if curves.get(name)},
                result=result,
            )
            write_json(folder / MEASUREMENTS, stored.plain())

        earlier = _read_measurements(folder)
        # A method that left nothing behind can only begin anew.
        curves = earlier.curves if earlier and _has_own_files(folder) else {WIN_RATE: []}
        save(curves)
        if self.method != PPO:  # Its `steps` is rounded up to one rollout, however large.
            training = within_budget(training, self.settings.steps, curves[WIN_RATE])
        save(*measure(training, scorer, curves, save))

    def _request(self) -> dict[str, Any]:
        """All that bears on the result, but for ppo's own settings, which it stores itself."""
        settings = self.settings.plain()
        return {
            "method": self.method,
            **{key: settings[key] for key in (*_TASK, *COMMON) if key != "device"},
            "against": self.against and self.against.name,
            "against_sha256": self.against and self.against.sha256,
            "variants": settings["variants"] or None,
            "held_out_sha256": _hash(self.held_out),  # The method can read this file.
            "settings": {key: value for key, value in self.arguments.items() if key != "device"},
        }

    def _ppo_conflict(self, folder: RunFolder) -> str:
        if not folder.config.exists():
            files = (folder.checkpoint, folder.policy, folder.evaluation)
            return f"it has no {folder.config.name}" if any(map(Path.exists, files)) else ""
        stored, wanted = folder.settings(), self.settings
        if stored.eval_games != wanted.eval_games:
            return f"eval_games is {stored.eval_games}, not {wanted.eval_games}"
        differences = stored.differences(wanted)
        if not differences and met_other_opponents(folder, self.opponent_hashes):
            return "an opponent had other weights"
        return differences

    def _own_figures(self, folder: RunFolder) -> Figures:
        against = default_opponent(self.settings.found_game, self.settings.options)
        document = read_evaluation(folder.evaluation)
        for result in document["results"]:
            if result.against == against:
                return Figures.of(result, document.get("gain"))
        raise InputError(f"it has no result against {against}")


def stored_settings(folder: Path, method: str) -> dict[str, Any]:
    """Of the run in this folder, those that a preset may have given. Empty if there is none."""
    try:
        if method == PPO:
            return RunFolder(folder).settings().plain()
        stored = _read_measurements(folder)
        if not stored or not (stored.result or _has_own_files(folder)):
            return {}
        return {key: value for key, value in stored.request.items() if key in COMMON}
    except InputError:  # `Run.conflict` will tell of it.
        return {}


@contextlib.contextmanager
def _keeping_traceback(file: Path) -> Iterator[None]:
    """The report has one line for a failure, which is too little to debug a method."""
    file.unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        with contextlib.suppress(OSError):
            write_atomically(file, "".join(traceback.format_exception(error.__cause__ or error)))
        raise


def _as_generator(training: Training) -> Generator[Any, None, None]:
    if not isinstance(training, Iterator | list):
        raise InputError(
            f"the method yielded nothing, but returned {quoted(training)}; "
            "it must `yield decisions_so_far, agent`"
        )
    yield from training


def _read_measurements(folder: Path) -> Measurements | None:
    path = folder / MEASUREMENTS
    if not path.exists():
        return None
    if isinstance(content := read_results(path), dict):
        check_format(content, FORMAT, path)
    return Measurements.read(content, path)


def _has_own_files(folder: Path) -> bool:
    ours = (MEASUREMENTS, _TRACEBACK, _LOCK_FOLDER)
    return any(path.name not in ours for path in folder.iterdir())


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> str:
    keys = [key for key in wanted if stored.get(key) != wanted[key]]
    return "; ".join(f"{key} is {stored.get(key)}, not {wanted[key]}" for key in keys)


def _hash(rule_sets: tuple[Options, ...]) -> str | None:
    text = json.dumps([options.plain() for options in rule_sets])
    return hashlib.sha256(text.encode()).hexdigest() if rule_sets else None


def _own_curves(folder: RunFolder) -> Curves:
    with folder.progress.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    curves = {
        name: [(int(float(row["steps"])), float(row[name])) for row in rows if row.get(name)]
        for name in (WIN_RATE, *LOSSES)
    }
    if not curves[WIN_RATE] or not all(np.isfinite(curve).all() for curve in curves.values()):
        raise InputError(f"{printable(folder.progress.name)} has no win rates")
    return {name: curve for name, curve in curves.items() if curve}
