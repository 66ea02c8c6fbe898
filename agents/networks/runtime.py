"""Torch's global state, changed for a while and then put back: threads, seed and number type."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import torch

from zoobreak.agents.networks.noise import seeded_noise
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
    """Makes the calls in parallel, and keeps torch's own threads out of all but the first."""
    return in_parallel([calls[0], *(partial(_on_one_core, call) for call in calls[1:])])


def _on_one_core(call: Callable[[], T]) -> T:
    if torch.get_num_threads() != 1:  # Each thread has this setting for itself.
        torch.set_num_threads(1)
    return call()


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Seeds the global generators for a while, and has torch work in float32 with gradients."""
    number_type = torch.get_default_dtype()
    with seeded_noise(*seed), torch.autocast("cpu", enabled=False), torch.enable_grad():
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(number_type)
