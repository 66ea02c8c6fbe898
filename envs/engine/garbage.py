"""Sparing work that makes millions of lasting objects, as compiling and importing torch do."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would search the same objects many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collector_spared() -> Iterator[None]:
    """Keeps the garbage collector away from all objects that exist now, until the block ends."""
    with ExitStack() as stack:
        if not gc.get_freeze_count():  # Or the program sees to this itself.
            gc.freeze()
            stack.callback(gc.unfreeze)
        yield
