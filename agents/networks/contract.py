"""Calling a network, and checking that it does what a network must."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.files import POLICY_NAME, Header, read_policy, write_policy
from zoobreak.agents.networks.network import new_network
from zoobreak.agents.networks.runtime import seeded
from zoobreak.agents.networks.state import device_of, set_weights, weights_of
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array, is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import users_code

#: A torch module, or any function like one: from observations to logits and values.
Module = Callable[[Tensor], tuple[Tensor, Tensor]]
_TRIAL_GAMES, _TRIAL_ROWS = 4, 61  # a prime, so that no other axis has this length by chance
UNSTORED_STATE = (
    "plays by something that is neither in its state_dict nor in its modules' plain attributes, "
    "such as a closure, a global variable or a hook that its factory does not add. Keep what it "
    "learns in a register_buffer, or return it from get_extra_state"
)


def outputs_of(
    module: Module, observations: Array, actions: int, device: torch.device
) -> tuple[Array, Array]:
    """Gives the logits and values, as float32 arrays of the caller's own."""
    with torch.no_grad():
        outputs = module(torch.from_numpy(observations).to(device))
    check_shapes(outputs, observations, actions)
    logits, values = (output.float().numpy(force=True) for output in outputs)
    return np.ascontiguousarray(logits), values.copy()


@contextmanager
def evaluating(module: object) -> Iterator[None]:
    """Turns dropout and the like off for a while."""
    layers = module.modules() if isinstance(module, nn.Module) else ()
    parts = [part for part in layers if part.training]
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
    positions = trial_positions(header)
    observations, actions = positions["observation"], positions["action_mask"].shape[1]
    expected = _expected(observations.shape[1], actions)
    with seeded(0), users_code(f"{name} failed. {expected}"):
        with evaluating(network):
            outputs_of(network, observations[:1].copy(), actions, device_of(network))
        bystander = new_network(header).eval()
        untouched = weights_of(bystander)
        before = legal_logits(bystander, positions)
        outputs = network.train()(torch.tensor(observations, device=device_of(network)))
        check_shapes(outputs, observations, actions)
        if not all(output.isfinite().all() for output in outputs):
            raise InputError(f"{name} gives NaN or infinity. {expected}, all finite")
        if not outputs[0].requires_grad:
            raise InputError(f"{name} gives logits that have no gradient, so it cannot learn")
        (outputs[0].sum() + outputs[1].sum()).backward()
        if not all(w.grad is None or w.grad.isfinite().all() for w in weights):
            raise InputError(f"{name} has a gradient of NaN or infinity, and needs a finite one")
        _check_rebuilds(header, positions)
        set_weights(bystander, untouched)
        is_apart = are_close(before, legal_logits(bystander, positions))
        set_weights(bystander, _through_a_file(header, weights_of(network)))
        if not (is_apart and _play_alike(network, bystander, positions)):
            raise InputError(f"{name} could not be saved: it {UNSTORED_STATE}")


def _through_a_file(header: Header, weights: dict[str, Array]) -> dict[str, Array]:
    """What a file cannot hold must show before training, and not after it."""
    with (
        TemporaryDirectory() as folder,
        users_code(f"the network {header.network} cannot be saved"),
    ):
        write_policy(Path(folder, POLICY_NAME), header, weights)
        return read_policy(Path(folder)).weights


def _check_rebuilds(header: Header, positions: Batch) -> None:
    """Refuses a network that its state_dict does not make whole even before it has learned."""
    first, second = new_network(header, 0).eval(), new_network(header, 1).eval()
    set_weights(second, weights_of(first, loose=False))
    if not _play_alike(first, second, positions):
        raise InputError(
            f"the network {header.network} keeps random numbers outside its state_dict, or draws "
            "them from a generator that no seed reaches. Keep them in a persistent "
            "register_buffer, and draw them from torch's global generator"
        )


def _play_alike(one: Module, other: Module, positions: Batch) -> bool:
    return are_close(legal_logits(one, positions), legal_logits(other, positions))


def legal_logits(module: Module, positions: Batch) -> Array:
    """Gives the logits of the legal actions in play, always with the same noise."""
    observations, masks = positions["observation"].copy(), positions["action_mask"]
    with seeded(0), evaluating(module):
        logits, _ = outputs_of(module, observations, masks.shape[1], device_of(module))
    return logits[masks == 1]  # type: ignore[no-any-return]


def are_close(logits: Array, others: Array) -> bool:
    return np.allclose(logits, others, rtol=1e-4, atol=1e-4, equal_nan=True)


def trial_positions(header: Header) -> Batch:
    """Gives some positions from random games under the header's rules, and always the same."""
    game, sets, seen = find_game(header.game, header.version), header.rule_sets(), []
    games = GameBatch(game, sets.shared, _TRIAL_GAMES, variants=sets.each())
    games.seed(0)
    seated = SeatedAgents(games, [UniformPolicy()])
    seated.lineups[:] = 0
    seated.deal(games.rows)
    history = is_history(header.observation)
    seated.play(games.rows, lambda rows, *_: seen.append(games.observe(rows, history=history)))
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    rows = np.linspace(0, len(observations) - 1, _TRIAL_ROWS, dtype=np.int64)
    return {"observation": observations[rows], "action_mask": masks[rows]}


def check_shapes(outputs: object, observations: Array, actions: int) -> None:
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
