import errno
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.train.tiny import TINY, log_of, weights_of
from train import ppo
from train.runs import checkpoint
from train.runs.folder import RunFolder
from train.selfplay import training as course

# About 25 updates, which fill the pool of past selves.
RUN = TINY | {"steps": 5000, "opponents": ["self", "past", "novice"]}
pytestmark = pytest.mark.usefixtures("no_plot")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return ppo.run(out=tmp_path_factory.mktemp("unbroken"), **RUN)


def assert_resumes_as(folder, unbroken):
    ppo.main(["--resume", str(folder), "--checkpoint-seconds", "60"])
    assert weights_of(folder) == weights_of(unbroken)
    assert log_of(folder) == log_of(unbroken)
    events = EventAccumulator(str(folder)).Reload().Scalars("train/entropy")
    assert [str(event.step) for event in events] == [row["steps"] for row in log_of(unbroken)]


def at_row(monkeypatch, number, action):
    """Does something just after a row is logged, and so before its checkpoint."""
    add = course.Log.add

    def add_and_act(log, row):
        add(log, row)
        if len(log.rows) == number:
            action()

    monkeypatch.setattr(course.Log, "add", add_and_act)


@pytest.mark.parametrize("moment", ["config.yaml", "checkpoint.safetensors"])
def test_sigkill_loses_nothing(moment, unbroken, tmp_path):
    command = ["-m", "train.ppo", "--config", unbroken / "config.yaml", "--out", tmp_path]
    command += ["--checkpoint-seconds", "0"]
    with subprocess.Popen([sys.executable, *command]) as process:
        while process.poll() is None and not (tmp_path / moment).exists():
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "evaluation.json").exists()
    assert_resumes_as(tmp_path, unbroken)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first(number, unbroken, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="--resume"):
        at_row(patch, 7, lambda: signal.raise_signal(number))
        ppo.run(out=tmp_path, **RUN | {"checkpoint_seconds": 60})
    assert (tmp_path / "checkpoint.safetensors").exists()
    assert_resumes_as(tmp_path, unbroken)


@pytest.mark.parametrize(
    ("place", "call", "rows"),
    [
        ("train.selfplay.training.new_network", 1, 0),  # while it starts
        ("envs.engine.seating.SeatedAgents._move", 30, None),  # within a rollout
        ("train.selfplay.training._evaluate", 1, "all"),
    ],
)
def test_sigterm_is_met_promptly_at_any_moment(place, call, rows, unbroken, tmp_path, monkeypatch):
    original, calls = pkgutil.resolve_name(place), []

    def signalling(*arguments):
        calls.append(None)
        if len(calls) == call:
            signal.raise_signal(signal.SIGTERM)
        return original(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="--resume"):
        patch.setattr(place, signalling)
        ppo.run(out=tmp_path, **RUN)
    assert len(calls) == call
    assert (tmp_path / "checkpoint.safetensors").exists()
    assert rows is None or log_of(tmp_path) == (log_of(unbroken) if rows else [])
    assert_resumes_as(tmp_path, unbroken)


