"""Scoring a finished agent on one task: a reference, or an agent that was trained elsewhere."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from agents.evaluation.deals import chunks
from agents.evaluation.matches import Roster
from agents.evaluation.scoring import Score
from agents.evaluation.statistics import Sample, loss_interval, share_interval
from agents.exact import solving
from envs.engine.game import Array
from envs.inputs.errors import InputError
from envs.inputs.files import read_results, write_json
from envs.inputs.validation import Schema, between, check_format
from train.sweeps.inputs import PinnedAgent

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

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> Self:
        return cls.read({key: result[key] for key in cls.model_fields})


class _Stored(Schema):
    format: int
    request: dict[str, Any]
    result: Figures


class Played(NamedTuple):
    shares: Array  # for each deal
    regrets: Array | None
    best_play: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    path: str  # of its stored score
    game: str
    rules: dict[str, Any]
    agent: PinnedAgent
    against: PinnedAgent | None  # None for the game's usual opponent
    seed: int
    deals: int
    games: int

    def parts(self) -> list["Part"]:
        size, deals = math.ceil(self.deals / _PARTS), range(self.deals)
        return [Part(self, deals[first : first + size]) for first in deals[::size]]

    def stored(self, root: Path) -> Figures | None:
        """None unless a whole score is there, of these very weights and games."""
        path = root / self.path
        try:
            content = read_results(path)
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
        request = {key: getattr(self, key) for key in ("game", "rules", "deals", "seed")}
        request |= {"agent": self.agent.name, "sha256": self.agent.sha256}
        if self.against:
            request |= {"against": self.against.name, "against_sha256": self.against.sha256}
        return request


@dataclass(frozen=True, eq=False)
class Part:
    """Some of an evaluation's deals, as a job of their own, since one slow agent may take long."""

    whole: Evaluation
    deals: range

    @property
    def path(self) -> str:
        return self.whole.path

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.whole.agent.inputs + (self.whole.against.inputs if self.whole.against else ())

    @property
    def games(self) -> int:
        return len(self.deals) * self.whole.games // self.whole.deals

    def do(self, root: Path, tell: Callable[[float], None]) -> Played:
        whole = self.whole
        roster = Roster(whole.game, whole.rules, [])
        against = whole.against.load(roster, root) if whole.against else None
        match = roster.match(whole.agent.load(roster, root), against)
        solved = solving.is_solved(roster.game, roster.options)
        score, played = Score(match, whole.seed, solved), []
        for numbers in chunks(self.deals.start, len(self.deals)):
            played.append(score.play(numbers))
            tell((int(numbers[-1]) + 1 - self.deals.start) / len(self.deals))
        shares, regrets = zip(*played, strict=True)
        if not solved:
            return Played(np.concatenate(shares), None, None)
        best = solving.best_play(roster.game, roster.options)
        return Played(np.concatenate(shares), np.concatenate(regrets), best)
