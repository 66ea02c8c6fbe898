"""Checks all 24 known chances of Voilà l'ours, and prints the time and memory of each.

Run `python -m benchmarks.exact` from the repository. Each figure gets a new process and an empty
table cache. Times are CPU seconds once the code is compiled.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import agents
from agents.exact import solving
from envs.voila_lours import GAME
from tests.agents.exact.figures import BEST_PLAY, RANDOM_PLAY

TOLERANCE = 1e-6
RSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


def chance(play: str, **rules: object) -> float:
    options = GAME.options.read(rules, GAME.name)
    if play == "best":
        return solving.best_play(GAME, options)
    lineup = [agents.load(play, GAME.name, **options.plain())] * options.num_players
    return float(solving.exact_shares(GAME, options, lineup)[0])


def measure(play: str, keepers: int, tokens: int, paws: int) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as os.environ["ZOOBREAK_CACHE_DIR"]:
        chance(play, num_players=1, tiles=(1, 1, 1, 1))  # compiles
        started = time.process_time()
        found = chance(play, num_players=keepers, tokens=tokens, paws=paws)
        seconds = time.process_time() - started
    return found, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_PER_MB


def main() -> None:
    wrong = 0
    print("play    keepers tokens paws       chance     error  seconds  peak MB")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for play, figures in {"best": BEST_PLAY, "random": RANDOM_PLAY}.items():
            for (tokens, paws), chances in figures.items():
                for keepers, known in enumerate(chances, start=1):
                    found, seconds, mb = pool.submit(measure, play, keepers, tokens, paws).result()
                    wrong += not abs(found - known) <= TOLERANCE
                    print(
                        f"{play:7} {keepers:7} {tokens:6} {paws:4} {found:12.9f} "
                        f"{found - known:9.1e} {seconds:8.1f} {mb:8.0f}",
                        flush=True,
                    )
    if wrong:
        sys.exit(f"{wrong} figures are off by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