def test_checkpoints_come_within_the_minute_or_a_warning_says_why(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(checkpoint, "time", clock)
    pace, saved = checkpoint.Pace(60), []
    for clock.now in range(25, 201, 25):
        saved += [clock.now] * pace.is_due()
    assert saved == [50, 100, 150, 200]


def test_a_slow_opponent_brings_a_warning_before_its_rollout_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_LONGEST_GAP", -1)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="num_envs"):
        ppo.run(out=tmp_path, **RUN)
    assert not log_of(tmp_path)


def test_a_run_resumes_from_any_folder_and_after_its_files_moved(unbroken, tmp_path, monkeypatch):
    shutil.copytree(unbroken, tmp_path / "home/rival")
    shutil.copytree(unbroken, tmp_path / "home/start")
    monkeypatch.chdir(tmp_path / "home")
    settings = TINY | {"steps": 500, "init": Path("start"), "opponents": "rival,greedy=false"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_row(patch, 2, lambda: signal.raise_signal(signal.SIGINT))
        ppo.run(out="../run", **settings)
    monkeypatch.chdir(tmp_path)
    shutil.copytree("run", "copy")
    whole = ppo.run("run/config.yaml", "whole")
    shutil.rmtree("home/start")
    assert weights_of(ppo.resume("run", device="CPU", eval_games=12)) == weights_of(whole)
    assert RunFolder("run").settings().eval_games == 12

    shutil.move("home", "moved")
    shutil.copytree(whole, "other/rival")
    with pytest.raises(ValueError, match="weights have changed"):
        ppo.resume("copy", opponents="other/rival,greedy=false")
    assert weights_of(ppo.resume("copy", opponents="moved/rival,greedy=false")) == weights_of(whole)


def test_a_factory_opponent_must_keep_its_weights(tmp_path, monkeypatch):
    weights, run = tmp_path / "weights.txt", tmp_path / "run"
    weights.write_text("a")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_row(patch, 2, lambda: signal.raise_signal(signal.SIGINT))
        ppo.run(out=run, opponents=f"tests.train.sweeps.tiny:Opponent,weights={weights}", **TINY)
    weights.write_text("b")
    with pytest.raises(ValueError, match="weights have changed"):
        ppo.resume(run, run / "config.yaml")
    weights.write_text("a")
    assert (ppo.resume(run, run / "config.yaml") / "evaluation.json").exists()


def test_runs_that_start_in_one_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda _: "noon")
    names = [ppo._new_folder(SimpleNamespace(game="g")).name for _ in range(3)]
    assert names == ["g-noon", "g-noon-2", "g-noon-3"]


def test_an_empty_folder_name_begins_no_new_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        ppo.main(["--resume", ""])
    assert "no run to resume" in capsys.readouterr().err


def test_a_full_disk_leaves_the_last_checkpoint_whole(unbroken, tmp_path, monkeypatch, capsys):
    def full(descriptor):
        os.ftruncate(descriptor, 100)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:
        at_row(patch, 9, lambda: patch.setattr(os, "fsync", full))
        flags = ["--config", str(unbroken / "config.yaml"), "--checkpoint-seconds", "0"]
        ppo.main([*flags, "--out", str(tmp_path)])
    assert ending.value.code == 1
    assert "No space left" in capsys.readouterr().err
    assert len(log_of(tmp_path)) == 9
    assert_resumes_as(tmp_path, unbroken)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(ValueError, match="another run is using"):
        ppo.run(out=tmp_path, **TINY)


@pytest.mark.parametrize("more", [{}, {"batch_size": 4096, "depth": 4, "curve_points": 20}])
def test_a_loss_that_is_not_finite_stops_the_run(more, tmp_path):
    with pytest.raises(FloatingPointError, match="not finite"):
        ppo.run(out=tmp_path, **TINY | {"learning_rate": 1e9, "depth": 8} | more)
    assert not (tmp_path / "policy.safetensors").exists()


def test_a_finished_run_is_left_as_it_is(unbroken):
    before = {path: path.read_bytes() for path in unbroken.iterdir()}
    ppo.resume(unbroken)
    with pytest.raises(ValueError, match="already holds a run"):
        ppo.run(out=unbroken, **TINY)
    with pytest.raises(ValueError, match="steps is 5000, not 5"):
        ppo.resume(unbroken, steps=5)
    with pytest.raises(ValueError, match="its game is pingvasion"):
        ppo.resume(unbroken, "voila_lours")
    assert before == {path: path.read_bytes() for path in unbroken.iterdir()}


def test_an_edited_config_does_not_go_with_the_checkpoint(unbroken, tmp_path):
    config = yaml.safe_load((unbroken / "config.yaml").read_text())
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config | {"seed": 9}))
    (tmp_path / "checkpoint.safetensors").symlink_to(unbroken / "checkpoint.safetensors")
    with pytest.raises(ValueError, match="changed since the checkpoint: seed"):
        ppo.resume(tmp_path)


def test_a_run_folder_alone_imports_nothing(unbroken, tmp_path, monkeypatch):
    config = yaml.safe_load((unbroken / "config.yaml").read_text())
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config | {"opponents": ["bait:build"]}))
    (tmp_path / "bait.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "other.yaml").write_text("device: cpu")
    for config in (None, tmp_path / "other.yaml"):
        with pytest.raises(ValueError, match="--config"):
            ppo.resume(tmp_path, config)
    assert "bait" not in sys.modules
