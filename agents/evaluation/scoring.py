"""The score of one match: from sampled deals, or summed over all outcomes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from zoobreak.agents.evaluation.deals import Dealer, DealResults, Deals
from zoobreak.agents.evaluation.matches import Match
from zoobreak.agents.evaluation.regret import Regret
from zoobreak.agents.evaluation.result import Result
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.evaluation.statistics import EXACT, OVER_DEALS, Sample, share_interval
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import Provenance
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import distinct


class Score:
    """A match's running totals. They do not depend on the number of threads."""

    def __init__(
        self,
        match: Match,
        seed: int,
        regret: bool,
        outputs: Outputs | None = None,
        threads: int = 1,
    ) -> None:
        self.match, self._seed, self._outputs = match, seed, outputs or Outputs(None, None)
        self._shares, self._by_seat = Sample(), [Sample() for _ in match.lineup]
        self._regret = Regret(match) if regret else None
        self._replaced, self._dealer = ReplacedReplies(match), Dealer(match, seed, threads)

    def play(self, numbers: Array) -> tuple[Array, Array | None]:
        """Adds these deals, and gives each one's mean share and regret."""
        with self._replaced.counting():
            results = [self._add(*one) for one in self._dealer.play(numbers, self._play)]
        shares = np.concatenate([one.shares.mean(axis=1) for one in results])
        regrets = [one.regrets for one in results if one.regrets is not None]
        return shares, np.concatenate(regrets) if regrets else None

    def _play(self, deals: Deals) -> tuple[Deals, Array, Array | None]:
        shares, losses = self._regret.play(deals) if self._regret else (deals.play(), None)
        return deals, shares, losses

    def _add(self, deals: Deals, shares: Array, losses: Array | None) -> DealResults:
        regrets = self._regret.add(deals, losses) if self._regret and losses is not None else ()
        results = DealResults(shares[:, :, 0], *regrets)
        self._shares.add(results.shares.mean(axis=1))
        for seat, sample in enumerate(self._by_seat):
            sample.add(results.shares[:, seat])
        self._outputs.add(deals, results)
        return results

    def finish(self) -> Result:
        self._outputs.finish(self.match)
        return Result(
            **_heading(self.match, self._seed, self._shares.count),
            win_rate=self._shares.mean,
            ci95=list(share_interval(self._shares)),
            exact=False,
            interval=OVER_DEALS,
            win_rate_by_seat=[sample.mean for sample in self._by_seat],
            **(self._regret.summary() if self._regret else {}),
            **self._replaced.summary(),
            lineup=_described(self.match),
        )


def exact_result(match: Match, seed: int, regret: bool, progress: bool) -> Result:
    game, options = match.game, match.options
    replaced = ReplacedReplies(match)
    with replaced.counting(), seeded_noise(seed):
        by_seat = solving.shares_by_seat(game, options, match.lineup, progress).tolist()
    rate = float(np.mean(by_seat))
    result = Result(
        **_heading(match, seed, deals=0),
        win_rate=rate,
        ci95=[rate, rate],
        exact=True,
        interval=EXACT,
        win_rate_by_seat=by_seat,
        **replaced.summary(),
    )
    if regret:
        best = float(solving.best_play(game, options))
        lost = max(best - rate, 0.0)
        result.update(best_play=best, regret=lost, regret_ci95=[lost, lost], regret_interval=EXACT)
    result["lineup"] = _described(match)
    return result


class ReplacedReplies:
    """Counts the replaced replies of one match, whose text agents may play others in between."""

    def __init__(self, match: Match) -> None:
        agents, _ = distinct([agent.unwrapped for agent in match.lineup])
        self._agents = [agent for agent in agents if hasattr(agent, "replaced_replies")]
        self._count = 0

    @contextmanager
    def counting(self) -> Iterator[None]:
        self._count -= sum(agent.replaced_replies for agent in self._agents)
        yield
        self._count += sum(agent.replaced_replies for agent in self._agents)

    def summary(self) -> dict[str, int]:
        return {"replaced_replies": self._count} if self._agents else {}


def _heading(match: Match, seed: int, deals: int) -> dict[str, Any]:
    games = deals * match.rotations
    return dict(agent=match.name, against=match.against, games=games, deals=deals, seed=seed)  # noqa: C408


def _described(match: Match) -> list[Provenance]:
    return [agent.provenance.copy() for agent in match.lineup]
