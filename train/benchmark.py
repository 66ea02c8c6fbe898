"""Runs methods on the benchmark's tracks, and compares them with the published results."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import NotSaved, PathLike, Saves, write_atomically, write_json
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser
from zoobreak.train.console.outputs import check_outputs, locked, report
from zoobreak.train.methods import Training
from zoobreak.train.runs.settings import MAX_BUDGET
from zoobreak.train.sweep import sweep
from zoobreak.train.sweeps.config import MAX_SWEEP_RUNS
from zoobreak.train.sweeps.work import exit_if_failed
from zoobreak.train.tracks.entries import method_names, sweep_config
from zoobreak.train.tracks.format import BenchmarkResults
from zoobreak.train.tracks.tables import PICTURE, as_csv, as_latex, as_markdown, print_benchmark
from zoobreak.train.tracks.track import NEWEST, SEEDS, find_tracks

__all__ = ["BenchmarkResults", "benchmark", "print_benchmark"]

MethodLike = str | Callable[..., Training]

_OUT = "runs/tracks"
_JSON = "benchmark.json"
_TABLES = {"benchmark.csv": as_csv, "benchmark.md": as_markdown, "benchmark.tex": as_latex}


def benchmark(
    methods: MethodLike | Sequence[MethodLike],
    out: PathLike | None = None,
    *,
    tracks: str | Iterable[str] | None = None,
    seeds: int = SEEDS,
    steps: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> BenchmarkResults:
    """Does what the folder `out` still lacks, and returns the content of its benchmark.json.

    A method is `ppo`, `mmd`, `sb3` or `module:function`, with settings after commas. `steps`
    replaces every task's budget. That, or fewer seeds, marks the results as not comparable.
    A run that fails raises nothing: it is listed under "failures".
    """
    names, chosen, root = method_names(methods), find_tracks(tracks), Path(out or _OUT)
    seeds = whole_number("seeds", seeds, 1, MAX_SWEEP_RUNS)
    steps = None if steps is None else whole_number("steps", steps, 1, MAX_BUDGET)
    config, saves = sweep_config(names, chosen, seeds, steps), Saves()
    with locked(root, "benchmark"):
        check_outputs([root / name for name in (_JSON, *_TABLES, PICTURE)])
        try:
            swept = sweep(config, root / "sweep", workers=workers, ray=ray, progress=progress)
        except NotSaved as error:
            swept, saves.failures = error.result, error.failures
        except InputError as error:  # The user has written no config.
            raise InputError(str(error).removeprefix("config: ")) from None
        from zoobreak.train.tracks.plot import tracks_picture  # These two take seconds to import.
        from zoobreak.train.tracks.results import compared

        results = compared(names, chosen, swept, steps)
        with saves.attempt():
            write_json(root / _JSON, results)
        for name, render in _TABLES.items():
            with saves.attempt():
                write_atomically(root / name, render(results))
        with saves.attempt():
            write_atomically(root / PICTURE, tracks_picture(results))
    saves.finish(results)
    return results


def build_parser() -> Parser:
    parser = Parser("benchmark", __doc__)
    add = parser.add_argument
    add(
        "methods",
        metavar="METHOD",
        nargs="+",
        help="ppo, mmd, sb3 or module:function, with settings after commas, as in ppo,network=mlp",
    )
    add(
        "--track",
        metavar="NAME",
        action="append",
        dest="tracks",
        help=f"one of {', '.join(NEWEST)} (repeatable; default: all)",
    )
    add("--seeds", metavar="N", default=SEEDS, help=f"fewer than {SEEDS} are not comparable")
    add("--steps", metavar="N", help="another budget for every task, which is not comparable")
    add("--out", metavar="DIR", help=f"only what it still lacks is done (default: {_OUT})")
    add("--workers", metavar="N", help="how many jobs run at once (default: as many as fit)")
    add("--ray", metavar="ADDRESS", help="do the work on the running Ray cluster at HOST:PORT")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        results = report(lambda: benchmark(**vars(given), progress=True), print_benchmark)
        exit_if_failed(results["failures"])


if __name__ == "__main__":
    main()
