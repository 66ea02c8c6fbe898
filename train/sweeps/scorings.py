"""Scoring a finished agent on one task: a reference, or an agent that was trained elsewhere."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.evaluation.deals import chunks
from zoobreak.agents.evaluation.matches import Match, Roster
from zoobreak.agents.evaluation.scoring import Score
from zoobreak.agents.evaluation.statistics import (
    Sample,
    loss_interval,
    over_variants,
    share_interval,
)
from zoobreak.agents.exact import solving
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import read_results, write_json
from zoobreak.envs.inputs.validation import Schema, check_format
from zoobreak.train.runs.inputs import PinnedAgent
from zoobreak.train.runs.measurements import Figures
from zoobreak.train.runs.scorer import exact_gain, per_move, work_of

FORMAT = 1
_PARTS = 8  # not the number of workers, on which no result may depend


class _Stored(Schema):
    format: int
    request: dict[str, Any]
    result: Figures


class PartResult(NamedTuple):
    shares: Array  # for each deal
    regrets: Array | None
    best_play: float | None
    gain: float | None
    work: tuple[int, int]  # the moves that the agent simulated, and its decisions
    replaced_replies: int | None


@dataclass(frozen=True, eq=False)
class Scoring:
    """The games by which one finished agent is scored on one task."""

    path: str  # of its stored score
    game: Game
    rule_sets: tuple[Options, ...]
    agent: PinnedAgent
    against: PinnedAgent | None  # None for the game's usual opponent
    seed: int
    deals: int  # of each set of rules
    rotations: int
    wants_gain: bool

    def parts(self) -> list["Part"]:
        size, deals = math.ceil(self.deals * len(self.rule_sets) / _PARTS), self.deals
        own_deals = [range(i * deals, (i + 1) * deals) for i in range(len(self.rule_sets))]
        return [
            Part(self, options, numbers[first : first + size])
            for options, numbers in zip(self.rule_sets, own_deals, strict=True)
            for first in range(0, deals, size)
        ]

    def match(self, options: Options, root: Path) -> Match:
        roster = Roster.of(self.game, options)
        against = self.against.load(roster, root) if self.against else None
        return roster.match(self.agent.load(roster, root), against)

    def stored(self, root: Path) -> Figures | None:
        """Returns None unless a whole score is there, of these very weights and games."""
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

    def store(self, root: Path, parts: Sequence[PartResult]) -> None:
        size = len(parts) // len(self.rule_sets)
        each = [self._figures(parts[first : first + size]) for first in range(0, len(parts), size)]
        result = each[0] if len(each) == 1 else over_variants(each) | {"variants": each}
        replaced = [part.replaced_replies for part in parts if part.replaced_replies is not None]
        figures = Figures.of(
            result,
            gain=parts[0].gain,
            simulated_per_move=per_move([part.work for part in parts]),
            replaced_replies=sum(replaced) if replaced else None,
        )
        stored = _Stored(format=FORMAT, request=self._request(), result=figures)
        (root / self.path).parent.mkdir(parents=True, exist_ok=True)
        write_json(root / self.path, stored.plain())

    def _figures(self, parts: Sequence[PartResult]) -> dict[str, Any]:
        shares = Sample(np.concatenate([part.shares for part in parts]))
        games = self.deals * self.rotations
        figures = {"games": games, "win_rate": shares.mean, "ci95": share_interval(shares)}
        if losses := [part.regrets for part in parts if part.regrets is not None]:
            regrets = Sample(np.concatenate(losses))
            figures |= {"regret": regrets.mean, "regret_ci95": loss_interval(regrets)}
            figures["best_play"] = parts[0].best_play
        return figures

    def _request(self) -> dict[str, Any]:
        rules = [options.plain() | {"version": self.game.version} for options in self.rule_sets]
        request: dict[str, Any] = {
            "game": self.game.name,
            "rules": rules if len(rules) > 1 else rules[0],
        }
        request |= {"deals": self.deals, "seed": self.seed}
        request |= {"agent": self.agent.name, "sha256": self.agent.sha256}
        if self.wants_gain:
            request["gain"] = True
        if self.against:
            request |= {"against": self.against.name, "against_sha256": self.against.sha256}
        return request


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a scoring's deals. They are a job of their own, as a slow agent may take long."""

    whole: Scoring
    options: Options
    deals: range

    @property
    def path(self) -> str:
        return self.whole.path

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.whole.agent.inputs + (self.whole.against.inputs if self.whole.against else ())

    @property
    def games(self) -> int:
        return len(self.deals) * self.whole.rotations

    def do(self, root: Path, tell: Callable[[float], None]) -> PartResult:
        whole, match = self.whole, self.whole.match(self.options, root)
        solved = solving.is_solved(whole.game, self.options)
        score, played, gain = Score(match, whole.seed, solved), [], None
        for numbers in chunks(self.deals.start, len(self.deals), match):
            played.append(score.play(numbers))
            tell((int(numbers[-1]) + 1 - self.deals.start) / len(self.deals))
        if whole.wants_gain and self.deals.start == 0:  # The first part sees to it.
            gain = exact_gain([whole.match(one, root) for one in whole.rule_sets], required=False)
        shares, regrets = zip(*played, strict=True)
        return PartResult(
            np.concatenate(shares),
            np.concatenate(regrets) if solved else None,
            solving.best_play(whole.game, self.options) if solved else None,
            gain,
            work_of(match.lineup[0]),
            score.finish().replaced_replies,
        )
