"""A flat vector of floats with named fields, so that no code needs offsets into it."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...] = ()
    high: float = 1.0  # the lowest value is always 0


class Layout:
    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.dtype = np.dtype([(f.name, np.float32, f.shape) for f in fields], align=True)
        sizes = [int(np.prod(f.shape)) for f in fields]
        self.size = sum(sizes)
        self.high = np.repeat([f.high for f in fields], sizes).astype(np.float32)
        self.slices = {
            f.name: slice(int(end - size), int(end))
            for f, size, end in zip(fields, sizes, np.cumsum(sizes), strict=True)
        }

    def space(self) -> Box:
        return Box(np.zeros_like(self.high), self.high.copy(), dtype=np.float32)

    def named(self, vectors: NDArray[Any]) -> Any:
        """Views contiguous `(N, size)` float32 vectors as N elements with named fields."""
        return vectors.view(self.dtype)[..., 0]
