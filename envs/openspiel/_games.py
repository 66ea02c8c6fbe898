"""The two games for OpenSpiel."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from zoobreak.envs import pingvasion, voila_lours
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Options
from zoobreak.envs.engine.loops import as_state, loops_for
from zoobreak.envs.engine.observations import decoded, other_rules
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.engine.wording import listed
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.pingvasion.display.text import card_name
from zoobreak.envs.pingvasion.history import OBSERVATION, imagine
from zoobreak.envs.pingvasion.options import MAX_PLAYERS, MIN_PLAYERS, PingvasionOptions
from zoobreak.envs.pingvasion.rules import FORFEIT_MARGIN, MAX_STEPS, STATE
from zoobreak.envs.voila_lours.options import MAX_KEEPERS
from zoobreak.envs.voila_lours.rules import Outcome

from ._game import SpielGame
from ._state import SpielState

_HISTORY_FIELDS = OBSERVATION.dtype
_KEYS = 2**53  # as many as a float in [0, 1) tells apart


class SpielPingvasion(SpielGame):
    engine, players = pingvasion.GAME, (MIN_PLAYERS, MAX_PLAYERS)

    @staticmethod
    def utility(options: Options) -> Any:
        return pyspiel.GameType.Utility.ZERO_SUM

    @staticmethod
    def limit(options: PingvasionOptions) -> float:
        return -FORFEIT_MARGIN if options.reward == "margin" else 1.0

    @staticmethod
    def outcome_name(outcome: int) -> str:
        return f"deal {card_name(outcome)}"

    def new_initial_state(self) -> SpielState:
        return PingvasionState(self)

    def state_from_observation(self, observation: Observation, seed: int = 0) -> SpielState:
        """Returns a state in which player 0 is to move, and knows just what is observed.

        Args:
            observation: The dict of a seat that is to move, with `observation="history"`.
            seed: Draws the cards that the seat has not seen.
        """
        seen, _, to_move = decoded(observation, self.engine)
        if seen.dtype != _HISTORY_FIELDS or not to_move:
            raise InputError("this needs the observation='history' of a seat that is to move")
        vector = np.array(seen, ndmin=1).view(np.float32)
        if other := other_rules(vector[None], self.engine, self.options):
            raise InputError(f"the observation differs from {self} in {listed(other)}")
        world, actions = np.zeros_like(self.blank), np.zeros(MAX_STEPS, np.uint8)
        as_state(self.engine, world).key = checked_seed(seed)
        if not _imagine(vector, world, actions):
            raise InputError("the observation has a history that no game gives")
        return _replayed(self, world, actions)


class PingvasionState(SpielState):
    def __str__(self) -> str:
        """Tells states apart for OpenSpiel, which the board would not, as it hides the piles."""
        s = self.position()
        lines = ["Pingvasion, dealing" if self.is_chance_node() else super().__str__()]
        lines.append("Dealt: " + ", ".join(map(card_name, s.deck[: s.dealt].tolist())))
        lines.append("Chosen: " + ", ".join(map(card_name, self.actions[: s.steps].tolist())))
        return "\n".join(lines)

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> SpielState:
        """Returns a state that the player cannot tell from this one, with a past of its own."""
        seat = self.checked_seat(player)
        if self.is_chance_node():
            raise InputError("a state can be resampled only after the deal")
        if self.is_terminal():  # Its results are out, and they rest on the hidden cards.
            return self.clone()  # type: ignore[no-any-return]
        world, actions = self.bytes.copy(), self.actions.copy()
        as_state(self.engine, world).key = int(sampler() * _KEYS)
        loops_for(self.engine).resample(world, actions, seat)
        return _replayed(self.get_game(), world, actions)


def _replayed(game: SpielPingvasion, world: Array, actions: Array) -> SpielState:
    """Plays an invented past, so that the state's `history()` is true to it."""
    s, state = as_state(game.engine, world), game.new_initial_state()
    state.replay([*s.deck[: s.dealt].tolist(), *actions[: s.steps].tolist()])
    return state


@compiled
def _imagine(vector: Array, world: Array, actions: Array) -> bool:
    return imagine(vector.view(_HISTORY_FIELDS)[0], world.view(STATE)[0], actions)


class SpielVoilaLours(SpielGame):
    engine, players = voila_lours.GAME, (1, MAX_KEEPERS)

    @staticmethod
    def outcome_name(outcome: int) -> str:
        return Outcome(outcome).name.lower()
