"""Runs matches under one set of settings: alone, in pairs, or pooled over training seeds."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from zoobreak.agents.evaluation import statistics
from zoobreak.agents.evaluation.deals import MAX_GAMES, chunks
from zoobreak.agents.evaluation.matches import Match, Roster, label
from zoobreak.agents.evaluation.result import Result
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.evaluation.scoring import Score, exact_result
from zoobreak.agents.exact import solving
from zoobreak.agents.progress import Advance, progress_bar
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.engine.threads import MAX_THREADS
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.validation import whole_number


class Evaluator:
    """Scores matches with one seed and one number of games."""

    def __init__(
        self,
        rosters: Sequence[Roster],
        games: int,
        seed: int | None,
        exact: bool,
        regret: bool | None,
        progress: bool,
        outputs: Outputs,
        threads: int = 1,
    ) -> None:
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._exact, self._progress, self._outputs = exact, progress, outputs
        self._games, self.seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
        self.measures_regret = (regret is None or bool(regret)) and all(
            solving.is_solved(roster.game, roster.options) for roster in rosters
        )
        if regret and not self.measures_regret:
            raise InputError(
                f"regret needs best play, which is not known for {rosters[0].game.name} with "
                "these rules; compare win rates instead"
            )

    def single(self, match: Match, first_deal: int = 0, parts: int = 1) -> Result:
        """Scores a match, which plays one of so many `parts` of the games."""
        if self._exact:
            return exact_result(match, self.seed, self.measures_regret, self._progress)
        score, deals = self._start(match), match.deals_for(self._games, parts)
        with self._bar(match, deals * match.rotations) as advance:
            for numbers in chunks(first_deal, deals, match):
                score.play(numbers)
                advance(len(numbers) * match.rotations)
        return score.finish()

    def paired(self, match: Match, other: Match) -> Result:
        """Scores the first match, with its difference from the other's on the same deals."""
        if self._exact:
            return _exact_difference(self.single(match), self.single(other))
        ours, theirs = self._start(match), self._start(other)
        deals = min(match.deals_for(self._games), other.deals_for(self._games))
        games_a_deal = match.rotations + other.rotations
        wins = statistics.PairedDifferences()
        regrets = statistics.PairedDifferences(statistics.loss_interval)
        with self._bar(match, deals * games_a_deal) as advance:
            for numbers in chunks(0, deals, match, other):
                our_shares, our_regrets = ours.play(numbers)
                their_shares, their_regrets = theirs.play(numbers)
                wins.add(our_shares - their_shares)
                if our_regrets is not None and their_regrets is not None:
                    regrets.add(our_regrets - their_regrets)
                advance(len(numbers) * games_a_deal)
        result = ours.finish()
        result.update(difference=wins.mean, difference_ci95=list(wins.interval()))
        if self.measures_regret:
            result["regret_difference"] = regrets.mean
            result["regret_difference_ci95"] = list(regrets.interval())
        return Result(result, difference_interval=statistics.PAIRED, other=theirs.finish())

    def pooled(self, matches: Sequence[Match]) -> Result:
        """Scores each policy on deals of its own, so that their chance shows in the spread."""
        rows: list[Result] = []
        for match in matches:
            rows.append(self.single(match, first_deal=sum(row.deals for row in rows)))
        result = Result(
            _together(rows),
            agent=[row.agent for row in rows],
            **statistics.over_seeds(rows, "win_rate", "ci95"),
            interval=statistics.OVER_SEEDS,
        )
        if self.measures_regret:
            result.update(
                statistics.over_seeds(rows, "regret", "regret_ci95"), best_play=rows[0].best_play
            )
            result["regret_interval"] = statistics.OVER_SEEDS
        return Result(result, seeds=rows)

    def averaged(self, matches: Sequence[Match]) -> Result:
        """Scores a match for each variant. They share the games equally, on different deals."""
        rows: list[Result] = []
        for match in matches:
            row = self.single(match, sum(row.deals for row in rows), parts=len(matches))
            rows.append(Result(row, options=match.options.plain()))
        interval = statistics.EXACT if self._exact else statistics.OVER_VARIANTS
        result = Result(_together(rows), **statistics.over_variants(rows), interval=interval)
        if self.measures_regret:
            result["regret_interval"] = interval
        return Result(result, variants=rows)

    def _start(self, match: Match) -> Score:
        return Score(match, self.seed, self.measures_regret, self._outputs, self.threads)

    def _bar(self, match: Match, games: int) -> AbstractContextManager[Advance]:
        word = "with" if match.options.cooperative else "against"
        return progress_bar(f"{word} {label(match.against)}", games, self._progress)


def _together(rows: Sequence[Result]) -> Result:
    """Gives all that a mean of these results has, but for its figures."""
    result = Result({key: rows[0][key] for key in ("agent", "against", "seed", "exact")})
    result.update(games=sum(row.games for row in rows), deals=sum(row.deals for row in rows))
    result["win_rate_by_seat"] = np.mean([row.win_rate_by_seat for row in rows], axis=0).tolist()
    if any(row.replaced_replies is not None for row in rows):
        result["replaced_replies"] = sum(row.replaced_replies or 0 for row in rows)
    return result


def _exact_difference(ours: Result, theirs: Result) -> Result:
    gain = ours.win_rate - theirs.win_rate
    ours.update(difference=gain, difference_ci95=[gain, gain])
    if ours.regret is not None:
        ours.update(regret_difference=-gain, regret_difference_ci95=[-gain, -gain])
    return Result(ours, difference_interval=statistics.EXACT, other=theirs)
