"""The one way from a method to a score: following it as it trains, and filling its folder."""

import os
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
from zoobreak.envs.engine.registry import as_keywords
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import Saves, write_json
from zoobreak.train.runs.checkpoint import Checkpoints, Learner
from zoobreak.train.runs.log import Log, rows_before, rows_of
from zoobreak.train.runs.measurements import (
    GAIN,
    WIN_RATE,
    Figures,
    curves_in,
    losses_in_words,
)
from zoobreak.train.runs.method import CONTRACT, within_budget
from zoobreak.train.runs.recorder import Recorder
from zoobreak.train.runs.run import Run
from zoobreak.train.runs.scorer import Scorer
from zoobreak.train.runs.signals import Signals, Stopped, deferred_signals
from zoobreak.train.runs.task import Journal, Task, Training

_NOT_YET = -1  # in place of the count that was yielded last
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
        self._run, self._settings, self._folder = run, run.settings, run.folder(root)
        self._scorer, self._recorder = Scorer(run, root), Recorder(run, root)
        self._progress, self._signals = progress, signals
        self._figures: dict[str, float] = {}  # logged since the last yield
        self._checkpoints: Checkpoints | None = None
        self._training = ExitStack()  # what ends with the training: the bar, and deferred signals

    def measure(self, tell: Callable[[float], None] = lambda share: None) -> None:
        """Runs the method to its end. `tell` hears which share of the budget is used."""
        from zoobreak.agents.networks.runtime import torch_threads

        run, settings = self._run, self._settings
        self._recorder.claim(self._folder.events)
        with (
            torch_threads(settings.threads),
            seeded_noise(settings.seed),  # What the process did before must not matter.
            self._training,
            closing(run.method.train(self._task(), settings.seed, run.arguments)) as training,
        ):
            bar = progress_bar("training", settings.steps, self._progress)
            self._advance = self._training.enter_context(bar)
            try:
                self._follow(self._recorder.counted(training), tell)
            except Stopped:
                self._save_checkpoint()
                raise

    def log(self, figures: dict[str, float]) -> None:
        self._figures |= figures

    def keep(self, learner: Learner) -> bool:
        self._signals = self._signals or self._training.enter_context(deferred_signals())
        self._checkpoints = Checkpoints(self._folder, learner)
        timing = event.install_listener("numba:compile", self._checkpoints.compiling)
        self._training.enter_context(timing)
        table = self._checkpoints.load()
        self._log = Log(self._folder, rows_of(table or []))
        self._keep_csv()
        if not (self._recorder.curves[WIN_RATE] or self._run.held_out):
            self._recorder.curves = curves_in(self._log.rows)  # The checkpoint may be all there is.
        self._recorder.resume_at(learner.num_timesteps, is_exact=True)
        return table is not None

    def check(self, *_: object) -> None:
        if self._signals and self._checkpoints:
            self._signals.check()
            self._checkpoints.schedule.warn_if_late()

    def _task(self) -> Task:
        settings = self._settings
        rules = as_keywords(settings.found_game, settings.options)
        variants = [
            options.model_dump(include=set(variant))
            for options, variant in zip(settings.rule_sets.each(), settings.variants, strict=False)
        ]
        task = Task(settings.game, rules, settings.steps, self._folder.path, variants)
        return task._measured_by(self)

    def _follow(self, training: Training, tell: Callable[[float], None]) -> None:
        steps, before, score = self._settings.steps, _NOT_YET, None
        if self._run.method.is_users:  # A built-in one ends with the rollout that it is in.
            earlier = [mark for mark, _ in self._recorder.curves[WIN_RATE]]
            training = within_budget(training, steps, earlier)
        for decisions, yielded in training:
            agent = _snapshot(yielded, is_final=decisions >= steps)
            if is_first := before == _NOT_YET and not self._checkpoints:
                self._begin_at(decisions)
            if is_first or decisions == before:  # This agent takes the place of an earlier one.
                self._recorder.forget_after(decisions - 1)
            self._note(decisions, agent)
            if self._checkpoints and (self._checkpoints.schedule.is_due() or decisions >= steps):
                self._save_checkpoint()
            self._advance(decisions - max(before, 0), self._status())
            tell(min(decisions / steps, 1.0))
            self.check()
            # This is most likely the last agent, and while the method waits it cannot change.
            score = self._score(agent) if before < steps <= decisions else None
            before = decisions
        if before == _NOT_YET:
            advice = _YIELD_AGAIN if self._recorder.may_resume else ""
            raise InputError(f"the method yielded nothing; {CONTRACT}{advice}")
        score = score or self._score(agent)
        self._note(before, agent, is_last=True)
        self._finish(before, *score)

    def _begin_at(self, decisions: int) -> None:
        """Opens the log at a method's first yield, which tells whether it has resumed by itself."""
        resumes, file = self._recorder.resume_at(decisions), self._folder.progress
        if not resumes:
            self._folder.events.unlink(missing_ok=True)
        has_rows = resumes and self._recorder.owns(file)
        self._log = Log(self._folder, rows_before(decisions, file) if has_rows else [])

    def _keep_csv(self) -> None:
        if not self._log.has_csv and self._recorder.claim(self._folder.progress):
            self._log.write_csv()

    def _note(self, decisions: int, agent: AgentLike, is_last: bool = False) -> None:
        """Measures what is due at a yield, logs it, and stores it."""
        point = self._scorer.point(agent, decisions, self._recorder.curves, is_last)
        if self._figures:
            self._keep_csv()
        self._log.add(decisions, self._figures | ({} if self._run.held_out else point))
        self._figures = {}
        self._recorder.add(decisions, point, self._scorer.touched)

    def _save_checkpoint(self) -> None:
        if self._checkpoints:
            self._recorder.store()
            self._checkpoints.save(self._log.table())

    def _score(self, agent: AgentLike) -> tuple[Figures, Evaluation | None]:
        if self._signals:
            self._signals.stop_deferring()
        self._training.close()
        return self._scorer.final(agent, self._saved_policy(agent), self._progress)

    def _saved_policy(self, agent: AgentLike) -> LoadedAgent | None:
        """Saves the agent's weights if it has any, and loads them if it is known how."""
        from zoobreak.agents.networks.saving import save_policy

        settings, file = self._settings, self._folder.policy
        config = {"seed": settings.seed, "steps": settings.steps} | self._run.arguments
        try:
            task = settings.found_game, settings.rule_sets
            if not (self._recorder.claim(file) and save_policy(agent, file, *task, config)):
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

    def _finish(self, decisions: int, figures: Figures, document: Evaluation | None) -> None:
        curves, saves = self._recorder.curves, Saves()
        gain = dict(curves.get(GAIN, [])).get(decisions)
        self._log.finish(curves)
        if document and self._recorder.claim(self._folder.curves):
            self._log.plot(self._measure)
        if document and self._recorder.claim(self._folder.evaluation):
            if gain is not None:
                document["gain"] = gain
            with saves.attempt():
                write_json(self._folder.evaluation, document)
            saves.finish(document)
        self._recorder.store(figures.model_copy(update={"gain": gain}))

    @property
    def _measure(self) -> str:
        opponent = self._scorer.opponent
        return "as a team" if opponent == SELF else f"against {opponent}"

    def _status(self) -> str | None:
        curves = self._recorder.curves
        wins = [f"wins {rate:.3f} {self._measure}" for _, rate in curves[WIN_RATE][-1:]]
        return ", ".join([*losses_in_words(curves), *wins]) or None


def _snapshot(agent: Any, is_final: bool) -> Any:
    """Returns a copy, so that training and measuring do not change each other."""
    from zoobreak.agents.networks.copying import frozen_copy
    from zoobreak.agents.networks.policy import ModuleAgent

    if not isinstance(agent, str | os.PathLike):
        check_agent(agent)
    try:
        return frozen_copy(agent)
    except InputError as error:
        if isinstance(agent, ModuleAgent) and not is_final:  # It is sure to go on changing.
            raise
        warnings.warn(f"{error}. So it is measured as it is at the time", stacklevel=1)
        return agent
