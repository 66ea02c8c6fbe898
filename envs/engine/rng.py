"""Counter-based random numbers: a draw is a hash of a key and of what the draw is for.

So a game's chance needs no generator, is copied with its state, and is the same for any agent.
"""

import secrets
from enum import IntEnum
from typing import Any

import numpy as np

from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.inputs.validation import whole_number

Key = Any  # a uint64
MAX_SEED = (1 << 64) - 1
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))
_FRACTION_BITS = 53


class Purpose(IntEnum):
    """Branches of a key that the engine takes. A game's own are 0 and up."""

    ACTIONS = -1
    SEAT = -2
    RESAMPLE = -3
    EVALUATION = -4
    VARIANT = -5


@jitable
def branch(key: Key, number: int) -> Key:
    """Returns a new key, independent of those for other numbers (the SplitMix64 finaliser)."""
    z = np.uint64(key) + _GOLDEN * np.uint64(number) + _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * _MULTIPLIERS[0]
    z = (z ^ (z >> np.uint64(27))) * _MULTIPLIERS[1]
    return z ^ (z >> np.uint64(31))


@jitable
def uniform(key: Key, number: int) -> float:
    """Returns this key's draw `number`, in [0, 1)."""
    return float(branch(key, number) >> np.uint64(64 - _FRACTION_BITS)) / 2.0**_FRACTION_BITS


@jitable
def below(key: Key, number: int, bound: int) -> int:
    """Returns this key's draw `number`, evenly among 0 to `bound - 1`."""
    return int(uniform(key, number) * bound)


def branches(keys: Any, numbers: Any) -> Any:
    """Does `branch` for Python callers. It broadcasts, and gives an array of one axis or more."""
    with np.errstate(over="ignore"):
        return branch(np.array(keys, np.uint64, ndmin=1), np.array(numbers).astype(np.uint64))  # type: ignore[arg-type]


def checked_seed(seed: object) -> int:
    """Returns the user's seed, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def streams(seed: object, indices: Any) -> Any:
    """Returns the stream of each game of a batch. Episode `e` has the key `branch(stream, e)`."""
    return _streams(np.uint64(checked_seed(seed)), np.array(indices, np.int64, ndmin=1))


@compiled
def _streams(seed: Key, indices: Any) -> Any:
    keys = np.empty(len(indices), np.uint64)
    for i in range(len(indices)):
        keys[i] = branch(branch(seed, 0), indices[i])
    return keys
