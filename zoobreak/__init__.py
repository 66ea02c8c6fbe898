"""Two board games as reinforcement-learning benchmarks: see `envs`, `agents` and `train`."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from . import checkout, short_names

if TYPE_CHECKING:
    from zoobreak import agents as agents
    from zoobreak import envs as envs
    from zoobreak import train as train

__version__ = "0.4.0"

# In a checkout the subpackages lie beside this folder. The links in it are only for editors and
# linters, as Git on Windows may not make them.
if checkout.IN_CHECKOUT:
    __path__.insert(0, str(checkout.ROOT))


def __getattr__(name: str) -> ModuleType:
    if name not in short_names.PACKAGES:
        raise AttributeError(f"module 'zoobreak' has no attribute {name!r}")
    return import_module(f"zoobreak.{name}")


sys.meta_path.insert(0, short_names.Submodules())
sys.meta_path.append(short_names.LastResort())
if sys.argv and Path(sys.argv[0]).stem in ("-m", "zoobreak"):
    import_module("zoobreak.train")  # For a command, it handles Ctrl-C during the imports.
import_module("zoobreak.envs")  # It registers the games' ids.
short_names.keep_pickled_name()
