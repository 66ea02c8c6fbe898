"""Torch's global state, changed for a while and then put back: threads, seed and number type."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from zoobreak.envs.engine.threads import in_parallel

T = TypeVar("T")

if hasattr(os, "register_at_fork"):
    # A child that was forked after torch used its thread pool hangs unless it has one thread.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if before == count:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def on_threads(calls: Sequence[Callable[[], T]]) -> list[T]:
    """`in_parallel` for torch, whose own threads are kept out of all calls but the first."""
    return in_parallel([calls[0], *(partial(_on_one_core, call) for call in calls[1:])])


def _on_one_core(call: Callable[[], T]) -> T:
    if torch.get_num_threads() != 1:  # Each thread has this setting for itself.
        torch.set_num_threads(1)
    return call()


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Within it, torch draws from these numbers, and works in float32 with gradients."""
    number = seed[0] if len(seed) == 1 else int(np.random.default_rng(seed).integers(1 << 63))
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)  # type: ignore[no-untyped-call]
    number_type = torch.get_default_dtype()
    with torch.random.fork_rng(gpus), torch.autocast("cpu", enabled=False), torch.enable_grad():
        torch.default_generator.manual_seed(number)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(number)
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(number_type)
