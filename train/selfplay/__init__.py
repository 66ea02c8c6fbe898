"""Rollouts, logged games and advantages. Torch is imported only when a module or `Muon` is used."""

from importlib import import_module
from typing import TYPE_CHECKING

from zoobreak.train.selfplay.batch import Batch
from zoobreak.train.selfplay.rollouts import Rollouts

__all__ = ["Batch", "Muon", "Rollouts"]

if TYPE_CHECKING:
    from zoobreak.train.selfplay.optimizer import Muon
else:

    def __getattr__(name):
        if name != "Muon":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.optimizer").Muon
