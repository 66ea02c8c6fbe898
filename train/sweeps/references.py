"""A reference agent on one task: the games that it must play, and its stored score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from agents.evaluation.statistics import Sample, loss_interval, share_interval
from envs.inputs.errors import InputError
from envs.inputs.files import read_json, write_json
from envs.inputs.validation import Schema, between, check_format
from train.sweeps.jobs import REFERENCE_SEED, Games, Played

FORMAT = 1
_PARTS = 8  # not the number of workers, on which no result may depend

_Number = Annotated[float, between(0.0, 100.0)]


class Figures(Schema):
    games: int
    win_rate: _Number
    ci95: tuple[_Number, _Number]
    regret: _Number | None = None
    regret_ci95: tuple[_Number, _Number] | None = None
    best_play: _Number | None = None


class _Stored(Schema):
    format: int
    request: dict[str, Any]
    result: Figures


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    path: str
    game: str
    rules: dict[str, Any]
    agent: str
    sha256: str | None
    deals: int
    games: int
    inputs: tuple[str, ...]

    def jobs(self) -> list[Games]:
        size, deals = math.ceil(self.deals / _PARTS), range(self.deals)
        parts = [deals[first : first + size] for first in deals[::size]]
        return [
            Games(self.path, self.game, self.rules, self.agent, self.sha256, part, self.inputs)
            for part in parts
        ]

    def stored(self, root: Path) -> Figures | None:
        """None unless a whole score is there, of these very weights and games."""
        path = root / self.path
        try:
            content = read_json(path)
        except InputError:
            return None
        if isinstance(content, dict):
            check_format(content, FORMAT, path)
        try:
            stored = _Stored.read(content)
        except InputError:
            return None
        return stored.result if stored.request == self._request() else None

    def store(self, root: Path, parts: Sequence[Played]) -> None:
        shares = Sample(np.concatenate([part.shares for part in parts]))
        result = {"games": self.games, "win_rate": shares.mean, "ci95": share_interval(shares)}
        if losses := [part.regrets for part in parts if part.regrets is not None]:
            regrets = Sample(np.concatenate(losses))
            result |= {"regret": regrets.mean, "regret_ci95": loss_interval(regrets)}
            result["best_play"] = parts[0].best_play
        stored = _Stored(format=FORMAT, request=self._request(), result=Figures.read(result))
        (root / self.path).parent.mkdir(parents=True, exist_ok=True)
        write_json(root / self.path, stored.plain())

    def _request(self) -> dict[str, Any]:
        keys = ("game", "rules", "agent", "sha256", "deals")
        return {key: getattr(self, key) for key in keys} | {"seed": REFERENCE_SEED}
