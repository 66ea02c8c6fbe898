"""A panel for each task: its learning curves, beside the reference agents and best play."""

from zoobreak.train.console.plots import CURVES, Line, Panel, panels_picture
from zoobreak.train.runs.record import LOSSES, REGRET, TITLES, WIN_RATE
from zoobreak.train.sweeps.plan import FLOOR
from zoobreak.train.sweeps.report.document import Records
from zoobreak.train.sweeps.report.format import Json, SweepResults, curve_of, interval_key
from zoobreak.train.sweeps.report.tables import BEST_PLAY, measure

_MOST = len(CURVES)  # of tasks, and of a task's rows and references


def curves_picture(document: SweepResults, records: Records) -> bytes:
    tasks, warning = document["tasks"], ""
    if any(len(row["runs"]) < len(document["seeds"]) for task in tasks for row in task["ppo"]):
        warning += "Some runs are missing. "
    if any(max(map(len, (tasks, task["ppo"], task["references"]))) > _MOST for task in tasks):
        warning += f"Only the first {_MOST} tasks and agents are shown."
    return panels_picture([_panel(task, records) for task in tasks[:_MOST]], warning=warning)


def _panel(task: Json, records: Records) -> Panel:
    figure = next((loss for loss in LOSSES if _all_curves_have(task, loss)), WIN_RATE)
    rows = [row for row in task["ppo"][:_MOST] if row.get(figure) is not None]
    end = max((row["curve"]["steps"][-1] for row in rows if row["curve"]), default=1)
    lines = [_line(row, figure, records, end) for row in rows]
    references = [row for row in task["references"][:_MOST] if row.get(figure) is not None]
    levels = {row["name"]: row[figure] for row in references}
    if figure in LOSSES:
        return Panel(task["name"], True, lines, levels, TITLES[figure])
    if best := task["best_play"]:  # Regret tells a win rate far more closely than a count of wins.
        levels |= {row["name"]: best - row[REGRET] for row in references if row[REGRET] is not None}
        levels[BEST_PLAY] = best
    return Panel(task["name"], False, lines, levels, measure(task), outlier=FLOOR)


def _all_curves_have(task: Json, loss: str) -> bool:
    is_known = any(row.get(loss) for row in task["ppo"] + task["references"])
    return is_known and all(curve_of(row, loss) for row in task["ppo"] if row["curve"])


def _line(row: Json, figure: str, records: Records, end: int) -> Line:
    """Agents that were trained elsewhere have no curve, and get a flat line up to `end`."""
    if curve := curve_of(row, figure):
        seeds = [records[run["path"]].curves[figure] for run in row["runs"]]
        return Line(**curve, name=row["name"], seeds=seeds)
    seeds = [[(0, run[figure]), (end, run[figure])] for run in row["runs"]]
    interval = row[interval_key(figure)]
    return Line([0, end], [row[figure]] * 2, interval and [interval] * 2, row["name"], seeds)
