"""Ctrl-C and its kin. It imports nothing slow, as it guards the slow imports."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

INTERRUPTED = 130  # the exit status
_ENDINGS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_SECONDS = 0.1


def exit_at_once_on_ctrl_c() -> None:
    """Lets Ctrl-C end a command's imports quietly, as there is nothing to save yet."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit_at_once)


def _exit_at_once(*_: object) -> NoReturn:
    with suppress(OSError):
        os.write(2, b"interrupted\n")
    os._exit(INTERRUPTED)


@contextmanager
def signals_interrupt() -> Iterator[None]:
    """Ends the block by KeyboardInterrupt on any signal to stop, so that it can clean up."""
    received = threading.Event()

    def interrupt(*_: object) -> NoReturn:
        received.set()
        raise KeyboardInterrupt

    def repeat_if_lost(lost: "sys.UnraisableHookArgs") -> None:
        """Interrupts again if Python dropped the exception, as it does in callbacks."""
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        else:
            usual_hook(lost)

    usual = (signal.SIG_DFL, signal.default_int_handler, _exit_at_once)
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [n for n in _ENDINGS if in_main_thread and signal.getsignal(n) in usual]
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    usual_hook, sys.unraisablehook = sys.unraisablehook, repeat_if_lost
    try:
        yield
    except Exception:
        if received.is_set():  # An interrupted import can raise any error.
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
