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
#: By the modules that a run names, those that were first imported while it ran in this process.
_IMPORTED_BY: dict[frozenset[str], set[str]] = {}

#: By a module's name, the hash and the path of its file.
Hashes = Mapping[str, tuple[str, str]]


class Sources:
    """Follows one run's imports. `names` are its method's, and any others that may be factories.

    A worker keeps the modules of its earlier runs, so `sys.modules` alone would say too much.
    """

    def __init__(self, method: str, names: Iterable[object]) -> None:
        heads = (split_settings(name)[0] for name in (method, *names) if isinstance(name, str))
        self._roots = {head.strip().partition(":")[0] for head in heads if is_factory(head)}
        self._imported = _IMPORTED_BY.setdefault(frozenset(self._roots), set())
        self._seen, self._count = set(sys.modules), 0
        self.hashes: dict[str, tuple[str, str]] = {}

    def look(self) -> None:
        """Adds to `hashes` what has been imported since. Call it before the files may change."""
        if not self._roots or len(sys.modules) == self._count:
            return
        new, self._seen = sys.modules.keys() - self._seen, set(sys.modules)
        self._count = len(self._seen)
        self._imported |= set(filter(self._is_in_project, new))
        found, waiting = {}, [*self._roots, *self._imported]
        while waiting:
            name = waiting.pop()
            if name not in found and self._is_users(name):
                with suppress(OSError):  # It may lie in an archive.
                    found[name], imports = _as_imported(sys.modules[name])
                    waiting += imports
        self.hashes = dict(sorted(found.items()))

    def _is_in_project(self, name: str) -> bool:
        """A library may have imported this module, so its place must show it to be the user's."""
        tops = (
            _file_of(root).parents[_depth_of(root)] for root in filter(self._is_users, self._roots)
        )
        return self._is_users(name) and any(map(_file_of(name).is_relative_to, tops))

    def _is_users(self, name: str) -> bool:
        """Libraries are left out, but not an installed package that holds the method itself."""
        spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
        package = name.partition(".")[0]
        if not spec or not spec.has_location or spec.name != name or package == "zoobreak":
            return False
        if any(package == root.partition(".")[0] for root in self._roots):
            return True
        # A library may generate code, as torch.compile does.
        is_generated = not spec.origin.endswith(".py") or _is_library(package)
        return not (_is_library(name) or is_generated)


def changed_since(hashes: Hashes) -> list[str]:
    """Lists the modules whose files now differ from these. It imports none."""
    return [
        name for name, (then, path) in hashes.items() if _hash_now(name, path) not in (then, None)
    ]


def combined(hashes: Iterable[Hashes]) -> str | None:
    """Returns one hash for the modules of several runs, or None if they have none."""
    pairs = sorted({(name, one[name][0]) for one in hashes for name in one})
    return _hash(json.dumps(pairs).encode()) if pairs else None


def _file_of(name: str) -> Path:
    return Path(getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or "")


def _depth_of(name: str) -> int:
    """Returns how many packages' folders lie around the module's file."""
    return name.count(".") + (_file_of(name).stem == "__init__")


def _is_library(name: str) -> bool:
    path = _file_of(name)
    return bool(_INSTALLED & set(path.parts)) or path.is_relative_to(sysconfig.get_path("stdlib"))


@cache  # The file may change later, while this process goes on running the old code.
def _as_imported(module: ModuleType) -> tuple[tuple[str, str], list[str]]:
    content = Path(module.__file__ or "").read_bytes()
    imports = [module.__name__.rpartition(".")[0]]
    with suppress(SyntaxError, ValueError, ImportError):  # It may be a compiled extension.
        imports += _imports(ast.parse(content), module.__package__)
    return (_hash(content), str(module.__file__)), imports


def _imports(tree: ast.Module, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _hash_now(name: str, path: str) -> str | None:
    """The project may have moved, and the method may have extended the search path."""
    with suppress(OSError, ValueError):
        spec = _locate(name)
        return _hash(Path((spec and spec.origin) or path).read_bytes())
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
