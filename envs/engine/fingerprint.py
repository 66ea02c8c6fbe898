"""A hash of all that a compiled function is built from, across files."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

#: Numba has its own code for these, so their source never reaches a compiled function.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_WRAPPED = ("__wrapped__", "__func__", "fget", "func", "keywords", "args")
_BOOKKEEPING = ("__annot", "__slotnames__", "_abc_")  # in a class; it differs between processes


def fingerprint(function: Any) -> str:
    """Changes with the function, and with any function, class or constant that it comes to use."""
    return hashlib.sha256("\n".join(_describe(function, (), set())).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[str]:
    """`names` are those that the calling code mentions, and so may look up in a module."""
    if isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}"
        if _is_source(value.__module__) and value not in seen:
            seen.add(value)
            yield from _describe(*_definition(value), seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if _is_source(value.__name__) and (value, names) not in seen:
            seen.add((value, names))
            yield from _describe(_look_up(vars(value), names), names, seen)
    else:
        text, parts = _contents(value)
        yield text
        for part in (type(value), *parts):
            yield from _describe(part, names, seen)


def _definition(value: FunctionType | type) -> tuple[Any, tuple[str, ...]]:
    """Gives all that a function or a class is made of, and the names that its code mentions."""
    if isinstance(value, type):
        members = {key: one for key, one in vars(value).items() if not key.startswith(_BOOKKEEPING)}
        return (value.__bases__, members), ()
    code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
    names = tuple(_names(code))
    defaults = value.__defaults__, value.__kwdefaults__
    return (code, defaults, cells, _look_up(value.__globals__, names)), names


def _contents(value: Any) -> tuple[str, Iterable[Any]]:
    """Gives a text that is the same in every process, and the parts that it leaves out."""
    if isinstance(value, CodeType):
        return f"{value.co_code.hex()} {value.co_names} {value.co_varnames}", value.co_consts
    if isinstance(value, tuple | list | dict):
        return str(len(value)), value.items() if isinstance(value, dict) else value
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tobytes().hex()}", ()
    if isinstance(value, BuiltinFunctionType):  # Its `repr` may hold an address.
        return f"{value.__module__}.{value.__qualname__}", ()
    # Numba's wrappers, methods, properties and partials stand for the functions in them.
    wrapped = [getattr(value, name) for name in _WRAPPED if hasattr(value, name)]
    return "" if wrapped else repr(value), wrapped


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _look_up(namespace: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]


def _is_source(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES
