"""How a command ends: a short message and an exit status, in place of a traceback."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NoReturn

from zoobreak.envs.inputs.errors import InputError, is_out_of_memory, printable
from zoobreak.envs.inputs.streams import unbreakable
from zoobreak.train.console.interrupts import INTERRUPTED, signals_interrupt

BAD_INPUT, FAILED = 2, 1


@contextmanager
def clean_exit(interactive: bool = False) -> Iterator[None]:
    """Wraps a command. A closed stdout ends it only if it is `interactive`, and stderr never."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="replace")  # From --help on, a sign may be beyond it.
    # Torch's threads would spin while they wait, and so stall beside another busy process.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    atexit.register(gc.freeze)  # With torch loaded, Python's last collections take a second.
    stdout = sys.stdout if interactive else unbreakable(sys.stdout, BrokenPipeError)
    usual, warnings.formatwarning = warnings.formatwarning, _warning_line
    with redirect_stdout(stdout), redirect_stderr(unbreakable(sys.stderr)):
        try:
            with signals_interrupt():
                yield
        except KeyboardInterrupt as interrupt:
            _leave(INTERRUPTED, str(interrupt) or "interrupted")
        except InputError as error:
            _leave(BAD_INPUT, f"error: {error}")
        except Exception as error:
            if is_out_of_memory(error):
                _leave(FAILED, "error: out of memory; free some, or choose smaller settings")
            if isinstance(error, OSError | FloatingPointError):
                _leave(FAILED, f"error: {error}")
            raise
        finally:
            warnings.formatwarning = usual


def _warning_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"warning: {printable(message)}\n"


def _leave(status: int, message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    raise SystemExit(status)
