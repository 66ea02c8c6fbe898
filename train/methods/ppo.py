"""`train.ppo` as a method. It writes the usual run folder, and resumes from its checkpoint."""

import csv
from typing import Any

from zoobreak.envs.inputs.factories import split_settings
from zoobreak.train.methods import Task, Training
from zoobreak.train.runs.config import resolve
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.run import open_run


def train(task: Task, seed: int, **settings: Any) -> Training:
    given = {"game": task.game, "rules": task.rules, "steps": task.steps, "seed": seed}
    given["variants"] = task.variants
    folder, resolved, update = RunFolder(task.folder), resolve(None, settings | given), None
    with folder.locked():
        if not folder.evaluation.exists():
            with open_run(folder, resolved, progress=False) as run:
                from zoobreak.train.selfplay.ppo import learn  # Torch takes seconds to import.

                for update in learn(run):
                    yield update
    if not update:  # An earlier attempt did all the learning.
        *_, last = csv.DictReader(folder.progress.read_text("utf-8-sig").splitlines())
        yield int(last["steps"]), f"{folder.policy},network={split_settings(resolved.network)[0]}"
