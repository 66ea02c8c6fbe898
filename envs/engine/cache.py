"""A disk cache for compiled code that is never stale, and that survives damaged files.

It extends private classes of Numba. Where they differ from what it expects, it raises as it is
imported or built, and the compiler does without it.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from zoobreak.checkout import IN_CHECKOUT
from zoobreak.envs.engine.fingerprint import fingerprint

_CHECKSUM_BYTES = 32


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


class _OutOfTree(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Keeps compiled code out of site-packages, where uninstalling would leave it behind."""

    _locator_classes = tuple(
        locator
        for locator in caching.CompileResultCacheImpl._locator_classes
        if "InTree" not in locator.__name__
    )


class DiskCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache looks at one file; this one at all that the function uses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__module__.startswith("zoobreak.") and not IN_CHECKOUT:
            self._impl_class = _OutOfTree
        super().__init__(function)
        # Were one of these renamed, Numba would pass over ours and could load stale code.
        _ = super()._index_key, vars(self)["_cache_file"]._load_data
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def _index_key(self, signature: object, codegen: Any) -> object:
        checks = numba.config.BOUNDSCHECK
        return str(signature), codegen.magic_tuple(), checks, fingerprint(self._py_func)

    def is_empty(self) -> bool:
        """Says whether it holds no code for the function as that now is."""
        now = fingerprint(self._py_func)
        return not any(key[-1] == now for key in self._cache_file._load_index())

    def load_overload(self, *arguments: object) -> Any:
        with contextlib.suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: object) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(*arguments)
