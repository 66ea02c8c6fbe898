"""The rule options of Voilà l'ours."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from zoobreak.envs.engine.game import Options, State
from zoobreak.envs.inputs.validation import between, is_list, one_of

MAX_KEEPERS = 4
MAX_TOKENS = 12
MIN_TILES, MAX_TILES = 4, 20
MAX_LAST_CHANCE = 9
NUM_BACKS = 4

Mode = Literal["cooperative", "competitive"]
Count = Annotated[int, between(0, MAX_TILES)]


def _four_counts(value: object) -> object:
    counts = value.strip("()[] ").split(",") if isinstance(value, str) else value
    if not is_list(counts) or len(counts) != NUM_BACKS:
        raise ValueError("must be four counts (blank, plus, double_plus, turn), such as 8,6,3,3")
    return tuple(counts)


class VoilaOptions(Options):
    num_players: Annotated[int, between(1, MAX_KEEPERS)] = 4
    mode: Annotated[Mode, one_of(Mode)] = "cooperative"
    tokens: Annotated[int, between(2, MAX_TOKENS)] = 9
    paws: Annotated[int, between(1, MAX_TOKENS - 1)] = 1
    tiles: Annotated[tuple[Count, ...], BeforeValidator(_four_counts)] = (8, 6, 3, 3)
    last_chance_turns: Annotated[int, between(1, MAX_LAST_CHANCE)] = 3

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.paws >= self.tokens:
            raise ValueError(f"paws must be from 1 to {self.tokens - 1} with {self.tokens} tokens")
        if not MIN_TILES <= sum(self.tiles) <= MAX_TILES:
            raise ValueError(f"tiles must sum to {MIN_TILES}–{MAX_TILES}, not {sum(self.tiles)}")
        if not self.cooperative and self.num_players == 1:
            raise ValueError(f"num_players must be from 2 to {MAX_KEEPERS} in competitive mode")
        return self

    @property
    def cooperative(self) -> bool:
        return self.mode == "cooperative"

    def write(self, state: State) -> None:
        super().write(state)
        state.competitive, state.backs = not self.cooperative, self.tiles
