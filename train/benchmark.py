"""Runs methods on the benchmark's tracks, and compares them with the published results."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import NotSaved, PathLike, Saves
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser
from zoobreak.train.console.outputs import check_outputs, locked, report, save_report
from zoobreak.train.methods import Training
from zoobreak.train.runs.settings import MAX_BUDGET
from zoobreak.train.sweep import sweep
from zoobreak.train.sweeps.config import MAX_SWEEP_RUNS
from zoobreak.train.sweeps.work import exit_if_failed
from zoobreak.train.tracks.entries import METHODS, method_names, sweep_config
from zoobreak.train.tracks.format import BenchmarkResults
from zoobreak.train.tracks.tables import PICTURE, as_csv, benchmark_report, print_benchmark
from zoobreak.train.tracks.track import NEWEST, SEEDS, find_tracks

__all__ = ["BenchmarkResults", "benchmark", "print_benchmark"]

MethodLike = str | Callable[..., Training]

_OUT = "runs/tracks"
_JSON = "benchmark.json"
_FILES = (_JSON, "benchmark.csv", "benchmark.md", "benchmark.tex", PICTURE)


def benchmark(
    methods: MethodLike | Sequence[MethodLike],
    out: PathLike | None = None,
    *,
    tracks: str | Iterable[str] | None = None,
    seeds: int = SEEDS,
    steps: int | None = None,
    tuning: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> BenchmarkResults:
    """Does what the folder `out` still lacks, and returns the content of its benchmark.json.

    A run that fails raises nothing: it is listed under "failures".

    Args:
        methods: One or several. Each is a function, a built-in method's name or `module:function`,
            with settings after commas. A built-in one starts from its tuned settings.
        out: The folder. The default is `runs/tracks`.
        tracks: Their names, such as `full` or `full_v0`. The default is all, each in its newest
            version.
        seeds: How many seeds to train. Fewer than five are not comparable.
        steps: A budget for every task, in place of its own. That is not comparable.
        tuning: Whether to train seeds from 100 on, and to score on neither held-out rules nor
            against the test opponent. That is not comparable.
        workers: How many jobs run at once. By default it is the number of cores.
        ray: The address of a running Ray cluster that is to do the work.
        progress: Whether to show a progress bar.
    """
    names, chosen, root = method_names(methods), find_tracks(tracks), Path(out or _OUT)
    seeds = whole_number("seeds", seeds, 1, MAX_SWEEP_RUNS)
    steps = None if steps is None else whole_number("steps", steps, 1, MAX_BUDGET)
    chosen, runs = [one.for_tuning() if tuning else one for one in chosen], root / "sweep"
    config, saves = sweep_config(names, chosen, seeds, steps, runs), Saves()
    with locked(root, "benchmark"):
        check_outputs([root / name for name in _FILES])
        try:
            swept = sweep(config, runs, workers=workers, ray=ray, progress=progress)
        except NotSaved as error:
            swept, saves.failures = error.result, error.failures
        except InputError as error:  # The user has written no config.
            raise InputError(str(error).removeprefix("config: ")) from None
        from zoobreak.train.tracks.plot import tracks_picture  # These two take seconds to import.
        from zoobreak.train.tracks.results import compared

        results = compared(names, chosen, swept, runs, steps)
        tables = benchmark_report(results)
        texts = as_csv(results), tables.as_markdown(), tables.as_latex()
        contents = results, *texts, tracks_picture(results)
        save_report(results, [root], dict(zip(_FILES, contents, strict=True)))
    saves.finish(results)
    return results


def build_parser() -> Parser:
    parser = Parser("benchmark", __doc__)
    add = parser.add_argument
    add(
        "methods",
        metavar="METHOD",
        nargs="+",
        help=f"{METHODS}, with settings after commas, as in ppo,network=mlp",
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
    add(
        "--tuning",
        action="store_true",
        help="choose settings: seeds from 100 on, no held-out rules and no test opponent",
    )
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
