"""What every game's network offers, and how one is built."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from agents.registry import agents_of
from envs.engine.game import Array

if hasattr(os, "register_at_fork"):
    # A child that was forked after torch used its thread pool hangs unless it has one thread.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Network(nn.Module):
    """A policy and its critic on one trunk."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()

    def features(self, observations: Array) -> Array:
        """The input of `forward`."""
        raise NotImplementedError

    def secrets(self, states: Array, rows: Array) -> Array:
        """What the critic is told beyond the observation."""
        return np.zeros((len(rows), 0), np.float32)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits before masking, and a summary of the position for `value`."""
        raise NotImplementedError

    def value(self, summary: Tensor, secrets: Tensor) -> Tensor:
        """The mover's expected final reward, of shape (N,)."""
        raise NotImplementedError

    def weights(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def set_weights(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def new_network(game: str, width: int, depth: int, seed: int = 0) -> Network:
    """With weights drawn from `seed`. Leaves torch's global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return agents_of(game).network(width, depth)  # type: ignore[misc, return-value]


def weight_shapes(game: str, width: int, depth: int) -> dict[str, tuple[int, ...]]:
    """Without allocating the weights."""
    with torch.device("meta"):
        return {k: tuple(v.shape) for k, v in new_network(game, width, depth).state_dict().items()}


def linear(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    with torch.no_grad():
        bound = gain * (3 / inputs) ** 0.5
        layer.weight.uniform_(-bound, bound)
        if bias:
            layer.bias.zero_()
    return layer


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
