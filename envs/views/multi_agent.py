"""What the two PettingZoo views share: named seats, their spaces and their results."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.views.base import OneGameView, Setup
from zoobreak.envs.views.checks import reset_script
from zoobreak.envs.views.spaces import Space

Info = dict[str, float]
_IMMUTABLE = {str, bool, int, type(None)}

# PettingZoo ships no types, so mypy would take its classes for `Any` and pass any misspelt
# attribute of a view. Other checkers read the library's source, and leave `MYPY` false.
MYPY = False
if MYPY:

    class ParallelEnv:
        num_agents: int
        max_num_agents: int
        unwrapped: Self

    class AECEnv:
        num_agents: int
        max_num_agents: int
        unwrapped: Self
        agent_selection: str

        def agent_iter(self, max_iter: int) -> Iterable[str]:
            raise NotImplementedError

        def _was_dead_step(self, action: Any) -> None: ...

else:
    from pettingzoo import AECEnv, ParallelEnv  # noqa: F401


class MultiAgentView(OneGameView):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.possible_agents = [seat_name(seat) for seat in range(self.games.options.num_players)]
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> Space:
        self._seat_of(agent)
        return self._spaces["observation", agent]

    def action_space(self, agent: str) -> Space:
        self._seat_of(agent)
        return self._spaces["action", agent]

    @property
    def observation_spaces(self) -> dict[str, Space]:
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @property
    def action_spaces(self) -> dict[str, Space]:
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies quickly, as tree search does so at every node.

        The generic way takes a hundred steps.
        """
        twin = memo[id(self)] = object.__new__(type(self))
        state = twin.__dict__ = vars(self).copy()
        copied = self._quick_copies()
        copied["games"] = memo.get(id(self.games)) or self.games.copy()
        state.update(copied)
        for name in state.keys() - copied.keys():  # such as what a user or a library has added
            if type(state[name]) not in _IMMUTABLE:
                state[name] = copy.deepcopy(state[name], memo)
        return twin

    def _quick_copies(self) -> dict[str, Any]:
        return {
            "_window": None,
            "_spaces": self._spaces.copy(),
            "metadata": self.metadata | {"render_modes": list(self.metadata["render_modes"])},
            "possible_agents": self.possible_agents.copy(),
            "agents": self.agents.copy(),
        }

    def _seat_number(self, seat: int | str) -> int:
        return self._seat_of(seat) if isinstance(seat, str) else super()._seat_number(seat)

    def _seat_of(self, agent: str) -> int:
        try:
            return self.possible_agents.index(agent)
        except ValueError:
            valid = ", ".join(self.possible_agents)
            raise InputError(f"unknown agent {quoted(agent)}. Valid choices: {valid}") from None

    def _deal(self, seed: int | None, options: object) -> None:
        script = reset_script(options, self.games)
        self._note_seed(self._seed_games(seed))
        self.games.deal(self.games.rows, script)
        self._dealt = True
        self.agents = self.possible_agents.copy()

    def _blank_infos(self) -> dict[str, Info]:
        info: Info = {"illegal_action": 0, "win_share": 0.0}
        if self.games.game.has_scores:
            info["score"] = 0
        return {agent: info.copy() for agent in self.possible_agents}

    def _final_results(self) -> tuple[dict[str, float], dict[str, Info]]:
        results = self.games.results(self.games.rows)
        offender = int(self.games.field("offender")[0])
        infos = self._blank_infos()
        for seat, info in enumerate(infos.values()):
            info["illegal_action"] = int(seat == offender)
            info["win_share"] = float(results.shares[0, seat])
            if "score" in info:
                info["score"] = int(results.scores[0, seat])
        return dict(zip(infos, results.rewards[0].tolist(), strict=True)), infos
