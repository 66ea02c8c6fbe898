"""Checks the solvers against known figures, and prints the time and memory of each.

Run `python -m benchmarks.exact` from the repository, with a part's name for that part alone. Each
figure gets a new process and an empty table cache. Times are CPU seconds once the code is compiled.
The part `four_keepers` needs 9 GB, and runs only when it is named.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tests.agents.exact.figures import BEST_PLAY, RANDOM_PLAY
from tests.agents.pingvasion.solver import figures
from tests.agents.pingvasion.solver.figures import one_round
from zoobreak import agents, envs
from zoobreak.agents.exact import solving
from zoobreak.agents.pingvasion import solver
from zoobreak.envs import pingvasion, voila_lours
from zoobreak.envs.engine.actions import UniformPolicy, ask
from zoobreak.envs.engine.game import Array
from zoobreak.train.exploit import exploitability
from zoobreak.train.selfplay import Rollouts

TOLERANCE = 1e-6
RSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024
NETWORK = "pretrained,greedy=false"


class ExactFigure(NamedTuple):
    name: str
    compute: Callable[[], float]
    warm_up: Callable[[], float]  # a small case, which compiles the same code
    known: float | None = None


def chance(play: str, **rules: object) -> float:
    game = voila_lours.GAME
    options = game.options.read(rules, game.name)
    if play == "best":
        return solving.best_play(game, options)
    lineup = [agents.load(play, game.name, **options.plain())] * options.num_players
    return float(solving.exact_shares(game, options, lineup)[0])


def voila_lours_figures() -> Iterator[ExactFigure]:
    for play, table in {"best": BEST_PLAY, "random": RANDOM_PLAY}.items():
        warm_up = partial(chance, play, num_players=1, tiles=(1, 1, 1, 1))
        for (tokens, paws), chances in table.items():
            for keepers, known in enumerate(chances, start=1):
                name = f"{play} play, keepers={keepers} tokens={tokens} paws={paws}"
                compute = partial(chance, play, num_players=keepers, tokens=tokens, paws=paws)
                yield ExactFigure(name, compute, warm_up, known)


class WithHistory:
    """Has an agent asked in every information state, and counts them."""

    observation = "history"

    def __init__(self, agent: agents.Agent) -> None:
        self.agent, self.asked = agent, 0

    def probabilities(self, observation: dict[str, Array]) -> Array:
        self.asked += len(observation["action_mask"])
        current = observation["observation"][:, : pingvasion.GAME.layout(False).size].copy()
        return ask(self.agent, observation | {"observation": current})


def gain(name: str, zones: int, history: bool = False) -> float:
    agent = agents.load(name, "pingvasion", **one_round(zones))
    asked = WithHistory(agent) if history else agent
    return float(exploitability(asked, "pingvasion", method="exact", **one_round(zones))["gain"])


def win_rate(name: str, zones: int) -> float:
    return agents.evaluate(name, "pingvasion", "random", exact=True, **one_round(zones)).win_rate


def information_states(zones: int) -> float:
    agent, options = WithHistory(UniformPolicy()), pingvasion.GAME.options(**one_round(zones))
    solver.response_share(options, agent, 0, progress=False)
    return agent.asked


def pingvasion_figures() -> Iterator[ExactFigure]:
    def figure(
        name: str, compute: Callable[[int], float], zones: int, known: float | None = None
    ) -> ExactFigure:
        return ExactFigure(
            f"{name}, zones={zones}", partial(compute, zones), partial(compute, 1), known
        )

    for zones, known in figures.INFORMATION_STATES.items():
        yield figure("information states", information_states, zones, known)
    for zones, known in {1: figures.SCRIPTED_AGAINST_RANDOM, 2: None, 3: None}.items():
        yield figure("scripted against random", partial(win_rate, "scripted"), zones, known)
    for name in ("random", "scripted", NETWORK):
        for zones in (1, 2, 3):
            known = figures.GAINS.get(zones, {}).get(name)
            yield figure(f"gain, {name}", partial(gain, name), zones, known)
    for zones in (1, 2):
        yield figure("the same, with history", partial(gain, NETWORK, history=True), zones)
    for zones in (1, 2):
        compute, warm_up = partial(gain, "equilibrium", zones), partial(gain, "random", 1, True)
        yield ExactFigure(f"solving and gain, equilibrium, zones={zones}", compute, warm_up)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def opening_share(game: str, **rules: Any) -> float:
    """Returns the first seat's share of the win in one deal of random play, by `exact_values`."""
    env = envs.make(game, observation="history", **rules)
    env.reset(seed=0)
    values = agents.exact_values("random", game, progress=False, **rules)
    return float(values.v(env.last()[0]) + 1) / 2


