"""From an agent's answer to an action: checked first, then drawn."""

from enum import IntEnum
from typing import Any

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import Batch, deciding, unchecked
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError

_SUM_TOLERANCE = 1e-3
_HALF_PRECISION_BYTES, _HALF_PRECISION_TOLERANCE = 2, 0.02  # bfloat16 has 8 significant bits


class _AnswerFault(IntEnum):
    NONE = 0
    NOT_FINITE = 1
    NEGATIVE = 2
    MASKED = 3
    SUM = 4


_MESSAGES = {
    _AnswerFault.NOT_FINITE: "NaN or infinity as the probability of action {action}",
    _AnswerFault.NEGATIVE: "a negative probability for action {action}",
    _AnswerFault.MASKED: "probability on the masked action {action}",
    _AnswerFault.SUM: "probabilities that sum to {total:.6g}, not to 1",
}


def ask(agent: Any, batch: Batch) -> Array:
    """Returns the checked answer of an agent without memory, to sound observations."""
    masks = batch["action_mask"].copy()  # The agent may write into what it is given.
    with deciding(agent, masks):
        return checked_probabilities(unchecked(agent).probabilities(batch), masks)


def checked_probabilities(answer: Any, masks: Array) -> Array:
    """Returns an agent's answer as float64, if it is a distribution over the legal actions."""
    is_coarse = getattr(getattr(answer, "dtype", None), "itemsize", None) == _HALF_PRECISION_BYTES
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu().double()
    try:
        probabilities = np.ascontiguousarray(np.asarray(answer), np.float64)
    except (TypeError, ValueError, RuntimeError):
        raise InputError("the agent returned something that is not an array of numbers") from None
    if probabilities.shape != masks.shape:
        raise InputError(
            f"the agent returned probabilities of shape {probabilities.shape}, not {masks.shape}"
        )
    tolerance = _HALF_PRECISION_TOLERANCE if is_coarse else _SUM_TOLERANCE
    fault, row, action = _find_fault(probabilities, masks, tolerance)
    if fault:
        message = _MESSAGES[_AnswerFault(fault)].format(
            action=action, total=probabilities[row].sum()
        )
        raise InputError(f"the agent returned {message}")
    return probabilities / probabilities.sum(axis=1, keepdims=True) if is_coarse else probabilities


@compiled
def _find_fault(probabilities: Array, masks: Array, tolerance: float) -> tuple[int, int, int]:
    for row in range(len(masks)):
        total = 0.0
        for action in range(masks.shape[1]):
            p = probabilities[row, action]
            if not np.isfinite(p):
                return _AnswerFault.NOT_FINITE.value, row, action
            if p < 0:
                return _AnswerFault.NEGATIVE.value, row, action
            if (p > 0) & (masks[row, action] == 0):
                return _AnswerFault.MASKED.value, row, action
            total += p
        if abs(total - 1) > tolerance:
            return _AnswerFault.SUM.value, row, 0
    return _AnswerFault.NONE.value, 0, 0


@compiled
def forced_actions(masks: Array) -> tuple[Array, Array]:
    """Returns the action of each row that has only one, and the rows that are left to fill in."""
    actions, free, count = np.zeros(len(masks), np.int64), np.empty(len(masks), np.int64), 0
    for row in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[row, action]
            actions[row] = max(actions[row], action * masks[row, action])
        free[count] = row
        count += legal != 1
    return actions, free[:count]


@compiled
def count_unforced(masks: Array) -> int:
    count = 0
    for row in range(len(masks)):
        legal = np.uint8(0)
        for action in range(masks.shape[1]):
            legal = np.uint8(legal + masks[row, action])  # Bytes add many at a time.
        count += legal != 1
    return count


def one_hot(actions: Array, masks: Array) -> Array:
    """Returns the probabilities of playing just these actions."""
    probabilities = np.zeros(masks.shape)
    probabilities[np.arange(len(actions)), actions] = 1
    return probabilities


@compiled
def draw_actions(probabilities: Array, uniforms: Array) -> Array:
    """Returns an action for each row. One of probability 0 is never drawn."""
    actions = np.zeros(len(probabilities), np.int64)
    for row in range(len(probabilities)):
        total = 0.0
        for action in range(probabilities.shape[1]):
            total += probabilities[row, action]
        left = uniforms[row] * total
        for action in range(probabilities.shape[1]):
            if probabilities[row, action] > 0:
                actions[row] = action
                left -= probabilities[row, action]
                if left < 0:
                    break
    return actions


@jitable
def decision_uniform(key: rng.Key, step: int) -> float:
    """Returns the number that settles a game's next decision, apart from the game's chance."""
    return rng.uniform(rng.branch(key, rng.Purpose.ACTIONS.value), step)


@compiled
def decision_uniforms(keys: Array, steps: Array) -> Array:
    uniforms = np.empty(len(keys))
    for i in range(len(keys)):
        uniforms[i] = decision_uniform(keys[i], steps[i])
    return uniforms


class UniformPolicy:
    """Plays evenly among legal actions."""

    answers_in_parts = True

    def probabilities(self, observation: Batch) -> Array:
        masks = observation["action_mask"]
        return masks / masks.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]
