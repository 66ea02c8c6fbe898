"""The two kinds of work: a training run, and some of a reference agent's games.

A job names its files relative to a root, which is the sweep's folder or a stand-in for it.
"""

import contextlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.evaluation.deals import chunks
from agents.evaluation.matches import Roster
from agents.evaluation.scoring import Score
from agents.exact import solving
from agents.exact.solving import best_play
from agents.loading import weights_hash
from envs.engine.game import Array
from envs.inputs.errors import InputError
from train.runs.checks import check_runnable, opponent_hashes, users_factories
from train.runs.folder import RunFolder
from train.runs.settings import Settings
from train.selfplay.launch import launch

REFERENCE_SEED = 0
_LONGEST_ERROR = 600


@dataclass(frozen=True, eq=False)
class Run:
    path: str
    settings: Settings
    inputs: tuple[str, ...]
    opponent_hashes: list[str | None]

    def do(self, root: Path) -> None:
        # From the root, no stored file names a place on one machine. But a user's own agent may
        # read files from where the sweep was started.
        stays = users_factories(self.settings) and not self.inputs
        with contextlib.chdir(Path.cwd() if stays else root):
            folder = RunFolder(root / self.path if stays else self.path)
            check_runnable(self.settings)
            if opponent_hashes(self.settings) != self.opponent_hashes:
                raise InputError("the worker has other weights for an opponent than the sweep has")
            with folder.locked():
                if not folder.evaluation.exists():
                    launch(folder, self.settings, progress=False)


class Played(NamedTuple):
    shares: Array  # for each deal
    regrets: Array | None
    best_play: float | None


@dataclass(frozen=True, eq=False)
class Games:
    path: str  # where the score of all the agent's games will be
    game: str
    rules: dict[str, Any]
    agent: str
    sha256: str | None
    deals: range
    inputs: tuple[str, ...]

    def do(self, root: Path) -> Played:
        agent = f"{root}/{self.agent}" if self.inputs else self.agent
        with warnings.catch_warnings(action="ignore"):  # The sweep has loaded it, and warned.
            roster = Roster(self.game, self.rules, [])
            match = roster.match(agent)
        if weights_hash(match.lineup[0]) != self.sha256:
            raise InputError("the worker has other weights for this agent than the sweep has")
        solved = solving.is_solved(roster.game, roster.options)
        score = Score(match, REFERENCE_SEED, solved)
        played = map(score.play, chunks(self.deals.start, len(self.deals)))
        shares, regrets = zip(*played, strict=True)
        if not solved:
            return Played(np.concatenate(shares), None, None)
        best = best_play(roster.game, roster.options)
        return Played(np.concatenate(shares), np.concatenate(regrets), best)


Job = Run | Games


class Outcome(NamedTuple):
    error: str | None = None
    played: Played | None = None


def attempt(job: Job, root: Path) -> Outcome:
    try:
        return Outcome(played=job.do(root))
    except (Exception, SystemExit) as error:  # A user's agent can raise anything.
        return Outcome(in_words(error))


def in_words(error: BaseException) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return (kind + " ".join(str(error).split()))[:_LONGEST_ERROR]


def threads_for(jobs: Iterable[Job]) -> int:
    """The cores that a worker needs, to do any of these jobs."""
    return max((job.settings.threads for job in jobs if isinstance(job, Run)), default=1)
