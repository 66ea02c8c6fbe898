"""Learning, and the commands. Each public module lists its public names in `__all__`."""

import sys
from importlib.util import find_spec
from pathlib import Path

from zoobreak.short_names import adopt
from zoobreak.train.console.interrupts import exit_at_once_on_ctrl_c

_NAMES = ("train", "zoobreak.train")


def _is_our_command() -> bool:
    if sys.argv[:1] != ["-m"]:  # Under `python -m`, that stands for the script's name yet.
        return [Path(script).stem for script in sys.argv[:1]] == ["zoobreak"]
    started = sys.orig_argv[-len(sys.argv)]
    package = started if started in _NAMES else started.rpartition(".")[0]
    spec = find_spec(package) if package in _NAMES else None
    return bool(spec and spec.origin and Path(spec.origin).samefile(__file__))  # not a user's


if __name__ == "train":  # Inside a checkout, Python finds this folder by its short name.
    adopt(__name__)
elif _is_our_command():
    exit_at_once_on_ctrl_c()
