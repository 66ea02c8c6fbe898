"""`envs`, `agents` and `train` under a name that a project's own modules do not hide.

Where nothing hides a package, `zoobreak.envs` is `envs` itself. Where something does, the same
files are loaded as `zoobreak.envs`, and their own imports of the three packages are redirected.
"""

import builtins
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import agents as agents
    import envs as envs
    import train as train

__version__ = "0.2.0"

_PACKAGES = ("envs", "agents", "train")  # Each imports those before it.
_ROOT = Path(__file__).parents[1]


@cache
def _works_by_its_own_name(package: str) -> bool:
    needed = _PACKAGES[: _PACKAGES.index(package) + 1]
    return all(_is_ours(name) for name in needed)


def _is_ours(package: str) -> bool:
    spec = sys.modules[package].__spec__ if package in sys.modules else find_spec(package)
    origin = spec.origin if spec else None
    return origin is not None and Path(origin).resolve().parent == (_ROOT / package).resolve()


def _redirected_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    package = name.partition(".")[0]
    if level or package not in _PACKAGES:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"zoobreak.{name}", globals, locals, fromlist)
    return module if fromlist else sys.modules[f"zoobreak.{package}"]


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        plain_name = self.name.removeprefix("zoobreak.")
        if _works_by_its_own_name(plain_name.partition(".")[0]):
            sys.modules[self.name] = import_module(plain_name)
        else:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": _redirected_import}
            exec(super().get_code(self.name) or "", vars(module))

    def get_code(self, fullname: str) -> CodeType:
        """What `python -m zoobreak.train.ppo` runs. It must import the module to redirect it."""
        return compile(f"from {fullname} import main; main()", "<zoobreak>", "exec")


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        top, *parts = name.split(".")
        if top != "zoobreak" or not parts or parts[0] not in _PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path if parts[1:] else [str(_ROOT)])
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def __getattr__(name: str) -> ModuleType:
    if name not in _PACKAGES:
        raise AttributeError(f"module 'zoobreak' has no attribute {name!r}")
    return import_module(f"zoobreak.{name}")


sys.meta_path.insert(0, _Finder())
if sys.argv[:1] == ["-m"]:
    import_module("zoobreak.train")  # For a command, it handles Ctrl-C during the imports.
import_module("zoobreak.envs")  # It registers the games' ids.
