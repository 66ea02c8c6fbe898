"""The agents of a match as they are seated. A policy's kernel takes its place, for speed."""

import sys
from contextlib import AbstractContextManager

from zoobreak.agents.evaluation.matches import Match
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.envs.engine.agent import CheckedAgent, deciding, unchecked
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.seating import distinct


class Players:
    """Holds each agent once. A kernel keeps the weights that its policy has now."""

    def __init__(self, match: Match) -> None:
        agents, self.lineup = distinct(match.lineup)
        self.agents = [_StandIn(agent) if _has_kernel(agent) else agent for agent in agents]


def is_compiled(match: Match) -> bool:
    """Says whether all agents are quick, safe for threads, and draw from no global generator."""
    return all(
        getattr(unchecked(agent), "answers_in_parts", False) is True or _has_kernel(agent)
        for agent in distinct(match.lineup)[0]
    )


def _has_kernel(agent: LoadedAgent) -> bool:
    if "zoobreak.agents.networks.policy" not in sys.modules:  # It is no policy, so spare torch.
        return False
    from zoobreak.agents.networks.kernel_agent import has_kernel

    return has_kernel(agent)


class _StandIn(CheckedAgent):
    """Answers by a kernel for a loaded agent, which still counts each decision."""

    def __init__(self, agent: LoadedAgent) -> None:
        from zoobreak.agents.networks.kernel_agent import KernelAgent

        self._agent, self.unwrapped = agent, KernelAgent(unchecked(agent))
        self.probabilities = self.unwrapped.probabilities

    def _deciding(self, masks: Array) -> AbstractContextManager[None]:
        return deciding(self._agent, masks)

    @property
    def plays_any_rules(self) -> bool:
        return self._agent.plays_any_rules

    def warn_of_other_rules(self, game: Game, *played: Options) -> None:
        self._agent.warn_of_other_rules(game, *played)
