"""Keeping a run's measurements.json up to date, across the attempts that the run may take."""

import os
import time
from pathlib import Path
from typing import Any

from zoobreak.envs.engine.counting import Tally, counting
from zoobreak.envs.inputs.files import write_json
from zoobreak.train.runs.measurements import (
    Curves,
    Effort,
    Figures,
    Measurements,
)
from zoobreak.train.runs.run import Run, has_begun
from zoobreak.train.runs.sources import Sources
from zoobreak.train.runs.task import Training


class Recorder:
    def __init__(self, run: Run, root: Path) -> None:
        self._run, self._root, self._folder = run, root, run.folder(root)
        self._sources = Sources(run.method.name, [*run.arguments.values(), *run.settings.opponents])
        left = run.measured(root) or Measurements(request={})
        #: Whether an earlier attempt left the method something to resume from.
        self.may_resume = bool(left.request) and has_begun(self._folder, left)
        self._record = left if self.may_resume else Measurements(request={}, saved=left.saved)
        self._change(request=run.request(), result=None)
        self._cpu_seconds = 0.0  # of the method in this attempt, as is the tally
        self._spent = Tally(touched=run.method.touched_at_import())
        self._sources.look()
        self._base = self._effort = Effort()  # of earlier attempts, and of all up to the last yield

    @property
    def curves(self) -> Curves:
        return self._record.curves

    @curves.setter
    def curves(self, curves: Curves) -> None:
        self._record = self._record.with_curves(curves)

    def counted(self, training: Training) -> Training:
        """Counts the moves and the time of the method alone, and not those of measuring it."""
        while True:
            began = _cpu_seconds()
            with counting() as tally:
                item = next(training, None)
            self._spent.add(tally)
            self._sources.look()
            self._cpu_seconds += _cpu_seconds() - began
            if item is None:
                return
            yield item

    def resume_at(self, decisions: int, is_exact: bool = False) -> bool:
        """Forgets what an earlier attempt measured later than this count.

        It is a checkpoint's if `is_exact`, and else the first that the method has yielded now.
        Returns whether anything is left, or the run begins anew.
        """
        last = decisions if is_exact or not self._spent.moves else decisions - 1
        kept = [one for one in self._record.efforts or () if 0 < one.decisions <= last]
        self.forget_after(last)
        if kept:
            self._change(efforts=kept)
            self._base = self._effort = kept[-1]
        elif any(mark for mark, _ in self._record.curve) or (
            is_exact and decisions
        ):  # An older release began it.
            self._change(efforts=None)
        else:
            self._change(efforts=[], touched=[], sources={})
        return self._record.efforts != []

    def forget_after(self, decisions: int) -> None:
        self.curves = {
            k: [p for p in curve if p[0] <= decisions] for k, curve in self.curves.items()
        }

    def add(self, decisions: int, point: dict[str, float], touched: set[str]) -> None:
        """Takes note of a yield, and of what was measured there."""
        self._spent.touched |= touched
        self._effort = Effort.model_construct(
            decisions=decisions,
            learner_moves=self._base.learner_moves + self._spent.decisions,
            moves_of_any_seat=self._base.moves_of_any_seat + self._spent.moves_of_any_seat,
            cpu_seconds=self._base.cpu_seconds + self._cpu_seconds,
        )
        if point:
            curves = self.curves
            self.curves = curves | {k: [*curves.get(k, []), (decisions, point[k])] for k in point}
            self.store()

    def store(self, result: Figures | None = None) -> None:
        record, effort = self._record, self._effort
        if record.efforts is not None:
            earlier = (one for one in record.efforts if one.decisions < effort.decisions)
            self._change(efforts=[*earlier, effort])
        self._change(
            touched=sorted({*record.touched, *self._spent.touched}),
            sources=self._sources.hashes | record.sources,  # Mixed code must show as old.
            result=result,
        )
        self._write()

    def owns(self, file: Path) -> bool:
        return file.name in self._record.saved

    def claim(self, file: Path) -> bool:
        """Says whether we may write this file. A user's method may have one of the same name."""
        if not self.owns(file):
            if self._run.method.is_users and file.exists():
                return False
            self._change(saved=[*self._record.saved, file.name])
            self._write()
        return True

    def _change(self, **fields: Any) -> None:
        self._record = self._record.model_copy(update=fields)

    def _write(self) -> None:
        record, hidden = self._record, self._run.held_out_file(self._root)
        if self._run.held_out and not record.result:
            hidden.parent.mkdir(parents=True, exist_ok=True)
            write_json(hidden, record.plain())
            record = record.with_curves({})
        write_json(self._folder.measurements, record.plain())
        if self._run.held_out and record.result:
            hidden.unlink(missing_ok=True)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
