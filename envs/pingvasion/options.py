"""The rule options of Pingvasion."""

import math
from typing import Annotated, Literal, Self

from pydantic import model_validator

from zoobreak.envs.engine.game import Options, State
from zoobreak.envs.inputs.validation import Switch, between, one_of
from zoobreak.envs.pingvasion.cards import CARDS_PER_ZONE, NUM_VALUES, NUM_ZONES

MIN_PLAYERS, MAX_PLAYERS = 2, 5
MAX_ROUNDS = 8
DRAW = 2  # cards at set-up, and in each round
MAX_PILE = DRAW + DRAW * MAX_ROUNDS
MIN_THRESHOLD, DISARMED = 4, NUM_VALUES + 1

Reward = Literal["win", "margin"]


class PingvasionOptions(Options):
    num_players: Annotated[int, between(MIN_PLAYERS, MAX_PLAYERS)] = 4
    rounds: Annotated[int, between(1, MAX_ROUNDS)] = 8
    zones: Annotated[int, between(1, NUM_ZONES)] = 5
    kamikaze_threshold: Annotated[int, between(MIN_THRESHOLD, DISARMED)] = 7
    table_points: Switch = False
    reward: Annotated[Reward, one_of(Reward)] = "win"

    @model_validator(mode="after")
    def _enough_cards(self) -> Self:
        needed = self.num_players * self.pile_size
        if needed > self.zones * CARDS_PER_ZONE:
            raise ValueError(
                f"{self.num_players} players need {needed} cards for {self.rounds} rounds, so "
                f"zones must be at least {math.ceil(needed / CARDS_PER_ZONE)}, not {self.zones}; "
                "or lower rounds or num_players"
            )
        return self

    @property
    def pile_size(self) -> int:
        return DRAW + DRAW * self.rounds

    def write(self, state: State) -> None:
        super().write(state)
        state.pays_margin = self.reward == "margin"
