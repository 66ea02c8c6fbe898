"""Linear layers, forward and backward. `by_x` is a loss's gradient by `x`.

Activations have the shape (groups, rows, columns), with padded columns. A layer treats all groups
alike, as Pingvasion's network does its zones.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.product import multiply, padded
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array

_RELU, _NO_FLOOR = np.float32(0), np.float32(-np.inf)
_BLOCK = 96  # rows that stay in the fastest cache

#: An array or a tensor for each parameter.
Gradients = dict[Tensor, Any]


class Pass(NamedTuple):
    """A network's outputs, and `backward(by_logits, by_values)` from there."""

    logits: Array
    values: Array
    backward: Callable[[Array, Array], Gradients]


Kernel = Callable[[Array], Pass]


class Layer:
    """Reads the weights of a `nn.Linear` where they lie, and so follows it as it learns."""

    def __init__(self, linear: nn.Linear, relu: bool = False) -> None:
        self._keys, self._floor = (linear.weight, linear.bias), _RELU if relu else _NO_FLOOR
        self._weight = linear.weight.detach().numpy()
        self._bias = None if linear.bias is None else linear.bias.detach().numpy()[None]

    def __call__(self, x: Array, shift: Array | None = None) -> Array:
        """Applies the layer. One without a bias adds `shift`, a single group, to every group."""
        start = self._bias if shift is None else shift[0]
        return _forward(x, self._weight, start, self._floor)

    def backward(
        self, x: Array, out: Array, by_out: Array, gradients: Gradients, columns: int
    ) -> tuple[Array, Array]:
        """Notes its own gradients. Gives those by the first `columns` of `x`, and by the shift."""
        weight, bias = self._keys
        by_x, by_weight, by_start = _backward(
            x, self._weight, out, by_out, self._floor, columns, bias is not None
        )
        outputs = len(self._weight)
        gradients[weight] = by_weight[:, :outputs].T.copy()
        if bias is not None:
            gradients[bias] = by_start.sum(axis=0)[:outputs]
        return by_x, by_start[None]


class Perceptron:
    """The kernel of ReLU layers with an actor and a critic on top."""

    def __init__(self, layers: Iterable[Any], actor: nn.Linear, critic: nn.Linear) -> None:
        self._layers = [Layer(layer, relu=True) for layer in layers]
        self._actor, self._critic = Layer(actor), Layer(critic)
        self._actions, self._width = actor.weight.shape

    def __call__(self, inputs: Array) -> Pass:
        xs = [inputs[None]]
        for layer in self._layers:
            xs.append(layer(xs[-1]))
        logits, values = self._actor(xs[-1]), self._critic(xs[-1])

        def backward(by_logits: Array, by_values: Array) -> Gradients:
            found: Gradients = {}
            width = self._width
            by_x, _ = self._actor.backward(xs[-1], logits, as_group(by_logits), found, width)
            by_x += self._critic.backward(xs[-1], values, as_group(by_values), found, width)[0]
            for depth, layer in reversed(list(enumerate(self._layers))):
                by_x, _ = layer.backward(xs[depth], xs[depth + 1], by_x, found, width * (depth > 0))
            return found

        return Pass(logits[0, :, : self._actions], values[0, :, 0], backward)


def as_group(rows: Array) -> Array:
    return padded(rows.reshape(len(rows), math.prod(rows.shape[1:])))[None]


@jitable
def activations(x: Array, weights: tuple[Array, ...], biases: tuple[Array, ...]) -> list[Array]:
    """Gives `x` and the output of each layer, where all but the last have a ReLU."""
    xs = [x]
    for depth, weight in enumerate(weights):
        floor = _RELU if depth < len(weights) - 1 else _NO_FLOOR
        xs.append(_forward(xs[-1], weight, biases[depth], floor))
    return xs


@compiled
def _forward(x: Array, weight: Array, start: Array, floor: np.float32) -> Array:
    transposed = padded(weight.T)
    start = start if start.shape[1] == transposed.shape[1] else padded(start)
    out = np.empty((x.shape[0], x.shape[1], transposed.shape[1]), np.float32)
    for group in range(len(x)):
        multiply(x[group, :, : weight.shape[1]], transposed, start, floor, out[group])
    return out


@compiled
def _backward(
    x: Array,
    weight: Array,
    out: Array,
    by_out: Array,
    floor: np.float32,
    columns: int,
    has_bias: bool,
) -> tuple[Array, Array, Array]:
    """Gives the gradients by `x`, by the padded transpose of `weight`, and by the bias or shift.

    That of a bias is left to sum over its rows.
    """
    groups, rows, size = out.shape
    outputs, inputs = weight.shape
    to_x = padded(weight[:, :columns])
    zero = np.zeros((1, to_x.shape[1]), np.float32)
    by_x = np.empty((groups, rows, to_x.shape[1]), np.float32)
    by_weight = np.zeros((inputs, size), np.float32)
    by_start = np.zeros((_BLOCK if has_bias else rows, size), np.float32)
    scratch = np.empty((_BLOCK, size), np.float32)
    for first in range(0, rows, _BLOCK):
        end = min(first + _BLOCK, rows)
        gated, total = scratch[: end - first], by_start[0 if has_bias else first :]
        for group in range(groups):
            _gate(out[group, first:end], by_out[group, first:end], floor, gated, total)
            multiply(x[group, first:end, :inputs].T, gated, by_weight, _NO_FLOOR, by_weight)
            multiply(gated[:, :outputs], to_x, zero, _NO_FLOOR, by_x[group, first:end])
    return by_x, by_weight, by_start


@jitable
def _gate(out: Array, by_out: Array, floor: np.float32, gated: Array, total: Array) -> None:
    """Writes the gradient before the ReLU, and also adds it to the first rows of `total`."""
    outs, by_outs, gates, totals = out.flat, by_out.flat, gated.flat, total.flat
    for i in range(out.size):
        gate = by_outs[i] * np.float32(outs[i] > floor)
        gates[i] = gate
        totals[i] += gate
