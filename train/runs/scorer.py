"""Measuring agents as a request asks: the points of a curve, and the final score."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from zoobreak.agents.evaluation import Evaluation, evaluation_document
from zoobreak.agents.evaluation.deals import chunks
from zoobreak.agents.evaluation.evaluator import Evaluator
from zoobreak.agents.evaluation.matches import SELF, Match, Roster, default_opponent
from zoobreak.agents.evaluation.result import FORMAT
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.evaluation.scoring import Score
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import LoadedAgent, effort_of
from zoobreak.agents.loading import AgentLike, weights_hash
from zoobreak.agents.networks.kernel_agent import sped_up
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.game import wants_history
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.inputs import located
from zoobreak.train.runs.record import REGRET, WIN_RATE, Figures
from zoobreak.train.runs.request import Request

_PATIENCE_HOURS = 0.25  # for an exploitability that nobody asked for


class Scorer:
    """Measures on the held-out rules, or else on those of training. Figures are their means."""

    def __init__(self, request: Request, folder: Path, progress: bool = False) -> None:
        self._request, self._folder, self._progress = request, folder, progress
        self._rosters = [Roster.of(request.found_game, options) for options in request.scored]
        self.opponent = request.against or default_opponent(request.found_game, request.options)
        self._against = [request.against and self._loaded(self.opponent, r) for r in self._rosters]
        #: What the agents have used while they played, such as a solver.
        self.touched: set[str] = set()

    def point(self, agent: AgentLike) -> dict[str, float]:
        """Returns the win rate and the regret, on other deals than those of the final score."""
        request, seed = self._request, MAX_SEED - self._request.seed
        solved = all(solving.is_solved(one.game, one.options) for one in self._rosters)
        played: list[tuple[Any, Any]] = []
        with self._playing(agent, seed) as matches:
            for index, match in enumerate(matches):
                score = Score(match, seed, solved, threads=request.threads)
                count = match.deals_for(request.curve_games, len(matches))
                played += map(score.play, chunks(index * count, count, match, gradually=False))
        shares, regrets = zip(*played, strict=True)
        point = {WIN_RATE: float(np.concatenate(shares).mean())}
        return point | ({REGRET: float(np.concatenate(regrets).mean())} if solved else {})

    def gain(self, agent: Any, required: bool) -> float | None:
        """Returns its exploitability. One that has memory, is slow or uses words gets None."""
        gains = []
        with self._playing(sped_up(agent), self._request.seed) as matches:
            for match in matches:
                game, options, player = match.game, match.options, match.lineup[0]
                try:
                    if not required:
                        if hasattr(player, "replaced_replies"):  # Each question may cost money.
                            return None
                        solving.check_best_response(game, options, player, _PATIENCE_HOURS)
                    gains.append(solving.exact_gains(game, options, player).by_seat.mean())
                except InputError:
                    if required:
                        raise
                    return None
        return float(np.mean(gains))

    def final(self, agent: AgentLike, policy: LoadedAgent | None) -> tuple[Figures, Evaluation]:
        """Returns the agent's score and evaluation. A saved policy meets every scripted agent."""
        request, document = self._request, None
        games, seed, threads = request.eval_games, request.seed, request.threads
        if policy:
            opponents = [SELF] * request.options.cooperative + baselines(request.found_game)
            task = {"version": request.version, "variants": request.variants, **request.rules}
            task |= {"progress": self._progress, "threads": threads}
            document = evaluation_document(policy, request.game, opponents, games, seed, **task)
            if not (request.against or request.held_out):
                result = document["results"][opponents.index(self.opponent)]
                return _figures(result, [policy], 0), document
        outputs = Outputs(None, None)
        judge = Evaluator(self._rosters, games, seed, False, None, self._progress, outputs, threads)
        with self._playing(agent, seed) as matches:
            players = list(dict.fromkeys(match.lineup[0] for match in matches))
            before = _work_of(players)  # A loaded agent has a past.
            result = judge.averaged(matches) if matches[1:] else judge.single(matches[0])
        return _figures(result, players, before), document or Evaluation(
            format=FORMAT,
            game=request.game,
            version=request.version,
            options=self._rosters[0].options.plain(),
            agent=result.agent,
            seed=seed,
            results=[result],
        )

    def finished_agent(self) -> Figures:
        """Scores the agent that the request names."""
        name = located(self._request.agent, self._folder)
        with warnings.catch_warnings(action="ignore"):  # The sweep has loaded it, and warned.
            more: dict[str, Any] = {"sha256": weights_hash(self._rosters[0].load(name))}
            more["gain"] = self.gain(name, False) if self._request.gain_points else None
            return self.final(name, None)[0].model_copy(update=more)

    def _loaded(self, name: str, roster: Roster) -> LoadedAgent | str:
        if name == SELF:
            return SELF
        with warnings.catch_warnings(action="ignore"):  # The sweep has loaded it, and warned.
            agent = roster.load(located(name, self._folder))
        agent.provenance["name"] = name  # on any machine
        return agent

    @contextmanager
    def _playing(self, agent: AgentLike, seed: int) -> Iterator[list[Match]]:
        # No policy was trained for held-out rules, and each would warn of it.
        quiet = (
            warnings.catch_warnings(action="ignore") if self._request.held_out else nullcontext()
        )
        is_small = getattr(getattr(agent, "module", None), "is_sealed", False)  # a built-in network
        with quiet, seeded_noise(seed), torch_threads(1 if is_small else self._request.threads):
            # A roster would keep every agent that it has loaded.
            matches = [
                Roster.of(roster.game, roster.options).match(agent, against)
                for roster, against in zip(self._rosters, self._against, strict=True)
            ]
            yield matches
        self.touched.update(*(effort_of(match.lineup[0])[0].touched for match in matches))


def _work_of(players: Sequence[LoadedAgent]) -> Any:
    """Returns the moves that they have simulated so far, and the decisions that they have made."""
    return np.sum([(tally.moves, asked) for tally, asked in map(effort_of, players)], axis=0)


def _figures(result: Any, players: Sequence[LoadedAgent], work_before: Any) -> Figures:
    simulated, decisions = (_work_of(players) - work_before).tolist()
    seen = "history" if wants_history(players[0].unwrapped) else "current"
    return Figures.of(result, simulated_per_move=simulated / max(decisions, 1), observation=seen)
