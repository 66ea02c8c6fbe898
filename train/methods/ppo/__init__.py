"""Self-play PPO. The presets give the settings that are left out, and a run resumes exactly."""

from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import read_policy
from zoobreak.train.methods import Task, Training
from zoobreak.train.methods.ppo.settings import Settings, resolve

__all__ = ["Settings", "train"]


def train(
    task: Task, seed: int, threads: int = 2, device: str = "cpu", **settings: Any
) -> Training:
    """Trains all seats by self-play PPO."""
    from zoobreak.train.methods.ppo.learner import SelfPlayPPO  # Settings are read without torch.

    rules, init = dict(task.rules), settings.get("init")
    settings |= {"game": task.game, "version": rules.pop("version", 0), "rules": rules}
    settings |= {"variants": task.variants, "steps": task.steps, "seed": seed}
    settings |= {"threads": threads, "device": device}
    # A run has resolved its settings, and one that resumes does not need the file of `init`.
    config = resolve(None, settings | {"init": None} if "network" in settings else settings)
    model = SelfPlayPPO(config)
    if not task.checkpoint(model=model, seconds=config.checkpoint_seconds) and init:
        model.start_from(read_policy(Path(config.init or init)))
    if model.finished:  # It was stopped after its last update.
        yield model.num_timesteps, model.agent()
    while not model.finished:
        task.log(**model.iterate(lambda *_: task.stop_if_asked()))
        yield model.num_timesteps, model.agent()
