import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import zoobreak
from tests.train.figures import figures, legend_of  # noqa: F401
from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.report import report
from zoobreak.train.sweep import main, print_sweep, sweep
from zoobreak.train.sweeps.report.document import read_records
from zoobreak.train.sweeps.report.plot import curves_picture

FORMATS = tiny.ROOT / "tests/data/formats"


def failing(task, seed):
    raise RuntimeError("out of order")
    yield


def lines_of(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def test_a_task_counts_across_tasks_only_if_scripted_clearly_beats_random(tmp_path, done):
    for games, counts in [(200, True), (2, False)]:
        results = sweep(tiny.with_methods(tiny.SHOWING, reference_games=games), tmp_path)
        (task,) = results["tasks"]
        assert task["in_iqm"] == bool(results["across_tasks"]) == counts
        assert [row["normalised"] for row in task["references"]] == (
            [0, 1] if counts else [None] * 2
        )


def test_the_interval_across_one_task_is_as_wide_as_its_own(tmp_path, done):
    results = sweep(tiny.with_methods(tiny.SHOWING, seeds=3), tmp_path)
    (task,), (across,) = results["tasks"], results["across_tasks"]
    random, scripted = (row["win_rate"] for row in task["references"])
    own = (np.array(task["ppo"][0]["ci95"]) - random) / (scripted - random)
    assert across["ci95"][0] <= own[0] + 1e-9 and across["ci95"][1] >= own[1] - 1e-9


def test_the_report_is_printed_even_if_it_cannot_be_saved(tmp_path, done, capsys):
    blocker = {"name": "blocker", "train": "tests.train.sweeps.tiny:blocking"}
    (tmp_path / "c.yaml").write_text(json.dumps(tiny.with_methods(blocker, seeds=1)))
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")])
    said = capsys.readouterr()
    assert "scripted" in said.out and "blocker" in said.out and "sweep.json" in said.err


def test_a_piped_log_has_a_line_for_each_run_and_not_for_each_yield(tmp_path, done, capsys):
    method = tiny.SHOWING | {"settings": {"at": list(range(50, 1001, 50))}}
    sweep(tiny.with_methods(method), tmp_path, progress=True)
    lines = capsys.readouterr().err.splitlines()
    assert sum("done: duel/mine/seed-" in line for line in lines) == 2
    assert len(lines) < 10 and lines[-1].startswith("100%")


def test_names_stay_text(tmp_path, done, capsys):
    name = "=[red]<b>|$\\frac{$\x1b[2J"
    config = tiny.with_methods(tiny.SHOWING | {"name": name}, tasks=[tiny.DUEL | {"name": name}])
    print_sweep(results := sweep(config, tmp_path))
    shown, page = capsys.readouterr().out, (tmp_path / "sweep.md").read_text(encoding="utf-8")
    assert "[red]<b>" in shown and "\x1b[2J" not in shown
    assert "<b>" not in page and "&lt;b&gt;\\|" in page
    *_, line = lines_of(tmp_path / "sweep.csv")
    assert line["task"].startswith("'=") and line["agent"].startswith("'=")
    assert float(line["win_rate"]) == results["tasks"][0]["ppo"][0]["win_rate"]
    picture = curves_picture(results, read_records(results, tmp_path, {}))
    assert Image.open(io.BytesIO(picture)).format == "PNG"


def test_a_command_prints_in_an_ascii_locale(tmp_path, done, monkeypatch):
    config = tiny.with_methods(tiny.SHOWING, tasks=[tiny.DUEL | {"name": "Duel 企鹅"}])
    (tmp_path / "c.yaml").write_text(json.dumps(config))
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    main([str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")])
    assert b"Duel ??" in stream.buffer.getvalue()


def test_a_sweep_in_which_all_runs_failed_still_reports(tmp_path, figures):  # noqa: F811
    results = sweep(tiny.with_methods({"name": "mine", "train": f"{__name__}:failing"}), tmp_path)
    for text in (str(results), (tmp_path / "sweep.md").read_text(encoding="utf-8")):
        words = " ".join(text.split())
        assert "mine has 0 of 2 seeds" in words and words.count("out of order") == 1
    assert "missing" in figures[0].get_suptitle()
    assert report(tmp_path) == results


def test_a_report_says_which_runs_are_missing_until_they_are_there(tmp_path, figures):  # noqa: F811
    config = tiny.with_methods(tiny.SHOWING, seeds=3)
    assert "mine has 1 of 3 seeds" in str(sweep(config, tmp_path, seed=1))
    assert "missing" not in str(sweep(config, tmp_path))
    assert ["missing" in figure.get_suptitle() for figure in figures] == [True, False]


def test_what_says_nothing_is_left_out(tmp_path, done):
    results = sweep(tiny.with_methods(tiny.SHOWING, seeds=1), tmp_path)
    for text in (str(results), (tmp_path / "sweep.md").read_text(encoding="utf-8")):
        assert not any(word in text for word in ("IQM", "–", "regret", "simulated", "Win rates"))
        assert f"Zoobreak {zoobreak.__version__}" in text


@pytest.mark.parametrize(
    ("seeds", "lines", "bands", "legend"),
    [(1, 1, 0, []), (4, 5, 0, ["each seed"]), (5, 1, 1, ["95% interval of the mean"])],
)
@pytest.mark.slow
def test_few_seeds_get_lines_in_place_of_a_band(seeds, lines, bands, legend, tmp_path, figures):  # noqa: F811
    sweep(tiny.with_methods(tiny.SHOWING, seeds=seeds), tmp_path)
    (axes,) = figures[0].axes
    assert sum(list(line.get_xdata()) == [500, 1000] for line in axes.lines) == lines
    assert len(axes.collections) == bands
    assert [n for n in legend_of(figures[0]) if n not in ("mine", "random", "scripted")] == legend


def test_the_flat_tables_have_each_run_and_each_point(tmp_path, done):
    method = tiny.SHOWING | {"settings": {"at": [400, 1000]}}
    (row,) = sweep(tiny.with_methods(method), tmp_path)["tasks"][0]["ppo"]
    runs, points = lines_of(tmp_path / "runs.csv"), lines_of(tmp_path / "curves.csv")
    assert list(runs[0])[:6] == ["task", "row", "method", "seed", "zoobreak", "path"]
    assert [float(run["win_rate"]) for run in runs] == [run["win_rate"] for run in row["runs"]]
    assert (runs[1]["at"], runs[1]["agent"], runs[1]["steps"]) == ("[400, 1000]", "novice", "1000")
    assert list(points[0]) == ["task", "row", "seed", "decisions", "figure", "value"]
    last = [float(point["value"]) for point in points if point["decisions"] == "1000"]
    assert len(points) == 4 and np.mean(last) == pytest.approx(row["curve"]["win_rate"][-1])


def test_a_damaged_run_is_listed_by_every_report(tmp_path, done):
    sweep(tiny.with_methods(tiny.SHOWING), tmp_path)
    (tmp_path / "duel/mine/seed-0/measurements.json").write_text("{")
    for _ in range(2):
        assert [one["path"] for one in report(tmp_path)["failures"]] == ["duel/mine/seed-0"]
    with pytest.raises(InputError, match="not the folder of a sweep"):
        report(tmp_path / "duel")


def test_a_stored_result_of_format_1_is_still_shown(capsys):
    print_sweep(json.loads((FORMATS / "sweep-1/sweep.json").read_text()))
    assert "0.138 (0.000 to 0.347)" in capsys.readouterr().out


def test_an_older_folder_is_reported_whole(tmp_path, done):
    folder = shutil.copytree(FORMATS / "sweep-1-runs", tmp_path / "out")
    (before,) = json.loads((folder / "sweep.json").read_text())["tasks"][0]["ppo"]
    results = report(folder)
    assert results["tasks"][0]["ppo"][0]["win_rate"] == before["win_rate"]
    assert "Zoobreak 0.3.0 or earlier" in str(results) and len(lines_of(folder / "runs.csv")) == 2


@pytest.mark.slow
def test_results_are_saved_even_if_matplotlib_is_broken(tmp_path, done):
    results = sweep(tiny.with_methods(tiny.SHOWING), tmp_path)
    (tmp_path / "sweep.json").unlink()
    program = "import sys; sys.modules['matplotlib'] = None\n"
    program += "from zoobreak.train.report import report; report('.')"
    command = [sys.executable, "-c", program]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "matplotlib" in ended.stderr
    assert json.loads((tmp_path / "sweep.json").read_text()) == results


def evaluating(task, seed):
    agents.evaluate("novice", task.game, games=10, regret=False, **task.rules)
    yield task.steps, "novice"


def test_a_method_that_leaves_its_data_is_named(tmp_path, done):
    logged = tiny.RING | {"name": "Log", "data": {"agent": "random", "games": 3}}
    methods = [tiny.SHOWING, {"name": "chooser", "train": f"{__name__}:evaluating"}]
    with pytest.warns(UserWarning, match="offline learning may not"):
        results = sweep(tiny.with_methods(*methods, tasks=[logged, tiny.RING], seeds=1), tmp_path)
    (note,) = (line for line in str(results).splitlines() if "played itself" in line)
    assert note.startswith("Log: chooser")
