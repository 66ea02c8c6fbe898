"""The states of an agent with memory, one for each slot: a game and a seat."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from zoobreak.envs.engine.actions import checked_probabilities
from zoobreak.envs.engine.agent import AgentWithMemory, Batch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted


def checked_step(agent: AgentWithMemory, observation: Batch, state: Any) -> tuple[Array, Any]:
    masks = observation["action_mask"].copy()  # The agent may write into what it is given.
    answer = agent.step(observation, state)
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(
            f"an agent's step() must return (probabilities, state), not {quoted(answer)}"
        )
    return checked_probabilities(answer[0], masks), answer[1]


def memory_for(agent: AgentWithMemory, slots: int) -> "BatchedMemory | SeparateMemory":
    # Two sizes, as the first axis of one state may fit by chance: an LSTM's counts its layers.
    one, state = agent.initial_state(1), agent.initial_state(slots)
    if _row_shapes(one, 1) and _row_shapes(one, 1) == _row_shapes(state, slots):
        return BatchedMemory(state)
    return SeparateMemory()


class SeparateMemory:
    """For a state of any form. The agent is asked for one slot at a time."""

    def __init__(self) -> None:
        self._states: dict[int, Any] = {}

    def forget(self, agent: AgentWithMemory, slots: Array) -> None:
        for slot in slots.tolist():
            self._states.pop(slot, None)

    def step(self, agent: AgentWithMemory, observation: Batch, slots: Array) -> Array:
        probabilities = np.empty(observation["action_mask"].shape)
        for row, slot in enumerate(slots.tolist()):
            alone = {key: rows[row : row + 1] for key, rows in observation.items()}
            state = self._states[slot] if slot in self._states else _owned(agent.initial_state(1))
            probabilities[row : row + 1], state = checked_step(agent, alone, state)
            self._states[slot] = _owned(state)
        return probabilities


class BatchedMemory:
    """For an array or tensor with a leading batch axis, a list with an item for each game, or a
    tuple or dict of these. The agent is asked for many slots at once."""

    def __init__(self, state: Any) -> None:
        self._state = _map(_writable, state)

    def forget(self, agent: AgentWithMemory, slots: Array) -> None:
        self._write(slots, agent.initial_state(len(slots)))

    def step(self, agent: AgentWithMemory, observation: Batch, slots: Array) -> Array:
        state = _map(lambda leaf: _take(leaf, slots), self._state)
        probabilities, state = checked_step(agent, observation, state)
        self._write(slots, state)
        return probabilities

    def _write(self, slots: Array, state: Any) -> None:
        expected = {path: (len(slots), *shape[1:]) for path, shape in _shapes(self._state)}
        if dict(_shapes(state)) != expected:
            raise InputError(
                "an agent's state must keep the form that initial_state() gives it, here of "
                f"shapes {list(expected.values())}, not {[shape for _, shape in _shapes(state)]}. "
                "Keep a state that grows as a list with an item for each game."
            )
        self._state = _map(lambda leaf, new: _put(leaf, slots, new), self._state, state)


def _shapes(tree: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[int, ...]]]:
    """Returns each leaf's place in the tree, and its shape."""
    if isinstance(tree, dict | tuple):
        for key, part in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _shapes(part, (*path, key))
    else:
        yield path, (len(tree),) if isinstance(tree, list) else tuple(getattr(tree, "shape", ()))


def _row_shapes(state: Any, size: int) -> dict[Any, tuple[int, ...]]:
    """Returns the leaves' shapes after a batch axis of this size, or none unless all have one."""
    shapes = dict(_shapes(state))
    batched = all(shape[:1] == (size,) for shape in shapes.values())
    return {path: shape[1:] for path, shape in shapes.items() if batched}


def _map(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _map(function, tree[key], *(o[key] for o in others)) for key in tree}
    if isinstance(tree, tuple):
        parts = [_map(function, *group) for group in zip(tree, *others, strict=True)]
        return type(tree)(*parts) if hasattr(tree, "_fields") else tuple(parts)
    return function(tree, *others)


def _owned(value: Any) -> Any:
    """Returns a copy that the agent cannot overwrite, and that holds no graph of gradients."""
    if hasattr(value, "detach"):
        return value.detach().clone()
    if type(value) is list:
        return list(map(_owned, value))
    if type(value) is dict or isinstance(value, tuple):
        return _map(_owned, value)
    return copy.deepcopy(value)


def _writable(leaf: Any) -> Any:
    return _owned(leaf) if isinstance(leaf, list) or hasattr(leaf, "detach") else np.array(leaf)


def _take(leaf: Any, slots: Array) -> Any:
    return [leaf[slot] for slot in slots] if isinstance(leaf, list) else leaf[slots]


def _put(leaf: Any, slots: Array, new: Any) -> Any:
    """Widens the leaf's dtype as needed: a state that starts as ints may go on as floats."""
    new = _owned(new)
    if isinstance(leaf, list):
        for slot, item in zip(slots, new, strict=True):
            leaf[slot] = item
        return leaf
    if isinstance(leaf, np.ndarray):
        leaf = leaf.astype(np.result_type(leaf, np.asarray(new)), copy=False)
    else:
        new = new if hasattr(new, "detach") else leaf.new_tensor(new)
        leaf = leaf.to((leaf[:0] + new[:0]).dtype)
        new = new.to(leaf.dtype)
    leaf[slots] = new
    return leaf
