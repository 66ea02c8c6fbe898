"""The logs tell the truth across a resume, and their failure costs nothing else."""

import json
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.train.tiny import TINY, TRIPWIRE, at_row, log_of, stopped_run
from zoobreak.train import ppo

RUN = TINY | {"opponents": TRIPWIRE}
EVENTS = "events.out.tfevents.zoobreak"
pytestmark = pytest.mark.usefixtures("no_plot")


def steps_of(board):
    return [str(event.step) for event in board.Reload().Scalars("train/entropy")]


@pytest.mark.parametrize("checkpoint_is_lost", [False, True])
def test_a_running_tensorboard_reads_on_with_true_times(checkpoint_is_lost, tmp_path, monkeypatch):
    stopped_run(monkeypatch, tmp_path, 2, **RUN)
    board = EventAccumulator(str(tmp_path))
    assert len(steps_of(board)) == 2
    if checkpoint_is_lost:
        (tmp_path / "checkpoint.safetensors").unlink()
    resumed_at = time.time()
    ppo.resume(tmp_path, opponents=TRIPWIRE)
    for reader in (board, EventAccumulator(str(tmp_path))):
        assert steps_of(reader) == [row["steps"] for row in log_of(tmp_path)]
        times = [event.wall_time for event in reader.Scalars("train/entropy")]
        assert times[0] < times[1] < resumed_at < times[2]


@pytest.mark.parametrize("kept", [0, -5])
def test_events_that_are_torn_or_gone_come_back(kept, tmp_path, monkeypatch):
    events = stopped_run(monkeypatch, tmp_path, 2, **RUN) / EVENTS
    events.write_bytes(events.read_bytes()[:kept])
    ppo.resume(tmp_path, opponents=TRIPWIRE)
    assert steps_of(EventAccumulator(str(tmp_path))) == [row["steps"] for row in log_of(tmp_path)]


@pytest.mark.parametrize("name", ["progress.csv", EVENTS])
def test_a_log_that_cannot_be_written_costs_nothing_else(name, tmp_path, monkeypatch):
    def block():
        (tmp_path / name).unlink()
        (tmp_path / name).mkdir()

    at_row(monkeypatch, tmp_path, 1, block)
    with pytest.warns(UserWarning, match=f"cannot write .*{name}"):
        ppo.run(out=tmp_path, **RUN)
    assert (tmp_path / "checkpoint.safetensors").exists()
    assert json.loads((tmp_path / "evaluation.json").read_text())["results"]


def test_a_score_that_cannot_be_saved_is_printed(tmp_path, monkeypatch, capsys):
    stopped_run(monkeypatch, tmp_path, 1, **RUN)
    at_row(monkeypatch, tmp_path, 2, (tmp_path / "evaluation.json").mkdir)
    with pytest.raises(SystemExit, match="1"):
        ppo.main(["--resume", str(tmp_path), "--opponents", TRIPWIRE])
    said = capsys.readouterr()
    assert "scripted" in said.out and "evaluation.json" in said.err


def test_a_cooperative_run_ends_within_a_small_terminal(tmp_path, capsys):
    small = "--game voila_lours --players 2 --rule tiles=4,3,2,1 --steps 100 --num-envs 16"
    ppo.main([*small.split(), "--eval-games", "50", "--curve-games", "10", "--out", str(tmp_path)])
    lines = [line for line in capsys.readouterr().out.splitlines() if str(tmp_path) not in line]
    assert len(lines) < 30 and max(map(len, lines)) <= 80
    assert "regret" in lines[-1].lower()
