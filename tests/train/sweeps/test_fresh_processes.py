"""Real workers: each run has a process of its own, and several commands may share a folder."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from tests.train.sweeps import tiny

pytestmark = pytest.mark.slow

QUICK = {"steps": 10, "eval_games": 20, "curve_games": 10, "curve_points": 1}
RESTLESS = """
import os, pathlib, random, sys
import numpy, torch
import helper

LEARNED = []
WEIGHT = torch.nn.Linear(1, 1).weight.item()

def train(task, seed):
    import lazy
    state = len(LEARNED), os.environ.get("LEFT"), hasattr(numpy, "left"), torch.is_grad_enabled()
    (task.folder / "state.txt").write_text(repr(state))
    (task.folder / "code.txt").write_text(f"mine-1 {helper.MARK} {lazy.MARK}")
    (task.folder / "weight.txt").write_text(repr(WEIGHT))
    LEARNED.append(seed)
    os.environ["LEFT"] = numpy.left = "over"
    torch.set_grad_enabled(False)
    for name in ("mine", "helper", "lazy"):
        file = pathlib.Path(f"{name}.py")
        file.write_text(file.read_text().replace(f"{name}-" + "1", f"{name}-" + "2"))
    yield task.steps, "novice"
"""
MEETING = """
import pathlib, time
from zoobreak.agents import networks

def train(task, seed):
    with pathlib.Path(f"began-{seed}").open("a") as file:
        file.write("once")
    while len(list(pathlib.Path().glob("began-*"))) < 2:
        time.sleep(0.05)
    yield task.steps, networks.ModuleAgent(networks.build("default", task.game, **task.rules))
"""


def start(*flags, **more):
    command = [Path(sys.executable).with_name("zoobreak"), "sweep", "c.yaml", "--out", "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*command, "--workers", "1", *flags], **pipes, **more)


def ended(process, statuses=(0,)):
    try:
        said, _ = process.communicate(timeout=tiny.PATIENCE)
    finally:
        process.kill()
    assert process.returncode in statuses, said
    return said


def write(method):
    config = tiny.with_methods({"name": "mine", "train": "mine:train"}, settings=QUICK)
    Path("c.yaml").write_text(json.dumps(config))
    Path("mine.py").write_text(method)


def noted(name):
    return [Path(f"out/duel/mine/seed-{seed}/{name}.txt").read_text() for seed in (0, 1)]


def test_runs_inherit_nothing_and_an_edit_meanwhile_splits_no_row(project):
    write(RESTLESS)
    for name in ("helper", "lazy"):
        Path(f"{name}.py").write_text(f"MARK = '{name}-1'")
    ended(start(), statuses=[0, 1])  # It may drop a run whose lazy import was edited meanwhile.
    assert noted("state") == [repr((0, None, False, True))] * 2
    weights, codes = noted("weight"), noted("code")
    assert weights[0] != weights[1] and all(code.startswith("mine-1 helper-1") for code in codes)
    (row,) = json.loads(Path("out/sweep.json").read_text())["tasks"][0]["ppo"]
    assert len({codes[run["seed"]] for run in row["runs"]}) == 1
    assert "_superseded: the code of helper" in ended(start())
    assert noted("code") == ["mine-2 helper-2 lazy-2"] * 2 and noted("weight") == weights


def test_the_jobs_of_an_array_share_a_folder_and_a_full_disk_fails_only_its_run(project):
    def fill_the_disk():  # The policy has 108 kB.
        resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, resource.RLIM_INFINITY))

    write(MEETING)
    with start("--seed", "0") as first, start("--seed", "1", preexec_fn=fill_the_disk) as second:
        try:
            assert "File too large" in ended(second, statuses=[1])
            ended(first)
        finally:
            first.kill()
    assert len(tiny.win_rates(json.loads(Path("out/sweep.json").read_text()))["mine"]) == 1
    ended(start("--seed", "1"))
    assert len(tiny.win_rates(json.loads(Path("out/sweep.json").read_text()))["mine"]) == 2
    assert len(list(Path("out/duel").rglob("policy.safetensors"))) == 2
    assert Path("began-0").read_text() == "once"
