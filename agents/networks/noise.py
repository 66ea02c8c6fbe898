"""Seeding the global generators, from which a user's agent or network may draw in play."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np


@contextmanager
def seeded_noise(*seed: int) -> Iterator[None]:
    """Seeds the generators of Python, NumPy and torch for a while, and then puts them back.

    It does not import torch: an agent that uses torch has done so already.
    """
    number = seed[0] if len(seed) == 1 else int(np.random.default_rng(seed).integers(1 << 63))
    python, numpy = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    random.seed(int(number))
    np.random.seed(number % (1 << 32))  # noqa: NPY002
    try:
        with _seeded_torch(int(number)) if sys.modules.get("torch") else nullcontext():
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@contextmanager
def _seeded_torch(number: int) -> Iterator[None]:
    import torch

    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)  # type: ignore[no-untyped-call]
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(number)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(number)
        yield
