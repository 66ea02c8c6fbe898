import errno
import json
import os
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
from numba.core import event
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.train.tiny import TINY, TRIPWIRE, Tripwire, at_row, log_of, stopped_run, weights_of
from zoobreak import agents
from zoobreak.train import ppo
from zoobreak.train.console.outputs import locked
from zoobreak.train.run import run as train

# About 25 updates, which fill the pool of past selves.
RUN = TINY | {"steps": 5000, "opponents": ["self", "past", TRIPWIRE], "threads": 2}
pytestmark = pytest.mark.usefixtures("no_plot")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return ppo.run(out=tmp_path_factory.mktemp("unbroken"), **RUN)


def assert_resumes_as(folder, unbroken):
    trust = ["--config", str(folder / "config.yaml")]
    ppo.main(["--resume", str(folder), *trust, "--checkpoint-seconds", "60"])
    assert weights_of(folder) == weights_of(unbroken)
    assert log_of(folder) == log_of(unbroken)
    events = EventAccumulator(str(folder)).Reload().Scalars("train/entropy")
    assert [str(event.step) for event in events] == [row["steps"] for row in log_of(unbroken)]


@pytest.mark.slow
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
def test_a_signal_drops_the_rollout_and_saves(number, unbroken, tmp_path, monkeypatch):
    at_row(monkeypatch, tmp_path, 7, lambda: signal.raise_signal(number))
    with pytest.raises(KeyboardInterrupt, match=r"saved.*--resume"):
        ppo.run(out=tmp_path, **RUN | {"checkpoint_seconds": 60})
    assert (tmp_path / "checkpoint.safetensors").exists()
    assert log_of(tmp_path) == log_of(unbroken)[:7]
    assert_resumes_as(tmp_path, unbroken)


def test_sigterm_while_a_run_starts(unbroken, tmp_path, monkeypatch):
    def signal_once_begun():
        if (tmp_path / "config.yaml").exists():
            signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="--resume"):
        patch.setattr(Tripwire, "on_load", signal_once_begun)
        ppo.run(out=tmp_path, **RUN)
    assert not (tmp_path / "checkpoint.safetensors").exists()
    assert_resumes_as(tmp_path, unbroken)


@pytest.mark.parametrize("moment", ["runs.scorer.Scorer.final", "runs.log.Log.plot"])
def test_sigterm_after_the_last_update(moment, unbroken, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="--resume"):
        patch.setattr(f"zoobreak.train.{moment}", lambda *_: signal.raise_signal(signal.SIGTERM))
        ppo.run(out=tmp_path, **RUN)
    assert (tmp_path / "evaluation.json").exists() == moment.endswith("plot")
    assert_resumes_as(tmp_path, unbroken)


def test_checkpoints_come_within_the_minute(tmp_path, monkeypatch):
    clock, saved = SimpleNamespace(now=0), []
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    watched = SimpleNamespace(state_dict=lambda: saved.append(clock.now), load_state_dict=None)

    def slow(task, seed):
        task.checkpoint(watched=watched, seconds=60)
        for clock.now in range(25, 201, 25):
            yield clock.now, "novice"

    train(slow, tmp_path, steps=1000, eval_games=10, curve_games=10, curve_points=1)
    assert saved == [0, 50, 100, 150, 200]  # The first only checks that it can be saved.


def test_a_slow_opponent_brings_a_warning_before_its_rollout_ends(tmp_path, monkeypatch):
    later = time.monotonic() + 1000
    at_row(monkeypatch, tmp_path, 0, lambda: monkeypatch.setattr(time, "monotonic", lambda: later))
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="num_envs"):
        ppo.run(out=tmp_path, **RUN | {"threads": 1})
    assert not log_of(tmp_path)


def test_the_wait_for_the_compiler_brings_no_such_warning(tmp_path, monkeypatch):
    def compile_for_long():
        real = time.monotonic
        with event.trigger_event("numba:compile"):
            monkeypatch.setattr(time, "monotonic", lambda: real() + 1000)
            monkeypatch.setattr(event, "timer", lambda: time.perf_counter() + 1000)

    at_row(monkeypatch, tmp_path, 0, compile_for_long)
    with warnings.catch_warnings(action="error", category=UserWarning):
        ppo.run(out=tmp_path, opponents=TRIPWIRE, **TINY)


