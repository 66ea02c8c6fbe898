"""A network's values as an agent that plans one move ahead."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any, TypeGuard, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.contract import check_shapes, evaluating
from zoobreak.agents.networks.kernels.layers import Gradients, Layer, activations, as_group
from zoobreak.agents.networks.network import FeatureNetwork, is_hooked, note_use
from zoobreak.agents.networks.policy import ModuleAgent, Policy
from zoobreak.agents.networks.softmax import probabilities_of
from zoobreak.agents.networks.state import device_of
from zoobreak.envs import States, make_simulator
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Game
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.simulating import simulator_loops
from zoobreak.envs.engine.threads import in_parallel
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.views.states import check_states

T = TypeVar("T")
_CHUNK = 512  # states at a time, whose activations stay in the processor's cache


class LookaheadAgent(ModuleAgent):
    """An agent that tries each move, sums exactly over the chance after it, and plays the best.

    Its module judges the positions that this leads to, and its logits are not used. It plays
    cooperative games in which nothing is hidden, under the rules that its observations show.

    Args:
        module: A network as `ModuleAgent` takes it. Its values are the team's expected reward.
        game: The game's name.
        version: The game's version.
        **rules: The game's options.
    """

    module: nn.Module

    def __init__(self, module: nn.Module, game: str, *, version: int = 0, **rules: Any) -> None:
        super().__init__(module, greedy=True)
        self._simulator = make_simulator(game, 0, version=version, **rules)
        found = find_game(game, version)
        if found.has_secrets or not found.options.from_keywords(rules, found.name).cooperative:
            raise InputError(
                "planning one move ahead on a team's value needs a cooperative game in which "
                f"nothing is hidden, such as voila_lours with mode=cooperative. {found.name} is "
                "not one with these rules"
            )

    def probabilities(self, observation: Observation) -> Array:
        """Gives all probability to the first of the best actions.

        Args:
            observation: The `observation` and `action_mask` of one seat, or of a batch.
        """
        vectors = np.atleast_2d(observation["observation"])
        masks = np.atleast_2d(observation["action_mask"]).astype(bool).view(np.int8)
        values, (free,) = np.zeros(masks.shape, np.float32), np.nonzero(masks.sum(axis=1) > 1)
        states = self._simulator.sample({"observation": vectors[free], "action_mask": masks[free]})
        rows, actions = np.nonzero(masks[free])
        after = self._simulator.apply(states[rows], actions)
        is_new = np.ones(len(after), bool)  # Neighbouring actions often have the same effect.
        is_new[1:] = (after._packed[1:] != after._packed[:-1]).any(axis=1)
        values[free[rows], actions] = self.expected_rewards(after[is_new])[is_new.cumsum() - 1]
        probabilities = probabilities_of(values, masks, greedy=True, tie=0.0)
        return probabilities.reshape(np.shape(observation["action_mask"]))

    def expected_rewards(self, states: States) -> Array:
        """Gives the team's expected final reward in each state, of shape (N,).

        That is the reward where the game has ended, the mean over all outcomes where chance is
        awaited, and the module's value at a decision.

        Args:
            states: Any states of the game, such as those that `Simulator.apply` gives.
        """
        check_states(states, self._simulator._kind)
        chance = states.chance
        chance[~states.awaits_chance, 0] = 1  # Such a state passes through `resolve` as it is.
        rows, outcomes = np.divmod(np.flatnonzero(chance > 0), self._simulator.num_outcomes)
        later = self._simulator.resolve(states[rows], outcomes)
        rewards, ended, deeper = np.empty(len(later)), later.terminated, later.awaits_chance
        rewards[ended] = later[ended].rewards[:, 0]
        if deeper.any():
            rewards[deeper] = self.expected_rewards(later[deeper])
        with evaluating(self.module), torch.no_grad():
            rewards[~(ended | deeper)] = self.values(later[~(ended | deeper)]).cpu().numpy()
        if not np.isfinite(rewards).all():
            raise FloatingPointError("the network gives NaN or infinity as a value")
        return np.bincount(rows, chance[rows, outcomes] * rewards, len(states)).astype(float)

    def values(self, states: States) -> Tensor:
        """Gives the module's own values, of shape (N,) and with their gradient, to train them.

        Args:
            states: States that are at a decision.
        """
        check_states(states, self._simulator._kind)
        module, device = self.module, device_of(self.module)
        if device.type == "cpu" and _has_plain_critic(module):  # It is several times faster.
            return _compiled_values(module, states)
        if not len(states):
            return torch.zeros(0, device=device)
        with torch.autocast(device.type, enabled=False):
            outputs = module(torch.from_numpy(observations := states.observation).to(device))
        check_shapes(outputs, observations, self._simulator.num_actions)
        return outputs[1].float()  # type: ignore[no-any-return]


class LookaheadPolicy(LookaheadAgent):
    """The agent of a policy file that plans ahead."""

    def __init__(self, policy: Policy) -> None:
        header = policy.file.header
        if not policy.greedy:
            raise InputError("this policy plays the best move that it finds, so it cannot sample")
        super().__init__(policy.module, header.game, version=header.version, **header.options)
        self._policy, self.provenance = policy, policy.provenance
        self.trained_rules = policy.trained_rules

    def __reduce__(self) -> tuple[Any, ...]:
        return LookaheadPolicy, (self._policy,)


def _has_plain_critic(module: nn.Module) -> TypeGuard[FeatureNetwork]:
    """Says whether its value comes from unaltered ReLU `layers` and a linear `critic`."""
    if type(module).__base__ is not FeatureNetwork or not hasattr(module, "layers"):
        return False  # A subclass of a game's network may compute anything.
    layers = _layers(module)
    return all(map(_is_plain, layers)) and not any(map(is_hooked, [module, *layers]))


def _compiled_values(module: FeatureNetwork, states: States) -> Tensor:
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
