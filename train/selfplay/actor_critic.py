"""A game's network as a Stable-Baselines3 policy."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor

from agents.networks.network import Network
from train.selfplay.optimizer import Muon

_MASKED_LOGIT = -1e9


class ActorCritic(MaskableActorCriticPolicy):
    def __init__(
        self, observation_space: Any, action_space: Any, lr_schedule: Any, network: Network
    ) -> None:
        BasePolicy.__init__(self, observation_space, action_space)  # builds no layers
        self.network = network
        self.optimizer = Muon(network.parameters(), lr_schedule(1))

    def evaluate_actions(  # type: ignore[override]
        self, obs: tuple[Tensor, Tensor], actions: Tensor, action_masks: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """One masked log-softmax, several times faster than `MaskableCategorical`."""
        features, secrets = obs
        logits, summary = self.network(features)
        masked = torch.add(logits, 1 - action_masks.float(), alpha=_MASKED_LOGIT)
        log_probs = masked.log_softmax(dim=1)
        entropy = -(masked.softmax(dim=1) * log_probs).sum(dim=1)
        chosen = log_probs.gather(1, actions[:, None])[:, 0]
        return self.network.value(summary, secrets), chosen, entropy
