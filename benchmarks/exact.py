"""Checks the solvers against known figures, and prints the time and memory of each.

Run `python -m benchmarks.exact` from the repository, with a game's name for that game alone. Each
figure gets a new process and an empty table cache. Times are CPU seconds once the code is compiled.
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
from typing import NamedTuple

from tests.agents.exact.figures import BEST_PLAY, RANDOM_PLAY
from tests.agents.pingvasion.solver import figures
from tests.agents.pingvasion.solver.figures import one_round
from zoobreak import agents
from zoobreak.agents.exact import solving
from zoobreak.agents.pingvasion import solver
from zoobreak.envs import pingvasion, voila_lours
from zoobreak.envs.engine.actions import UniformPolicy, ask
from zoobreak.envs.engine.game import Array
from zoobreak.train.exploit import exploitability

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


GAMES = {"voila_lours": voila_lours_figures, "pingvasion": pingvasion_figures}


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
    parser.add_argument("game", nargs="?", choices=GAMES)
    game = parser.parse_args().game
    wrong = 0
    print(f"{'figure':42} {'value':>12} {'error':>8} {'seconds':>7} {'peak MB':>7}")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for figure in (figure for name in ([game] if game else GAMES) for figure in GAMES[name]()):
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
