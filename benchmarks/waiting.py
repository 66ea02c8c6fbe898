"""How long the whole benchmark takes around a method that learns nothing.

Run `python -m benchmarks.waiting --against COMMIT`. The checkouts take turns on two workers, each
after a short run that fills its caches. Their final scores must be the same.
"""

import argparse
import json
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.training import ROOT, checked_out, run
from zoobreak.train.console.tables import print_line, print_table

IDLE = """
from zoobreak.agents.networks import ModuleAgent, build


def train(task, seed):
    agent = ModuleAgent(build("default", task.game, **task.rules), greedy=True)
    for part in range(1, 201):
        yield task.steps * part // 200, agent
"""
START = "import sys; sys.path.append(sys.argv[1]); from zoobreak.train.benchmark import main; "
START += "main(sys.argv[2:])"


def timed(source: Path, caches: str, seeds: int) -> tuple[float, list[float]]:
    """Returns the seconds of the command, and the score of each track and seed."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "idle.py").write_text(IDLE)
        flags = ["idle:train", "--seeds", str(seeds), "--workers", "2", "--out", folder]
        seconds, _ = run(source, caches, "-c", START, folder, *flags)
        tracks = json.loads(Path(folder, "benchmark.json").read_text())["tracks"]
    return seconds, [seed["score"] for track in tracks for seed in track["rows"][0]["seeds"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="FOLDER_OR_COMMIT", help="a checkout to compare with")
    parser.add_argument("--rounds", type=int, default=1, help="the median of these is reported")
    given = parser.parse_args()
    with ExitStack() as stack:
        others = [stack.enter_context(checked_out(given.against))] if given.against else []
        sides = [
            (one, stack.enter_context(tempfile.TemporaryDirectory())) for one in (ROOT, *others)
        ]
        for side in sides:
            timed(*side, seeds=1)
        turns = [[timed(*side, seeds=5) for side in sides] for _ in range(given.rounds)]
    seconds = [statistics.median(one for one, _ in side) for side in zip(*turns, strict=True)]
    cells, header = [f"{one:.1f}" for one in seconds], ["", "now"]
    if others:
        gap = max(abs(now - then) for now, then in zip(*(s for _, s in turns[0]), strict=True))
        cells += [f"{seconds[0] / seconds[1]:.2f}", f"{gap:.1g}"]
        header += [given.against, "ratio", "largest gap in a score"]
    print_line("The whole benchmark, for a method that learns nothing and yields 200 times a run")
    print_table(header, [["seconds", *cells]])


if __name__ == "__main__":
    main()
