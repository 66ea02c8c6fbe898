"""Trains methods on several tasks, settings and seeds, and compares them with reference agents."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import PathLike, Saves, read_yaml, write_atomically, write_json
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser, given_rules
from zoobreak.train.console.outputs import check_outputs, report
from zoobreak.train.runs.config import find_config
from zoobreak.train.sweeps.config import read_sweep
from zoobreak.train.sweeps.folder import claimed
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.sweeps.report.format import SweepResults
from zoobreak.train.sweeps.report.tables import PICTURE, as_csv, as_markdown, print_sweep
from zoobreak.train.sweeps.work import exit_if_failed, fill_in
from zoobreak.train.sweeps.workers.cluster import do_on_cluster, joined
from zoobreak.train.sweeps.workers.local import do_locally

__all__ = ["SweepResults", "print_sweep", "sweep"]

_MAX_WORKERS = 4096
_JSON, _CSV, _MARKDOWN = "sweep.json", "sweep.csv", "sweep.md"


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

    `config` is a preset's name, a file, or what a file would hold. `ray` is the address of a
    cluster to work on. The folder `report` gets a copy of the tables and the plot. `game` and
    `rules` pick out the tasks that have them, and `seed` takes the place of the config's seeds.
    A run that fails raises nothing: it is listed under "failures".
    """
    if workers is not None:
        workers = whole_number("workers", workers, 1, _MAX_WORKERS)
    stored, source, root = _locate(config, out)
    seed = None if seed is None else checked_seed(seed)
    plan = Plan(read_sweep(stored, printable(source)), source, root, seed, remote=ray is not None)
    plan.narrow(game, rules or {})
    folders = [root] if report is None else [root, Path(report)]
    with nullcontext() if ray is None else joined(ray), claimed(root):
        for folder in folders:
            check_outputs([folder / name for name in (_JSON, _CSV, _MARKDOWN, PICTURE)], [source])
        backend = do_locally if ray is None else do_on_cluster
        failures = fill_in(plan, root, backend, workers, progress)
        from zoobreak.train.sweeps.report.document import (
            sweep_results,  # SciPy takes a second to import.
        )

        results = sweep_results(plan, root, failures)
        _save(results, folders)
    return results


def _locate(config: PathLike | Mapping[str, Any], out: PathLike | None) -> tuple[object, str, Path]:
    """The config's content, its name for messages, and the sweep's folder."""
    if not isinstance(config, Mapping):
        path = find_config(config, ("sweeps",))
        return read_yaml(path), str(path), Path("runs", path.stem) if out is None else Path(out)
    if out is None:
        raise InputError("a config that is not a file needs `out`, the sweep's folder")
    return config, "config", Path(out)


def _save(results: SweepResults, folders: Sequence[Path]) -> None:
    from zoobreak.train.sweeps.report.plot import curves_picture

    files: dict[str, str | bytes] = {_CSV: as_csv(results), _MARKDOWN: as_markdown(results)}
    files[PICTURE], saves = curves_picture(results), Saves()
    for folder in folders:
        with saves.attempt():
            write_json(folder / _JSON, results)
        for name, content in files.items():
            with saves.attempt():
                write_atomically(folder / name, content)
    saves.finish(results)


def build_parser() -> Parser:
    parser = Parser("sweep", __doc__)
    add = parser.add_argument
    add("config", metavar="CONFIG", help="a YAML file, or `benchmark` for the seven tasks")
    parser.add_task_flags(
        "Do only the tasks that have this game and these rules, or only this one seed."
    )
    add(
        "--out",
        metavar="DIR",
        help="the sweep's folder; only what it still lacks is done (default: runs/CONFIG)",
    )
    add("--workers", metavar="N", help="how many jobs run at once (default: as many as fit)")
    add("--ray", metavar="ADDRESS", help="do the work on the running Ray cluster at HOST:PORT")
    add("--report", metavar="DIR", help="write a copy of the tables and the plot to this folder")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        names = ("config", "out", "workers", "ray", "report", "game", "seed")
        flags = {name: getattr(given, name) for name in names}
        work = partial(sweep, **flags, rules=given_rules(given), progress=True)
        exit_if_failed(report(work, print_sweep)["failures"])


if __name__ == "__main__":
    main()
