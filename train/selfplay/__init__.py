"""Rollouts, advantages and the learner. `ppo.py` is the place to start reading."""

from zoobreak.train.selfplay.optimizer import Muon
from zoobreak.train.selfplay.rollouts import Batch, Rollouts

__all__ = ["Batch", "Muon", "Rollouts"]
