"""Numba with a disk cache that is never stale and never fatal.

Write rules as `@jitable` functions, and the loops that Python calls as `@compiled` ones. Both may
close over a game's modules or functions: each such closure is compiled and cached on its own.

`NUMBA_DISABLE_JIT` holds for the user's code alone. Ours is always compiled: Python would wrap the
states' small integers where Numba widens them, and so play another game.
"""

import contextlib
import hashlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
with contextlib.suppress(Exception):  # Numba's classes have changed.
    from zoobreak.envs.engine.pipeline import Pipeline

    _OPTIONS["pipeline_class"] = Pipeline


def jitable(function: F) -> F:
    """Marks a plain function as one that compiled code may call too."""
    # Rules are many small functions, which run nearly twice as fast inlined.
    register = register_jitable(forceinline=True, **_OPTIONS)
    return cast(F, register(_named_by_closure(function)))


def compiled(function: F) -> F:
    """Has a function compiled at its first call, and cached where a folder is writable."""
    usual, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    dispatcher = numba.njit(nogil=True, forceinline=False, **_OPTIONS)(_named_by_closure(function))
    numba.config.DISABLE_JIT = usual
    with contextlib.suppress(Exception):  # No folder is writable, or Numba's classes have changed.
        from zoobreak.envs.engine.cache import DiskCache

        dispatcher._cache = DiskCache(function)
    return cast(F, dispatcher)


def awaits_compiling(function: Any) -> bool:
    """Says whether a `compiled` function has a disk cache, and no code yet in it or in memory."""
    is_empty = getattr(getattr(function, "_cache", None), "is_empty", None)
    return bool(is_empty and getattr(function, "signatures", None) == [] and is_empty())


def _named_by_closure(function: F) -> F:
    """Renames it, as Numba names symbols and files by `__qualname__`, which closures share."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    if cells:
        labels = [(getattr(c, "__module__", ""), _label(c)) for c in cells]
        function.__qualname__ += "_" + hashlib.sha256(repr(labels).encode()).hexdigest()[:10]
    return function


def _label(value: object) -> str:
    return getattr(value, "__qualname__", None) or getattr(value, "__name__", None) or repr(value)


@jitable
def keep_alive(array: object) -> None:
    """Mentions an array, as Numba frees it after its last mention even if an element is in use."""
