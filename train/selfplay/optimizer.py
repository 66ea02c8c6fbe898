"""Muon for the hidden matrices and Adam for the rest, under one learning rate.

Torch's own Muon works in bfloat16, which most processors emulate slowly, and takes matrices only.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from zoobreak.agents.networks.runtime import torch_threads

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.99, 1e-6
_SMALLEST_MATRIX = 32  # Heads have fewer rows, and their rows are not alike.
_SMALL_PRODUCT = 1 << 15  # Threads gain nothing up to here, and then spin while others need a core.
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.7750, 2.0315), 4
_ADAM_SIZE = 0.2  # the root mean square of a typical Adam update


class Muon:
    """An optimiser that takes Muon's steps for hidden matrices, and Adam's for all other weights.

    It has the `param_groups`, `zero_grad` and `step` of a torch optimiser, but not that base class,
    which takes a second to import.

    Args:
        parameters: The weights to train.
        lr: The learning rate, on Adam's scale. Change it in `param_groups[0]["lr"]`.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        self.param_groups: list[dict[str, Any]] = [{"params": list(parameters), "lr": lr}]
        self.state: dict[Tensor, dict[str, Tensor]] = defaultdict(dict)

    def zero_grad(self) -> None:
        for weight in self.param_groups[0]["params"]:
            weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            state, gradient = self.state[weight], weight.grad
            if gradient is None:  # The network does not use this weight.
                continue
            if not state:
                state["mean"] = torch.zeros_like(weight)
            mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
            if weight.ndim == 2 and min(weight.shape) >= _SMALLEST_MATRIX:
                with torch_threads(1) if weight.numel() <= _SMALL_PRODUCT else nullcontext():
                    update = _orthogonalised(gradient.lerp(mean, _MOMENTUM))
                weight.add_(update, alpha=-group["lr"] * _ADAM_SIZE * max(weight.shape) ** 0.5)
            else:
                if "squares" not in state:
                    state["squares"] = gradient.square()
                squares = state["squares"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
                weight.addcdiv_(mean, squares.sqrt().add_(_EPSILON), value=-group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x: Tensor = (matrix.T if tall else matrix) / (matrix.norm() + _EPSILON)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


OPTIMIZERS: dict[str, Callable[[list[Any], float], Any]] = {
    "muon": Muon,
    "adam": torch.optim.Adam,
}
