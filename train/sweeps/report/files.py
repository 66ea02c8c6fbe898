"""A sweep's report as files. It is a function of the folder, and imports none of the user's code."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.display import shown
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import read_results
from zoobreak.envs.inputs.folders import InUseError, holding_lock
from zoobreak.envs.inputs.validation import check_format
from zoobreak.train.console.outputs import save_report
from zoobreak.train.console.tables import csv_table
from zoobreak.train.runs.job import Place
from zoobreak.train.runs.record import TITLES
from zoobreak.train.runs.settings import COMMON
from zoobreak.train.sweeps.folder import OUTLINE
from zoobreak.train.sweeps.report.document import Records, read_records, sweep_results
from zoobreak.train.sweeps.report.format import FORMAT, SweepResults
from zoobreak.train.sweeps.report.plot import curves_picture
from zoobreak.train.sweeps.report.tables import (
    PICTURE,
    as_csv,
    figure_cells,
    sweep_lines,
    sweep_report,
)

JSON = "sweep.json"
_OF_A_RUN = ("task", "row", "method", "seed", "zoobreak", "path")
_OF_A_POINT = ("task", "row", "seed", "decisions", "figure", "value")


def stored_outline(root: Path) -> tuple[Any, dict[str, str | None]]:
    """Returns what the folder's last command asked for, and its failures that still have no result.

    A folder of a release before 0.4.0 has only sweep.json, which holds its outline too.
    """
    stored = {name: read_results(root / name) for name in (JSON, OUTLINE) if (root / name).exists()}
    for name, content in stored.items():
        if not (isinstance(content, dict) and "tasks" in content):
            raise InputError(f"{printable(root / name)} is damaged; run the sweep again")
        check_format(content, FORMAT, root / name)
    if not stored:
        raise InputError(f"{printable(root)} is not the folder of a sweep or of the benchmark")
    failures = {one["path"]: one["error"] for one in stored.get(JSON, {}).get("failures", [])}
    unfinished = (
        path for path in failures if not getattr(Place(root, path).read(), "result", None)
    )
    return stored.get(OUTLINE) or stored[JSON], {path: failures[path] for path in unfinished}


@contextmanager
def reported(
    outline: Any, root: Path, failures: dict[str, str | None]
) -> Iterator[tuple[SweepResults, Records]]:
    """Reads the results, and has other commands wait until the block has written their report."""
    with ExitStack() as lock:
        while True:
            try:
                lock.enter_context(holding_lock(root / ".lock", "report"))
                break
            except InUseError:
                time.sleep(0.2)
        records = read_records(outline, root, failures)
        yield shown(sweep_results(outline, records, failures), sweep_lines), records


def write_report(results: SweepResults, records: Records, folders: Iterable[Path]) -> None:
    files = {JSON: results, "sweep.csv": as_csv(results), **flat_tables(results, records)}
    files["sweep.md"] = sweep_report(results).as_markdown()
    save_report(results, folders, files | {PICTURE: lambda: curves_picture(results, records)})


def flat_tables(results: SweepResults, records: Records, within: str = "") -> dict[str, Any]:
    """Returns runs.csv and curves.csv. `within` is the way from their folder to the sweep's."""
    runs, points = [], []
    for task in results["tasks"]:
        for row, run in ((row, run) for row in task["ppo"] for run in row["runs"]):
            record = records[run["path"]]
            request, which = (
                record.request,
                {"task": task["name"], "row": row["name"], "seed": run["seed"]},
            )
            line = which | {"method": request.method or request.agent, "zoobreak": record.zoobreak}
            line |= {"path": within + run["path"], "games": run["games"]} | figure_cells(
                run, *TITLES
            )
            line |= {key: run.get(key) for key in ("normalised", "simulated_per_move")}
            if effort := record.effort:
                line |= {"decisions": effort.decisions, "moves_played": effort.moves}
                line["cpu_seconds"] = effort.cpu_seconds
            common = request.model_dump(include={*COMMON}) | {"steps": record.budget}
            settings = request.defaults | common | request.settings if request.method else {}
            runs.append(line | _setting_cells(settings, line))
            points += [
                which | {"decisions": decisions, "figure": figure, "value": value}
                for figure, curve in record.curves.items()
                for decisions, value in curve
            ]
    return {"runs.csv": csv_table(runs, _OF_A_RUN), "curves.csv": csv_table(points, _OF_A_POINT)}


def _setting_cells(settings: Mapping[str, Any], taken: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that has the name of another column, such as `path`, gets `settings.` before it."""
    return {
        f"settings.{key}" if key in taken else key: json.dumps(v)
        if isinstance(v, list | dict)
        else v
        for key, v in settings.items()
    }
