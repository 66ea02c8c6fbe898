"""The states of an agent with memory, one for each game and seat."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from envs._engine.contract import Array
from envs._input.errors import InputError


def has_memory(agent: object) -> bool:
    return hasattr(agent, "initial_state") and hasattr(agent, "step")


class Memory:
    """A state is an array or tensor with a leading batch axis, a list with an item for each
    game, or a tuple or dict of these."""

    def __init__(self, agent: Any, slots: int) -> None:
        self._state = _map(_owned, agent.initial_state(slots))
        _map(lambda leaf: _check_length(leaf, slots), self._state)

    def read(self, slots: Array) -> Any:
        return _map(lambda leaf: _take(leaf, slots), self._state)

    def write(self, slots: Array, state: Any) -> None:
        _map(lambda leaf: _check_length(leaf, len(slots)), state)
        self._state = _map(lambda leaf, new: _put(leaf, slots, new), self._state, state)


def _map(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    if tree is None:
        return None
    if isinstance(tree, dict):
        return {key: _map(function, tree[key], *(o[key] for o in others)) for key in tree}
    if isinstance(tree, tuple):
        parts = [_map(function, *group) for group in zip(tree, *others, strict=True)]
        return type(tree)(*parts) if hasattr(tree, "_fields") else tuple(parts)
    return function(tree, *others)


def _check_length(leaf: Any, size: int) -> None:
    if not isinstance(leaf, list) and np.ndim(leaf) == 0:
        raise InputError("an agent's state needs a leading batch axis, but it holds a scalar")
    if len(leaf) != size:
        raise InputError(
            f"an agent's state needs a leading batch axis of {size}, not {len(leaf)}. "
            "Put several arrays in a tuple or a dict."
        )


def _owned(leaf: Any) -> Any:
    if hasattr(leaf, "detach"):
        return leaf.detach().clone()
    return [copy.deepcopy(item) for item in leaf] if isinstance(leaf, list) else np.array(leaf)


def _take(leaf: Any, slots: Array) -> Any:
    return [leaf[slot] for slot in slots] if isinstance(leaf, list) else leaf[slots]


def _put(leaf: Any, slots: Array, new: Any) -> Any:
    if isinstance(leaf, list):
        for slot, item in zip(slots, _owned(new), strict=True):
            leaf[slot] = item
        return leaf
    if isinstance(leaf, np.ndarray):  # A state that starts as ints may go on as floats.
        leaf = leaf.astype(np.result_type(leaf, np.asarray(new)), copy=False)
    leaf[slots] = new.detach() if hasattr(new, "detach") else new
    return leaf
