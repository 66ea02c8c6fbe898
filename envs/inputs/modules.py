"""The user's own modules: which ones have been imported, and whether they have changed since."""

import hashlib
import json
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import psutil

#: The hash and the path of each module's file, by its name. That ends in "*" if the usual search
#: path leads elsewhere, so that only its path finds it again.
Hashes = Mapping[str, tuple[str, str]]
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_GENERATED = ("_remote_module_", "__autograph_")  # by torch and TensorFlow, in temporary folders
_NOTED = "zoobreak_sha256"  # on a module's spec: the hash of its file as it was imported


class Code:
    """Holds each file's text as it was first read, so that one command runs one version of it.

    `named` are the modules that the user has named. They count even if they are installed.
    """

    def __init__(self, reloads: bool = True) -> None:
        self._texts: dict[str, bytes] = {}
        self._search, self._reloads = sys.path[:], reloads
        self.named: set[str] = set()

    def hash_of(self, name: str, path: str = "") -> str | None:
        """Returns None for a module that is not there. It imports nothing."""
        spec = _locate(name, sys.path)  # The project may have moved, so its name comes first.
        with suppress(OSError):
            return _hash(self._text((spec and spec.origin) or path))
        return None

    def changes(self, hashes: Hashes) -> str:
        """Says which modules are no longer those with these hashes, if any."""
        names = []
        for name, (then, path) in hashes.items():
            now = self.hash_of(name, path)
            # A module whose folder is gone too lay on another machine, or was generated.
            if now != then and (now or Path(path).parent.exists()):
                names.append(name.removesuffix("*"))
        return f"the code of {', '.join(names)} has changed" if names else ""

    def imported(self, ours: tuple[str, ...] = ()) -> dict[str, tuple[str, str]]:
        """Returns the hashes, as imported, of the user's modules and of those that begin so.

        The user's modules count only if one of them has been named.
        """
        hashes = {}
        for name, spec in self._counting(ours).items():
            usual = _locate(name, self._search)
            mark = "*" if usual and usual.origin != spec.origin else ""
            hashes[name + mark] = getattr(spec, _NOTED), str(spec.origin)
        return hashes

    @contextmanager
    def importing(self, named: Collection[str] = ()) -> Iterator[None]:
        """Has imports run the texts that it holds.

        If it `reloads`, modules that were edited are imported anew, and so is a newly named one
        that an earlier command has imported.
        """
        stale, self._search = set(named) - self.named, sys.path[:]
        self.named |= stale
        invalidate_caches()
        specs = {
            n: s for n, s in self._counting(()).items() if self._reloads and not _is_installed(s)
        }
        edited = {
            n for n, s in specs.items() if self.changes({n: (getattr(s, _NOTED), str(s.origin))})
        }
        for name, spec in specs.items():
            is_ours = isinstance(spec.loader, _Loader)
            if name in edited or (
                (is_ours or name in stale) if edited else is_ours and name in stale
            ):
                del sys.modules[name]
        finder: Any = self
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        is_source = spec and type(spec.loader) is SourceFileLoader
        if spec and spec.origin and is_source and not _is_installed(spec):
            spec.loader = _Loader(name, spec.origin, self._text(spec.origin))
            setattr(spec, _NOTED, _hash(self._text(spec.origin)))
        return spec

    def _counting(self, ours: tuple[str, ...]) -> dict[str, ModuleSpec]:
        packages, found = {name.partition(".")[0] for name in self.named} - {"zoobreak"}, {}
        for name, spec in sorted(_specs().items()):
            is_users = packages and (name.partition(".")[0] in packages or not _is_installed(spec))
            if is_users or name.startswith(ours):
                with suppress(OSError):  # It may lie in an archive.
                    setattr(spec, _NOTED, getattr(spec, _NOTED, None) or _hash_as_imported(spec))
                    found[name] = spec
        return found

    def _text(self, file: str) -> bytes:
        if (path := str(Path(file).resolve())) not in self._texts:
            self._texts[path] = Path(path).read_bytes()
        return self._texts[path]


class _Loader(SourceFileLoader):
    """Python's cached bytecode would miss an edit that keeps a file's size within one second."""

    def __init__(self, name: str, path: str, text: bytes) -> None:
        super().__init__(name, path)
        self._text = text

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._text, self.path)


def is_library(module: str, file: str) -> bool:
    """Says whether a module is ours, Python's or an installed package's."""
    is_installed = "site-packages" in file or "dist-packages" in file
    is_pythons = file.startswith((_STANDARD_LIBRARY, "<frozen"))
    return is_installed or is_pythons or f"{module}.".startswith(("zoobreak.", *_GENERATED))


def combined(hashes: Iterable[Hashes]) -> str | None:
    """Returns one hash for the user's modules in several runs, or None if they have none."""
    pairs = {(n, one[n][0]) for one in hashes for n in one if not n.startswith("zoobreak.")}
    return _hash(json.dumps(sorted(pairs)).encode()) if pairs else None


def _is_installed(spec: ModuleSpec) -> bool:
    """A library may also generate modules elsewhere, as torch.compile does."""
    package = spec.name.partition(".")[0]
    home = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
    return is_library(package, spec.origin or "") or is_library(package, home or "")


def _hash_as_imported(spec: ModuleSpec) -> str:
    """Others have imported it, so its file may have been edited since then."""
    file, cached = Path(str(spec.origin)), Path(spec.cached or "-")
    read = max(psutil.Process().create_time() + 1, cached.stat().st_mtime if cached.exists() else 0)
    return _hash(file.read_bytes()) if file.stat().st_mtime <= read else "unknown"


def _specs() -> dict[str, ModuleSpec]:
    """A lazy module may do anything when an attribute is asked of it."""
    specs = ((n, getattr(m, "__dict__", {}).get("__spec__")) for n, m in sys.modules.copy().items())
    return {name: spec for name, spec in specs if spec and spec.has_location and spec.name == name}


def _locate(name: str, search: list[str]) -> ModuleSpec | None:
    spec = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, search)
        search = list(spec.submodule_search_locations or ()) if spec else []
    return spec


def _hash(content: bytes) -> str:
    """Git may give the same file other line endings on another machine."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
