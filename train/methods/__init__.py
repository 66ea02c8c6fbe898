"""Methods: ways to train that a sweep can measure. Each is a generator function.

    def train(task, seed, **settings):
        ...
        yield decisions_so_far, agent

The built-in ones are the modules of this package.
"""

from zoobreak.train.runs.task import Task, Training

__all__ = ["Task", "Training"]
