"""Muon for the hidden matrices and Adam for the rest, under one learning rate.

Torch's own Muon works in bfloat16, which most processors emulate slowly, and takes matrices only.
"""

from collections.abc import Callable
from contextlib import nullcontext
from inspect import unwrap
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import Optimizer, ParamsT

from zoobreak.agents.networks.runtime import torch_threads

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.99, 1e-6
_SMALLEST_MATRIX = 32  # Heads have fewer rows, and their rows are not alike.
_SMALL_PRODUCT = 1 << 15  # Threads gain nothing up to here, and then spin while others need a core.
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.7750, 2.0315), 4
_ADAM_SIZE = 0.2  # the root mean square of a typical Adam update


class Muon(Optimizer):
    """A torch optimiser that takes Muon's steps for hidden matrices, and Adam's for the rest.

    Args:
        parameters: The weights to train, or groups of them as torch's optimisers take.
        lr: The learning rate, on Adam's scale.
    """

    # Torch's own wrappers of these import its compiler, which takes a second.
    add_param_group, zero_grad = unwrap(Optimizer.add_param_group), unwrap(Optimizer.zero_grad)

    def __init__(self, parameters: ParamsT, lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Takes one step. A `closure` is called first, and the loss that it gives is returned."""
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    if weight.grad is not None:  # Else the network does not use this weight.
                        _update(weight, weight.grad, self.state[weight], float(group["lr"]))
        return loss


def _update(weight: Tensor, gradient: Tensor, state: dict[str, Tensor], lr: float) -> None:
    if not state:
        state["mean"] = torch.zeros_like(weight)
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    if weight.ndim == 2 and min(weight.shape) >= _SMALLEST_MATRIX:
        with torch_threads(1) if weight.numel() <= _SMALL_PRODUCT else nullcontext():
            update = _orthogonalised(gradient.lerp(mean, _MOMENTUM))
        weight.add_(update, alpha=-lr * _ADAM_SIZE * max(weight.shape) ** 0.5)
    else:
        if "squares" not in state:
            state["squares"] = gradient.square()
        squares = state["squares"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
        weight.addcdiv_(mean, squares.sqrt().add_(_EPSILON), value=-lr)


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
