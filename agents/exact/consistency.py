"""An exact sum asks an agent once for each observation, so its answer must be its whole policy."""

from typing import Any

from zoobreak.envs.engine.actions import ask
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError

_ALL_ASKED_AGAIN = 2048  # the first rows; of later ones, only one in `_STRIDE`
_STRIDE = 32
_ROUNDING = 1e-4
# In another batch a network rounds otherwise, which can break a few ties the other way.
_CLEARLY, _MOST_TIES, _FEWEST_ROWS = 0.02, 0.1, 16


class Consistent:
    """Stands in for an agent, and asks it a sample of all questions a second time."""

    def __init__(self, agent: Any, alternative: str) -> None:
        self._agent, self._alternative, self._asked = agent, alternative, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def __repr__(self) -> str:
        return repr(self._agent)

    def probabilities(self, batch: Batch) -> Array:
        stride = 1 if self._asked < _ALL_ASKED_AGAIN else _STRIDE
        self._asked += len(batch["action_mask"])
        answer = answer_if_consistent(self._agent, batch, stride)
        if answer is None:
            raise InputError(
                f"cannot compute an exact figure: {two_answers(self._agent)}; {self._alternative}"
            )
        return answer


def two_answers(agent: object) -> str:
    return (
        f"{agent!r} answers one observation in two ways. It must return its whole distribution, "
        "not a sample of it, and use no dropout, batch statistics or memory"
    )


def answer_if_consistent(agent: Any, batch: Batch, stride: int = 1) -> Array | None:
    """Returns the agent's answer, if it answers the same for every `stride`-th row, last first."""

    def answer_to(rows: slice) -> Array:  # Copies: the agent may write into either, or keep it.
        return ask(agent, {key: array[rows].copy() for key, array in batch.items()}).copy()

    everything, sample = slice(None), slice(None, None, -stride)
    answer = answer_to(everything)
    changes = abs(answer_to(sample) - answer[sample]).max(axis=1, initial=0)
    if (changes <= _ROUNDING).all():
        return answer
    depends_on_batch = (changes > _CLEARLY).sum() > _MOST_TIES * max(len(changes), _FEWEST_ROWS)
    if depends_on_batch or abs(answer_to(everything) - answer).max() > _ROUNDING:
        return None
    return answer
