"""The one way from a method to a score: following it as it trains, and filling its folder."""

import os
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from numba.core import event

from zoobreak.agents.evaluation import Evaluation
from zoobreak.agents.evaluation.matches import SELF
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import AgentLike
from zoobreak.agents.networks.files import read_header
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.agent import check_agent
from zoobreak.envs.engine.counting import Tally, counting
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import Saves, write_json
from zoobreak.train.runs.checkpoint import Checkpoints, Learner
from zoobreak.train.runs.log import Log
from zoobreak.train.runs.measurements import (
    GAIN,
    WIN_RATE,
    Curves,
    Effort,
    Figures,
    Measurements,
    curves_in,
    losses_in_words,
    read_measurements,
)
from zoobreak.train.runs.method import CONTRACT, within_budget
from zoobreak.train.runs.run import Run
from zoobreak.train.runs.scorer import Scorer
from zoobreak.train.runs.signals import Signals, Stopped, deferred_signals
from zoobreak.train.runs.sources import Sources
from zoobreak.train.runs.task import Journal, Task, Training

_YIELD_AGAIN = (
    ". If it has resumed from a file in task.folder with its budget already used, let it yield "
    "its agent once before its loop. Or delete that folder, to begin anew"
)


class Measurer(Journal):
    """Trains and measures one run, or what is left of it. The caller holds the folder's lock."""

    def __init__(
        self, run: Run, root: Path, progress: bool = False, signals: Signals | None = None
    ) -> None:
        """`signals` are given if the caller defers them already. Else a kept learner does."""
        self._run, self._root, self._progress = run, root, progress
        self._settings, self._folder, self._scorer = (
            run.settings,
            run.folder(root),
            Scorer(run, root),
        )
        self._sources = Sources(run.method.name, [*run.arguments.values(), *run.settings.opponents])
        self._earlier = run.stored(root)
        left = read_measurements(self._folder)  # Files that we wrote stay ours to replace.
        self._record = self._earlier or Measurements(request={}, saved=left.saved if left else [])
        self._record = self._record.model_copy(update={"request": run.request(), "result": None})
        self._spent, self._cpu_seconds = Tally(), 0.0  # by the method, in this attempt
        self._base = self._effort = Effort()  # of earlier attempts, and of all up to the last yield
        self._figures: dict[str, float] = {}  # logged since the last yield
        self._checkpoints: Checkpoints | None = None
        self._signals, self._training = signals, ExitStack()

    def measure(self, tell: Callable[[float], None] = lambda share: None) -> None:
        """Runs the method to its end. `tell` hears which share of the budget is used."""
        from zoobreak.agents.networks.runtime import torch_threads

        run, settings = self._run, self._settings
        if not self._earlier:
            self._folder.events.unlink(missing_ok=True)
        self._claim(self._folder.events)
        self._log = Log(self._folder, [])
        with (
            torch_threads(settings.threads),
            seeded_noise(settings.seed),  # What the process did before must not matter.
            self._training,
            closing(run.method.train(self._task(), settings.seed, run.arguments)) as training,
        ):
            bar = progress_bar("training", settings.steps, self._progress)
            self._advance = self._training.enter_context(bar)
            try:
                self._follow(self._counted(training), tell)
            except Stopped:
                self._save_checkpoint()
                raise

    def log(self, figures: dict[str, float]) -> None:
        if not self._log.has_csv and self._claim(self._folder.progress):
            self._log.write_csv()
        self._figures |= figures

    def keep(self, learner: Learner) -> bool:
        self._signals = self._signals or self._training.enter_context(deferred_signals())
        self._checkpoints = Checkpoints(self._folder, learner)
        timing = event.install_listener("numba:compile", self._checkpoints.compiling)
        self._training.enter_context(timing)
        table = self._checkpoints.load()
        self._log = Log(self._folder, table or [])
        self.log({})
        if not self._record.curve and not self._run.held_out:  # The checkpoint may be all there is.
            self._record = self._record.with_curves(curves_in(self._log.rows))
        self._resume_after(learner.num_timesteps)
        self._effort = self._base
        return table is not None

    def check(self, *_: object) -> None:
        if self._signals and self._checkpoints:
            self._signals.check()
            self._checkpoints.schedule.warn_if_late()

    def _task(self) -> Task:
        settings = self._settings
        rules = settings.options.model_dump() | ({"version": v} if (v := settings.version) else {})
        variants = [
            options.model_dump(include=set(variant))
            for options, variant in zip(settings.rule_sets.each(), settings.variants, strict=False)
        ]
        task = Task(settings.game, rules, settings.steps, self._folder.path, variants)
        return task._measured_by(self)

    def _counted(self, training: Training) -> Training:
        """Counts the moves and the time of the method alone, and not those of measuring it."""
        while True:
            began = _cpu_seconds()
            with counting() as tally:
                item = next(training, None)
            self._spent.add(tally)
            self._cpu_seconds += _cpu_seconds() - began
            if item is None:
                return
            yield item

    def _follow(self, training: Training, tell: Callable[[float], None]) -> None:
        steps, last, score = self._settings.steps, None, None
        if self._run.method.is_users:  # A built-in one ends with the rollout that it is in.
            training = within_budget(training, steps, [mark for mark, _ in self._record.curve])
        for decisions, yielded in training:
            before, (agent, uncopied) = last[0] if last else 0, _snapshot(yielded)
            if not last and not self._checkpoints:
                # A count that it yields again, having played nothing, keeps what it had cost.
                self._resume_after(decisions - bool(self._spent.moves))
            if (decisions == before) if last else not self._checkpoints:
                self._record = self._record.with_curves(_up_to(self._record.curves, decisions - 1))
            self._note(decisions, agent)
            if self._checkpoints and (self._checkpoints.schedule.is_due() or decisions >= steps):
                self._save_checkpoint()
            self._advance(decisions - before, self._status())
            tell(min(decisions / steps, 1.0))
            self.check()
            # This is most likely the last agent, and while the method waits it cannot change.
            last, score = (
                (decisions, agent),
                self._score(agent) if before < steps <= decisions else None,
            )
        if not last:
            advice = _YIELD_AGAIN if self._earlier else ""
            raise InputError(f"the method yielded nothing; {CONTRACT}{advice}")
        if uncopied and not score:
            raise InputError(f"{uncopied}. So its last yield must be the first to reach the budget")
        self._note(*last, is_last=True)
        self._finish(*score or self._score(last[1]))

    def _resume_after(self, decisions: int) -> None:
        """Forgets what an earlier attempt measured beyond this count."""
        record = self._record.with_curves(_up_to(self._record.curves, decisions))
        kept = [one for one in record.efforts or () if one.decisions <= decisions]
        changes: dict[str, Any] = {"efforts": kept}
        if kept:
            self._base = kept[-1]
        elif record.curve or (self._checkpoints and decisions):
            changes = {"efforts": None}
        else:
            changes |= {"touched": [], "sources": {}}
        self._record = record.model_copy(update=changes)

    def _note(self, decisions: int, agent: AgentLike, is_last: bool = False) -> None:
        """Measures what is due at a yield, logs it, and stores it."""
        base, curves = self._base, self._record.curves
        self._effort = Effort.model_construct(
            decisions=decisions,
            learner_moves=base.learner_moves + self._spent.decisions,
            moves_of_any_seat=base.moves_of_any_seat + self._spent.moves_of_any_seat,
            cpu_seconds=base.cpu_seconds + self._cpu_seconds,
        )
        point = self._scorer.point(agent, decisions, curves, is_last)
        self._log.add(decisions, self._figures | ({} if self._run.held_out else point))
        self._figures = {}
        if point:
            longer = {name: [*curves.get(name, []), (decisions, point[name])] for name in point}
            self._record = self._record.with_curves(curves | longer)
            self._store()

    def _save_checkpoint(self) -> None:
        if self._checkpoints:
            self._store()
            self._checkpoints.save(self._log.table())

    def _store(self, result: Figures | None = None) -> None:
        record, effort = self._record, self._effort
        changes: dict[str, Any] = {
            "touched": sorted({*record.touched, *self._spent.touched, *self._scorer.touched}),
            "sources": self._sources.hashes() | record.sources,  # Mixed code must show as old.
            "result": result,
        }
        if record.efforts is not None:
            earlier = (one for one in record.efforts if one.decisions < effort.decisions)
            changes["efforts"] = [*earlier, effort]
        self._record = record.model_copy(update=changes)
        self._write()

    def _write(self) -> None:
        record, hidden = self._record, self._run.measurements_file(self._root)
        if self._run.held_out and not record.result:
            hidden.parent.mkdir(parents=True, exist_ok=True)
            write_json(hidden, record.plain())
            record = record.with_curves({})
        write_json(self._folder.measurements, record.plain())

    def _claim(self, file: Path) -> bool:
        """Says whether we may write this file. A user's method may have one of the same name."""
        if file.name not in self._record.saved:
            if self._run.method.is_users and file.exists():
                return False
            self._record = self._record.model_copy(
                update={"saved": [*self._record.saved, file.name]}
            )
            self._write()
        return True

    def _score(self, agent: AgentLike) -> tuple[Figures, Evaluation | None]:
        if self._signals:
            self._signals.stop_deferring()
        self._training.close()
        return self._scorer.final(agent, self._saved_policy(agent), self._progress)

    def _saved_policy(self, agent: AgentLike) -> LoadedAgent | None:
        """Saves the agent's weights if it has any, and loads them if it is known how."""
        from zoobreak.agents.networks.saving import save_policy

        settings, file, request = self._settings, self._folder.policy, self._run.request()
        config = {key: request[key] for key in ("method", "seed", "steps")} | self._run.arguments
        try:
            task = settings.found_game, settings.rule_sets
            if not (self._claim(file) and save_policy(agent, file, *task, config)):
                return None
        except InputError as error:
            if not self._run.method.is_users:
                raise
            warnings.warn(f"{self._run.path}: {error}", stacklevel=1)
            return None
        header = read_header(file)
        factory = split_settings(header.network)[0]
        if not (header.is_built_in or is_factory(factory)):
            return None
        ending = "" if header.is_built_in else f",network={factory}"
        policy = self._scorer.load(f"{file}{ending}")
        policy.provenance["name"] = f"{Path(self._run.path, file.name)}{ending}"  # on any machine
        policy.provenance["settings"] = {"greedy": header.greedy}
        return policy

    def _finish(self, figures: Figures, document: Evaluation | None) -> None:
        curves, saves = self._record.curves, Saves()
        gain = dict(curves.get(GAIN, [])).get(self._effort.decisions)
        self._log.finish(curves)
        if document and self._claim(self._folder.curves):
            self._log.plot(self._measure)
        if document and self._claim(self._folder.evaluation):
            if gain is not None:
                document["gain"] = gain
            with saves.attempt():
                write_json(self._folder.evaluation, document)
            saves.finish(document)
        self._store(figures.model_copy(update={"gain": gain}))
        if self._run.held_out:
            self._run.measurements_file(self._root).unlink()

    @property
    def _measure(self) -> str:
        opponent = self._scorer.opponent
        return "as a team" if opponent == SELF else f"against {opponent}"

    def _status(self) -> str | None:
        curves = self._record.curves
        wins = [f"wins {rate:.3f} {self._measure}" for _, rate in curves[WIN_RATE][-1:]]
        return ", ".join([*losses_in_words(curves), *wins]) or None


def _snapshot(agent: Any) -> tuple[Any, InputError | None]:
    """Returns a copy, so that training and measuring do not change each other, or else why not."""
    from zoobreak.agents.networks.copying import frozen_copy

    if not isinstance(agent, str | os.PathLike):
        check_agent(agent)
    try:
        return frozen_copy(agent), None
    except InputError as error:
        warnings.warn(f"{error}. So it is measured as it goes on changing", stacklevel=1)
        return agent, error


def _up_to(curves: Curves, decisions: int) -> Curves:
    return {name: [p for p in curve if p[0] <= decisions] for name, curve in curves.items()}


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
