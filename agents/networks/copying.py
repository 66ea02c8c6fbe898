"""Copies of modules that later training does not change."""

import copy
import traceback
from collections.abc import Iterable
from contextlib import suppress
from types import CellType, FunctionType, MethodType
from typing import Any, TypeVar

import numpy as np
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from zoobreak.envs.inputs.factories import users_code

T = TypeVar("T")


def frozen_copy(original: T, without: Iterable[object] = ()) -> T:
    """Makes a deep copy of a module or an agent, in which the parts in `without` become None."""
    with users_code(f"cannot copy the {type(original).__name__}"), _WithoutGraphs():
        frozen, memo = _sharing_handles(original, {id(part): None for part in without})
    # Its lambdas and hooks would still use the original's layers.
    for twin in [twin for key, twin in memo.items() if key != id(twin)]:
        held = twin if isinstance(twin, dict | list) else getattr(twin, "__dict__", {})
        for key, part in list(held.items() if isinstance(held, dict) else enumerate(held)):
            if isinstance(part, FunctionType):
                held[key] = _rebound(part, memo)
    return frozen


def share_weights(one: nn.Module, other: nn.Module) -> bool:
    """Says whether both hold the same layer, or the same memory in a tensor or an array."""
    return not _addresses(one).isdisjoint(_addresses(other))


def _sharing_handles(original: T, settled: dict[int, Any]) -> tuple[T, dict[int, Any]]:
    """Gives a copy and its memo. What Python cannot copy, such as a lock or a file, is shared."""
    try:
        return copy.deepcopy(original, memo := dict(settled)), memo
    except TypeError as error:
        if "cannot pickle" not in str(error):
            raise
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    *_, handle = (one.f_locals["x"] for one in frames if one.f_code is copy.deepcopy.__code__)
    return _sharing_handles(original, settled | {id(handle): handle})


class _WithoutGraphs(TorchFunctionMode):
    """Copies a tensor that was computed from weights, as by `weight_norm`, which torch refuses."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def _rebound(part: Any, memo: dict[int, Any]) -> Any:
    """Gives a function that uses the copies in `memo` where this one uses their originals."""
    if isinstance(part, MethodType):
        return MethodType(part.__func__, _rebound(part.__self__, memo))
    is_new = isinstance(part, FunctionType) and id(part) not in memo
    if is_new and (part.__closure__ or part.__defaults__):
        cells = tuple(CellType() for _ in part.__closure__ or ())
        twin = memo[id(part)] = FunctionType(part.__code__, part.__globals__, closure=cells)
        twin.__defaults__ = tuple(_rebound(one, memo) for one in part.__defaults__ or ())
        twin.__kwdefaults__ = part.__kwdefaults__
        for cell, old in zip(cells, part.__closure__ or (), strict=True):
            with suppress(ValueError):  # Its variable may have no value yet.
                cell.cell_contents = _rebound(old.cell_contents, memo)
    return memo.get(id(part), part)


def _addresses(module: nn.Module) -> set[int]:
    parts = [*module.modules(), *module.parameters(), *module.buffers()]
    parts += [part for layer in module.modules() for part in vars(layer).values()]
    tensors = [one for one in parts if isinstance(one, Tensor) and not nn.parameter.is_lazy(one)]
    memory = {one.data_ptr() for one in tensors if not one.is_sparse} - {0}  # 0 if it is empty
    return memory | {id(one) for one in parts if isinstance(one, nn.Module | Tensor | np.ndarray)}
