"""The turn-based PettingZoo view."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from zoobreak.envs.engine.batch import SINGLETONS
from zoobreak.envs.engine.counting import count_moves_of_any_seat
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.views.base import Setup
from zoobreak.envs.views.checks import one_action
from zoobreak.envs.views.multi_agent import AECEnv, MultiAgentView

_USUAL_TYPES = (int, np.int64)


class AECView(MultiAgentView, AECEnv):
    """The game of `make`, which is also a PettingZoo `AECEnv`."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.metadata["is_parallelizable"] = False  # envs.make_parallel is the parallel view

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._deal(seed, options)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos = self._blank_infos()
        self._skip_agent_selection = None
        self.agent_selection = self.possible_agents[self.games.turn()[0]]
        self._show_if_human()

    def observe(self, agent: str) -> dict[str, Array]:
        if not self._dealt:
            self._require_reset("observe")
        seats = SINGLETONS[self._seat_of(agent)]
        vectors, masks = self.games.observe(self.games.rows, seats, False, self._history)
        return {"observation": vectors[0], "action_mask": masks[0]}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, float]]:
        if not self.agents:
            raise self._no_game("last")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        self._require_reset("agent_iter")
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise self._no_game("step")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._leave(action)
            return
        games = self.games
        if type(action) not in _USUAL_TYPES or not 0 <= action < len(SINGLETONS):
            action = one_action(action, games)  # Else the step's own check of the range is enough.
        count_moves_of_any_seat(games.step(games.rows, SINGLETONS[action]))
        seat, over = games.turn()
        self.agent_selection = self.possible_agents[0 if over else seat]
        if over:
            self.rewards, self.infos = self._final_results()
            self._cumulative_rewards = self.rewards.copy()
            self.terminations = dict.fromkeys(self.agents, True)
        if self.render_mode:
            self._show_if_human()

    def _leave(self, action: Any) -> None:
        if action is not None:
            raise InputError("the game is over: each seat's last step takes None as its action")
        for agent in self.agents:  # If a wrapper ended one seat, the others cannot play on.
            self.truncations[agent] |= not self.terminations[agent]
        self._was_dead_step(None)

    def _quick_copies(self) -> dict[str, Any]:
        copies = super()._quick_copies()
        if self._dealt:
            copies["rewards"] = self.rewards.copy()
            copies["_cumulative_rewards"] = self._cumulative_rewards.copy()
            copies["terminations"] = self.terminations.copy()
            copies["truncations"] = self.truncations.copy()
            copies["infos"] = {agent: info.copy() for agent, info in self.infos.items()}
        return copies
