"""`train.ppo` as a method. It writes the usual run folder, and resumes from its checkpoint."""

from typing import Any

from train.methods.task import Task, Training
from train.runs.config import resolve
from train.runs.folder import RunFolder
from train.runs.run import open_run


def train(task: Task, seed: int, **settings: Any) -> Training:
    given = {"game": task.game, "rules": task.rules, "steps": task.steps, "seed": seed}
    folder = RunFolder(task.folder)
    with folder.locked():
        if not folder.evaluation.exists():
            with open_run(folder, resolve(None, settings | given), progress=False) as run:
                from train.selfplay.ppo import learn

                yield from learn(run)
    yield task.steps, folder.policy
