"""Ctrl-C and SIGTERM, both as a KeyboardInterrupt that can wait until work is safe to save."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(KeyboardInterrupt):
    """This interrupt comes only from `Signals.check`, and so never from within an update."""


class Signals:
    def __init__(self) -> None:
        self._received, self._deferred = False, True

    def check(self) -> None:
        if self._received:
            raise Stopped

    def stop_deferring(self) -> None:
        self._deferred = False
        self.check()

    def handle(self, number: int, _: object) -> None:
        if not self._deferred or (self._received and number == signal.SIGINT):
            raise KeyboardInterrupt
        self._received = True


@contextmanager
def deferred_signals(advice: str = "") -> Iterator[Signals]:
    """Defers the signals, but not a second Ctrl-C. `advice` says how to go on."""
    signals = Signals()
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, signals.handle) for number in numbers}
    try:
        yield signals
    except KeyboardInterrupt as interrupt:
        if not advice:
            raise
        saved = " and saved" if isinstance(interrupt, Stopped) else ""
        raise KeyboardInterrupt(f"stopped{saved}; {advice}") from None
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
