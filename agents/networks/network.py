"""The built-in networks, and building any network from what a policy file says about it.

A network is a torch module: `network(observation)` gives `(logits, values)`.
"""

from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.copying import frozen_copy, share_weights
from zoobreak.agents.networks.files import DEFAULT, SB3, Header, PolicyFile
from zoobreak.agents.networks.kernels.layers import Kernel, Perceptron
from zoobreak.agents.networks.runtime import seeded
from zoobreak.agents.networks.softmax import TIE
from zoobreak.agents.networks.state import ORIGIN, set_weights, weights_of
from zoobreak.agents.registry import agents_of
from zoobreak.envs.engine.compiler import compiled, jitable, keep_alive
from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.game import Array, Game, State, is_history
from zoobreak.envs.engine.layout import Layout
from zoobreak.envs.engine.observations import checked_vectors
from zoobreak.envs.engine.registry import as_keywords, find_game
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import import_factory, split_settings, users_code
from zoobreak.envs.inputs.parameters import Parameters

#: A jitable function that fills its fields of a zeroed record, for the seat to move.
Writer = Callable[[State, State], None]


class BuiltInNetwork(nn.Module):
    #: No user has had it to hook or change, so it may be computed in other ways than by `forward`.
    is_sealed = False
    #: In greedy play, logits this close to the best count as equal to it.
    tie = TIE

    def kernel(self) -> Kernel | None:
        """Gives the same function of its inputs as compiled code, if there is such."""
        return None


