"""Chooses the built-in methods' settings, and writes them into configs/tracks/methods.yaml.

Run `python -m benchmarks.tune runs/tuning`. Every candidate of the sweep `tuning` trains on its one
seed. The best few of each method and task then train on two more, and the best mean wins. Like any
sweep, it does only what its folder lacks.
"""

import argparse
import json
from pathlib import Path

from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.files import read_yaml, write_atomically
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.runs.config import PRESETS
from zoobreak.train.sweep import sweep

TUNING, CHOSEN = PRESETS / "sweeps" / "tuning.yaml", PRESETS / "tracks" / "methods.yaml"
FINALISTS, FINAL_SEEDS = 3, [100, 101, 102]
#: For each tuning task, the tasks of the tracks that take its settings.
SERVES = {
    "10k": {"efficiency_v0": ["paws, 10k", "turns, 10k"]},
    "100k": {"efficiency_v0": ["paws, 100k", "turns, 100k"]},
    "1M": {"efficiency_v0": ["paws, 1M", "turns, 1M"], "generalisation_v0": ["held-out rules"]},
    "equilibrium": {"equilibrium_v0": ["one zone", "two zones"]},
    "full": {"full_v0": ["2 players", "4 players"]},
}


def loss_of(row: dict) -> float:
    if row["regret"] is not None:
        return row["regret"]
    return row.get("gain", 1 - row["win_rate"])


def ranked(config: dict, out: Path, workers: int | None) -> list[dict]:
    """Returns the rows of a sweep of one task, the best first. One that diverged is left out."""
    results = sweep(config, out, workers=workers, progress=True)
    whole = (row for row in results["tasks"][0]["ppo"] if len(row["runs"]) == len(results["seeds"]))
    return sorted(whole, key=loss_of)


def tune(config: dict, entry: dict, out: Path, workers: int | None) -> dict:
    """Returns the best settings for one entry of the sweep's `methods`."""
    config = config | {"tasks": [one for one in config["tasks"] if one["name"] == entry["tasks"]]}
    points = {
        row["name"]: row["grid"] for row in ranked(config | {"methods": [entry]}, out, workers)
    }
    finalists = [
        {"name": name, "train": entry["train"], "settings": points[name]}
        for name in list(points)[:FINALISTS]
    ]
    best = ranked(config | {"methods": finalists, "seeds": FINAL_SEEDS}, out, workers)[0]
    print(f"{best['name']}: {loss_of(best):.4f}", flush=True)
    return guessed(split_settings(entry["train"])[1]) | points[best["name"]]


def as_yaml(chosen: dict) -> str:
    lines = [
        "# The built-in methods' settings for each task. `python -m benchmarks.tune` writes them."
    ]
    for method, tracks in chosen.items():
        lines.append(f'"{method}":')
        for track, tasks in tracks.items():
            lines.append(f"  {track}:")
            for task, settings in tasks.items():
                flow = json.dumps(settings).replace('"', "")
                lines.append(f'    "{task}": {flow}')
    return "\n".join(lines) + "\n"


def store(entry: dict, settings: dict) -> None:
    """Writes a winner under the name of its row, which holds the network and the observation."""
    variant = [
        f"{key}={settings.pop(key)}" for key in ("network", "observation") if key in settings
    ]
    chosen = guessed(read_yaml(CHOSEN))
    row = chosen.setdefault(",".join([split_settings(entry["train"])[0], *variant]), {})
    for track, tasks in SERVES[entry["tasks"]].items():
        row.setdefault(track, {}).update(dict.fromkeys(tasks, settings))
    write_atomically(CHOSEN, as_yaml(chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("entries", nargs="*", help="such as 'mmd 10k'; default: all")
    parser.add_argument("--workers", type=int)
    given, config = parser.parse_args(), read_yaml(TUNING)
    entries = {entry["name"]: entry for entry in config["methods"]}
    if unknown := set(given.entries) - entries.keys():
        parser.error(f"{TUNING.name} has no entry {', '.join(map(repr, unknown))}")
    for entry in map(entries.__getitem__, given.entries or entries):
        store(entry, tune(config, entry, given.out, given.workers))


if __name__ == "__main__":
    main()
