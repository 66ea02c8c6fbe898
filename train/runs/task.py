"""What a method is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from zoobreak.agents.loading import AgentLike
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.train.selfplay import Batch

#: What a method yields: the decisions that it has used so far, and its agent at that point.
Training = Iterator[tuple[int, AgentLike]]
_MEASURED = ("steps", "seconds", "win_rate", "regret", "gain")


class StoppedError(KeyboardInterrupt):
    """The run was asked to stop, and has saved a checkpoint."""


@dataclass(frozen=True)
class Task:
    """What a method is to learn.

    Attributes:
        game: The game's name.
        rules: Every option of the game, to pass on as `**task.rules`.
        steps: The budget, in decisions of the learner. With `data`, it is that batch's length.
        folder: This run's own folder. It still holds what an earlier attempt left there.
        variants: The sets of rules to train on, each on top of `rules`. Pass them on as
            `variants`. The list is empty where the rules are fixed.
        data: Logged games to learn from, if the task has any. The method then plays no move.
    """

    game: str
    rules: dict[str, Any]
    steps: int
    folder: Path
    variants: list[dict[str, Any]] = field(default_factory=list)
    data: Batch | None = None

    #: Receives the logged figures and checkpoints. It is no field, so that a task stays plain data.
    _trainer: ClassVar[Any] = None

    def log(self, **figures: Any) -> None:
        """Adds figures to the next yield's row in progress.csv and in TensorBoard.

        A figure that is logged several times between two yields gets their mean.

        Args:
            **figures: Numbers or tensors of one element, such as `value_loss=loss`.
        """
        for name, value in figures.items():
            if name in _MEASURED:
                raise InputError(f"log: the run measures {name} itself; call yours train_{name}")
            try:
                number = float(value.item() if hasattr(value, "item") else value)
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"log: {name} must be one number, not {quoted(value)}") from None
            if self._trainer:
                self._trainer.log(name, number)

    def checkpoint(self, *, seconds: float = 20, **objects: Any) -> int:
        """Restores the objects from the run's last checkpoint, and saves them from now on.

        Call it once, just before the loop. Checkpoints are saved at yields, with the global
        generators of Python, NumPy and torch. Ctrl-C then waits for the next yield, and saves.

        Args:
            seconds: The least time between two checkpoints.
            **objects: Each is a dict, or has `state_dict` and `load_state_dict`, as torch's modules
                and optimisers do. It may hold tensors, arrays, numbers, text, lists and dicts.

        Returns:
            The decisions that had been used at the checkpoint, or 0 in a new run.
        """
        return int(self._trainer.checkpoint(objects, seconds)) if self._trainer else 0

    def stop_if_asked(self) -> None:
        """Saves a checkpoint and stops if Ctrl-C is waiting for the next yield.

        Call it during a long rollout, while the checkpointed objects are as at the last yield.
        """
        if self._trainer:
            self._trainer.stop_if_asked()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_trainer"}
