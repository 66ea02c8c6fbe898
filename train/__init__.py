"""Learning, and the commands. Each public module lists its public names in `__all__`."""

import sys

from train.console.interrupts import exit_at_once_on_ctrl_c

# `python -m train.COMMAND` runs this file first, with "-m" in place of the script's name.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)].split(".")[-2:-1] == ["train"]:
    exit_at_once_on_ctrl_c()
