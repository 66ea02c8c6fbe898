"""The PettingZoo view in which one step is one stage."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from zoobreak.envs.engine.batch import SINGLETONS
from zoobreak.envs.engine.counting import count_moves_of_any_seat
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.views.checks import one_action
from zoobreak.envs.views.multi_agent import Info, MultiAgentView, ParallelEnv

Observations = dict[str, dict[str, Array]]
Flags = dict[str, bool]


class ParallelView(MultiAgentView, ParallelEnv):
    """The game of `make_parallel`, which is also a PettingZoo `ParallelEnv`."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Info]]:
        self._deal(seed, options)
        infos = self._blank_infos()
        return self._look(infos), infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, dict[str, Info]]:
        if not self.agents:
            raise self._no_game("step")
        games = self.games
        with games.transaction():
            moves = [games.step(games.rows, SINGLETONS[a]) for a in self._in_seat_order(actions)]
        count_moves_of_any_seat(sum(moves))
        over = games.turn()[1]
        if over:
            rewards, infos = self._final_results()
            self.agents = []
        else:
            rewards, infos = dict.fromkeys(self.agents, 0.0), self._blank_infos()
        observations = self._look(infos)
        return observations, rewards, dict.fromkeys(infos, over), dict.fromkeys(infos, False), infos

    def observe(self, agent: str) -> dict[str, Array]:
        """Returns what the latest step gave a seat, or what it holds in a resampled game.

        Args:
            agent: The seat's name.
        """
        self._require_reset("observe")
        self._seat_of(agent)
        return self._observations()[0][agent]

    def _in_seat_order(self, actions: Mapping[str, Any]) -> list[int]:
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict by agent, not {quoted(actions)}")
        by_seat = {
            self._seat_of(agent): one_action(action, self.games)
            for agent, action in actions.items()
            if action is not None
        }
        missing = [self.possible_agents[seat] for seat in self._acting if seat not in by_seat]
        if missing:
            raise InputError(f"an action is missing for {', '.join(missing)}")
        return [by_seat[seat] for seat in self._acting]

    def _look(self, infos: dict[str, Info]) -> Observations:
        """Returns each seat's observation. Notes who acts, in `infos` too."""
        observations, acting = self._observations()
        self._acting: list[int] = np.flatnonzero(acting).tolist()
        for info, acts in zip(infos.values(), acting, strict=True):
            info["acting"] = int(acts)
        self._show_if_human()
        return observations

    def _observations(self) -> tuple[Observations, Array]:
        seats = np.arange(len(self.possible_agents))
        vectors, masks = self.games.observe(
            np.zeros_like(seats), seats, simultaneous=True, history=self._history
        )
        acting = np.asarray(masks.any(axis=1))
        masks[~acting, 0] = 1
        return {
            agent: {"observation": vector, "action_mask": mask}
            for agent, vector, mask in zip(self.possible_agents, vectors, masks, strict=True)
        }, acting
