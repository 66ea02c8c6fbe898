"""Learning, and the commands. Each public module lists its public names in `__all__`."""

import sys
from pathlib import Path

from zoobreak.short_names import adopt
from zoobreak.train.console.interrupts import exit_at_once_on_ctrl_c


def _is_our_command() -> bool:
    """`python -m train.COMMAND` runs this file first, with "-m" in place of the script's name."""
    started = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else ""
    package = started.rpartition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", __file__) or ""  # It may be a user's.
    return (
        package in ("train", "zoobreak.train") and Path(file).resolve() == Path(__file__).resolve()
    )


if __name__ == "train":  # Inside a checkout, Python finds this folder by its short name.
    adopt(__name__)
elif _is_our_command():
    exit_at_once_on_ctrl_c()
