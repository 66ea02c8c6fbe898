"""Runs methods on the benchmark's tracks, and compares them with the published results."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.files import PathLike, read_results
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.arguments import Parser
from zoobreak.train.console.outputs import exit_if_failed, report
from zoobreak.train.runs.method import METHODS, MethodLike
from zoobreak.train.runs.record import Record
from zoobreak.train.runs.settings import MAX_BUDGET
from zoobreak.train.sweeps.config import MAX_SWEEP_RUNS, read_sweep
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.sweeps.work import carry_out
from zoobreak.train.tracks.results import write_benchmark
from zoobreak.train.tracks.tables import FILES, print_benchmark
from zoobreak.train.tracks.track import (
    NEWEST,
    REFERENCES,
    SEEDS,
    SWEEP,
    BenchmarkResults,
    find_tracks,
    sweep_config,
)

__all__ = ["BenchmarkResults", "benchmark", "print_benchmark"]

_OUT = "runs/tracks"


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
        tracks: Their names, such as `full` or `full_v0`. The default is all but `offline`,
            each in its newest version.
        seeds: How many seeds to train. Fewer than five are not comparable.
        steps: A budget for every task, in place of its own. That is not comparable.
        tuning: Whether to train seeds from 100 on, and to score on neither held-out rules nor
            against the test opponent. That is not comparable.
        workers: How many jobs run at once. By default it is the number of cores.
        ray: The address of a running Ray cluster that is to do the work.
        progress: Whether to show a progress bar.
    """
    root, seeds = Path(out or _OUT), whole_number("seeds", seeds, 1, MAX_SWEEP_RUNS)
    steps = None if steps is None else whole_number("steps", steps, 1, MAX_BUDGET)
    chosen = [(t.for_tuning() if tuning else t).with_budget(steps) for t in find_tracks(tracks)]
    config = read_sweep(sweep_config(methods, chosen, seeds), "")
    plan = Plan(config, root / SWEEP, remote=ray is not None)
    reports, known = [root / name for name in FILES], map(Record.read, read_results(REFERENCES))
    failures = carry_out(plan, plan.chosen(None, {}, None), reports, workers, ray, progress, known)
    return write_benchmark(root, plan.outline, failures)


def build_parser() -> Parser:
    parser = Parser("benchmark", __doc__)
    parser.add(
        "methods METHOD", f"{METHODS}, with settings after commas, as in ppo,network=mlp", nargs="+"
    )
    parser.add(
        "--track NAME",
        f"one of {', '.join(NEWEST)} (repeatable; default: all but offline)",
        action="append",
        dest="tracks",
    )
    parser.add("--seeds N", f"fewer than {SEEDS} are not comparable", default=SEEDS)
    parser.add("--steps N", "another budget for every task, which is not comparable")
    parser.add(
        "--tuning", "choose settings: seeds from 100 on, no held-out rules and no test opponent"
    )
    parser.add_work_flags(_OUT)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        results = report(lambda: benchmark(**vars(given), progress=True), print_benchmark)
        print(f"The rest is in {printable(given.out or _OUT)}: benchmark.md, the plot and the runs")
        exit_if_failed(results["failures"])


if __name__ == "__main__":
    main()
