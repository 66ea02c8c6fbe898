"""The spaces of the PettingZoo views, made cheap to sample and to copy."""

from typing import Any

import numpy as np
from gymnasium import spaces

from zoobreak.envs.engine.game import Game

Space = spaces.Space[Any]
Key = tuple[str, str | None]  # "observation", "action" or "state", and whose it is
_MASK_DTYPE = np.dtype(np.int8)


class Discrete(spaces.Discrete):
    """Draws what Gymnasium's draws, whose masked `sample` takes longer than several steps.

    It has the same name, since some libraries tell spaces apart by the names of their classes.
    """

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        plain = type(mask) is np.ndarray and mask.dtype is _MASK_DTYPE and mask.shape == (self.n,)
        if plain and probability is None:
            legal = mask.nonzero()[0]
            if 0 < len(legal) == mask.tobytes().count(1):
                return legal[self.np_random.integers(len(legal))]
        return super().sample(mask, probability)


Actions = Discrete  # the name in models that Stable-Baselines3 saved with earlier releases


class Spaces(dict[Key, Space]):
    """Builds each space at its first use. A copy keeps only the states of their generators."""

    def __init__(self, game: Game, history: bool) -> None:
        self._game, self._history = game, history
        self._parts: dict[tuple[Key, int], Space] = {}  # each has a generator of its own
        self._inherited: dict[tuple[Key, int], Any] = {}  # their states when this was copied

    def __missing__(self, key: Key) -> Space:
        space = self[key] = self._build(key[0])
        inner = space.spaces.values() if isinstance(space, spaces.Dict) else ()
        for index, part in enumerate([space, *inner]):
            self._parts[key, index] = part
            if (key, index) in self._inherited:
                part.np_random.bit_generator.state = self._inherited[key, index]
        return space

    def copy(self) -> "Spaces":
        twin = Spaces(self._game, self._history)
        twin._inherited = states = self._inherited.copy()
        for name, part in self._parts.items():
            if part._np_random is not None:
                states[name] = part._np_random.bit_generator.state
        return twin

    def _build(self, kind: str) -> Space:
        layout, actions = self._game.layout(self._history), self._game.rules.NUM_ACTIONS
        if kind == "action":
            return Discrete(actions)
        if kind == "state":
            return self._game.state_layout.space()
        mask = spaces.Box(0, 1, (actions,), np.int8)
        return spaces.Dict({"observation": layout.space(), "action_mask": mask})
