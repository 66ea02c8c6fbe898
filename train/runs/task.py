"""What a method is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from zoobreak.agents.loading import AgentLike
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.train.runs.checkpoint import Learner

#: What a method yields: the decisions that it has used so far, and its agent at that point.
Training = Iterator[tuple[int, AgentLike]]
_MEASURED = ("steps", "seconds", "win_rate", "regret", "gain")


class Journal:
    """The door through which a method tells its measurer more than it yields.

    This one does nothing. It serves a method that is called by hand.
    """

    def log(self, figures: dict[str, float]) -> None:
        """Adds figures to the log's row for the next yield."""

    def keep(self, learner: Learner) -> bool:
        """Has the learner checkpointed between yields. Returns whether it was restored from one."""
        return False

    def check(self, *_: object) -> None:
        """Raises if the run is to stop. A kept learner calls it during a long rollout."""


@dataclass(frozen=True)
class Task:
    """What a method is to learn.

    Attributes:
        game: The game's name.
        rules: Every option of the game, to pass on as `**task.rules`.
        steps: The budget, in decisions of the learner.
        folder: This run's own folder. It still holds what an earlier attempt left there.
        variants: The sets of rules to train on, each on top of `rules`. Pass them on as
            `variants`. The list is empty where the rules are fixed.
    """

    game: str
    rules: dict[str, Any]
    steps: int
    folder: Path
    variants: list[dict[str, Any]] = field(default_factory=list)

    _journal: ClassVar[Journal] = Journal()  # It is no field, so that a task stays plain data.

    def log(self, **figures: Any) -> None:
        """Adds figures to the next yield's row in progress.csv and in TensorBoard.

        Args:
            **figures: Numbers or tensors of one element, such as `value_loss=loss`.
        """
        numbers = {}
        for name, value in figures.items():
            if name in _MEASURED:
                raise InputError(f"log: the run measures {name} itself; call yours train_{name}")
            try:
                numbers[name] = float(value.item() if hasattr(value, "item") else value)
            except (TypeError, ValueError, RuntimeError):
                raise InputError(f"log: {name} must be one number, not {quoted(value)}") from None
        self._journal.log(numbers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_journal"}

    def _measured_by(self, journal: Journal) -> Self:
        vars(self)["_journal"] = journal
        return self
