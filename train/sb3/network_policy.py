"""Any network that gives logits and values, as a policy of MaskablePPO."""

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy for MaskablePPO that adds no layers to a network, and keeps its first weights.

    Use it as `MaskablePPO(NetworkPolicy, env, policy_kwargs={"network": module})`, with a module
    that gives logits and values, as those of `networks.build` and `networks.load` do.
    """

    def __init__(self, *arguments: Any, network: nn.Module, **settings: Any) -> None:
        settings.update(net_arch=[], ortho_init=False)
        super().__init__(*arguments, **settings)
        self.mlp_extractor = _LogitsAndValues(network)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        # MaskablePPO sets the learning rate before each update.
        self.optimizer = self.optimizer_class(network.parameters(), **self.optimizer_kwargs)


class _LogitsAndValues(nn.Module):
    """Gives logits and values where the library expects the last hidden layers."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observation.clone())  # It may write into what it is given.
        return logits.float(), values.float()[:, None]

    def forward_actor(self, observation: Tensor) -> Tensor:
        return self.forward(observation)[0]

    def forward_critic(self, observation: Tensor) -> Tensor:
        return self.forward(observation)[1]
