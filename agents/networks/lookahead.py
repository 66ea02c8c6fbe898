"""A network's values as an agent that plans one move ahead."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.agents.networks.contract import check_shapes, evaluating
from zoobreak.agents.networks.critic import compiled_values, has_plain_critic
from zoobreak.agents.networks.policy import ModuleAgent, Policy
from zoobreak.agents.networks.softmax import probabilities_of
from zoobreak.agents.networks.state import device_of
from zoobreak.envs import States, make_simulator
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.views.states import check_states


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
        if device.type == "cpu" and has_plain_critic(module):  # It is several times faster.
            return compiled_values(module, states)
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
