"""Copies of agents and modules that later training does not change."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import IOBase
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.envs.inputs.factories import users_code

T = TypeVar("T")
_WEIGHTS = (nn.Module, Tensor, np.ndarray)
_ATOMS = (int, float, str, bytes, type(None), type)
_SEQUENCES = (list, tuple, set, frozenset, deque)


def frozen_copy(original: T, without: Iterable[object] = ()) -> T:
    """Makes a deep copy of an agent or a module, also where `copy.deepcopy` fails or misleads.

    A tensor that was computed from weights, as by `weight_norm`, is copied without its graph.
    A closure gets a copy of the weights that it holds. Locks, open files and the like are shared.
    The parts in `without` become None.

    Raises:
        InputError: If there is no way to copy it. The message has the cause.
    """
    memo: dict[int, Any] = {id(part): None for part in without}
    closures: list[FunctionType] = []
    cells: dict[int, tuple[CellType, CellType]] = {}  # each with its twin
    with users_code(f"cannot copy the {type(original).__name__}, to keep it as it is now"):
        for part in _parts(original):
            if isinstance(part, Tensor) and not part.is_leaf:
                memo[id(part)] = part.detach().clone()
            elif isinstance(part, FunctionType) and _holds_weights(part):
                own = {id(cell): cell for cell in part.__closure__ or () if _holds_weights(cell)}
                cells |= {key: (cell, CellType()) for key, cell in own.items() if key not in cells}
                memo[id(part)] = _with_cells(part, {key: cells[key][1] for key in own})
                closures.append(part)
            elif _is_handle(part):
                memo[id(part)] = part
        frozen = copy.deepcopy(original, memo)
        for cell, twin in cells.values():
            twin.cell_contents = copy.deepcopy(cell.cell_contents, memo)
        for function in closures:
            for name in ("__defaults__", "__kwdefaults__"):
                setattr(memo[id(function)], name, copy.deepcopy(getattr(function, name), memo))
    return frozen


def share_weights(one: object, other: object) -> bool:
    """Says whether both hold the same layer, or the same memory in a tensor or an array."""
    return not _addresses(one).isdisjoint(_addresses(other))


def _parts(whole: object) -> Iterator[Any]:
    """Gives all that a deep copy has to reach, closures included, each part once."""
    seen, waiting = {}, [whole]
    while waiting:
        part = waiting.pop()
        if not isinstance(part, _ATOMS) and id(part) not in seen:
            seen[id(part)] = part
            waiting += _contents(part)
            yield part


def _contents(part: Any) -> list[Any]:
    if isinstance(part, dict):
        return list(part.values())
    if isinstance(part, _SEQUENCES):
        return list(part)
    if isinstance(part, FunctionType):
        return [part.__closure__, part.__defaults__, part.__kwdefaults__]
    if isinstance(part, CellType):
        with suppress(ValueError):  # Its variable may have no value yet.
            return [part.cell_contents]
    if isinstance(part, MethodType):
        return [part.__self__]
    if isinstance(part, partial):
        return [part.func, part.args, part.keywords]
    if isinstance(part, torch.jit.ScriptModule):
        return [*part.parameters(), *part.buffers()]
    if isinstance(part, nn.Module) or not (isinstance(part, ModuleType) or _copies_itself(part)):
        return list(getattr(part, "__dict__", {}).values())
    return []


def _copies_itself(part: object) -> bool:
    return hasattr(type(part), "__deepcopy__") or type(part).__reduce__ is not object.__reduce__


def _holds_weights(part: object) -> bool:
    return any(isinstance(inner, _WEIGHTS) for inner in _parts(part))


def _is_handle(part: object) -> bool:
    """Says whether it stands for something that no copy can have a second of, as a lock does."""
    if isinstance(part, ModuleType | IOBase):
        return True
    if hasattr(part, "__dict__") or _copies_itself(part) or _contents(part):
        return False
    try:
        copy.copy(part)
    except TypeError:
        return True
    return False


def _with_cells(function: FunctionType, cells: dict[int, CellType]) -> FunctionType:
    closure = tuple(cells.get(id(cell), cell) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, function.__globals__, function.__name__, None, closure)


def _addresses(whole: object) -> set[int]:
    addresses = set()
    for part in _parts(whole):
        if isinstance(part, _WEIGHTS):
            addresses.add(id(part))
        if isinstance(part, Tensor) and not nn.parameter.is_lazy(part) and not part.is_sparse:
            addresses.add(part.data_ptr())
    return addresses - {0}  # An empty tensor has no memory.
