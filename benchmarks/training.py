"""Training speed beside an earlier commit, in one run: python -m benchmarks.training

Each side runs `python -m train.ppo` with its own default presets, in turns, after a short run that
compiles. The rate is that of progress.csv, so it includes the curve and the checkpoints.
"""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.speed import NUM_ENVS, batch_trial, rates
from benchmarks.speed_peers import timed
from zoobreak import envs
from zoobreak.agents import networks
from zoobreak.train.console.tables import print_line, print_table
from zoobreak.train.runs.config import resolve
from zoobreak.train.runs.settings import Settings
from zoobreak.train.selfplay import Rollouts

ROOT = Path(__file__).parents[1]
GAMES = ("pingvasion", "voila_lours")


def train(source: Path, game: str, *flags: str) -> tuple[float, float]:
    """Decisions a second, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "train.ppo", "--game", game, "--out", out, *flags]
        process = subprocess.Popen(
            command,
            cwd=source,
            env=os.environ | {"PYTHONPATH": str(source)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"this failed in {source}: {' '.join(command)}")
        *_, last = csv.DictReader(Path(out, "progress.csv").read_text().splitlines())
    return float(last["steps"]) / float(last["seconds"]), usage.ru_maxrss * 1024 / 1e6


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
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
    """Of the matrix products: forward in the rollout, and forward and back in each epoch."""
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
    """Of one core, on the best of several large matrix products."""
    size, matrix, fastest = 512, torch.rand(512, 512), float("inf")
    for _ in range(200):
        start = time.perf_counter()
        matrix @ matrix
        fastest = min(fastest, time.perf_counter() - start)
    return 2 * size**3 / fastest


def training_row(game: str, earlier: Path, rounds: int) -> list[str]:
    for source in (earlier, ROOT):
        train(source, game, "--steps", "1", "--eval-games", "10")
    no_score = ("--eval-games", "10")
    turns = [(train(earlier, game, *no_score)[0], *train(ROOT, game)) for _ in range(rounds)]
    before, now, memory = map(statistics.median, zip(*turns, strict=True))
    with busy_process():
        crowded, _ = train(ROOT, game, *no_score)
    settings = resolve(None, {"game": game})
    limit = settings.threads * operations_per_second() / operations_per_decision(settings)
    shares = [f"{now / before:.2f}×", f"{now / limit:.0%}", f"{crowded / now:.0%}"]
    return [game, f"{before:,.0f}", f"{now:,.0f}", *shares, f"{memory:,.0f}"]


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
    parser.add_argument("--against", default="bac2d51", help="a commit (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="the median of these is reported")
    given = parser.parse_args()
    torch.set_num_threads(1)
    print_line(f"Rollouts of {NUM_ENVS:,} games with a trivial policy, on one core")
    print_table(
        ["game", "make_batch steps/s", "decisions/s", "ratio"], list(map(rollouts_row, GAMES))
    )
    with checked_out(given.against) as earlier:
        rows = [training_row(game, earlier, given.rounds) for game in GAMES]
    print_line("Decisions a second of train.ppo")
    print_table(["game", given.against, "now", "ratio", "of limit", "if crowded", "peak MB"], rows)


if __name__ == "__main__":
    main()
