"""Chooses the built-in methods' settings, and writes them into configs/tracks/methods.yaml.

Run `python -m benchmarks.tune runs/tuning`. Every candidate of the sweep `tuning` trains on its one
seed. The best few of each method and task then train on two more, and the best mean wins. Like any
sweep, it does only what its folder lacks. The sweep `tuning_offline` is judged by the mean over its
datasets. Its winners are also the defaults of `bc`, `cql` and `iql`: renew those by hand.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.files import read_yaml, write_atomically
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.console.presets import PRESETS
from zoobreak.train.sweep import sweep

TUNINGS = [PRESETS / "sweeps" / name for name in ("tuning.yaml", "tuning_offline.yaml")]
CHOSEN = PRESETS / "tracks" / "methods.yaml"
FINALISTS, FINAL_SEEDS = 3, [100, 101, 102]
#: For each tuning task, the tasks of the tracks that take its settings. None stands for all
#: tasks of a sweep together.
SERVES = {
    "10k": {"efficiency_v0": ["paws, 10k", "turns, 10k"]},
    "100k": {"efficiency_v0": ["paws, 100k", "turns, 100k"]},
    "1M": {"efficiency_v0": ["paws, 1M", "turns, 1M"], "generalisation_v0": ["held-out rules"]},
    "equilibrium": {"equilibrium_v0": ["one zone", "two zones"]},
    "full": {"full_v0": ["2 players", "4 players"]},
    None: {"offline_v0": ["random", "noisy novice", "scripted", "noisy scripted", "noisy optimal"]},
}


def loss_of(row: dict) -> float:
    if row["regret"] is not None:
        return row["regret"]
    return row.get("gain", 1 - row["win_rate"])


def ranked(config: dict, out: Path, workers: int | None) -> list[dict]:
    """Returns the rows of a sweep, the best over its tasks first. One that diverged is left out."""
    results = sweep(config, out, workers=workers, progress=True)
    whole = [
        rows[0] | {"loss": fmean(map(loss_of, rows))}
        for rows in zip(*(task["ppo"] for task in results["tasks"]), strict=True)
        if all(len(row["runs"]) == len(results["seeds"]) for row in rows)
    ]
    return sorted(whole, key=lambda row: row["loss"])


def tune(config: dict, entry: dict, out: Path, workers: int | None) -> dict:
    """Returns the best settings for one entry of the sweep's `methods`."""
    tasks = [one for one in config["tasks"] if entry.get("tasks") in (None, one["name"])]
    config = config | {"tasks": tasks}
    points = {
        row["name"]: row["grid"] for row in ranked(config | {"methods": [entry]}, out, workers)
    }
    finalists = [
        {"name": name, "train": entry["train"], "settings": points[name]}
        for name in list(points)[:FINALISTS]
    ]
    best = ranked(config | {"methods": finalists, "seeds": FINAL_SEEDS}, out, workers)[0]
    print(f"{best['name']}: {best['loss']:.4f}", flush=True)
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
    """Writes a winner under the name of its row, which holds what sets the row apart."""
    method, fixed = split_settings(entry["train"])
    keys = [key for key in ("network", "observation", "penalty") if key in fixed]
    variant = [f"{key}={settings.pop(key)}" for key in keys]
    chosen = guessed(read_yaml(CHOSEN))
    row = chosen.setdefault(",".join([method, *variant]), {})
    for track, tasks in SERVES[entry.get("tasks")].items():
        row.setdefault(track, {}).update(dict.fromkeys(tasks, settings))
    write_atomically(CHOSEN, as_yaml(chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("entries", nargs="*", help="such as 'mmd 10k'; default: all")
    parser.add_argument("--workers", type=int)
    given, configs = parser.parse_args(), map(read_yaml, TUNINGS)
    entries = {one["name"]: (config, one) for config in configs for one in config["methods"]}
    if unknown := set(given.entries) - entries.keys():
        parser.error(f"no tuning sweep has the entry {', '.join(map(repr, unknown))}")
    for config, entry in map(entries.__getitem__, given.entries or entries):
        store(entry, tune(config, entry, given.out, given.workers))


if __name__ == "__main__":
    main()
