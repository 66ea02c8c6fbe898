"""A run follows its regret or its exact gain wherever that is known."""

import json

import pytest
from matplotlib.figure import Figure

from tests.train.sweeps import tiny
from tests.train.tiny import TINY, log_of
from zoobreak import agents
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.train import ppo
from zoobreak.train.exploit import exploitability

RING = {"game": "voila_lours", "rules": {"num_players": 2, "tiles": (3, 2, 1, 1)}}
ONE_ROUND = {"num_players": 2, "rounds": 1, "zones": 1}


@pytest.fixture
def panels(monkeypatch):
    """The title and the scale of each panel that is saved."""
    seen = []

    def note(figure, *_, **__):
        seen.extend((axes.get_title(), axes.get_yscale()) for axes in figure.axes)

    monkeypatch.setattr(Figure, "savefig", note)
    return seen


@pytest.fixture
def terminal(monkeypatch):
    """A terminal shows each new figure, where a log file gets few lines."""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.usefixtures("terminal")
def test_regret_is_logged_shown_and_plotted(threads, tmp_path, panels, capsys):
    ppo.run(out=tmp_path, **TINY | RING | {"threads": threads})
    regrets = [float(row["regret"]) for row in log_of(tmp_path) if row["regret"]]
    truth = agents.evaluate(tmp_path, "voila_lours", games=30, seed=MAX_SEED).regret
    assert len(regrets) == 2 and regrets[-1] == pytest.approx(truth, abs=1e-6)
    assert f"regret {truth:.4f}" in capsys.readouterr().err
    assert panels[0] == ("regret", "log") and not any(row["gain"] for row in log_of(tmp_path))


@pytest.mark.parametrize(
    "task",
    [
        {"game": "pingvasion", "rules": ONE_ROUND},
        pytest.param(
            RING | {"rules": RING["rules"] | {"mode": "competitive"}}, marks=pytest.mark.slow
        ),
    ],
)
@pytest.mark.usefixtures("terminal")
def test_so_is_the_exact_gain(task, tmp_path, panels, capsys):
    ppo.run(out=tmp_path, **TINY | task, gain_points=3)
    gains = [float(row["gain"]) for row in log_of(tmp_path) if row["gain"]]
    truth = exploitability(tmp_path, task["game"])["gain"]
    assert len(gains) == 3 and gains[-1] == pytest.approx(truth, abs=1e-6)
    assert json.loads((tmp_path / "evaluation.json").read_text())["gain"] == truth
    assert f"exploitability {truth:.4f}" in capsys.readouterr().err
    assert panels[0] == ("exploitability", "log")


def test_otherwise_the_win_rate_comes_first(tmp_path, panels):
    ppo.run(out=tmp_path, **TINY)
    assert panels[0] == ("win rate (against scripted)", "linear") and len(panels) == 3
    assert "gain" not in json.loads((tmp_path / "evaluation.json").read_text())


@pytest.mark.parametrize(
    ("game", "rules", "points"),
    [
        ("pingvasion", ONE_ROUND, 20),
        ("pingvasion", ONE_ROUND | {"zones": 2}, 4),
        ("pingvasion", ONE_ROUND | {"zones": 3}, 0),
        ("pingvasion", {"num_players": 2}, 0),
        ("voila_lours", {"num_players": 2}, 0),
        ("voila_lours", {"num_players": 3, "mode": "competitive"}, 0),
    ],
)
def test_by_default_a_costly_gain_is_computed_less_often(game, rules, points):
    task = {"name": "task", "game": game, "rules": rules}
    (request,) = tiny.requests({"tasks": [task], "seeds": 1}).values()
    assert request.gains() == points


@pytest.mark.parametrize(
    "task", [TINY, RING, {"game": "voila_lours", "rules": {"mode": "competitive"}}]
)
def test_a_gain_that_cannot_be_had_is_refused_at_once(task, tmp_path):
    with pytest.raises(ValueError, match="gain_points needs"):
        ppo.run(out=tmp_path / "run", **task, gain_points=1)
    assert not (tmp_path / "run").exists()