def values_by_score(name: str, rounds: int, **rules: Any) -> float:
    """Returns the time of exact values over that of an exact score: a median, as they alternate."""
    task = agents.load(name, "voila_lours", num_players=2, **rules), "voila_lours"
    values = partial(agents.exact_values, *task, progress=False, num_players=2, **rules)
    score = partial(agents.evaluate, *task, "self", exact=True, num_players=2, **rules)
    return float(np.median([cpu_seconds(values) / cpu_seconds(score) for _ in range(rounds)]))


def lookups_a_second(game: str, **rules: Any) -> float:
    """Returns the millions of rows that `q` answers, for the decisions of 2,000 random games."""
    batch = Rollouts(game, 2000, seed=0, observation="history", **rules).collect("random")
    seen = {"observation": batch.observation, "action_mask": batch.action_mask}
    look_up = partial(agents.exact_values("random", game, progress=False, **rules).q, seen)
    return len(batch) / float(np.median([cpu_seconds(look_up) for _ in range(9)])) / 1e6


def opening_figure(keepers: int, mode: str = "cooperative") -> ExactFigure:
    compute = partial(opening_share, "voila_lours", num_players=keepers, mode=mode)
    known = RANDOM_PLAY[9, 1][keepers - 1] if mode == "cooperative" else None
    warm_up = partial(compute, tiles=(1, 1, 1, 1))
    return ExactFigure(f"values, keepers={keepers} {mode}", compute, warm_up, known)


def values_figures() -> Iterator[ExactFigure]:
    yield from map(opening_figure, (1, 2, 3))
    yield from (opening_figure(keepers, "competitive") for keepers in (2, 3))
    for zones in (1, 2):
        compute = partial(opening_share, "pingvasion", **one_round(zones))
        yield ExactFigure(f"values, zones={zones}", compute, partial(compute, zones=1))
    for name in ("random", "novice", "scripted", "optimal", "pretrained", NETWORK):
        ratio = partial(values_by_score, name)
        yield ExactFigure(f"values / score, {name}", partial(ratio, 7), partial(ratio, 1))
    ratio = partial(values_by_score, "novice", mode="competitive")
    yield ExactFigure("values / score, novice, competitive", partial(ratio, 7), partial(ratio, 1))
    for game, rules in {"voila_lours": {"num_players": 2}, "pingvasion": one_round(1)}.items():
        rate = partial(lookups_a_second, game, **rules)
        yield ExactFigure(f"million lookups a second, {game}", rate, rate)


PARTS = {
    "voila_lours": voila_lours_figures,
    "pingvasion": pingvasion_figures,
    "values": values_figures,
}
ON_REQUEST = {"four_keepers": lambda: [opening_figure(4)]}


def measure(figure: ExactFigure) -> tuple[float, float, float]:
    warnings.filterwarnings("ignore", ".*not trained for these rules")
    with tempfile.TemporaryDirectory() as os.environ["ZOOBREAK_CACHE_DIR"]:
        figure.warm_up()
        started = time.process_time()
        found = figure.compute()
        seconds = time.process_time() - started
    return found, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_PER_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS | ON_REQUEST)
    part = parser.parse_args().part
    parts = [(PARTS | ON_REQUEST)[part]] if part else PARTS.values()
    wrong = 0
    print(f"{'figure':42} {'value':>12} {'error':>8} {'seconds':>7} {'peak MB':>7}")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for figure in (figure for figures_of in parts for figure in figures_of()):
            found, seconds, mb = pool.submit(measure, figure).result()
            error = ""
            if figure.known is not None:
                wrong += not abs(found - figure.known) <= TOLERANCE
                error = f"{found - figure.known:.1e}"
            print(f"{figure.name:42} {found:12.8g} {error:>8} {seconds:7.1f} {mb:7.0f}", flush=True)
    if wrong:
        sys.exit(f"{wrong} figures are off by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