def test_a_run_resumes_from_any_folder_and_after_its_files_moved(unbroken, tmp_path, monkeypatch):
    shutil.copytree(unbroken, tmp_path / "home/rival")
    shutil.copytree(unbroken, tmp_path / "home/start")
    monkeypatch.chdir(tmp_path / "home")
    settings = {"steps": 500, "init": Path("start"), "opponents": ["rival,greedy=false", TRIPWIRE]}
    stopped_run(monkeypatch, Path("../run"), 2, **TINY | settings)
    monkeypatch.chdir(tmp_path)
    shutil.copytree("run", "copy")
    whole = ppo.run("run/config.yaml", "whole")
    shutil.rmtree("home/start")
    resumed = ppo.resume("run", "run/config.yaml", device="CPU", eval_games=12)
    assert weights_of(resumed) == weights_of(whole)
    assert agents.read_evaluation("run/evaluation.json")["results"][0].games == 12

    shutil.move("home", "moved")
    shutil.copytree(whole, "other/rival")
    with pytest.raises(ValueError, match=r"weights.* have changed"):
        ppo.resume("copy", opponents=["other/rival,greedy=false", TRIPWIRE])
    shutil.copytree("copy", "alone")
    assert weights_of(ppo.resume("alone", "alone/config.yaml")) == weights_of(whole)
    resumed = ppo.resume("copy", opponents=["moved/rival,greedy=false", TRIPWIRE])
    assert weights_of(resumed) == weights_of(whole)


def test_a_factory_opponent_must_keep_its_weights(tmp_path, monkeypatch):
    weights, run = tmp_path / "weights.txt", tmp_path / "run"
    weights.write_text("a")
    stopped_run(monkeypatch, run, 2, opponents=f"{TRIPWIRE},weights={weights}", **TINY)
    weights.write_text("b")
    with pytest.raises(ValueError, match=r"weights.* have changed"):
        ppo.resume(run, run / "config.yaml")
    weights.write_text("a")
    assert (ppo.resume(run, run / "config.yaml") / "evaluation.json").exists()


def test_runs_that_start_in_one_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda *_: "noon")
    names = [ppo.run(**TINY | {"steps": 1}).name for _ in range(2)]
    assert names == ["pingvasion-noon", "pingvasion-noon-2"]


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
        at_row(patch, tmp_path, 8, lambda: patch.setattr(os, "fsync", full))
        flags = ["--config", str(unbroken / "config.yaml"), "--checkpoint-seconds", "0"]
        ppo.main([*flags, "--out", str(tmp_path)])
    assert ending.value.code == 1
    assert "No space left" in capsys.readouterr().err
    assert len(log_of(tmp_path)) == 9
    assert_resumes_as(tmp_path, unbroken)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with locked(tmp_path, "run"), pytest.raises(ValueError, match="another run is using"):
        ppo.run(out=tmp_path, **TINY)


@pytest.mark.parametrize("more", [{}, {"batch_size": 4096, "depth": 4, "curve_points": 20}])
def test_a_loss_that_is_not_finite_stops_the_run(more, tmp_path):
    with pytest.raises(FloatingPointError, match="not finite"):
        ppo.run(out=tmp_path, **TINY | {"learning_rate": 1e9, "depth": 8} | more)
    assert not (tmp_path / "policy.safetensors").exists()


def test_a_finished_run_is_left_as_it_is(unbroken):
    before = {path: path.read_bytes() for path in unbroken.iterdir()}
    ppo.resume(unbroken)
    ppo.run(out=unbroken, **RUN)
    with pytest.raises(ValueError, match="steps is 5000, not 5"):
        ppo.resume(unbroken, unbroken / "config.yaml", steps=5)
    with pytest.raises(ValueError, match="game is pingvasion"):
        ppo.resume(unbroken, "voila_lours")
    assert before == {path: path.read_bytes() for path in unbroken.iterdir()}


@pytest.mark.parametrize("is_older", [False, True])
def test_an_edited_config_does_not_go_with_the_checkpoint(is_older, unbroken, tmp_path):
    source = Path(__file__).parents[2] / "data/formats/run-1/pingvasion" if is_older else unbroken
    results = shutil.ignore_patterns("policy.*", "evaluation.*")
    file = shutil.copytree(source, tmp_path / "run", ignore=results) / "config.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"seed": 9}))
    with pytest.raises(ValueError, match=r"seed is \d+, not 9"):
        ppo.resume(file.parent, **{} if is_older else {"opponents": RUN["opponents"]})


@pytest.mark.parametrize(
    "bait",
    [
        {"opponents": ["bait:build"]},
        {"opponents": ["./rival,network=bait:build"]},
        {
            "opponents": ["self"],
            "network": "bait:build,units=3",
            "width": 64,
            "secret_critic": False,
        },
        {"opponents": ["self"], "network": "bait:build", "width": 64, "secret_critic": False},
    ],
)
@pytest.mark.parametrize("has_record", [False, True])
def test_a_run_folder_alone_imports_nothing(bait, has_record, unbroken, tmp_path, monkeypatch):
    if has_record:  # It names no code, so only config.yaml holds the bait.
        record = json.loads((unbroken / "measurements.json").read_text())
        record["request"]["settings"]["opponents"] = ["self"]
        (tmp_path / "measurements.json").write_text(json.dumps(record | {"result": None}))
    config = yaml.safe_load((unbroken / "config.yaml").read_text())
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config | bait))
    (tmp_path / "bait.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "other.yaml").write_text("device: cpu")
    for config in (None, tmp_path / "other.yaml"):
        with pytest.raises(ValueError, match=r"--config|keeps its settings"):
            ppo.resume(tmp_path, config)
    assert "bait" not in sys.modules
