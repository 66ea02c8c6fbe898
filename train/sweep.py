"""Trains methods on several tasks, settings and seeds, and compares them with reference agents."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, printable, within
from zoobreak.envs.inputs.files import PathLike, read_yaml, write_json
from zoobreak.train.console.arguments import Parser, given_rules
from zoobreak.train.console.outputs import exit_if_failed, report
from zoobreak.train.console.presets import find_config
from zoobreak.train.sweeps.config import read_sweep
from zoobreak.train.sweeps.plan import OUTLINE, Plan, held_seeds
from zoobreak.train.sweeps.report.files import write_report
from zoobreak.train.sweeps.report.format import SweepResults
from zoobreak.train.sweeps.report.tables import FILES, print_sweep
from zoobreak.train.sweeps.work import carry_out

__all__ = ["SweepResults", "print_sweep", "sweep"]


def sweep(
    config: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    report: PathLike | None = None,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int | None = None,
    progress: bool = False,
) -> SweepResults:
    """Does what the folder `out` still lacks, and returns the content of its sweep.json.

    A run that fails raises nothing: it is listed under "failures". `game`, `rules` and `seed`
    narrow the work, while the report has all of the config's results that the folder holds.

    Args:
        config: A preset's name, a YAML file, or what such a file would hold.
        out: The sweep's folder. By default it is in `runs/`, under the config's name.
        workers: How many jobs run at once. By default it is the cores divided by `threads`.
        ray: The address of a running Ray cluster that is to do the work.
        report: A folder that gets a copy of the tables and the plot.
        game: Do only the tasks of this game.
        rules: Do only the tasks that have these rules.
        seed: Train only this seed, which need not be among the config's.
        progress: Whether to show a progress bar.
    """
    stored, source, root = _locate(config, out)
    seed, read = None if seed is None else checked_seed(seed), read_sweep(stored, printable(source))
    with within(source):
        plan = Plan(read, root, seed, remote=ray is not None)
    chosen, folders = plan.chosen(game, rules or {}, seed), [root, *filter(None, [report])]
    reports = [Path(folder, name) for folder in folders for name in FILES]
    failures = carry_out(plan, chosen, reports, workers, ray, progress)
    if seed is not None and {*read.seeds, seed, *held_seeds(root)} != {*plan.outline["seeds"]}:
        plan = Plan(read, root, seed, remote=ray is not None)  # Seeds have come or gone meanwhile.
        write_json(root / OUTLINE, plan.outline)
    return write_report(plan.outline, root, failures, *map(Path, folders[1:]))


def _locate(config: PathLike | Mapping[str, Any], out: PathLike | None) -> tuple[object, str, Path]:
    """Returns the config's content, its name for messages, and the sweep's folder."""
    if not isinstance(config, Mapping):
        path = find_config(config, ("sweeps",))
        return read_yaml(path), str(path), Path("runs", path.stem) if out is None else Path(out)
    if out is None:
        raise InputError("a config that is not a file needs `out`, the sweep's folder")
    return config, "config", Path(out)


def build_parser() -> Parser:
    parser = Parser("sweep", __doc__)
    parser.add("config CONFIG", "a YAML file, or a preset such as seven_tasks")
    parser.add_task_flags(
        "Do only the tasks that have this game and these rules, or this one seed."
    )
    parser.add_work_flags("runs/CONFIG")
    parser.add("--report DIR", "write a copy of the tables and the plot to this folder")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        names = ("config", "out", "workers", "ray", "report", "game", "seed")
        flags = {name: getattr(given, name) for name in names}
        results = report(
            partial(sweep, **flags, rules=given_rules(given), progress=True), print_sweep
        )
        root = _locate(given.config, given.out)[2]
        print(f"The tables, the plot and the runs are in {printable(root)}")
        exit_if_failed(results["failures"])


if __name__ == "__main__":
    main()
