"""Scoring a run's agents: the points of its curves, and its final figures.

An agent is given as its matches, one for each set of rules. Its figures are their means.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from zoobreak.agents.evaluation import Evaluation, evaluation_document
from zoobreak.agents.evaluation.deals import chunks
from zoobreak.agents.evaluation.evaluator import Evaluator
from zoobreak.agents.evaluation.matches import SELF, Match, Roster, default_opponent
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.evaluation.scoring import Score
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import LoadedAgent, effort_of
from zoobreak.agents.loading import AgentLike, as_agent
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.game import wants_history
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.checks import gain_points
from zoobreak.train.runs.measurements import GAIN, REGRET, WIN_RATE, Curves, Figures
from zoobreak.train.runs.run import Run

_PATIENCE_HOURS = 0.25  # for a gain that nobody asked for


class Scorer:
    """Measures on the rules that count. They are held out, or else those of training."""

    def __init__(self, run: Run, root: Path) -> None:
        self._run, self._settings = run, run.settings
        rule_sets = run.held_out or run.settings.rule_sets.each()
        self._rosters = [Roster.of(run.settings.found_game, options) for options in rule_sets]
        self._against = [run.against and run.against.load(one, root) for one in self._rosters]
        self._gain_points = gain_points(run.settings, rule_sets)
        #: What the agents have used while they played, such as a solver.
        self.touched: set[str] = set()

    @cached_property
    def opponent(self) -> str:
        usual = default_opponent(self._settings.found_game, self._settings.options)
        return self._run.against.name if self._run.against else usual

    def point(
        self, agent: AgentLike, decisions: int, curves: Curves, is_last: bool = False
    ) -> dict[str, float]:
        """Returns the figures that are due, on other deals than those of the final score."""
        settings, point = self._settings, {}

        def is_due(figure: str, points: int) -> bool:
            before = curves[figure][-1][0] if curves.get(figure) else None
            if is_last:
                return points > 0 and before != decisions
            return (before or 0) * points // settings.steps < decisions * points // settings.steps

        if is_due(WIN_RATE, settings.curve_points) or not (decisions or is_last):
            with self._playing(agent, MAX_SEED - settings.seed) as matches:
                point = self._sampled(matches)
        if is_due(GAIN, self._gain_points):
            with self._playing(agent, settings.seed) as matches:
                gain = exact_gain(matches, required=bool(settings.gain_points))
            point |= {} if gain is None else {GAIN: gain}
        return point

    def final(
        self, agent: AgentLike, policy: LoadedAgent | None, progress: bool
    ) -> tuple[Figures, Evaluation | None]:
        """Returns the agent's score, and its saved policy's results against every baseline."""
        settings, document = self._settings, None
        games, seed = settings.eval_games, settings.seed
        seen = "history" if wants_history((policy or self.load(agent)).unwrapped) else "current"
        if policy:
            opponents = [SELF] * settings.options.cooperative + baselines(settings.found_game)
            task: dict[str, Any] = {"version": settings.version, "variants": settings.variants}
            document = evaluation_document(
                policy,
                settings.game,
                opponents,
                games,
                seed,
                progress=progress,
                threads=settings.threads,
                **task | settings.rules,
            )
            if not (self._run.against or self._run.held_out):
                result = document["results"][opponents.index(self.opponent)]
                simulated = per_move([work_of(policy)])
                return Figures.of(result, simulated_per_move=simulated, observation=seen), document
        evaluator = Evaluator(
            self._rosters, games, seed, False, None, progress, Outputs(None, None), settings.threads
        )
        with self._playing(agent, seed) as matches:
            agents = dict.fromkeys(match.lineup[0] for match in matches)
            before = np.array([work_of(one) for one in agents])  # A loaded agent has a past.
            result = evaluator.averaged(matches) if matches[1:] else evaluator.single(matches[0])
        simulated = per_move(np.array([work_of(one) for one in agents]) - before)
        return Figures.of(result, simulated_per_move=simulated, observation=seen), document

    def load(self, agent: AgentLike) -> LoadedAgent:
        return as_agent(agent, self._settings.found_game, self._settings.rule_sets.each()[0])

    @contextmanager
    def _playing(self, agent: AgentLike, seed: int) -> Iterator[list[Match]]:
        from zoobreak.agents.networks.runtime import torch_threads

        # No policy was trained for held-out rules, and each would warn of it.
        quiet = warnings.catch_warnings(action="ignore") if self._run.held_out else nullcontext()
        threads = 1 if _is_built_in_network(agent) else self._settings.threads
        with quiet, seeded_noise(seed), torch_threads(threads):
            # A roster would keep every agent that it has loaded.
            matches = [
                Roster.of(roster.game, roster.options).match(agent, against)
                for roster, against in zip(self._rosters, self._against, strict=True)
            ]
            yield matches
        self.touched.update(*(effort_of(match.lineup[0])[0].touched for match in matches))

    def _sampled(self, matches: Sequence[Match]) -> dict[str, float]:
        settings = self._settings
        played: list[tuple[Any, Any]] = []
        solved = all(solving.is_solved(match.game, match.options) for match in matches)
        for index, match in enumerate(matches):
            score = Score(match, MAX_SEED - settings.seed, solved, threads=settings.threads)
            count = match.deals_for(settings.curve_games, len(matches))
            played += map(score.play, chunks(index * count, count, match, gradually=False))
        shares, regrets = zip(*played, strict=True)
        point = {WIN_RATE: float(np.concatenate(shares).mean())}
        return point | ({REGRET: float(np.concatenate(regrets).mean())} if solved else {})


def work_of(agent: LoadedAgent) -> tuple[int, int]:
    """Returns the moves that the agent has simulated so far, and the decisions that it has made."""
    tally, decisions = effort_of(agent)
    return tally.moves, decisions


def per_move(works: Sequence[tuple[int, int]] | np.ndarray) -> float:
    simulated, decisions = np.sum(works, axis=0).tolist()
    return float(simulated / max(decisions, 1))


def exact_gain(matches: Sequence[Match], required: bool) -> float | None:
    """Unless it is `required`, returns None for an agent that has memory, is slow or uses words."""
    gains = []
    for match in matches:
        game, options, agent = match.game, match.options, match.lineup[0]
        try:
            if not required:
                if hasattr(agent, "replaced_replies"):  # Each question may cost money.
                    return None
                solving.check_best_response(game, options, agent, _PATIENCE_HOURS)
            gains.append(solving.exact_gains(game, options, agent).by_seat.mean())
        except InputError:
            if required:
                raise
            return None
    return float(np.mean(gains))


def _is_built_in_network(agent: object) -> bool:
    """Such a network is too small to gain from torch's threads."""
    return bool(getattr(getattr(agent, "module", None), "is_sealed", False))
