"""Calling a network, and checking that it does what a network must."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.files import Header
from zoobreak.agents.networks.network import new_network, set_weights, weights_of
from zoobreak.agents.networks.runtime import seeded
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array, is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import users_code

#: A torch module, or any function like one: from observations to logits and values.
Module = Callable[[Tensor], tuple[Tensor, Tensor]]
_TRIAL_GAMES, _TRIAL_ROWS = 4, 61  # a prime, so that no other axis has this length by chance


def outputs_of(
    module: Module, observations: Array, actions: int, device: torch.device
) -> tuple[Array, Array]:
    """The logits and values, as float32 arrays of the caller's own."""
    with torch.no_grad():
        outputs = module(torch.from_numpy(observations).to(device))
    _check_shapes(outputs, observations, actions)
    logits, values = (output.float().numpy(force=True) for output in outputs)
    return np.ascontiguousarray(logits), values.copy()


def device_of(module: object) -> torch.device:
    tensors = chain(module.parameters(), module.buffers()) if isinstance(module, nn.Module) else ()
    return next((tensor.device for tensor in tensors), torch.device("cpu"))


@contextmanager
def evaluating(module: object) -> Iterator[None]:
    """Turns dropout and the like off for a while."""
    is_training = isinstance(module, nn.Module) and module.training
    parts = [part for part in module.modules() if part.training] if is_training else []  # type: ignore[attr-defined]
    for part in parts:
        part.training = False
    try:
        yield
    finally:
        for part in parts:
            part.training = True


def check_trainable(header: Header) -> None:
    """Builds a user's network, and tries it on positions from real games, forward and backward."""
    network, name = new_network(header), f"the network {header.network}"
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    if not weights or any(weight.dtype != torch.float32 for weight in weights):
        raise InputError(f"{name} must have parameters to train, and they must be float32")
    observations, actions = _trial_observations(header), find_game(header.game).rules.NUM_ACTIONS
    expected = _expected(observations.shape[1], actions)
    with seeded(0), users_code(f"{name} failed. {expected}"):
        with evaluating(network):
            outputs_of(network, observations[:1], actions, device_of(network))
        outputs = network.train()(torch.from_numpy(observations).to(device_of(network)))
        _check_shapes(outputs, observations, actions)
        if not all(output.isfinite().all() for output in outputs):
            raise InputError(f"{name} gives NaN or infinity. {expected}, all finite")
        if not outputs[0].requires_grad:
            raise InputError(f"{name} gives logits that have no gradient, so it cannot learn")
        (outputs[0].sum() + outputs[1].sum()).backward()
        if not all(w.grad is None or w.grad.isfinite().all() for w in weights):
            raise InputError(f"{name} has a gradient of NaN or infinity, and needs a finite one")
        _check_rebuilds(header, observations, actions)


def _check_rebuilds(header: Header, observations: Array, actions: int) -> None:
    """A policy file holds the state_dict alone, which must therefore make the network whole."""
    first, second = new_network(header, 0).eval(), new_network(header, 1).eval()
    set_weights(second, weights_of(first))
    logits = []
    for network in (first, second):
        with seeded(0):
            logits.append(outputs_of(network, observations.copy(), actions, device_of(network))[0])
    if not np.allclose(logits[0], logits[1], atol=1e-4):
        raise InputError(
            f"the network {header.network} keeps random numbers outside its state_dict, so its "
            "policy could not be loaded again. Keep them in a persistent register_buffer"
        )


def _trial_observations(header: Header) -> Array:
    game, seen = find_game(header.game, header.version), []
    games = GameBatch(game, game.options.read(header.options), _TRIAL_GAMES)
    games.seed(0)
    seated = SeatedAgents(games, [UniformPolicy()])
    seated.lineups[:] = 0
    seated.deal(games.rows)
    history = is_history(header.observation)
    seated.play(games.rows, lambda rows, *_: seen.append(games.observe(rows, history=history)[0]))
    observations: Array = np.concatenate(seen)
    return observations[np.linspace(0, len(observations) - 1, _TRIAL_ROWS, dtype=np.int64)]


def _check_shapes(outputs: object, observations: Array, actions: int) -> None:
    rows, size = observations.shape
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    found = [tuple(part.shape) if isinstance(part, Tensor) else type(part) for part in parts]
    if found != [(rows, actions), (rows,)]:
        raise InputError(
            f"{_expected(size, actions)}. With N = {rows}, this one gave {quoted(found)[1:-1]}"
        )


def _expected(size: int, actions: int) -> str:
    return (
        f"A network takes float32 observations of shape (N, {size}), and must return two tensors: "
        f"logits of shape (N, {actions}) and values of shape (N,)"
    )
