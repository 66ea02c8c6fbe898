"""Measures the published rows of the tracks, and writes them into the package and the manual.

Run `python -m benchmarks.publish runs/published`. Like any sweep, it does only what that folder
lacks. All of it takes about five hours of processor time, so flags can pick out rows to renew.
"""

import argparse
from pathlib import Path

from zoobreak.envs.inputs.files import read_results, write_atomically, write_json
from zoobreak.train.sweep import sweep
from zoobreak.train.tracks.entries import sweep_config
from zoobreak.train.tracks.format import TrackRow
from zoobreak.train.tracks.plot import tracks_picture
from zoobreak.train.tracks.results import PUBLISHED, TrackSweep
from zoobreak.train.tracks.tables import PICTURE, benchmark_report
from zoobreak.train.tracks.track import SEEDS, Track, find_tracks

DOCS = Path(__file__).parent.parent / "docs" / "benchmark"
EVERYWHERE = ["ppo", "ppo,network=mlp", "mmd", "sb3", "dqn"]
WITH_HISTORY = [f"{method},observation=history" for method in ("ppo", "ppo,network=mlp", "mmd")]
METHODS = {
    "efficiency": [*EVERYWHERE, "fvi"],
    "generalisation": [*EVERYWHERE, "fvi"],
    "equilibrium": [*EVERYWHERE, *WITH_HISTORY],
    "full": EVERYWHERE,
}
REFERENCE_GAMES = 4000
SLOW_GAMES = {"expert": 1200, "search": 240}  # They search, and take up to seconds for a game.


def references_of(track: Track) -> list[str]:
    """The exact gain against `search` would take days."""
    return ["scripted", *["search"] * (track.score != "gain"), track.best_known]


def measured(
    track: Track, names: list[str] | None, out: Path, workers: int | None
) -> list[TrackRow]:
    methods, references = (
        [name for name in every if not names or name in names]
        for every in (METHODS[track.name], references_of(track))
    )
    config = sweep_config(methods, [track], SEEDS) | {"reference_games": REFERENCE_GAMES}
    config["references"] = [{"agent": name, "games": SLOW_GAMES.get(name)} for name in references]
    if not methods:  # A sweep needs one, and this one is scored in a moment.
        config["methods"] = [{"name": "none", "agents": ["random"] * SEEDS}]
    swept = sweep(config, out, workers=workers, progress=True)
    part = TrackSweep(track, swept, out, steps=None)
    rows = [*map(part.method, methods), *map(part.reference, references)]
    if faults := [*swept["failures"], *(caveat for row in rows for caveat in row["caveats"])]:
        raise SystemExit(f"not published: {faults}")
    return [row | {"published": True} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--track", action="append", help="repeatable; default: all")
    parser.add_argument("--row", action="append", help="repeatable; default: all")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    for track in find_tracks(given.track):
        renewed = measured(track, given.row, given.out, given.workers)
        results = read_results(PUBLISHED)
        (stored,) = (t for t in results["tracks"] if f"{t['name']}_v{t['version']}" == track.title)
        rows = {row["name"]: row for row in (*stored["rows"], *renewed)}
        order = [*METHODS[track.name], *references_of(track)]
        stored["rows"] = [rows[name] for name in order if name in rows]
        write_json(PUBLISHED, results)
        write_atomically(DOCS / "benchmark.md", benchmark_report(results).as_markdown())
        write_atomically(DOCS / PICTURE, tracks_picture(results))


if __name__ == "__main__":
    main()
