"""What the two PettingZoo views share: named seats, their spaces and their results."""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from envs._engine.core import Core
from envs._input.errors import InputError, quoted
from envs._input.models import whole_number
from envs.views.base import OneGameView
from envs.views.checks import reset_script

Info = dict[str, float]
_SHARED = (str, bool, int, type(None))


class SeatsView(OneGameView):
    def __init__(self, core: Core, render_mode: str | None) -> None:
        self._spaces: dict[tuple[str, str], spaces.Space[Any]] = {}
        self._space_generators: dict[tuple[str, str], Any] = {}
        super().__init__(core, render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(core.options.num_players)]
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces.get(("observation", agent)) or self._new_space("observation", agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces.get(("action", agent)) or self._new_space("action", agent)

    @property
    def observation_spaces(self) -> dict[str, spaces.Space[Any]]:
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @property
    def action_spaces(self) -> dict[str, spaces.Space[Any]]:
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    def resample(self, seat: int | str, seed: int | None = None) -> Self:
        """A copy that looks the same to `seat`, with hidden cards and coming luck drawn afresh."""
        self._require_reset("resample")
        if isinstance(seat, str):
            seat = self._seat_of(seat)
        seat = whole_number("seat", seat, 0, len(self.possible_agents) - 1)
        twin = copy.deepcopy(self)
        if not self._core.field("over")[0]:
            twin._core = self._core.resampled(seat, seed)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Tree search copies at every node, so spaces are only rebuilt when they are asked for."""
        twin = memo[id(self)] = object.__new__(type(self))
        state = vars(self).copy()
        state["_core"], state["_screen"] = self._core.copy(), None
        state["_spaces"], state["_space_generators"] = {}, self._generator_states()
        for name, value in vars(self).items():
            if type(value) in _SHARED or state[name] is not value or name == "state_space":
                continue
            state[name] = self._copy_attribute(name, value, memo)
        twin.__dict__ = state
        return twin

    def _copy_attribute(self, name: str, value: Any, memo: dict[int, Any]) -> Any:
        flat = name in ("agents", "possible_agents", "metadata")
        return value.copy() if flat else copy.deepcopy(value, memo)

    def _generator_states(self) -> dict[tuple[str, str], Any]:
        states = self._space_generators.copy()
        for key, space in self._spaces.items():
            states[key] = [
                part._np_random and part._np_random.bit_generator.state for part in _parts(space)
            ]
        return states

    def _new_space(self, kind: str, agent: str) -> spaces.Space[Any]:
        self._seat_of(agent)
        actions = self._core.game.rules.NUM_ACTIONS
        space: spaces.Space[Any] = spaces.Discrete(actions)
        if kind == "observation":
            vector = self._core.game.encoding.OBSERVATION.space()
            mask = spaces.Box(0, 1, (actions,), np.int8)
            space = spaces.Dict({"observation": vector, "action_mask": mask})
        states = self._space_generators.pop((kind, agent), ())
        for part, state in zip(_parts(space), states, strict=False):
            if state:
                part.np_random.bit_generator.state = state
        self._spaces[kind, agent] = space
        return space

    def _seat_of(self, agent: str) -> int:
        try:
            return self.possible_agents.index(agent)
        except ValueError:
            valid = ", ".join(self.possible_agents)
            raise InputError(f"unknown agent {quoted(agent)}. Valid choices: {valid}") from None

    def _deal(self, seed: int | None, options: object) -> None:
        script = reset_script(options, self._core)
        if seed is not None:
            self._core.seed(seed)
        self._core.deal(self._core.rows, script)
        self._dealt = True
        self.agents = self.possible_agents.copy()

    def _blank_infos(self) -> dict[str, Info]:
        info: Info = {"illegal_action": 0, "win_share": 0.0}
        if self._core.game.has_scores:
            info["score"] = 0
        return {agent: info.copy() for agent in self.possible_agents}

    def _final_results(self) -> tuple[dict[str, float], dict[str, Info]]:
        results = self._core.results(self._core.rows)
        offender = int(self._core.field("offender")[0])
        infos = self._blank_infos()
        for seat, info in enumerate(infos.values()):
            info["illegal_action"] = int(seat == offender)
            info["win_share"] = float(results.shares[0, seat])
            if "score" in info:
                info["score"] = int(results.scores[0, seat])
        return dict(zip(infos, results.rewards[0].tolist(), strict=True)), infos


def _parts(space: spaces.Space[Any]) -> list[spaces.Space[Any]]:
    return [space, *space.spaces.values()] if type(space) is spaces.Dict else [space]
