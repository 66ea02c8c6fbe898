"""What a method is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from zoobreak.agents.loading import AgentLike

#: What a method yields: the decisions that it has used so far, and its agent at that point.
Training = Iterator[tuple[int, AgentLike]]


@dataclass(frozen=True)
class Task:
    game: str
    #: Every option of the game, to pass on as `**task.rules`.
    rules: dict[str, Any]
    #: The budget, in decisions of the learner.
    steps: int
    #: This run's own folder. It still holds what an earlier attempt left there.
    folder: Path
    #: Sets of rules to train on, each on top of `rules`. Empty where the rules are fixed.
    variants: list[dict[str, Any]] = field(default_factory=list)
