"""Rewrites the tables and plots of a sweep or of the benchmark, from what its folder holds."""

from collections.abc import Sequence
from pathlib import Path

from zoobreak.envs.inputs.files import PathLike
from zoobreak.train.console import outputs
from zoobreak.train.console.arguments import Parser
from zoobreak.train.sweeps.report.files import stored_outline, write_report
from zoobreak.train.sweeps.report.format import SweepResults
from zoobreak.train.tracks.results import write_benchmark
from zoobreak.train.tracks.track import SWEEP, BenchmarkResults

__all__ = ["report"]


def report(folder: PathLike) -> SweepResults | BenchmarkResults:
    """Rewrites a report, and returns its results. It trains nothing, and imports no code of yours.

    Args:
        folder: The folder of a sweep or of the benchmark, which may still be running.
    """
    root = Path(folder)
    if any((root / SWEEP).glob("*.json")):
        return write_benchmark(root, *stored_outline(root / SWEEP))
    outline, failures = stored_outline(root)
    return write_report(outline, root, failures)


def build_parser() -> Parser:
    parser = Parser("report", __doc__)
    parser.add_argument("folder", metavar="DIR", help="the --out of a sweep or of the benchmark")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        outputs.report(lambda: report(given.folder), print)


if __name__ == "__main__":
    main()
