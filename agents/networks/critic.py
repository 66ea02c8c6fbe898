"""A default network's values alone, through compiled layers, for an agent that needs no logits."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any, TypeGuard, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Gradients, Layer, activations, as_group
from zoobreak.agents.networks.network import FeatureNetwork, is_hooked, note_use
from zoobreak.envs import States
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Game
from zoobreak.envs.engine.simulating import simulator_loops
from zoobreak.envs.engine.threads import in_parallel

T = TypeVar("T")
_CHUNK = 512  # states at a time, whose activations stay in the processor's cache


def has_plain_critic(module: nn.Module) -> TypeGuard[FeatureNetwork]:
    """Says whether its value comes from unaltered ReLU `layers` and a linear `critic`."""
    if type(module).__base__ is not FeatureNetwork or not hasattr(module, "layers"):
        return False  # A subclass of a game's network may compute anything.
    layers = _layers(module)
    return all(map(_is_plain, layers)) and not any(map(is_hooked, [module, *layers]))


def compiled_values(module: FeatureNetwork, states: States) -> Tensor:
    """Gives `module(states.observation)[1]`, but for rounding. It has a gradient as usual.

    As many threads as torch has share the work. Their number does not change the result.
    """
    note_use(module)
    linears, learns = _layers(module), torch.is_grad_enabled()
    layers = [Layer(linear, relu=linear is not linears[-1]) for linear in linears]
    weights = [weight for linear in linears for weight in (linear.weight, linear.bias)]
    arrays = [weight.detach().contiguous().numpy() for weight in weights]
    matrices, biases = tuple(arrays[::2]), tuple(bias[None] for bias in arrays[1::2])
    run = _forward_pass(states._kind.game, module.write_inputs, module.input_size)
    values, firsts = np.empty(len(states), np.float32), range(0, len(states) or 1, _CHUNK)

    def forward(first: int) -> list[Array]:
        rows = slice(first, first + _CHUNK)
        xs = run(states._packed[rows], states._past[rows], matrices, biases)
        values[rows] = xs[-1][0, :, 0]
        return xs if learns else []

    def backward(by_values: Array, first: int) -> Gradients:
        found: Gradients = {}
        xs, by_x = kept[first // _CHUNK], as_group(by_values[first : first + _CHUNK])
        for depth in reversed(range(len(layers))):
            columns = linears[depth].in_features * (depth > 0)
            by_x, _ = layers[depth].backward(xs[depth], xs[depth + 1], by_x, found, columns)
        return found

    def by_weights(by_values: Array) -> list[Tensor]:
        parts = _shared_out(partial(backward, by_values), firsts)
        return [torch.as_tensor(sum(part[weight] for part in parts)) for weight in weights]

    kept = _shared_out(forward, firsts)
    return _Computed.apply(values, by_weights, *weights)  # type: ignore[no-any-return, no-untyped-call]


@cache
def _forward_pass(game: Game, encode: Any, input_size: int) -> Callable[..., list[Array]]:
    """Compiles the whole way from states, as threads queue for Python's lock between calls."""
    observe, size = simulator_loops(game).observe[False], game.layout(False).size
    state_size = game.rules.STATE.itemsize

    @compiled
    def forward_pass(packed: Array, past: Array, matrices: Any, biases: Any) -> list[Array]:
        observations = np.empty((len(packed), size), np.float32)
        inputs = np.empty((1, len(packed), input_size), np.float32)
        observe(packed, past, observations)
        encode(observations, np.empty((0, state_size), np.uint8), inputs[0])
        return activations(inputs, matrices, biases)

    return forward_pass


def _shared_out(work: Callable[[int], T], firsts: range) -> list[T]:
    """Works on each chunk, and gives the results in order."""
    count, threads = len(firsts), min(torch.get_num_threads(), len(firsts))
    shares = [firsts[count * i // threads : count * (i + 1) // threads] for i in range(threads)]
    return [*chain(*in_parallel([partial(list, map(work, share)) for share in shares]))]


class _Computed(torch.autograd.Function):
    """Makes an array that was computed from weights a part of torch's graph."""

    @staticmethod
    def forward(context: Any, values: Array, by_weights: Any, *weights: Tensor) -> Tensor:
        context.by_weights = by_weights
        return torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, *by_values: Tensor) -> Any:
        return None, None, *context.by_weights(by_values[0].contiguous().numpy())


def _layers(module: Any) -> list[nn.Linear]:
    return [*module.layers, module.critic]


def _is_plain(layer: nn.Module) -> bool:
    is_linear = type(layer) is nn.Linear
    return is_linear and layer.bias is not None and layer.weight.dtype == torch.float32
