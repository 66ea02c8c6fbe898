"""A hash of all that a compiled function is built from, across files."""

import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

#: Numba has its own code for these, so their source never reaches a compiled function.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}


def fingerprint(function: Any) -> str:
    """Changes whenever the function, one that it calls, or a constant that they use changes."""
    return hashlib.sha256("\n".join(_describe(function, (), set())).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[str]:
    """`names` are those that the calling code mentions, and so may look up in a module."""
    value = getattr(value, "__wrapped__", value)  # Numba wraps a function to compile it.
    if isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if _is_source(value.__module__) and value not in seen:
            seen.add(value)
            yield from _describe_function(value, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if _is_source(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _describe(_look_up(vars(value), names), names, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    elif isinstance(value, type) and issubclass(value, Enum):
        yield repr(value.__members__)
    else:
        yield f"{value!r} {getattr(value, '_fields', '')}"


def _describe_function(function: FunctionType, seen: set[object]) -> Iterator[str]:
    names = tuple(_names(function.__code__))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    used = (function.__code__, function.__defaults__, cells, _look_up(function.__globals__, names))
    yield from _describe(used, names, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _look_up(namespace: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]


def _is_source(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES
