"""Following a method as it trains: each yield is counted, measured, logged and recorded here."""

import os
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from zoobreak.agents.evaluation import Evaluation
from zoobreak.agents.evaluation.matches import SELF
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import AgentLike, as_agent
from zoobreak.agents.networks.copying import frozen_copy
from zoobreak.agents.networks.files import read_header
from zoobreak.agents.networks.kernel_agent import seal
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.networks.saving import save_policy
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.agent import check_agent
from zoobreak.envs.engine.counting import Tally, counting
from zoobreak.envs.engine.registry import as_keywords
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.factories import is_factory, split_settings, texts_in
from zoobreak.envs.inputs.files import Saves, write_json, written_files
from zoobreak.envs.inputs.modules import Code
from zoobreak.train.runs import record as files
from zoobreak.train.runs.checkpoint import Checkpoints
from zoobreak.train.runs.inputs import located
from zoobreak.train.runs.job import Place
from zoobreak.train.runs.log import Log, Row, rows_before, rows_of
from zoobreak.train.runs.method import CONTRACT, Method, within_budget
from zoobreak.train.runs.record import GAIN, OWN_MOVES, WIN_RATE, Effort, Figures, Record
from zoobreak.train.runs.scorer import Scorer
from zoobreak.train.runs.task import StoppedError, Task, Training
from zoobreak.train.selfplay.datasets import logged_games

_YIELD_AGAIN = ". If it resumes with its budget already used, let it yield once before its loop"


