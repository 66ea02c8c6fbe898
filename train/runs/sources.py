"""Hashes of the user's source files that a method imports. They tell which code made a run."""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

from zoobreak.envs.inputs.factories import is_factory, split_settings

_INSTALLED = {"site-packages", "dist-packages"}
#: By a method's name, the modules that were first imported while it ran in this process.
_IMPORTED_BY: dict[str, set[str]] = {}


class Sources:
    """Follows one run's imports. `names` are its method's, and any others that may be factories.

    A worker keeps the modules of its earlier runs, so `sys.modules` alone would say too much.
    """

    def __init__(self, method: str, names: Iterable[object]) -> None:
        heads = (split_settings(name)[0] for name in (method, *names) if isinstance(name, str))
        self._roots = {head.strip().partition(":")[0] for head in heads if is_factory(head)}
        self._seen, self._imported = set(sys.modules), _IMPORTED_BY.setdefault(method, set())

    def hashes(self) -> dict[str, str]:
        """Returns the hash of each module so far, by its name."""
        if not self._roots:
            return {}
        new, self._seen = sys.modules.keys() - self._seen, set(sys.modules)
        self._imported |= set(filter(self._is_users, new))
        hashes, waiting = {}, [*self._roots, *self._imported]
        while waiting:
            name = waiting.pop()
            if name not in hashes and self._is_users(name):
                with suppress(OSError):  # It may lie in an archive.
                    hashes[name], imports = _as_imported(sys.modules[name])
                    waiting += imports
        return dict(sorted(hashes.items()))

    def _is_users(self, name: str) -> bool:
        """Libraries are left out, but not an installed package that holds the method itself."""
        spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
        if not spec or not spec.has_location or spec.name != name or name.startswith("zoobreak"):
            return False
        if any(name.partition(".")[0] == root.partition(".")[0] for root in self._roots):
            return True
        path = Path(spec.origin)
        return not (
            _INSTALLED & set(path.parts) or path.is_relative_to(sysconfig.get_path("stdlib"))
        )


def changed_since(hashes: Mapping[str, str]) -> list[str]:
    """Lists the modules whose files are now other than these, or gone. It imports none."""
    return [name for name, then in hashes.items() if _hash_now(name) != then]


def combined(hashes: Iterable[Mapping[str, str]]) -> str | None:
    """Returns one hash for the modules of several runs, or None if they have none."""
    pairs = sorted({pair for one in hashes for pair in one.items()})
    return _hash(json.dumps(pairs).encode()) if pairs else None


@cache  # The file may change later, while this process goes on running the old code.
def _as_imported(module: ModuleType) -> tuple[str, list[str]]:
    content = Path(module.__file__ or "").read_bytes()
    imports = [module.__name__.rpartition(".")[0]]
    with suppress(SyntaxError, ValueError, ImportError):  # It may be a compiled extension.
        imports += _imports(ast.parse(content), module.__package__)
    return _hash(content), imports


def _imports(tree: ast.Module, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _hash_now(name: str) -> str | None:
    with suppress(OSError, ValueError):
        if (spec := _locate(name)) and spec.origin:
            return _hash(Path(spec.origin).read_bytes())
    return None


def _locate(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    if not parent or name in sys.modules:
        return find_spec(name)
    package = _locate(parent)
    places = list(package.submodule_search_locations or ()) if package else []
    return PathFinder.find_spec(name.rpartition(".")[2], places) if places else None


def _hash(content: bytes) -> str:
    """Git may give the same file other line endings on another machine."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
