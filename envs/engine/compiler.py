"""Numba with a disk cache that is never stale and never fatal.

Write rules as `@jitable` functions, and the loops that Python calls as `@compiled` ones. Both may
close over a game's modules or functions: each such closure is compiled and cached on its own.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.extending import register_jitable

from envs.engine.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])
_CHECKSUM_BYTES = 32


def jitable(function: F) -> F:
    """A plain function that compiled code may call too."""
    # Rules are many small functions, which run nearly twice as fast inlined.
    register = register_jitable(error_model="numpy", forceinline=True)
    return cast(F, register(_named_by_closure(function)))


def compiled(function: F) -> F:
    """A function that is compiled at its first call, and cached where a folder is writable."""
    dispatcher = numba.njit(error_model="numpy", nogil=True)(_named_by_closure(function))
    with contextlib.suppress(RuntimeError):  # Numba found no writable folder.
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def _named_by_closure(function: F) -> F:
    """Numba names symbols and cache files by `__qualname__`, which closures would share."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    if cells:
        labels = [(getattr(c, "__module__", ""), _label(c)) for c in cells]
        function.__qualname__ += "_" + hashlib.sha256(repr(labels).encode()).hexdigest()[:10]
    return function


def _label(value: object) -> str:
    return getattr(value, "__qualname__", None) or getattr(value, "__name__", None) or repr(value)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Treats a damaged index or entry as a miss."""

    def save(self, key: object, data: object) -> None:
        super().save(key, (key, data))

    def load(self, key: object) -> Any:
        # Two cold processes can give one file name to different entries.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        try:
            index = super()._load_index()
            return {key: name for key, name in index.items() if Path(name).name == name}
        except Exception:
            return {}

    def _save_data(self, name: str, data: object) -> None:
        content = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def _load_data(self, name: str) -> Any:
        # Damaged machine code would crash the process rather than raise.
        stored = Path(self._data_path(name)).read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(content) if hashlib.sha256(content).digest() == checksum else None


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache looks at one file; this one at all that the function uses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def _index_key(self, signature: object, codegen: Any) -> object:
        checks = numba.config.BOUNDSCHECK
        return str(signature), codegen.magic_tuple(), checks, fingerprint(self._py_func)

    def load_overload(self, signature: object, context: object) -> Any:
        with contextlib.suppress(Exception):
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: object, data: object) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, data)
