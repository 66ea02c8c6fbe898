"""How a command ends: a short message and an exit status, in place of a traceback."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from envs.inputs.errors import InputError, printable

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


@contextmanager
def clean_exit() -> Iterator[None]:
    """Wraps a command's body: a short message in place of a traceback."""
    usual, warnings.formatwarning = warnings.formatwarning, _warning_line
    try:
        yield
    except InputError as error:
        _leave(BAD_INPUT, f"error: {error}")
    except (OSError, FloatingPointError) as error:
        _leave(FAILED, f"error: {error}")
    except KeyboardInterrupt as interrupt:
        _leave(INTERRUPTED, str(interrupt) or "interrupted")
    finally:
        warnings.formatwarning = usual


def _warning_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"warning: {printable(message)}\n"


def _leave(status: int, message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    raise SystemExit(status)
