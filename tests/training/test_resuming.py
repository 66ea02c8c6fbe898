import errno
import os
import signal
import subprocess
import sys
import time

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.training.tiny import TINY, log_of, weights_of
from train import ppo
from train._ppo import course
from train._ppo.folder import RunFolder

RUN = TINY | {"steps": 20_000, "opponents": ["self", "past", "novice"], "checkpoint_seconds": 0}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return ppo.run(out=tmp_path_factory.mktemp("unbroken"), **RUN)


def assert_resumes_as(folder, unbroken):
    ppo._main(["--resume", str(folder)])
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


def test_a_full_disk_leaves_the_last_checkpoint_whole(unbroken, tmp_path, monkeypatch, capsys):
    def full(descriptor):
        os.ftruncate(descriptor, 100)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as ending:
        at_row(patch, 9, lambda: patch.setattr(os, "fsync", full))
        ppo._main(["--config", str(unbroken / "config.yaml"), "--out", str(tmp_path)])
    assert ending.value.code == 1
    assert "No space left" in capsys.readouterr().err
    assert len(log_of(tmp_path)) == 9
    assert_resumes_as(tmp_path, unbroken)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(ValueError, match="another run is using"):
        ppo.run(out=tmp_path, **TINY)


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    with pytest.raises(FloatingPointError, match="not finite"):
        ppo.run(out=tmp_path, **TINY | {"learning_rate": 1e9, "depth": 8})
    assert not (tmp_path / "policy.safetensors").exists()


def test_a_finished_run_is_left_as_it_is(unbroken):
    before = {path: path.read_bytes() for path in unbroken.iterdir()}
    ppo.resume(unbroken)
    with pytest.raises(ValueError, match="already holds a run"):
        ppo.run(out=unbroken, **TINY)
    with pytest.raises(ValueError, match="steps is 20000, not 5"):
        ppo.resume(unbroken, steps=5)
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
    with pytest.raises(ValueError, match="--config"):
        ppo.resume(tmp_path)
    assert "bait" not in sys.modules
