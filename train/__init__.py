"""Learning, and the commands. Each public module lists its public names in `__all__`."""

import sys

from train.console.interrupts import exit_at_once_on_ctrl_c

# `python -m train.COMMAND` runs this file first, with "-m" in place of the script's name.
_started = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else ""
if _started.rpartition(".")[0] in (__name__, "zoobreak.train"):
    exit_at_once_on_ctrl_c()
