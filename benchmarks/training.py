"""The time from a command to its result, and the speed of learning: python -m benchmarks.training

Each command is a new process, timed by the wall clock. A first one begins with no compiled code
and no solved table. With --against, another checkout takes turns with this one, on its own presets.
"""

import argparse
import compileall
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.speed import NUM_ENVS, batch_trial, rates
from benchmarks.speed_peers import timed
from zoobreak import envs
from zoobreak.agents import networks
from zoobreak.train.console.tables import print_line, print_table
from zoobreak.train.methods.ppo.settings import Settings, resolve
from zoobreak.train.selfplay import Rollouts

ROOT = Path(__file__).parents[1]
GAMES = ("voila_lours", "pingvasion")
EVALUATE = (
    "import sys; from zoobreak import agents; agents.evaluate('scripted', sys.argv[1], games=200)"
)
RATE = "decisions a second"
Figures = dict[str, float]


def run(source: Path, caches: str, *arguments: str) -> tuple[float, float]:
    """Runs Python in a checkout. Returns the seconds, and the peak MB of its largest process."""
    folders = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": caches, "ZOOBREAK_CACHE_DIR": caches}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=source,
            env=os.environ | folders,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            output.seek(0)
            raise SystemExit(f"this failed in {source}: {' '.join(arguments)}\n{output.read()}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def train(source: Path, caches: str, game: str) -> Figures:
    """Times a default run. Its learning includes the curve and the checkpoints."""
    with tempfile.TemporaryDirectory() as out:
        seconds, memory = run(source, caches, "-m", "train.ppo", "--game", game, "--out", out)
        *_, last = csv.DictReader(Path(out, "progress.csv").read_text().splitlines())
        results = json.loads(Path(out, "evaluation.json").read_text())["results"]
    return {
        "compiled run, s": seconds,
        "of which learning, s": float(last["seconds"]),
        RATE: float(last["steps"]) / float(last["seconds"]),
        "peak memory, MB": memory,
        "games in the final evaluation": sum(result["games"] for result in results),
    }


def waits(source: Path, game: str) -> Figures:
    """Times an evaluation and a default run, each first with empty caches and then again."""
    with tempfile.TemporaryDirectory() as caches:
        first, later = (run(source, caches, "-c", EVALUATE, game)[0] for _ in range(2))
    with tempfile.TemporaryDirectory() as caches:
        cold, warm = (train(source, caches, game) for _ in range(2))
    evaluations = {"first evaluation, s": first, "later evaluation, s": later}
    memory = {"peak memory, MB": max(cold["peak memory, MB"], warm["peak memory, MB"])}
    return evaluations | {"first run, s": cold["compiled run, s"]} | warm | memory


def medians(game: str, sources: Sequence[Path], rounds: int) -> list[Figures]:
    """Returns the figures of each checkout. They take turns, as the machine's speed may drift."""
    turns = [[waits(source, game) for source in sources] for _ in range(rounds)]
    return [
        {name: statistics.median(one[name] for one in each) for name in each[0]}
        for each in zip(*turns, strict=True)
    ]


def wait_rows(now: Figures, other: Figures | None = None) -> list[list[str]]:
    def cells(name: str) -> list[str]:
        digits = 1 if name.endswith(", s") else 0
        numbers = [f"{side[name]:,.{digits}f}" for side in (now, other) if side]
        return [*numbers, f"{now[name] / other[name]:.2f}"] if other else numbers

    return [[name, *cells(name)] for name in now]


@contextmanager
def checked_out(name: str) -> Iterator[Path]:
    """Gives the folder of this name, or else a copy of this commit."""
    if Path(name).is_dir():
        yield Path(name).resolve()
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", name], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def operations_per_decision(settings: Settings) -> float:
    """Counts the matrix products: forward in the rollout, and forward and back in each epoch."""
    network = networks.build(
        settings.network, settings.game, width=settings.width, depth=settings.depth
    )
    seen = torch.from_numpy(envs.make_batch(settings.game, 1, seed=0).reset().observation)
    with FlopCounterMode(display=False) as playing:
        network(seen)
    with FlopCounterMode(display=False) as learning:
        sum(output.sum() for output in network(seen)).backward()
    return playing.get_total_flops() + settings.epochs * learning.get_total_flops()


def operations_per_second() -> float:
    """Measures one core, on the best of several large matrix products."""
    size, matrix, fastest = 512, torch.rand(512, 512), float("inf")
    for _ in range(200):
        start = time.perf_counter()
        matrix @ matrix
        fastest = min(fastest, time.perf_counter() - start)
    return 2 * size**3 / fastest


def share_of_limit(game: str, rate: float) -> float:
    settings = resolve(None, {"game": game})
    return rate * operations_per_decision(settings) / (settings.threads * operations_per_second())


def crowded_rate(game: str) -> float:
    """Returns the decisions a second of a compiled run beside one busy process."""
    with tempfile.TemporaryDirectory() as caches:
        train(ROOT, caches, game)
        with busy_process():
            return train(ROOT, caches, game)[RATE]


def rollouts_row(game: str) -> list[str]:
    rollouts, actions = (
        Rollouts(game, NUM_ENVS, seed=0),
        envs.make_batch(game, 1).single_action_space.n,
    )

    def trivial(observation: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.zeros(len(observation), actions), torch.zeros(len(observation))

    trials = [batch_trial(game, NUM_ENVS), timed(lambda: len(rollouts.collect(trivial)))]
    steps, decisions = rates(trials, seconds=2)
    return [game, f"{steps:,.0f}", f"{decisions:,.0f}", f"{decisions / steps:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="FOLDER_OR_COMMIT", help="a checkout to compare with")
    parser.add_argument("--game", choices=GAMES, action="append", help="a game (repeatable)")
    parser.add_argument("--rounds", type=int, default=1, help="the median of these is reported")
    parser.add_argument("--crowded", action="store_true", help="also learn beside a busy process")
    given = parser.parse_args()
    if given.rounds < 1:
        parser.error("--rounds must be 1 or more")
    games = given.game or GAMES
    torch.set_num_threads(1)
    with ExitStack() as stack:
        others = [stack.enter_context(checked_out(given.against))] if given.against else []
        for source in (ROOT, *others):  # Pip does this as it installs.
            for package in ("envs", "agents", "train"):
                compileall.compile_dir(source / package, quiet=2)
        for game in games:
            now, *other = medians(game, [ROOT, *others], given.rounds)
            print_line(f"The time to a result in {game}")
            print_table(
                ["", "now", *([given.against, "ratio"] * len(other))], wait_rows(now, *other)
            )
            print_line(f"Share of the arithmetic limit: {share_of_limit(game, now[RATE]):.0%}")
            if given.crowded:
                print_line(f"Speed beside a busy process: {crowded_rate(game) / now[RATE]:.0%}")
    print_line(f"Rollouts of {NUM_ENVS:,} games with a trivial policy, on one core")
    print_table(
        ["game", "make_batch steps/s", "decisions/s", "ratio"], list(map(rollouts_row, games))
    )


if __name__ == "__main__":
    main()
