"""`import envs` and `python -m train.ppo` give the very modules that lie under `zoobreak`.

The short names are a last resort: whatever else on the path has such a name keeps it.
`agents` and `configs` work only inside a checkout, since libraries look for others by those names.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

PACKAGES = ("envs", "agents", "train", "configs")
#: Saved Stable-Baselines3 models name a class in here. They must open beside a user's `envs` too.
_PICKLED = "envs.views"

_SearchPath = Sequence[str] | None


class _Alias(Loader):
    """This loader gives a short name the module of the full name."""

    def __init__(self, real: ModuleSpec) -> None:
        self._real = real

    def exec_module(self, module: ModuleType) -> None:
        adopt(module.__name__)

    def get_code(self, name: str) -> CodeType:
        """Returns the code that `python -m` runs."""
        loader: Any = self._real.loader
        return loader.get_code(self._real.name)  # type: ignore[no-any-return]


def adopt(short_name: str) -> None:
    """Makes an import of this short name, even one that is under way, give the real module."""
    sys.modules[short_name] = import_module(f"zoobreak.{short_name}")


def _alias_spec(short_name: str) -> ModuleSpec | None:
    real = find_spec(f"zoobreak.{short_name}")
    if real is None:
        return None
    spec = ModuleSpec(short_name, _Alias(real), origin=real.origin)
    spec.submodule_search_locations = real.submodule_search_locations
    spec.has_location = real.has_location
    return spec


def keep_pickled_name() -> None:
    """Adopts `_PICKLED` beside a user's envs.py, for whose submodules Python asks no finder."""
    theirs = PathFinder.find_spec("envs")
    if theirs and theirs.submodule_search_locations is None:
        adopt(f"{_PICKLED}.spaces")


class LastResort:
    """This finder takes a short name that no other finder knows."""

    def find_spec(self, name: str, path: _SearchPath, target: object = None) -> ModuleSpec | None:
        if name not in ("envs", "train", _PICKLED):
            return None
        # Some finders join the list after ours. The one in zoobreak.pth calls this method.
        others = (f for f in sys.meta_path if not type(f).__name__.endswith("LastResort"))
        found = (finder.find_spec(name, path) for finder in others if hasattr(finder, "find_spec"))
        return next(filter(None, found), None) or _alias_spec(name)


class Submodules:
    """This finder comes first, so that Python loads no second copy of a module of ours."""

    def find_spec(self, name: str, path: _SearchPath, target: object = None) -> ModuleSpec | None:
        parent = name.rpartition(".")[0]
        if parent.partition(".")[0] not in PACKAGES:
            return None
        is_ours = getattr(sys.modules.get(parent), "__name__", None) == f"zoobreak.{parent}"
        return _alias_spec(name) if is_ours else None
