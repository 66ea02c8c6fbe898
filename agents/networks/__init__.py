"""Networks, and policies with their files. Torch is imported only when a network is needed."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from zoobreak.agents.networks.files import BUILT_IN, Header
from zoobreak.envs.engine.game import is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.names import choose

if TYPE_CHECKING:
    from torch import nn

    from zoobreak.agents.networks.lookahead import LookaheadAgent
    from zoobreak.agents.networks.policy import ModuleAgent

__all__ = ["LookaheadAgent", "ModuleAgent", "build"]
_NEEDING_TORCH = {"LookaheadAgent": "lookahead", "ModuleAgent": "policy"}
_SIZES = {"width": 64, "depth": 2}


def build(
    name: str,
    game: str,
    *,
    width: int = 64,
    depth: int = 2,
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> "nn.Module":
    """Builds a network as a torch module: `module(observation) -> (logits, values)`.

    Like any torch module, it draws its first weights from torch's global generator. It remembers
    how it was built, so a method's `ModuleAgent` of it is saved as a policy that loads again.

    Args:
        name: "default" is the game's own network, on hand-made features. It takes only real
            observations, and rows of zeros as padding. "mlp" is plain layers on the raw
            observation, and "sb3" has the layers of Stable-Baselines3's `MlpPolicy`. Your own is
            "module:factory,key=value", called as `factory(game, rules, key=value)`. It is tried
            on real positions first, and refused if it could not be trained or saved.
        game: The game's name.
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        observation: What the network sees: "current", or "history" for perfect recall.
        version: The game's version.
        **rules: The game's options.
    """
    from zoobreak.agents.networks.contract import check_trainable
    from zoobreak.agents.networks.network import unseeded_network

    found = find_game(game, version)
    task = {"game": found.name, "version": found.version, "greedy": False, "config": {}}
    task["options"] = found.options.from_keywords(rules, found.name).plain()
    task["observation"] = "history" if is_history(observation) else "current"
    header = Header.read(task | _read_network(name, {"width": width, "depth": depth}))
    if header.is_built_in:
        return unseeded_network(header).float()
    check_trainable(header)
    return unseeded_network(header)


def _read_network(name: str, sizes: dict[str, int]) -> dict[str, Any]:
    """Gives a header's `network`, `width` and `depth`. Sizes may follow a built-in's name."""
    head, settings = split_settings(name) if isinstance(name, str) else (name, {})
    given = [key for key in sizes if sizes[key] != _SIZES[key]]
    if isinstance(head, str) and is_factory(head):
        for key in given:
            warnings.warn(
                f"{key} has no effect on the network {printable(name)}. A factory takes its "
                "settings after commas, as in mine:build,width=128",
                stacklevel=3,
            )
        return {"network": name.strip(), **_SIZES}
    try:
        head = choose(head, BUILT_IN, "network")
    except InputError as error:
        raise InputError(f"{error}, or module:factory") from None
    named = {choose(key, _SIZES, f"setting of {head}"): value for key, value in settings.items()}
    for key in filter(named.__contains__, given):
        raise InputError(f"{key} is given twice: by itself, and after the network's name")
    return {"network": head, **sizes, **named}


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _NEEDING_TORCH:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_NEEDING_TORCH[name]}"), name)
