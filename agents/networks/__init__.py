"""Networks, and policies with their files. Torch is imported only when a network is needed."""

from typing import TYPE_CHECKING, Any

from zoobreak.agents.networks.files import BUILT_IN, Header
from zoobreak.envs.engine.game import is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.names import choose

if TYPE_CHECKING:
    from torch import nn

    from zoobreak.agents.networks.policy import ModuleAgent

__all__ = ["ModuleAgent", "build"]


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
    """The network "default" or "mlp", as a module: `module(observation) -> (logits, values)`.

    Like any torch module, it draws its first weights from torch's global generator.
    """
    from zoobreak.agents.networks.network import built_in_network

    found = find_game(game, version)
    task = {"game": found.name, "version": found.version, "greedy": False, "config": {}}
    task["options"] = found.options.from_keywords(rules, found.name).plain()
    task["observation"] = "history" if is_history(observation) else "current"
    network = {"network": choose(name, BUILT_IN, "network"), "width": width, "depth": depth}
    return built_in_network(Header.read(task | network)).float()


if not TYPE_CHECKING:

    def __getattr__(name):
        if name != "ModuleAgent":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from zoobreak.agents.networks.policy import ModuleAgent

        return ModuleAgent
