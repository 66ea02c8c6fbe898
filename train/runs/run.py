"""All that surrounds the learning: resuming, the log, checkpoints, signals and the final score."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numba.core import event

from zoobreak.agents.evaluation import evaluation_document
from zoobreak.agents.evaluation.matches import Roster
from zoobreak.agents.networks.files import BUILT_IN, read_policy, write_policy
from zoobreak.agents.progress import progress_bar
from zoobreak.agents.registry import baselines
from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.files import Saves, write_json
from zoobreak.train.runs.checkpoint import Checkpoints, Learner, Schedule
from zoobreak.train.runs.curves import (
    GAIN,
    WIN_RATE,
    exact_gain,
    gain_points,
    losses_in_words,
    passes_mark,
    sampled_point,
)
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.settings import SELF, Settings
from zoobreak.train.runs.signals import Signals, Stopped, deferred_signals


@contextmanager
def open_run(folder: RunFolder, settings: Settings, progress: bool) -> Iterator["Run"]:
    """To begin or to resume. The caller has checked the settings, and holds the folder's lock."""
    with deferred_signals(f"go on with --resume {folder}") as signals:
        if not folder.config.exists():  # It comes before torch, which takes seconds to import.
            folder.write_settings(settings)
        yield Run(folder, settings, signals, progress)


class Run:
    def __init__(
        self, folder: RunFolder, settings: Settings, signals: Signals, progress: bool
    ) -> None:
        self.folder, self.settings = folder, settings
        self._signals, self._progress = signals, progress
        self._compiling = event.TimingListener()
        self._schedule = Schedule(settings.checkpoint_seconds, self._time_without_compiling)
        self._gain_points = gain_points(settings, settings.rule_sets.each())
        against = baselines(settings.game)[-1]
        self._measure = "as a team" if settings.options.cooperative else f"against {against}"

    @contextmanager
    def keeping(self, learner: Learner) -> Iterator[None]:
        """Resumes the learner. When the block ends, saves its policy and scores it."""
        from zoobreak.agents.networks.runtime import torch_threads
        from zoobreak.train.runs.log import Log

        self._learner, self._checkpoints = learner, Checkpoints(self.folder, self.settings, learner)
        self._log = Log(self.folder, self._resume())
        self._began = time.monotonic() - self._log.last("seconds")
        with (
            progress_bar("training", self.settings.steps, self._progress) as self._advance,
            event.install_listener("numba:compile", self._compiling),
        ):
            self._advance(learner.num_timesteps)
            try:
                self._signals.check()
                yield
            except Stopped:
                self._checkpoints.save(self._log.table())
                raise
        self._signals.stop_deferring()
        write_policy(self.folder.policy, self.settings.header(), learner.weights())
        self._log.finish(self._measure)
        with torch_threads(self.settings.torch_threads):
            self._evaluate()

    def check(self, *_: object) -> None:
        """For a long rollout to call now and then. It raises if the run is to stop."""
        self._signals.check()
        self._schedule.warn_if_late()

    def record(self, losses: dict[str, float]) -> None:
        """Takes note of an update."""
        before, steps = int(self._log.last("steps")), self._learner.num_timesteps
        point = self._curve_point(before, steps)
        self._log.add(losses | point | {"steps": steps, "seconds": time.monotonic() - self._began})
        if self._schedule.is_due() or steps >= self.settings.steps:
            self._checkpoints.save(self._log.table())
        self._advance(steps - before, self._status() if point else None)
        self._signals.check()

    def _curve_point(self, before: int, steps: int) -> dict[str, float]:
        """The figures that are due between these counts of decisions."""
        from zoobreak.agents.networks.runtime import torch_threads

        settings, point = self.settings, {}
        samples = passes_mark(before, steps, settings.curve_points, settings.steps)
        solves = passes_mark(before, steps, self._gain_points, settings.steps)
        if not (samples or solves):
            return {}
        agent, game = self._learner.agent(), settings.found_game
        matches = [Roster.of(game, options).match(agent) for options in settings.rule_sets.each()]
        with torch_threads(settings.torch_threads):
            if samples:
                point = sampled_point(matches, settings, settings.shards)
            if solves and (gain := exact_gain(matches, bool(settings.gain_points))) is not None:
                point[GAIN] = gain
        return point

    def _status(self) -> str:
        latest = self._log.latest()
        wins = [f"wins {latest[WIN_RATE]:.3f} {self._measure}"] if WIN_RATE in latest else []
        return ", ".join([*losses_in_words(latest), *wins])

    def _resume(self) -> list[list[float]]:
        """Gives the rows of the log so far."""
        rows = []
        if self.folder.checkpoint.exists():
            rows = self._checkpoints.load().tolist()
        elif self.settings.init:
            self._learner.start_from(read_policy(Path(self.settings.init)))
        if self.folder.settings() != self.settings:  # Only now is a change known to be harmless.
            self.folder.write_settings(self.settings)
        return rows

    def _evaluate(self) -> None:
        settings, policy = self.settings, self.folder.policy
        factory = split_settings(settings.network)[0]
        document = evaluation_document(
            policy if factory in BUILT_IN else f"{policy},network={factory}",
            settings.game,
            [SELF] * settings.options.cooperative + baselines(settings.game),
            settings.eval_games,
            settings.seed,
            variants=settings.variants,
            progress=self._progress,
        )
        if not math.isnan(gain := self._log.last(GAIN, math.nan)):
            document["gain"] = gain
        saves = Saves()
        with saves.attempt():
            write_json(self.folder.evaluation, document)
        saves.finish(document)

    def _time_without_compiling(self) -> float:
        """Fewer games would not shorten that wait, so it brings no such advice."""
        return time.monotonic() - (self._compiling.duration if self._compiling.done else 0)