class FeatureNetwork(BuiltInNetwork):
    """A game's default network: a policy and its critic on one trunk, over compiled features."""

    game: Game
    input_size: int
    sees_history = False

    def write_inputs(self, observations: Array, states: Array, out: Array) -> None:
        """Writes the observations' features, and for the critic alone, the states' secrets."""
        raise NotImplementedError

    def trunk(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the logits before masking, and a summary of the position for `value`."""
        raise NotImplementedError

    def value(self, summary: Tensor, inputs: Tensor) -> Tensor:
        """Gives the mover's expected final reward, of shape (N,)."""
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


class TanhTowers(BuiltInNetwork):
    """Separate layers for the policy and its critic, as in Stable-Baselines3's `MlpPolicy`."""

    tie = 0.0  # It plays as that library's `predict` does.

    def __init__(self, inputs: int, actions: int, width: int, depth: int) -> None:
        super().__init__()

        def tower(outputs: int, gain: float) -> nn.Sequential:
            sizes = [inputs] + [width] * (depth - 1)
            hidden = [(linear(size, width, gain=2**0.5), nn.Tanh()) for size in sizes]
            return nn.Sequential(*chain(*hidden), linear(width, outputs, gain))

        self.actor, self.critic = tower(actions, 0.01), tower(1, 1.0)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        return self.actor(observation), self.critic(observation)[:, 0]


def linear(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    with torch.no_grad():
        bound = gain * (3 / inputs) ** 0.5
        layer.weight.uniform_(-bound, bound)
        if bias:
            layer.bias.zero_()
    return layer


def new_network(header: Header, seed: int = 0) -> nn.Module:
    """Builds a network with weights drawn from `seed`. For a user's, this imports their module."""
    with seeded(seed):
        network = unseeded_network(header)
    if header.is_built_in and isinstance(network, BuiltInNetwork):
        network.is_sealed = True
    return network


def unseeded_network(header: Header) -> nn.Module:
    """Builds a network from torch's global generator. It remembers how, to be saved."""
    network = built_in_network(header) if header.is_built_in else _users_network(header)
    origin = header.model_dump(include={"network", "width", "depth", "observation"})
    setattr(network, ORIGIN, origin)
    return network


def is_hooked(layer: nn.Module) -> bool:
    """Says whether a user has given it a hook or a `forward`, which a kernel would pass over."""
    hooks = {*layer._forward_pre_hooks.values(), *layer._forward_hooks.values()}
    return bool(hooks - {touch_pretrained}) or "forward" in vars(layer)


def tie_of(module: object) -> float:
    """Gives the distance from the best logit within which greedy play takes the first action."""
    return module.tie if isinstance(module, BuiltInNetwork) else TIE


def watch_pretrained(network: nn.Module) -> None:
    """Makes each call of a network that holds the weights of `pretrained` known, in copies too."""
    vars(network)["is_pretrained"] = True
    first = next(part for part in network.modules() if isinstance(part, nn.Linear))
    first.register_forward_pre_hook(touch_pretrained)


def note_use(network: nn.Module) -> None:
    """Does the same for a network that is computed without a call of its layers."""
    if "is_pretrained" in vars(network):
        touch_pretrained()


def touch_pretrained(*_: object) -> None:
    touch("pretrained")


def is_sealed_default(network: object) -> TypeGuard[FeatureNetwork]:
    """Says whether its features may be worked out apart from its layers, and without a check."""
    return isinstance(network, FeatureNetwork) and network.is_sealed


def built_in_network(header: Header) -> nn.Module:
    """Builds a named network. A game without one of its own has the plain one as its default."""
    game, history = find_game(header.game, header.version), is_history(header.observation)
    own = agents_of(game).network
    if header.network == DEFAULT and own:
        return own(header.width, header.depth, history)
    plain = TanhTowers if header.network == SB3 else MLP
    return plain(game.layout(history).size, game.rules.NUM_ACTIONS, header.width, header.depth)


def _users_network(header: Header) -> nn.Module:
    name, settings = split_settings(header.network)
    game, history = find_game(header.game, header.version), is_history(header.observation)
    rules = as_keywords(game, game.options.read(header.options))
    if history:
        rules["observation"] = header.observation
    factory = import_factory(name, "network")
    usage = f"{name} is called as factory(game, rules, **settings)"

    def call() -> nn.Module:
        network = factory(game.name, dict(rules), **Parameters(factory).read(settings, usage))
        if not isinstance(network, nn.Module):
            raise InputError(f"{name} must return a torch.nn.Module, not {quoted(network)}")
        return network

    with users_code(f"cannot build the network {name}"):
        with seeded(0):
            sibling = call()
        network = call()
        # A ready-made module would be the learner, its past selves and loaded policies at once.
        if share_weights(network, sibling):
            network = frozen_copy(network)
        if any(map(nn.parameter.is_lazy, chain(network.parameters(), network.buffers()))):
            network(torch.zeros(2, game.layout(history).size))  # An input fixes their size.
    return network


def start_from(network: nn.Module, header: Header, policy: PolicyFile) -> None:
    """Gives the network that `header` describes a policy's weights, or says why they do not fit."""
    start, weights = policy.header, policy.weights
    if other := start.other_game(find_game(header.game, header.version)):
        raise InputError(f"init is a policy for {other}")
    start.check_start(header.plain())
    if start.observation != header.observation:  # It gains the history, and at first ignores it.
        weights = {name: np.zeros_like(array) for name, array in weights_of(network).items()}
        for name, array in policy.weights.items():
            weights[name][..., : array.shape[-1]] = array
    set_weights(network, weights)


@jitable
def no_secrets(s: State, out: State) -> None:
    """Writes nothing, for a game in which nothing is hidden."""


@cache
def encoder(
    game: Game, layout: Layout, write_features: Writer, write_secrets: Writer = no_secrets
) -> Callable[[Array, Array, Array], None]:
    """Compiles `encode(observations, states, out)`. With no states, the secrets are zeros.

    The features come from a state that holds only what was observed, so a policy cannot cheat.
    """
    encoding, state_type, input_type = game.encoding, game.rules.STATE, layout.dtype
    observation_type, state_size = encoding.OBSERVATION.dtype, state_type.itemsize

    @compiled
    def encode(vectors: Array, states: Array, out: Array) -> None:
        observations, inputs = vectors.view(observation_type), out.view(input_type)
        games, scratch = states.view(state_type), np.empty(state_size, np.uint8)
        seen = scratch.view(state_type)[0]
        for row in range(len(vectors)):
            for column in range(out.shape[1]):
                out[row, column] = 0
            scratch.fill(0)
            encoding.decode_observation(observations[row, 0], seen)
            write_features(seen, inputs[row, 0])
            if len(games):
                write_secrets(games[row, 0], inputs[row, 0])
        keep_alive(scratch)

    return encode
