"""Measures the published rows of the tracks, and writes them into the package and the manual.

Run `python -m benchmarks.publish runs/published`. Like any sweep, it does only what that folder
lacks. It takes about four hours of processor time.
"""

import argparse
from pathlib import Path

from zoobreak.envs.inputs.files import write_atomically, write_json
from zoobreak.train.sweep import sweep
from zoobreak.train.tracks.entries import sweep_config
from zoobreak.train.tracks.format import TrackRow
from zoobreak.train.tracks.plot import tracks_picture
from zoobreak.train.tracks.results import PUBLISHED, TrackSweep, document
from zoobreak.train.tracks.tables import PICTURE, benchmark_report
from zoobreak.train.tracks.track import SEEDS, Track, find_tracks

DOCS = Path(__file__).parent.parent / "docs" / "benchmark"
METHODS = ["ppo", "ppo,network=mlp", "mmd", "sb3"]
WITH_HISTORY = [f"{method},observation=history" for method in METHODS if method != "sb3"]
REFERENCE_GAMES = 4000
EXPERT_GAMES = 1200  # It searches, and so takes a second or two for a game.


def methods_of(track: Track) -> list[str]:
    return METHODS + WITH_HISTORY * (track.name == "equilibrium")


def config_of(track: Track) -> dict:
    best = {"agent": track.best_known, "games": EXPERT_GAMES if track.name == "full" else None}
    references = {"references": [best], "reference_games": REFERENCE_GAMES}
    return sweep_config(methods_of(track), [track], SEEDS) | references


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    given, tracks = parser.parse_args(), []
    for track in find_tracks(None):
        swept = sweep(config_of(track), given.out, progress=True)
        if swept["failures"]:
            raise SystemExit(f"not published: {swept['failures']}")
        part = TrackSweep(track, swept, given.out, steps=None)
        rows: list[TrackRow] = [*map(part.method, methods_of(track))]
        rows += map(part.reference, ["scripted", track.best_known])
        tracks.append(part.results([row | {"published": True} for row in rows]))
    results = document(tracks, swept)
    if not results["comparable"]:
        raise SystemExit("not published: a method passed its budget")
    write_json(PUBLISHED, results)
    write_atomically(DOCS / "benchmark.md", benchmark_report(results).as_markdown())
    write_atomically(DOCS / PICTURE, tracks_picture(results))


if __name__ == "__main__":
    main()
