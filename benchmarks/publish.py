"""Measures the published rows of the tracks, and writes them into the package and the manual.

Run `python -m benchmarks.publish runs/published`. Like any sweep, it does only what that folder
lacks. All of it takes about five hours of processor time, so flags can pick out rows to renew.
"""

import argparse
from pathlib import Path
from statistics import fmean

from zoobreak import agents
from zoobreak.envs.engine.registry import read_keywords
from zoobreak.envs.inputs.files import read_results, write_atomically, write_json
from zoobreak.train.selfplay.choices import exploring
from zoobreak.train.sweep import sweep
from zoobreak.train.sweeps.report.document import read_records
from zoobreak.train.tracks.plot import tracks_picture
from zoobreak.train.tracks.results import PUBLISHED, TrackSweep
from zoobreak.train.tracks.tables import PICTURE, texts
from zoobreak.train.tracks.track import NEWEST, SEEDS, Track, TrackTask, find_tracks, sweep_config

DOCS = Path(__file__).parent.parent / "docs" / "benchmark"
EVERYWHERE = ["ppo", "ppo,network=mlp", "mmd", "sb3", "dqn"]
WITH_HISTORY = [f"{method},observation=history" for method in ("ppo", "ppo,network=mlp", "mmd")]
METHODS = {
    "efficiency": [*EVERYWHERE, "fvi"],
    "generalisation": [*EVERYWHERE, "fvi"],
    "equilibrium": [*EVERYWHERE, *WITH_HISTORY],
    "full": EVERYWHERE,
    "offline": ["bc", "cql", "cql,penalty=0", "iql"],
}
LOGGER = "logger"  # the row of the agents that played a track's data
REFERENCE_GAMES = 4000
SLOW_GAMES = {"expert": 1200, "search": 240}  # They search, and take up to seconds for a game.


def references_of(track: Track) -> list[str]:
    """The exact gain against `search` would take days, and offline nobody may simulate."""
    has_search = track.score != "gain" and not track.tasks[0].data
    return ["scripted", *["search"] * has_search, track.best_known]


def regret_of_logger(task: TrackTask) -> float:
    game, options = read_keywords(task.game, task.rules)
    logger = exploring(task.data["agent"], float(task.data.get("epsilon", 0)), game, [options])
    return agents.evaluate(logger, task.game, exact=True, **task.rules)["regret"]


def logger_row(track: Track) -> dict:
    """Returns the exact regret of each dataset's own logger, as one row."""

    def exactly(regret: float) -> dict:
        return {"score": regret, "ci95": [regret, regret]}

    regrets = list(map(regret_of_logger, track.tasks))
    row = {"name": LOGGER, "kind": "reference", "comparable": True, "caveats": []}
    row["parts"] = {
        part: exactly(fmean(regrets[i] for i in own)) for part, own in track.parts.items()
    }
    return row | exactly(fmean(regrets)) | {"seeds": [], "curve": None, "level": regrets[0]}


def measured(track: Track, names: list[str] | None, out: Path, workers: int | None) -> dict:
    """Returns the track's results, with these rows."""
    methods, references = (
        [name for name in every if not names or name in names]
        for every in (METHODS[track.name], references_of(track))
    )
    config = sweep_config(methods, [track], SEEDS) | {"reference_games": REFERENCE_GAMES}
    config["references"] = [{"agent": name, "games": SLOW_GAMES.get(name)} for name in references]
    if not methods:  # A sweep needs one, and this one is scored in a moment.
        config["methods"] = [{"name": "none", "agents": ["random"] * SEEDS}]
    swept = sweep(config, out, workers=workers, progress=True)
    part = TrackSweep(track, swept, read_records(swept, out, {}))
    rows = [*map(part.method, methods), *map(part.reference, references)]
    if faults := [*swept["failures"], *(caveat for row in rows for caveat in row["caveats"])]:
        raise SystemExit(f"not published: {faults}")
    rows += [logger_row(track)] if track.tasks[0].data else []
    return part.results([row | {"published": True} for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--track", action="append", help="repeatable; default: all")
    parser.add_argument("--row", action="append", help="repeatable; default: all")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    for track in find_tracks(given.track or NEWEST):
        renewed = measured(track, given.row, given.out, given.workers)
        results = read_results(PUBLISHED)
        tracks = {(one["name"], one["version"]): one for one in results["tracks"]}
        stored = tracks.setdefault((track.name, track.version), renewed)
        results["tracks"] = list(tracks.values())
        rows = {row["name"]: row for row in (*stored["rows"], *renewed["rows"])}
        order = [*METHODS[track.name], LOGGER, *references_of(track)]
        stored["rows"] = [rows[name] for name in order if name in rows]
        write_json(PUBLISHED, results)
        write_atomically(DOCS / "benchmark.md", texts(results)["benchmark.md"])
        write_atomically(DOCS / PICTURE, tracks_picture(results, {}))


if __name__ == "__main__":
    main()
