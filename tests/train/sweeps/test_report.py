import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.train.sweeps import tiny
from zoobreak.train.sweep import main, print_sweep, sweep
from zoobreak.train.sweeps.report.plot import curves_picture
from zoobreak.train.sweeps.report.tables import as_csv, sweep_report


@pytest.fixture
def document():
    return json.loads((tiny.ROOT / "tests/data/formats/sweep-1/sweep.json").read_text())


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


def test_progress_follows_the_decisions_within_a_run(tmp_path, done, capsys):
    method = tiny.SHOWING | {"settings": {"at": [200_000, 500_000, 1_000_000]}}
    settings = {"steps": 1e6, "eval_games": 10, "curve_games": 10}
    sweep(tiny.with_methods(method, settings=settings, seeds=1), tmp_path, progress=True)
    lines = capsys.readouterr().err.splitlines()
    assert lines[1:3] == [
        " 18%  200,000 of 1,000,000 decisions",
        " 45%  500,000 of 1,000,000 decisions",
    ]
    assert lines[-1].startswith("100%")


def test_names_stay_text(document, capsys):
    name = "=[red]<b>|$\\frac{$\x1b[2J"
    task = document["tasks"][0]
    task["name"] = task["ppo"][0]["name"] = task["references"][0]["name"] = name
    print_sweep(document)
    shown = capsys.readouterr().out
    assert "[red]<b>" in shown and "\x1b[2J" not in shown
    assert (
        "<b>" not in sweep_report(document).as_markdown()
        and "&lt;b&gt;\\|" in sweep_report(document).as_markdown()
    )
    rows = list(csv.DictReader(io.StringIO(as_csv(document))))
    assert rows[0]["task"].startswith("'=") and rows[0]["agent"].startswith("'=")
    assert float(rows[-1]["win_rate"]) == task["ppo"][-1]["win_rate"]
    assert Image.open(io.BytesIO(curves_picture(document))).format == "PNG"


def test_a_command_prints_in_an_ascii_locale(tmp_path, done, monkeypatch):
    config = tiny.with_methods(tiny.SHOWING, tasks=[tiny.DUEL | {"name": "Duel 企鹅"}])
    (tmp_path / "c.yaml").write_text(json.dumps(config))
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    main([str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")])
    assert b"Duel ??" in stream.buffer.getvalue()


def test_a_sweep_in_which_all_failed_still_reports(document):
    task = document["tasks"][0]
    task["references"], document["across_tasks"] = [], []
    for row in task["ppo"]:
        row |= dict.fromkeys(("win_rate", "ci95", "curve")) | {"runs": [], "games": 0}
    assert "| Duel | – | – | – |" in sweep_report(document).as_markdown()
    assert Image.open(io.BytesIO(curves_picture(document))).format == "PNG"
