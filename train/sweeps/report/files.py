"""A sweep's report as files. It is a function of the folder, and imports no code of the user's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation.display import shown
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import read_results
from zoobreak.envs.inputs.folders import holding_lock
from zoobreak.envs.inputs.validation import check_format
from zoobreak.train.console.outputs import save_report
from zoobreak.train.console.tables import csv_table
from zoobreak.train.runs.job import DamagedError, Place
from zoobreak.train.runs.record import TITLES, Record
from zoobreak.train.runs.settings import COMMON
from zoobreak.train.sweeps.plan import OUTLINE
from zoobreak.train.sweeps.report import plot, tables
from zoobreak.train.sweeps.report.document import Failures, Records, read_records, sweep_results
from zoobreak.train.sweeps.report.format import FORMAT, Json, SweepResults

_OF_A_RUN = ("task", "row", "method", "seed", "zoobreak", "path")
_OF_A_POINT = ("task", "row", "seed", "decisions", "figure", "value")


def stored_outline(root: Path) -> tuple[Any, Failures]:
    """Returns what the folder's last command asked for, and its failures that still stand."""
    # A folder of a release before 0.4.0 has only sweep.json, which holds its outline too.
    files = [root / name for name in (OUTLINE, "sweep.json") if (root / name).exists()]
    if not files:
        raise InputError(f"{printable(root)} is not the folder of a sweep or of the benchmark")
    contents = list(map(read_results, files))
    for file, content in zip(files, contents, strict=True):
        if not (isinstance(content, dict) and "tasks" in content):
            raise InputError(f"{printable(file)} is damaged; run the sweep again")
        check_format(content, FORMAT, file)
    failures = {one["path"]: one["error"] for one in contents[-1].get("failures", [])}
    for path in list(failures):
        with suppress(DamagedError):
            if (record := Place(root, path).read()) and record.result:
                del failures[path]
    return contents[0], failures


@contextmanager
def reported(outline: Any, root: Path, failed: Failures) -> Iterator[tuple[SweepResults, Records]]:
    """Reads the results, and has other commands wait until the block has written their report."""
    with holding_lock(root / ".lock", "report", wait=True):
        records = read_records(outline, root, failed)
        yield shown(sweep_results(outline, records, failed), tables.sweep_lines), records


def write_report(outline: Any, root: Path, failed: Failures, *copies: Path) -> SweepResults:
    with reported(outline, root, failed) as (results, records):
        save_report(results, [root, *copies], report_files(results, records))
    return results


def report_files(results: SweepResults, records: Records) -> dict[str, Any]:
    picture = partial(plot.curves_picture, results, records)
    texts = {"sweep.csv": tables.as_csv(results), "sweep.md": tables.as_markdown(results)}
    return {"sweep.json": results, **texts, **flat_tables(results, records), "sweep.png": picture}


def flat_tables(results: SweepResults, records: Records, within: str = "") -> dict[str, str]:
    """Returns runs.csv and curves.csv. `within` is the way from their folder to the sweep's."""
    runs, points = [], []
    for task in results["tasks"]:
        for row in task["ppo"]:
            for run in row["runs"]:
                record = records[run["path"]]
                which = {"task": task["name"], "row": row["name"], "seed": run["seed"]}
                runs.append(_run_line(which | {"path": within + run["path"]}, run, record))
                points += [
                    which | {"decisions": decisions, "figure": figure, "value": value}
                    for figure, curve in record.curves.items()
                    for decisions, value in curve
                ]
    return {"runs.csv": csv_table(runs, _OF_A_RUN), "curves.csv": csv_table(points, _OF_A_POINT)}


def _run_line(which: Json, run: Json, record: Record) -> Json:
    request = record.request
    line = which | {"method": request.method or request.agent, "zoobreak": record.zoobreak}
    line |= {"games": run["games"]} | tables.csv_cells(run, *TITLES)
    line |= {key: run.get(key) for key in ("normalised", "simulated_per_move")}
    if effort := record.effort:
        line |= {"decisions": effort.decisions, "moves_played": effort.moves}
        line["cpu_seconds"] = effort.cpu_seconds
    if request.method:
        common = request.model_dump(include={*COMMON}) | {"steps": record.budget}
        for key, value in (request.defaults | common | request.settings).items():
            column = f"settings.{key}" if key in line else key  # such as a method's own `path`
            line[column] = json.dumps(value) if isinstance(value, list | dict) else value
    return line
