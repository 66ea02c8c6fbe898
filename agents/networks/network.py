"""The built-in networks, and building any network from what a policy file says about it.

A network is a torch module: `network(observation)` gives `(logits, values)`.
"""

from collections.abc import Mapping
from typing import TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.files import DEFAULT, Header
from zoobreak.agents.networks.kernels.layers import Kernel, Perceptron
from zoobreak.agents.networks.runtime import seeded
from zoobreak.agents.registry import agents_of
from zoobreak.envs.engine.game import Array, Game, is_history
from zoobreak.envs.engine.observations import checked_vectors
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import import_factory, split_settings, users_code
from zoobreak.envs.inputs.parameters import Parameters


class BuiltInNetwork(nn.Module):
    #: No user has had it to hook or change, so it may be computed in other ways than by `forward`.
    is_sealed = False

    def kernel(self) -> Kernel | None:
        """The same function of its inputs as compiled code, if there is such."""
        return None


class FeatureNetwork(BuiltInNetwork):
    """A game's default network: a policy and its critic on one trunk, over compiled features."""

    game: Game
    input_size: int
    sees_history = False

    def write_inputs(self, observations: Array, states: Array, out: Array) -> None:
        """Features of the observations, and for the critic alone, secrets from any states."""
        raise NotImplementedError

    def trunk(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Logits before masking, and a summary of the position for `value`."""
        raise NotImplementedError

    def value(self, summary: Tensor, inputs: Tensor) -> Tensor:
        """The mover's expected final reward, of shape (N,)."""
        raise NotImplementedError

    def inputs(self, observations: Array, states: Array | None = None) -> Array:
        out = np.empty((len(observations), self.input_size), np.float32)
        if states is None:
            states = np.empty((0, self.game.rules.STATE.itemsize), np.uint8)
        self.write_inputs(observations, states, out)
        return out

    def from_inputs(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        logits, summary = self.trunk(inputs)
        return logits, self.value(summary, inputs)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Takes real observations only, and rows of zeros as padding."""
        if observation.ndim != 2:
            raise InputError(f"a network takes the shape (N, D), not {tuple(observation.shape)}")
        observations = observation.detach().to("cpu", torch.float32).numpy()
        real = observations.any(axis=1)
        inputs = np.zeros((len(observations), self.input_size), np.float32)
        checked = checked_vectors(observations[real], self.game, self.sees_history)
        inputs[real] = self.inputs(checked)
        return self.from_inputs(torch.from_numpy(inputs).to(next(self.parameters())))


class MLP(BuiltInNetwork):
    """Plain layers on the raw observation, for any game."""

    def __init__(self, inputs: int, actions: int, width: int, depth: int) -> None:
        super().__init__()
        sizes = [inputs] + [width] * (depth - 1)
        self.layers = nn.ModuleList(linear(size, width, gain=2**0.5) for size in sizes)
        self.actor = linear(width, actions, gain=0.01)
        self.critic = linear(width, 1, gain=0.1)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        hidden = observation
        for layer in self.layers:
            hidden = layer(hidden).relu_()
        return self.actor(hidden), self.critic(hidden)[:, 0]

    def kernel(self) -> Kernel:
        return Perceptron(self.layers, self.actor, self.critic)


def linear(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    with torch.no_grad():
        bound = gain * (3 / inputs) ** 0.5
        layer.weight.uniform_(-bound, bound)
        if bias:
            layer.bias.zero_()
    return layer


def new_network(header: Header, seed: int = 0) -> nn.Module:
    """With weights drawn from `seed`. For a user's network, this imports the user's module."""
    with seeded(seed):
        if not header.is_built_in:
            return _users_network(header)
        network = built_in_network(header)
    if isinstance(network, BuiltInNetwork):
        network.is_sealed = True
    return network


def is_sealed_default(network: object) -> TypeGuard[FeatureNetwork]:
    """Whether its features may be worked out apart from its layers, and without a check."""
    return isinstance(network, FeatureNetwork) and network.is_sealed


def built_in_network(header: Header) -> nn.Module:
    """A game without a network of its own has the plain one as its default."""
    game, history = find_game(header.game, header.version), is_history(header.observation)
    own = agents_of(game.name).network
    if header.network == DEFAULT and own:
        return own(header.width, header.depth, history)
    return MLP(game.layout(history).size, game.rules.NUM_ACTIONS, header.width, header.depth)


def _users_network(header: Header) -> nn.Module:
    name, settings = split_settings(header.network)
    game, history = find_game(header.game, header.version), is_history(header.observation)
    rules = game.options.read(header.options).model_dump()
    if history:
        rules["observation"] = header.observation
    factory = import_factory(name, "network")
    with users_code(f"cannot build the network {name}"):
        usage = f"{name} is called as factory(game, rules, **settings)"
        network = factory(game.name, rules, **Parameters(factory).read(settings, usage))
        if not isinstance(network, nn.Module):
            raise InputError(f"{name} must return a torch.nn.Module, not {quoted(network)}")
        if any(map(nn.parameter.is_lazy, network.parameters())):  # An input fixes their size.
            network(torch.zeros(2, game.layout(history).size))
    return network


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {  # NumPy has no bfloat16.
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy().copy()
        for name, tensor in network.state_dict().items()
    }


def set_weights(network: nn.Module, weights: Mapping[str, Array]) -> None:
    check_fit(network, weights)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def check_fit(network: nn.Module, weights: Mapping[str, Array]) -> None:
    wanted = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    for name in wanted | dict(weights):
        stored = weights[name].shape if name in weights else "absent"
        if stored != wanted.get(name):
            raise InputError(
                f"the stored weights do not fit the network: {quoted(name)} is {stored} in the "
                f"file, and {wanted.get(name, 'absent')} in the network"
            )


def with_history(weights: Mapping[str, Array], network: nn.Module) -> dict[str, Array]:
    """A built-in network's weights for one that also sees the history, and so far ignores it."""
    grown = {name: np.zeros_like(array) for name, array in weights_of(network).items()}
    for name, array in weights.items():
        grown[name][..., : array.shape[-1]] = array
    return grown
