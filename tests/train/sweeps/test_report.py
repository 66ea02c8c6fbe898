import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from agents.evaluation.statistics import over_seeds
from tests.train.sweeps import tiny
from train.sweep import main, print_sweep
from train.sweeps.document import _scale
from train.sweeps.plot import curves_picture
from train.sweeps.statistics import across_tasks, mean_curve
from train.sweeps.tables import as_csv, as_markdown


@pytest.fixture
def document():
    return json.loads((tiny.ROOT / "tests/data/formats/sweep-1/sweep.json").read_text())


def test_the_interval_over_seeds_is_students():
    runs = [{"rate": rate, "ci": [rate, rate]} for rate in (0.4, 0.5, 0.6)]
    margin = 4.302653 * 0.1 / 3**0.5
    assert over_seeds(runs, "rate", "ci")["ci"] == pytest.approx([0.5 - margin, 0.5 + margin])
    assert over_seeds(runs[:1], "rate", "ci") == {"rate": 0.4, "ci": None}


def test_seeds_that_agree_keep_the_luck_of_the_deals():
    runs = [{"rate": 0.5, "ci": [0.4, 0.6]}] * 4
    assert over_seeds(runs, "rate", "ci")["ci"] == pytest.approx([0.45, 0.55])


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    summary = across_tasks([[-50, 1, 2, 3], [4, 0, 9, 70]])
    assert summary["iqm"] == 2.5
    assert summary["ci95"][0] < 2.5 < summary["ci95"][1]


def test_the_bootstrap_resamples_within_tasks():
    assert across_tasks([[0] * 4, [1] * 4]) == {"iqm": 0.5, "ci95": [0.5, 0.5]}
    assert across_tasks([[0], [1]]) == {"iqm": 0.5, "ci95": None}


def test_curves_meet_at_common_steps():
    curve = mean_curve([np.array([[10, 0.1], [30, 0.3]]), np.array([[20, 0.4], [40, 0.6]])])
    assert curve["steps"] == [20, 30]
    assert curve["win_rate"] == pytest.approx([0.3, 0.4])


def test_a_task_has_a_scale_only_if_scripted_clearly_beats_random():
    def rows(*rates):
        pairs = zip(("random", "scripted"), rates, strict=False)
        return [{"agent": a, "win_rate": r, "ci95": [r - 0.1, r + 0.1]} for a, r in pairs]

    assert _scale(rows(0.25, 0.75)) == (0.25, 0.5)
    assert _scale(rows(0.25, 0.3)) is _scale(rows(0.25)) is None


def test_names_stay_text(document, capsys):
    name = "=[red]<b>|$\\frac{$\x1b[2J"
    task = document["tasks"][0]
    task["name"] = task["ppo"][0]["name"] = task["references"][0]["name"] = name
    print_sweep(document)
    shown = capsys.readouterr().out
    assert "[red]<b>" in shown and "\x1b[2J" not in shown
    assert "<b>" not in as_markdown(document) and "&lt;b&gt;\\|" in as_markdown(document)
    rows = list(csv.DictReader(io.StringIO(as_csv(document))))
    assert rows[0]["task"].startswith("'=") and rows[0]["agent"].startswith("'=")
    assert float(rows[-1]["win_rate"]) == task["ppo"][-1]["win_rate"]
    assert Image.open(io.BytesIO(curves_picture(document))).format == "PNG"


def test_a_command_prints_in_an_ascii_locale(document, monkeypatch):
    document["tasks"][0]["name"] = "Duel 企鹅"
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr("train.sweep.sweep", lambda **_: document | {"failures": []})
    main(["benchmark"])
    assert b"Duel ??" in stream.buffer.getvalue()


def test_a_sweep_in_which_all_failed_still_reports(document):
    task = document["tasks"][0]
    task["references"], document["across_tasks"] = [], []
    for row in task["ppo"]:
        row |= dict.fromkeys(("win_rate", "ci95", "curve")) | {"runs": [], "games": 0}
    assert "| Duel | – | – | – |" in as_markdown(document)
    assert Image.open(io.BytesIO(curves_picture(document))).format == "PNG"
