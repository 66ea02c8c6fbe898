"""Self-play PPO. It takes the settings of `zoobreak ppo`, and resumes exactly."""

from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import read_policy
from zoobreak.train.methods import Task, Training
from zoobreak.train.runs.config import resolve
from zoobreak.train.runs.settings import Settings

#: Its settings are all keys of a config, and the presets give those that are left out.
TAKES_CONFIG = True


def train(task: Task, seed: int, **settings: Any) -> Training:
    from zoobreak.train.selfplay.ppo import SelfPlayPPO  # A config is checked without torch.

    given = settings | {"seed": seed, "steps": task.steps}
    if given.keys() == Settings.model_fields.keys():  # A resumed run needs no preset or `init`.
        config = Settings.read(given)
    else:
        own = {"game": task.game, "rules": task.rules, "variants": task.variants}
        config = resolve(None, given | own)

    model = SelfPlayPPO(config)
    if not task._journal.keep(model) and config.init:
        model.start_from(read_policy(Path(config.init)))
    if model.finished:  # It was stopped after its last update.
        yield model.num_timesteps, model.agent()
    while not model.finished:
        task._journal.check()
        task.log(**model.iterate(task._journal.check))
        yield model.num_timesteps, model.agent()
