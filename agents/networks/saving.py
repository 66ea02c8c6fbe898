"""Storing an agent's network as a policy file that is known to play as the agent does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from zoobreak.agents.networks import contract, state
from zoobreak.agents.networks.files import Header, read_policy, write_policy
from zoobreak.agents.networks.lookahead import LookaheadAgent
from zoobreak.agents.networks.network import is_hooked, new_network
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.envs.engine.agent import Batch, unchecked
from zoobreak.envs.engine.game import Array, Game
from zoobreak.envs.engine.variants import RuleSets
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.factories import users_code

_MODULE_ALONE = "module_alone.safetensors"


def save_policy(
    agent: object, path: Path, game: Game, rule_sets: RuleSets, config: dict[str, Any] | None = None
) -> bool:
    """Writes a `ModuleAgent`'s policy file, and checks that it plays as the agent does.

    A module that neither `build` nor a factory made, or a built-in one that was altered, is stored
    under the name of its class. It loads with `network=module:function`.

    Gives False, with nothing written, for any other agent. If the file would play otherwise, it
    raises `InputError` and replaces nothing. A run gives its `config`, for people to read, and
    keeps such a file under another name.
    """
    agent = unchecked(agent)
    if not (isinstance(agent, ModuleAgent) and isinstance(agent.module, nn.Module)):
        return False
    about = {"game": game.name, "version": game.version, "options": rule_sets.shared.plain()}
    about |= {"variants": rule_sets.variants, "config": config or {}}
    about |= {"greedy": bool(agent.greedy), "observation": agent.observation}
    about["lookahead"] = isinstance(agent, LookaheadAgent)
    draft, cause = path.with_name(f".{path.name}.draft"), None
    try:
        with users_code("the network failed as its policy was saved"):
            ways = list(_ways_to_store(agent.module, about))  # Playing may change its state.
            positions = contract.trial_positions(ways[0][0])
            logits = contract.legal_logits(agent.module, positions)
            for header, weights, blank in ways:
                write_policy(draft, header, weights)
                if not (cause := _fault(draft, blank, agent, positions, logits)):
                    draft.replace(path)
                    return True
            if config:
                write_policy(path.with_name(_MODULE_ALONE), *ways[0][:2])
                cause = f"{cause}. Its module is in {_MODULE_ALONE}"
    finally:
        draft.unlink(missing_ok=True)
    raise InputError(f"the policy was not saved, as it would not play like the agent: {cause}")


def _ways_to_store(
    module: nn.Module, about: dict[str, Any]
) -> Iterator[tuple[Header, dict[str, Array], nn.Module]]:
    """Gives headers and weights, the plainest first, each with a module to load them into."""
    origin, device = getattr(module, state.ORIGIN, None), state.device_of(module)
    if origin:
        header = Header.read(origin | about)
        fresh = new_network(header).to(device).eval()
        if not header.is_built_in:
            yield header, state.weights_of(module, loose=False), fresh
            fresh = new_network(header).to(device).eval()
            yield header, state.without_loose_state_of(fresh, state.weights_of(module)), fresh
            return
        if _layers(module) == _layers(fresh):
            yield header, state.weights_of(module, loose=False), fresh
    kind = type(getattr(module, "_orig_mod", module))  # `torch.compile` wraps it.
    unknown = {"network": f"{kind.__module__}.{kind.__qualname__}", "width": 64, "depth": 2}
    yield Header.read(about | unknown), state.weights_of(module), module


def _layers(module: nn.Module) -> list[tuple[object, ...]]:
    """Lists what a user may have altered in each layer: its class, its hooks and its `forward`."""
    parts = (one for one in module.modules() if not hasattr(one, "_orig_mod"))
    return [(type(one), is_hooked(one)) for one in parts]


def _fault(
    path: Path, blank: nn.Module, agent: ModuleAgent, positions: Batch, logits: Array
) -> str | None:
    """Says why the policy in this file is not the agent's, or gives None if it is."""
    try:
        header, weights, _ = read_policy(path)
        if blank is not agent.module:  # Without a way to build another, only the file is checked.
            state.set_weights(blank, weights)
    except InputError as error:
        return str(error).removeprefix(f"{path}: ")
    replayed = logits if blank is agent.module else contract.legal_logits(blank, positions)
    if not contract.are_close(replayed, logits):
        return f"its network {contract.UNSTORED_STATE}"
    if type(agent).probabilities is not ModuleAgent.probabilities:
        stored = ModuleAgent(blank, agent.greedy, agent.observation)
        if header.lookahead:
            stored = LookaheadAgent(blank, header.game, version=header.version, **header.options)
        if not np.allclose(_answer(agent, positions), _answer(stored, positions), atol=1e-4):
            return f"{type(agent).__name__} has a `probabilities` of its own, which no file holds"
    return None


def _answer(agent: ModuleAgent, positions: Batch) -> Array:
    with seeded_noise(0):
        return agent.probabilities({key: rows.copy() for key, rows in positions.items()})
