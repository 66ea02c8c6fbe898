"""The examples that need no further library, run for real. `make examples` runs the others."""

import re
import runpy
from pathlib import Path

import pytest
from sb3_contrib import MaskablePPO

from examples import alphazero

EXAMPLE = str(Path(__file__).parents[1] / "examples" / "sb3_maskable_ppo.py")


@pytest.mark.slow
def test_maskable_ppo_learns_to_beat_random_play(capsys):
    runpy.run_path(EXAMPLE, run_name="__main__")
    wins = dict(re.findall(r"(\w+): wins ([\d.]+)", capsys.readouterr().out))
    assert float(wins["learned"]) > float(wins["random"]) + 0.05


def test_the_example_fails_if_nothing_is_learned(monkeypatch):
    monkeypatch.setattr(MaskablePPO, "learn", lambda model, steps: model)
    with pytest.raises(SystemExit, match="not clearly better"):
        runpy.run_path(EXAMPLE, run_name="__main__")


@pytest.mark.slow
@pytest.mark.parametrize(("game", "seconds"), [("voila_lours", "5"), ("pingvasion", "20")])
def test_alphazero_soon_beats_random_play(game, seconds, capsys):
    alphazero.main([game, "--seconds", seconds, "--games", "200", "--beat", "random"])
    assert "AlphaZero: " in capsys.readouterr().out
