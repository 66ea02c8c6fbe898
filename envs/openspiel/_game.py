"""One of our games as OpenSpiel describes games, with the options as parameters."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pyspiel

from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.loops import blank_state
from zoobreak.envs.inputs.errors import InputError

from ._state import Observer, SpielState

_Type = pyspiel.GameType
#: Commas part a game's parameters when OpenSpiel writes it as text, so a list cannot have them.
_LIST_SEPARATOR = ";"


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    engine: ClassVar[Game]
    players: ClassVar[tuple[int, int]]  # the fewest and the most

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = {name: _with_commas(value) for name, value in (params or {}).items()}
        options = self.engine.options.read(given, self.engine.name)
        game_type, rules, limit = self.game_type(options), self.engine.rules, self.limit(options)
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.NUM_ACTIONS,
            max_chance_outcomes=rules.NUM_OUTCOMES,
            num_players=options.num_players,
            min_utility=-limit,
            max_utility=limit,
            utility_sum=0.0 if game_type.utility == _Type.Utility.ZERO_SUM else None,
            max_game_length=rules.MAX_STEPS,
        )
        super().__init__(game_type, info, _parameters(options))
        self.options, self.blank = options, blank_state(self.engine, options)

    @classmethod
    def game_type(cls, options: Options) -> Any:
        hides = cls.engine.information_state is not None
        information = _Type.Information
        return _Type(
            short_name=f"zoobreak_{cls.engine.name}",
            long_name=cls.engine.title,
            dynamics=_Type.Dynamics.SEQUENTIAL,
            chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
            information=(
                information.IMPERFECT_INFORMATION if hides else information.PERFECT_INFORMATION
            ),
            utility=cls.utility(options),
            reward_model=_Type.RewardModel.TERMINAL,
            min_num_players=cls.players[0],
            max_num_players=cls.players[1],
            provides_information_state_string=True,
            provides_information_state_tensor=True,
            provides_observation_string=True,
            provides_observation_tensor=True,
            parameter_specification=_parameters(cls.engine.options.read({})),
        )

    @staticmethod
    def utility(options: Options) -> Any:
        return _Type.Utility.IDENTICAL if options.cooperative else _Type.Utility.GENERAL_SUM

    @staticmethod
    def limit(options: Any) -> float:
        """Returns the furthest that a reward can be from 0."""
        return 1.0

    def new_initial_state(self) -> SpielState:
        return SpielState(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way would leave out the attributes that were set in Python."""
        return type(self), (_parameters(self.options),)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """Returns None, as OpenSpiel expects, for any view but that of one seat."""
        if isinstance(iig_obs_type, dict):  # OpenSpiel's C++ may pass the parameters alone.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"the observer takes no parameters, not {params}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        is_one_seats = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not kind.public_info or (self.engine.information_state and not is_one_seats):
            return None
        return Observer(self.engine, kind.perfect_recall)


def _parameters(options: Options) -> dict[str, Any]:
    return {
        name: _LIST_SEPARATOR.join(map(str, value)) if isinstance(value, list) else value
        for name, value in options.plain().items()
    }


def _with_commas(value: object) -> object:
    return value.replace(_LIST_SEPARATOR, ",") if isinstance(value, str) else value
