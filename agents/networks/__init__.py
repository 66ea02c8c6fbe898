"""Networks, and policies with their files. Torch is imported only when a network is needed."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoobreak.agents.loaded import warn_if_untrained
from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, Header, read_header, read_policy
from zoobreak.agents.networks.pretrained import find_policy
from zoobreak.envs.engine.game import is_history
from zoobreak.envs.engine.registry import as_keywords, find_game
from zoobreak.envs.engine.variants import Variants, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, printable, quoted, within
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import PathLike, check_writable
from zoobreak.envs.inputs.names import choose

if TYPE_CHECKING:
    from torch import nn

    from zoobreak.agents.networks.lookahead import LookaheadAgent
    from zoobreak.agents.networks.policy import ModuleAgent

__all__ = ["LookaheadAgent", "ModuleAgent", "build", "load", "save"]
_NEEDING_TORCH = {"LookaheadAgent": "lookahead", "ModuleAgent": "policy"}
_SIZES = {"width": 64, "depth": 2}


def build(
    name: str | None,
    game: str,
    *,
    width: int | None = None,
    depth: int | None = None,
    observation: str = "current",
    init: PathLike | None = None,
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
            "module:function,key=value", called as `factory(game, rules, key=value)`. It is tried
            on real positions first, and refused if it could not be trained or saved. None
            stands for the network of `init`, or else for "default".
        game: The game's name.
        width: Units in a hidden layer of a built-in network. By default 64, or that of `init`.
        depth: Hidden layers of a built-in network. By default 2, or that of `init`.
        observation: What the network sees: "current", or "history" for perfect recall.
        init: A policy file, a run folder or "pretrained", whose weights it starts from. They must
            fit. A built-in network that was trained without perfect recall can go on with it.
        version: The game's version.
        **rules: The game's options.
    """
    from zoobreak.agents.networks.contract import check_trainable
    from zoobreak.agents.networks.network import start_from, unseeded_network

    found = find_game(game, version)
    options = found.options.from_keywords(rules, found.name)
    task = {"game": found.name, "version": found.version, "options": options.plain()}
    task["observation"] = "history" if is_history(observation) else "current"
    wanted = _read_network(DEFAULT if name is None else name, {"width": width, "depth": depth})
    if init is not None:
        path, own = find_policy(init, game, as_keywords(found, options))
        start, named = read_policy(path), own if name is None else wanted["network"]
        if own and split_settings(own)[0] != split_settings(str(named))[0]:
            raise InputError(f"init names the network {quoted(own)}, not {quoted(name)}")
        with within("init"):
            wanted["network"] = start.header.trusted(named, "give network=")
        wanted = start.header.model_dump(include={*_SIZES}) | wanted
    header = Header.read(task | {"greedy": False, "config": {}} | _SIZES | wanted)
    if not header.is_built_in:
        check_trainable(header)
    module = unseeded_network(header).float() if header.is_built_in else unseeded_network(header)
    if init is not None:
        start_from(module, header, start)
    return module


def load(
    name: PathLike, game: str | None = None, *, network: str | None = None, **rules: Any
) -> "nn.Module":
    """Loads a policy's torch module, critic included: `module(observation) -> (logits, values)`.

    Each call gives a new module, in evaluation mode, which you may change and train further. In
    Pingvasion, the values of PPO's default network are sound only if it had `secret_critic=false`.

    Args:
        name: A policy file, a run folder, or "pretrained".
        game: The game's name. Only "pretrained" needs it.
        network: For a network of your own, the "module:function" that builds it, since a file
            never imports code by itself. It may also follow the name: "runs/x,network=mine:build".
        **rules: The game's options, which choose among the policies of "pretrained". A warning
            says so if the policy was trained for others.
    """
    from zoobreak.agents.networks.policy import load_policy

    path, own = find_policy(name, game, rules)
    if own and network:
        raise InputError("network is given twice: by itself, and after the policy's name")
    header = read_header(path)
    found = find_game(game or header.game, rules.pop("version", header.version))
    policy = load_policy(found, str(path), network=own or network)
    if given := found.options.with_known_keywords(rules):
        options = found.options.read(header.options | given, found.name)
        warn_if_untrained(str(name), policy.trained_rules, options)
    vars(policy.module).pop("is_sealed", None)  # Its new owner may hook or change it.
    return policy.module


def save(
    agent: "ModuleAgent",
    path: PathLike,
    game: str,
    *,
    variants: Variants = None,
    version: int = 0,
    **rules: Any,
) -> None:
    """Writes a `ModuleAgent` as a policy file, which `agents.load` and `networks.load` open.

    A file that would not play as the agent does is refused, and replaces nothing.

    Args:
        agent: A `ModuleAgent` of a torch module, or a loaded policy.
        path: The file to write, such as "mine.safetensors".
        game: The game's name.
        variants: The sets of rules that it was trained on, each on top of `**rules`.
        version: The game's version.
        **rules: The options that it was trained with.
    """
    from zoobreak.agents.networks.saving import save_policy

    found = find_game(game, version)
    rule_sets = read_rule_sets(
        found, found.options.with_known_keywords(rules), variants, found.name
    )
    check_writable(Path(path))
    if not save_policy(agent, Path(path), found, rule_sets):
        raise InputError(f"save takes ModuleAgent(module) of a torch module, not {quoted(agent)}")


def _read_network(name: str, sizes: dict[str, int | None]) -> dict[str, Any]:
    """Gives a header's `network`, and the sizes that are given. They may follow a built-in name."""
    head, settings = split_settings(name) if isinstance(name, str) else (name, {})
    sizes = {key: size for key, size in sizes.items() if size is not None}
    given = [key for key in sizes if sizes[key] != _SIZES[key]]
    if isinstance(head, str) and is_factory(head):
        for key in given:
            warnings.warn(
                f"{key} has no effect on the network {printable(name)}. A factory takes its "
                "settings after commas, as in mine:build,width=128",
                stacklevel=3,
            )
        return {"network": name.strip()}
    head = choose(head, BUILT_IN, "network", "or module:function")
    named = {choose(key, _SIZES, f"setting of {head}"): value for key, value in settings.items()}
    for key in filter(named.__contains__, given):
        raise InputError(f"{key} is given twice: by itself, and after the network's name")
    return {"network": head, **sizes, **named}


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _NEEDING_TORCH:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_NEEDING_TORCH[name]}"), name)
