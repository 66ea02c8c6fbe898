"""A default network's values alone, through compiled layers, for an agent that needs no logits."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, TypeGuard, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.kernels.layers import Gradients, Layer, as_group
from zoobreak.agents.networks.network import FeatureNetwork, note_use, touch_pretrained
from zoobreak.envs import States
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.threads import in_parallel

T = TypeVar("T")
_CHUNK = 512  # states at a time, whose activations stay in the processor's cache


def has_plain_critic(module: nn.Module) -> TypeGuard[FeatureNetwork]:
    """Says whether its value comes from unaltered ReLU `layers` and a linear `critic`."""
    if not (isinstance(module, FeatureNetwork) and hasattr(module, "layers")):
        return False
    layers = _layers(module)
    are_plain = all(type(one) is nn.Linear and one.weight.dtype == torch.float32 for one in layers)
    return are_plain and not any(map(_is_hooked, [module, *layers]))


def compiled_values(module: FeatureNetwork, states: States) -> Tensor:
    """Gives `module(states.observation)[1]`, but for rounding. It has a gradient as usual.

    As many threads as torch has share the work. Their number does not change the result.
    """
    note_use(module)
    linears, learns = _layers(module), torch.is_grad_enabled()
    layers = [Layer(linear, relu=linear is not linears[-1]) for linear in linears]
    weights = [weight for linear in linears for weight in linear.parameters()]
    values, firsts = np.empty(len(states), np.float32), range(0, len(states), _CHUNK)

    def forward(first: int) -> list[Array]:
        observations = states[first : first + _CHUNK].observation  # They need no check.
        xs = [module.inputs(observations)[None]]
        for layer in layers:
            xs.append(layer(xs[-1]))
        values[first : first + _CHUNK] = xs[-1][0, :, 0]
        return xs if learns else []

    def backward(by_values: Array, first: int) -> Gradients:
        found: Gradients = {}
        xs, by_x = activations[first // _CHUNK], as_group(by_values[first : first + _CHUNK])
        for depth in reversed(range(len(layers))):
            columns = linears[depth].in_features * (depth > 0)
            by_x, _ = layers[depth].backward(xs[depth], xs[depth + 1], by_x, found, columns)
        return found

    def by_weights(by_values: Array) -> list[Tensor]:
        parts = _shared_out(partial(backward, by_values), firsts)
        return [torch.as_tensor(sum(part[weight] for part in parts)) for weight in weights]

    activations = _shared_out(forward, firsts)
    return _Computed.apply(values, by_weights, *weights)  # type: ignore[no-any-return, no-untyped-call]


def _shared_out(work: Callable[[int], T], firsts: range) -> list[T]:
    """Works on each chunk, and gives the results in order."""
    count, threads = len(firsts), min(torch.get_num_threads(), max(len(firsts), 1))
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


def _is_hooked(part: nn.Module) -> bool:
    hooks = {*part._forward_pre_hooks.values(), *part._forward_hooks.values()}
    return bool(hooks - {touch_pretrained}) or "forward" in vars(part)
