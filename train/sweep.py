"""Trains methods on several tasks, settings and seeds, and compares them with reference agents."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import PathLike, read_yaml
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser, given_rules
from zoobreak.train.console.outputs import check_outputs, report, save_report
from zoobreak.train.runs.config import find_config
from zoobreak.train.sweeps.config import read_sweep
from zoobreak.train.sweeps.folder import claimed
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.sweeps.report.format import SweepResults
from zoobreak.train.sweeps.report.tables import PICTURE, as_csv, print_sweep, sweep_report
from zoobreak.train.sweeps.work import exit_if_failed, fill_in
from zoobreak.train.sweeps.workers.cluster import do_on_cluster, joined
from zoobreak.train.sweeps.workers.local import do_locally

__all__ = ["SweepResults", "print_sweep", "sweep"]

_OLD_NAME = "benchmark"  # of the preset seven_tasks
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

    A run that fails raises nothing: it is listed under "failures".

    Args:
        config: A preset's name, a YAML file, or what such a file would hold.
        out: The sweep's folder. By default it is in `runs/`, under the config's name.
        workers: How many jobs run at once. By default it is the cores divided by `threads`.
        ray: The address of a running Ray cluster that is to do the work.
        report: A folder that gets a copy of the tables and the plot.
        game: Do only the tasks of this game.
        rules: Do only the tasks that have these rules.
        seed: Train this one seed in place of the config's.
        progress: Whether to show a progress bar.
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
        # These two take seconds to import.
        from zoobreak.train.sweeps.report.document import sweep_results
        from zoobreak.train.sweeps.report.plot import curves_picture

        results = sweep_results(plan, root, failures)
        files = {_CSV: as_csv(results), _MARKDOWN: sweep_report(results).as_markdown()}
        save_report(results, folders, {_JSON: results, **files, PICTURE: curves_picture(results)})
    return results


def _locate(config: PathLike | Mapping[str, Any], out: PathLike | None) -> tuple[object, str, Path]:
    """Returns the config's content, its name for messages, and the sweep's folder."""
    if not isinstance(config, Mapping):
        is_old_name = normalised(Path(config).stem) == _OLD_NAME and not Path(config).is_file()
        path = find_config("seven_tasks" if is_old_name else config, ("sweeps",))
        usual = Path("runs", _OLD_NAME if is_old_name else path.stem)
        return read_yaml(path), str(path), usual if out is None else Path(out)
    if out is None:
        raise InputError("a config that is not a file needs `out`, the sweep's folder")
    return config, "config", Path(out)


def build_parser() -> Parser:
    parser = Parser("sweep", __doc__)
    add = parser.add_argument
    add("config", metavar="CONFIG", help="a YAML file, or a preset such as seven_tasks")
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