class Trainer:
    """Trains what is left of one run, and keeps its record up to date."""

    def __init__(self, place: Place, record: Record, code: Code, progress: bool) -> None:
        self._place, self._folder, self._record, self._code = place, place.folder, record, code
        self._request, self._progress = record.request, progress
        self._scorer = Scorer(self._request, place.folder, progress)
        self._gains = self._request.gains()
        self._logged: defaultdict[str, list[float]] = defaultdict(list)  # since the last yield
        self._spent, self._seconds = Tally(), 0.0  # by the method, in this attempt
        self._earlier = self._effort = Effort()  # of earlier attempts, and of all up to this yield
        self._decisions: int | None = None  # None until it is known where the method begins
        self._checkpoints: Checkpoints | None = None
        self._texts = texts_in([self._request.defaults, self._request.settings])
        self._written = written_files() if self._request.is_users and self._texts else set()
        self._written.clear()
        self._modules = 0  # how many there were when those of the user were last noted
        self._training = ExitStack()  # what ends with the training: the bar, and deferred signals

    def train(self, method: Method, callback: Callable[[Row], object] | None) -> None:
        """Runs the method to its end."""
        request, record, self._callback = self._request, self._record, callback
        task, settings = self._task(), located(request.settings, self._folder)
        if settings.get("device") == "auto":
            settings["device"] = "cuda" if torch.cuda.is_available() else "cpu"
        self._spent.touched |= method.used_by_import.touched
        with (
            torch_threads(request.threads),
            seeded_noise(request.seed),
            self._training,
            closing(method.train(task, request.seed, settings)) as yields,
        ):
            bar = progress_bar("training", task.steps, self._progress)
            self._advance = self._training.enter_context(bar)
            training, agent, score = self._counted(yields), None, None
            if method.is_users:  # A built-in one ends with the rollout that it is in.
                training = within_budget(training, task.steps, [mark for mark, _ in record.curve])
            for decisions, agent in training:
                self._at_yield(decisions, agent)
                # Any of these may be the last agent, and while the method waits it cannot change.
                score = self._score(agent) if decisions >= task.steps else None
            if agent is None:
                advice = _YIELD_AGAIN if record.efforts != [] else ""
                raise InputError(f"the method yielded nothing; {CONTRACT}{advice}")
            if not score:
                self._measure(agent, is_last=True)
            self._finish(*score or self._score(agent))

    def log(self, name: str, value: float) -> None:
        self._logged[name].append(value)

    def checkpoint(self, objects: dict[str, Any], seconds: float) -> int:
        if self._decisions is not None:
            raise InputError("call task.checkpoint only once, and before the first yield")
        self._checkpoints = Checkpoints(self._folder / files.CHECKPOINT, objects, seconds)
        self._training.enter_context(self._checkpoints.running())
        decisions, log = self._checkpoints.load() or (0, {"columns": [], "table": []})
        self._log = Log(self._folder, rows_of(**log))
        self._keep_csv()
        if not (self._record.curve or self._request.held_out):  # A checkpoint may be all there is.
            self._record.set_curves(self._log.curves())
        self._resume_at(decisions, last=decisions)
        self._advance(decisions)
        return decisions

    def stop_if_asked(self) -> None:
        if self._checkpoints:
            self._checkpoints.warn_if_late()
            if self._checkpoints.is_asked_to_stop:
                self._save_checkpoint(self._checkpoints)
                raise StoppedError

    def store(self, result: Figures | None = None) -> None:
        record = self._record
        if record.efforts is not None and self._decisions is not None:
            earlier = (one for one in record.efforts if one.decisions < self._effort.decisions)
            record.efforts = [*earlier, self._effort]
        record.touched = sorted({*record.touched, *self._spent.touched, *self._scorer.touched})
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            record.sources = self._code.imported(self._request.editable) | record.sources
        outputs = [text for text in self._texts if Path(text).absolute() in self._written]
        record.request = record.request.model_copy(update={"outputs": outputs})
        record.result = result
        self._place.write(record)

    def _task(self) -> Task:
        request = self._request
        variants = [
            options.model_dump(include=set(variant))
            for options, variant in zip(request.rule_sets.each(), request.variants, strict=False)
        ]
        rules, data = as_keywords(request.found_game, request.options), None
        if source := located(request.data, self._folder):
            data = logged_games(source, request.game, request.seed, request.variants, rules)
        self._record.budget = steps = request.steps if data is None else max(len(data), 1)
        task = Task(request.game, rules, steps, self._folder, variants, data)
        vars(task)["_trainer"] = self
        return task

    def _counted(self, training: Training) -> Training:
        """Counts the moves and the time of the method alone, and not those of measuring it."""
        while True:
            began = _cpu_seconds()
            with counting() as tally:
                item = next(training, None)
            if self._request.data and (tally.moves or tally.evaluations):
                tally.touched.add(OWN_MOVES)
                warnings.warn(f"{self._request.method} used {OWN_MOVES}", stacklevel=1)
            self._spent.add(tally)
            self._seconds += _cpu_seconds() - began
            if item is None:
                return
            yield item

    def _at_yield(self, decisions: int, agent: AgentLike) -> None:
        if not isinstance(agent, str | os.PathLike):
            check_agent(agent)
        if (before := self._decisions) is None:
            self._begin_at(decisions)
        if before in (None, decisions):  # This agent takes the place of an earlier one.
            self._record.forget_after(decisions - 1)
        self._decisions = decisions
        self._effort = self._earlier.after(decisions, self._spent, self._seconds)
        self._measure(agent, is_last := decisions >= self._record.budget)
        if self._checkpoints and (self._checkpoints.is_due() or is_last):
            self._save_checkpoint(self._checkpoints)
        self._advance(decisions - (before or 0), ", ".join(self._record.standing()) or None)
        self.stop_if_asked()

    def _begin_at(self, decisions: int) -> None:
        """Opens the log at a method's first yield, which tells whether it has resumed by itself."""
        self._resume_at(decisions, last=decisions - bool(self._spent.moves))
        resumes, file = self._record.efforts != [], self._folder / files.PROGRESS
        if not resumes:
            (self._folder / files.EVENTS).unlink(missing_ok=True)
        has_rows = resumes and files.PROGRESS in self._record.saved
        self._log = Log(self._folder, rows_before(decisions, file) if has_rows else [])

    def _resume_at(self, decisions: int, last: int) -> None:
        is_exact = bool(self._checkpoints and decisions)
        self._decisions, self._earlier = decisions, self._record.resume_at(last, is_exact)
        self._effort = self._earlier

    def _measure(self, agent: AgentLike, is_last: bool) -> None:
        """Measures what is due at this yield, logs it with the method's figures, and stores it."""
        decisions, record, request = self._effort.decisions, self._record, self._request

        def is_due(figure: str, points: int) -> bool:
            before = curve[-1][0] if (curve := record.curves.get(figure)) else None
            if is_last:
                return points > 0 and before != decisions
            return (before or 0) * points // record.budget < decisions * points // record.budget

        point: Row = {}
        if is_due(WIN_RATE, request.curve_points) or not (decisions or is_last):
            point |= self._scorer.point(_stand_in(agent))
        if is_due(GAIN, self._gains):
            gain = self._scorer.gain(_stand_in(agent), required=bool(request.gain_points))
            point |= {} if gain is None else {GAIN: gain}
        if self._logged:
            self._keep_csv()
        figures = {name: fmean(values) for name, values in self._logged.items()}
        self._logged.clear()
        row = self._log.add(decisions, figures | ({} if request.held_out else point))
        if point:
            record.add_point(decisions, point)
            self.store()
        if row and self._callback:
            with seeded_noise(request.seed, decisions):
                self._callback(dict(row))

    def _save_checkpoint(self, checkpoints: Checkpoints) -> None:
        self.store()
        checkpoints.save(self._effort.decisions, self._log.state())

    def _score(self, agent: AgentLike) -> tuple[Figures, Evaluation]:
        self._training.close()
        agent = _stand_in(agent)
        return self._scorer.final(agent, self._saved_policy(agent))

    def _saved_policy(self, agent: AgentLike) -> LoadedAgent | None:
        """Saves the agent's weights if it has any, and loads them if it is known how."""
        request, file = self._request, self._folder / files.POLICY
        game, sets = request.found_game, request.rule_sets
        try:
            config = request.config()
            if not (self._claim(file.name) and save_policy(agent, file, game, sets, config)):
                return None
        except InputError as error:
            if isinstance(error.__cause__, OSError):  # The run is not done without its weights.
                raise error.__cause__ from None
            if not request.is_users:
                raise
            warnings.warn(f"{self._folder}: {error}", stacklevel=1)
            return None
        header = read_header(file)
        factory = split_settings(header.network)[0]
        if not (header.is_built_in or is_factory(factory)):
            return None
        ending = "" if header.is_built_in else f",network={factory}"
        policy = as_agent(f"{file}{ending}", game, sets.each()[0])
        name = Path(self._place.path or self._folder, file.name)  # in a sweep, on any machine
        policy.provenance |= {"name": f"{name}{ending}", "settings": {"greedy": header.greedy}}
        return policy

    def _finish(self, figures: Figures, document: Evaluation) -> None:
        """Saves the result, and only then draws it."""
        curves, saves = self._record.curves, Saves()
        if (gain := dict(curves.get(GAIN, [])).get(self._effort.decisions)) is not None:
            document["gain"] = gain
        self.evaluation = document
        self._log.finish(curves)
        if self._claim(files.EVALUATION):
            with saves.attempt():
                write_json(self._folder / files.EVALUATION, document)
            saves.finish(document)
        may_draw, opponent = self._claim(files.PICTURE), self._scorer.opponent
        self.store(figures.model_copy(update={"gain": gain}))
        if may_draw:
            self._log.plot("as a team" if opponent == SELF else f"against {opponent}")

    def _keep_csv(self) -> None:
        if not self._log.has_csv and self._claim(files.PROGRESS):
            self._log.write_csv()

    def _claim(self, name: str) -> bool:
        """Says whether we may write this file. A user's method may have one of the same name."""
        if name not in self._record.saved:
            if self._request.is_users and (self._folder / name).exists():
                return False
            self._record.saved.append(name)
            self._place.write(self._record)
        return True


def _stand_in(agent: AgentLike) -> AgentLike:
    """Returns a copy if there can be one, as playing may change what an agent's training uses."""
    with suppress(InputError):
        seal(agent := frozen_copy(agent))
    return agent


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
