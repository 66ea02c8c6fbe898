"""Trains on a grid of tasks, settings and seeds, and reports it beside reference agents."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from envs.engine.rng import checked_seed
from envs.inputs.errors import InputError, printable
from envs.inputs.files import PathLike, read_yaml, write_atomically, write_json
from envs.inputs.validation import whole_number
from train.console.arguments import Parser, given_rules
from train.console.outputs import check_outputs
from train.runs.config import find_config
from train.sweeps.cluster import do_on_cluster, joined
from train.sweeps.config import read_sweep
from train.sweeps.folder import claimed
from train.sweeps.local import do_locally
from train.sweeps.plan import Plan
from train.sweeps.tables import PICTURE, as_csv, as_markdown, print_sweep
from train.sweeps.work import fill_in

__all__ = ["print_sweep", "sweep"]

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
) -> dict[str, Any]:
    """Does what the folder `out` still lacks, and gives the results as JSON data.

    `config` is a preset's name, a file, or what a file would hold. `ray` is the address of a
    cluster to work on. The folder `report` gets a copy of the tables and the plot. What failed
    raises nothing, but is listed under "failures". `game` and `rules` pick out the tasks that
    have them, and `seed` takes the place of the config's seeds.
    """
    if workers is not None:
        workers = whole_number("workers", workers, 1, _MAX_WORKERS)
    if isinstance(config, Mapping):
        if out is None:
            raise InputError("a config that is not a file needs `out`, the sweep's folder")
        stored, source, root = config, "config", Path(out)
    else:
        path = find_config(config, ("sweeps",))
        stored, source = read_yaml(path), str(path)
        root = Path("runs", path.stem) if out is None else Path(out)
    asked = read_sweep(stored, printable(source))
    if seed is not None:
        asked = asked.model_copy(update={"seeds": (checked_seed(seed),)})
    plan = Plan(asked, source)
    plan.narrow(game, rules or {})
    folders = [root] if report is None else [root, Path(report)]
    with nullcontext() if ray is None else joined(ray), claimed(root):
        for folder in folders:
            check_outputs([folder / name for name in (_JSON, _CSV, _MARKDOWN, PICTURE)], [source])
        backend = do_locally if ray is None else do_on_cluster
        return _report(plan, folders, fill_in(plan, root, backend, workers, progress))


def _report(plan: Plan, folders: list[Path], failures: dict[str, str]) -> dict[str, Any]:
    from train.sweeps.document import sweep_document
    from train.sweeps.plot import curves_picture

    document = sweep_document(plan, folders[0], failures)
    picture = curves_picture(document)
    for folder in folders:
        write_json(folder / _JSON, document)
        write_atomically(folder / _CSV, as_csv(document))
        write_atomically(folder / _MARKDOWN, as_markdown(document))
        write_atomically(folder / PICTURE, picture)
    return document


def build_parser() -> Parser:
    parser = Parser("sweep", __doc__)
    parser.add_argument("config", metavar="CONFIG", help="a YAML file, or a preset: benchmark")
    parser.add_task_flags("These pick out the tasks to do, and one seed in place of the config's.")
    parser.add_argument("--out", metavar="DIR", help="the sweep's folder (default: runs/CONFIG)")
    parser.add_argument("--workers", metavar="N", help="jobs at a time (default: the cores)")
    parser.add_argument("--ray", metavar="ADDRESS", help="work on this running Ray cluster")
    parser.add_argument("--report", metavar="DIR", help="also write the tables and the plot here")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        names = ("config", "out", "workers", "ray", "report", "game", "seed")
        flags = {name: getattr(given, name) for name in names}
        document = sweep(**flags, rules=given_rules(given), progress=True)
        print_sweep(document)
        if failed := len(document["failures"]):
            raise SystemExit(
                f"error: {failed} failed, as listed; the same command tries them again"
            )


if __name__ == "__main__":
    main()
