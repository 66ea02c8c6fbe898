"""`zoobreak train` and `run`: one method, in this process."""

import cProfile
import errno
import json
import os
import pstats
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest
import torch
import yaml

from tests.train.sweeps import tiny
from tests.train.tiny import log_of, weights_of
from zoobreak import agents
from zoobreak.agents import networks
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train import ppo
from zoobreak.train.methods import Task
from zoobreak.train.run import main, run
from zoobreak.train.selfplay import Rollouts

pytestmark = pytest.mark.usefixtures("no_plot", "_mine")

GAME, RULES = tiny.RING["game"], tiny.RING["rules"]
MEASURING = {"eval_games": 10, "curve_games": 10, "curve_points": 1, "threads": 1}
TASK = {"game": GAME, "rules": RULES, "steps": 6e1, **MEASURING}
MEASURE = "--eval-games 10 --curve-games 10 --curve-points 1 --threads 1"
FLAGS = f"--game {GAME} --players 1 --rule tiles=4,3,2,1 --steps 60 {MEASURE}"
MINE = '''
import torch

def train(task, seed, learning_rate: float = 0.5, wide: bool = False, agent="novice", device="cpu"):
    """Learns nothing.

    Args:
        learning_rate: How fast it would
            learn, by 100%.
    """
    (task.folder / "seen.txt").write_text(repr((seed, learning_rate, wide, device)))
    yield task.steps // 2, agent
    yield task.steps, agent

def anything(task, seed, **settings):
    (task.folder / "seen.txt").write_text(repr(settings))
    yield task.steps, "novice"

def failing(task, seed, kind):
    yield 1, "novice"
    raise {"key": KeyError, "file": FileNotFoundError}[kind]("my own words")

def offline(task, seed):
    (task.folder / "seen.txt").write_text(repr((task.game, task.steps, len(task.data))))
    yield task.steps, "novice"

def debugged(task, seed):
    answer = 6 * 7
    breakpoint()
    yield task.steps // 2, "novice"
    raise KeyError("my own words")
'''


@pytest.fixture
def _mine(project):
    Path("mine.py").write_text(MINE)


def train(line):
    main(shlex.split(line))


def refusal(line, capsys, status="2"):
    with pytest.raises(SystemExit, match=status):
        train(line)
    return " ".join(capsys.readouterr().err.split())


def seen(folder="out"):
    return Path(folder, "seen.txt").read_text()


def score(folder="out"):
    return agents.read_evaluation(Path(folder, "evaluation.json"))["results"][0]


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("", "module:function"),
        ("dqn", "--replays X How many rollouts are learned from"),
        ("ppo", "--gae-lambda X At 0 advantages"),
        ("mine:train", "--learning-rate X How fast it would learn, by 100%. Default: 0.5."),
    ],
)
def test_help_lists_a_methods_settings(method, words, capsys):
    with pytest.raises(SystemExit, match="0"):
        train(f"{method} --help")
    shown = " ".join(capsys.readouterr().out.split())
    assert words in shown and "--eval-games" in shown


def test_flags_commas_and_keywords_ask_for_the_same_run(capsys):
    train(f"mine:train --learning-rate 1e-3 --wide --seed 3 {FLAGS} --out out")
    assert seen() == "(3, 0.001, True, 'cpu')"
    truth = agents.evaluate("novice", GAME, games=10, seed=3, **RULES)
    assert (score().win_rate, score().regret) == (truth.win_rate, truth.regret)
    assert f"{truth.regret:.4f}" in capsys.readouterr().out
    before = tiny.contents(Path("out"))
    train(f"mine:train,learning_rate=0.001,wide=yes --seed 3 {FLAGS} --out out")
    assert "already finished" in capsys.readouterr().out
    run("mine:train", "out", learning_rate=1e-3, wide=True, seed=3, **TASK)
    assert tiny.contents(Path("out")) == before


def test_a_method_that_takes_any_setting_takes_any_flag():
    train(f"mine:anything,depth=2 --learning-rate 1e-3 --kind=x {FLAGS} --out out")
    assert seen() == repr({"learning_rate": 0.001, "kind": "x", "depth": 2})


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "module:function"),
        ("--seed 3 mine:train", "first"),
        ("dqm", "Did you mean 'dqn'"),
        ("mine:trian", "trian"),
        ("absent:train", "absent"),
        ("dqn --lerning-rate 1", "Did you mean --learning-rate"),
        ("dqn,lerning_rate=1", "Did you mean 'learning_rate'"),
        ("dqn,replays=1 --replays 2", "given twice"),
        ("dqn --replays 0", "replays"),
        ("dqn --width 0", "width"),
        ("dqn --device abacus", "abacus"),
        ("dqn --init absent.safetensors", "absent.safetensors"),
        ("mine:train --learning-rate fast", "learning_rate"),
        ("mine:train --init pretrained", "init"),
        ("mine:failing", "kind"),
        ("bc", "data"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(line, words, capsys):
    assert words in (said := refusal(f"{line} --out out", capsys)) and "Traceback" not in said
    assert not Path("out").exists()


@pytest.mark.parametrize("method", ["ppo", "mmd", "dqn", "fvi", "sb3", "bc", "cql", "iql"])
@pytest.mark.slow
def test_every_built_in_method_starts_from_a_policy_on_any_device(method):
    start = networks.build("default", GAME, width=8, depth=1, **RULES)
    networks.save(networks.ModuleAgent(start), "start.safetensors", GAME, **RULES)
    Rollouts(GAME, 5, seed=0, **RULES).collect("scripted").save("games.npz")
    budget = "--data games.npz --updates 2" if method in ("bc", "cql", "iql") else "--steps 30"
    line = f"{method} --init start.safetensors --learning-rate 1e-9 --device auto {budget}"
    train(f"{line} {MEASURE} --out out")
    trained = networks.load("out").state_dict()
    torch.testing.assert_close(trained, start.state_dict(), atol=1e-5, rtol=0)


def test_a_users_method_gets_a_real_device_for_auto():
    train(f"mine:train --device auto {FLAGS} --out out")
    assert ("cuda" if torch.cuda.is_available() else "cpu") in seen()


def test_logged_games_give_the_task_and_the_budget(capsys):
    (batch := Rollouts(GAME, 5, seed=0, **RULES).collect("scripted")).save("games.npz")
    train(f"mine:offline --data games.npz {MEASURE} --out out")
    assert seen() == repr((GAME, len(batch), len(batch)))
    for flags, words in [
        ("mine:offline --steps 5", "leave out steps"),
        ("mine:offline --players 2", "other rules"),
        ("dqn", "takes no data"),
    ]:
        assert words in refusal(f"{flags} --data games.npz", capsys)


@pytest.mark.slow
def test_a_run_on_logged_games_resumes_after_their_file_is_gone(monkeypatch, capsys):
    Rollouts(GAME, 5, seed=0, **RULES).collect("scripted").save("games.npz")
    line = f"bc --data games.npz --updates 4 --width 8 {MEASURE}"
    train(f"{line} --out whole")
    interrupt_once(monkeypatch)
    said = refusal(f"{line} --out out", capsys, status="130")
    Path("games.npz").unlink()
    train(said.partition("zoobreak train ")[2])
    assert weights_of("out") == weights_of("whole")


def test_a_users_error_shows_its_own_traceback(capsys):
    with pytest.raises(KeyError, match="my own words") as raised:
        train(f"mine:failing,kind=key {FLAGS} --out out")
    assert raised.traceback[-1].name == "failing"
    said = refusal(f"mine:failing,kind=file {FLAGS} --out out", capsys, status="1")
    assert 'mine.py", line 21, in failing' in said and "my own words" in said
    Path("broken.py").write_text("\nimport no_such_library")
    assert 'broken.py", line 2, in <module>' in refusal("broken:train", capsys)


def test_a_profiler_sees_the_method():
    with cProfile.Profile() as profile:
        train(f"mine:anything {FLAGS} --out out")
    assert "anything" in pstats.Stats(profile).get_stats_profile().func_profiles


@pytest.mark.slow
def test_a_debugger_stops_in_the_method_and_python_reports_its_error():
    command = [Path(sys.executable).with_name("zoobreak"), "train", "mine:debugged", *FLAGS.split()]
    done = subprocess.run(command, input="p answer\ncontinue\n", capture_output=True, text=True)
    assert "(Pdb) 42" in done.stdout and done.returncode == 1
    assert "in debugged" in done.stderr and done.stderr.endswith("KeyError: 'my own words'\n")


def interrupt_once(monkeypatch):
    """Presses Ctrl-C the second time that a method logs its figures."""
    calls, log = count(1), Task.log

    def pressing(task, **figures):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        log(task, **figures)

    monkeypatch.setattr(Task, "log", pressing)


LEARNER = """
import random
import numpy as np
import torch
from zoobreak.agents import networks

def train(task, seed, rate=0.1, rival=None, saves: bool = True):
    module = networks.build("mlp", task.game, width=8, **task.rules)
    optimizer, extra = torch.optim.Adam(module.parameters(), rate), {"seen": [], "sum": np.zeros(2)}
    done = task.checkpoint(module=module, optimizer=optimizer, extra=extra) if saves else 0
    with (task.folder / "began.txt").open("a") as file:
        file.write(f"{done} ")
    for decisions in range(done + 15, task.steps + 1, 15):
        extra["seen"].append(random.random())
        extra["sum"] += np.random.random(2)
        scale = sum(extra["seen"]) + extra["sum"].sum()
        loss = sum((w - scale * torch.randn_like(w)).square().sum() for w in module.parameters())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        task.log(loss=loss)
        yield decisions, networks.ModuleAgent(module)
"""


@pytest.mark.filterwarnings("ignore:.*trained")  # The pretrained policy knows other tiles.
@pytest.mark.parametrize(
    "method",
    [
        "ppo --width 8",
        "ppo --network tests.train.networks:built_in --learning-rate 0.01",
        "dqn --init pretrained --rollouts 4",
        "learner:train,rate=0.2 --seed 5",
        "learner:train --saves no --rival tests.train.sweeps.tiny:Opponent",
    ],
)
@pytest.mark.slow
def test_the_command_that_ctrl_c_suggests_finishes_the_run_as_if_unbroken(
    method, monkeypatch, capsys
):
    Path("learner.py").write_text(LEARNER)
    train(f"{method} {FLAGS} --out whole")
    interrupt_once(monkeypatch)
    said = refusal(f"{method} {FLAGS} --out 'my run'", capsys, status="130")
    assert not Path("my run/policy.safetensors").exists()
    train(said.partition("zoobreak train ")[2])
    assert weights_of("my run") == weights_of("whole")
    assert log_of("my run") == log_of("whole")
    if method.startswith("learner:train,"):
        assert Path("my run/began.txt").read_text() == "0 30 "


@pytest.mark.parametrize("method", ["ppo --width 8", "dqn --width 8 --rollouts 2", "mine:train"])
@pytest.mark.slow
def test_the_advice_of_each_refusal_works(method, capsys):
    name, other = method.split()[0], "dqn" if method.startswith("ppo") else "ppo"
    assert "--out" in refusal(f"{method} {FLAGS} --resume out", capsys)
    train(f"{method} {FLAGS} --out out")
    first = tiny.contents(Path("out"))
    train(refusal(f"{other} --resume out", capsys).partition("zoobreak train ")[2])
    assert "already finished" in capsys.readouterr().out
    said = refusal(f"{name} --resume out --seed 1", capsys)
    assert "seed is 0, not 1" in said and "--out out" in said
    train(f"{method} {FLAGS} --seed 1 --out out")
    assert "_superseded: seed is 0, not 1" in capsys.readouterr().err
    assert tiny.contents(Path("out")).items() - first.items()
    train(f"{method} {FLAGS} --out out")
    assert first.items() <= tiny.contents(Path("out")).items()


def test_an_edit_is_trained_again_and_never_resumed(capsys):
    run("mine:train", "out", **TASK)
    tiny.edit("mine.py", "= 0.5", "= 0.7")
    assert "--out out" in refusal("mine:train --resume out", capsys)
    run("mine:train", "out", **TASK)
    assert "0.7" in seen() and "0.5" in next(Path("out").glob("_superseded/*/seen.txt")).read_text()


def test_an_edit_after_an_import_does_not_pass_old_code_for_new():
    """As in a notebook, which imports a module once and is then open for hours."""
    import_module("mine")
    Path("mine.py").write_text(MINE.replace("repr(settings)", "'edited'"))
    run("mine:anything", "out", **TASK)
    sys.modules.pop("mine", None)
    run("mine:anything", "out", **TASK)
    assert seen() == "edited"


@pytest.mark.parametrize("again", ["--resume out", f"--config seed.yaml {FLAGS} --out other"])
def test_a_module_is_imported_under_the_seed_of_its_run(again):
    Path("top.py").write_text(
        "import pathlib, torch\n"
        "WEIGHT = torch.rand(1)\n\n"
        "def train(task, seed):\n"
        "    pathlib.Path('seen.txt').write_text(str(WEIGHT))\n"
        "    yield 1 / 0\n"
    )
    Path("seed.yaml").write_text("seed: 5")
    weights = set()
    for flags in (f"--seed 5 {FLAGS} --out out", again):
        with pytest.raises(ZeroDivisionError):
            train(f"top:train {flags}")
        weights.add(seen("."))
        del sys.modules["top"]
    assert len(weights) == 1


def test_a_folder_of_other_things_is_not_swept_along():
    Path("runs/earlier").mkdir(parents=True)
    Path("runs/earlier/notes.txt").touch()
    for seed in (0, 1):
        with suppress(InputError):
            run("mine:train", "runs", seed=seed, **TASK)
    assert Path("runs/earlier/notes.txt").exists()


def test_the_config_of_a_built_in_method_repeats_its_run():
    train(f"dqn,width=8 --rollouts 2 {FLAGS} --seed 4 --out out")
    assert yaml.safe_load(Path("out/config.yaml").read_text())["rollouts"] == 2
    train("dqn --config out/config.yaml --out again")
    assert weights_of("again") == weights_of("out")


@pytest.mark.slow
def test_a_run_keeps_copies_of_the_policies_that_it_names():
    run("ppo", "start", width=8, **TASK)
    run("ppo", "out", init="start", **TASK)
    (copy,) = Path("out/_inputs").iterdir()
    assert copy.read_bytes() == Path("start/policy.safetensors").read_bytes()
    before = weights_of("out")
    run("ppo", "out", init="out", **TASK)  # It goes on from its own earlier run.
    assert weights_of("out") != before == weights_of(next(Path("out/_superseded").iterdir()))


def test_a_function_from_memory_runs_each_time_and_its_callback_gets_each_row():
    rows, names = [], ["random", "scripted"]

    def method(task, seed, scale=1):
        for decisions in (30, 60):
            for loss in (1, torch.tensor(2.0), 6):
                task.log(loss=loss * decisions * scale)
            task.log(once=decisions)
            yield decisions, names[0]

    folder = run(method, callback=rows.append, scale=2, **TASK)
    assert folder.parent == Path("runs") and all(type(row) is dict for row in rows)
    assert [(r["steps"], r["loss"], r["once"]) for r in rows] == [(30, 180, 30), (60, 360, 60)]
    assert [row["loss"] for row in log_of(folder)] == ["180", "360"] and "regret" in rows[-1]
    assert json.dumps(rows)
    before = score(folder).regret
    names.reverse()
    assert score(run(method, folder, scale=2, **TASK)).regret < before


def test_a_full_disk_does_not_let_a_run_count_as_done(monkeypatch):
    def method(task, seed):
        module = networks.build("mlp", task.game, width=8, **task.rules)
        yield task.steps - 1, networks.ModuleAgent(module)
        monkeypatch.setattr(os, "fsync", refuse_the_policy)

    def refuse_the_policy(descriptor):
        if "policy" in Path(f"/proc/self/fd/{descriptor}").readlink().name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OSError, match="No space left"):
        run(method, "out", **TASK)
    assert json.loads(Path("out/measurements.json").read_text())["result"] is None


@pytest.mark.parametrize(
    "value",
    [
        torch.ones(2, dtype=torch.bfloat16),
        torch.tensor(3),
        torch.ones(2, 3).T,
        torch.tensor([True]),
        torch.Generator().get_state(),
        {1: (2.5, None, "a"), "inf": float("inf"), "big": 2**100},
    ],
    ids=["bfloat16", "scalar", "transposed", "bool", "generator", "plain"],
)
def test_a_checkpoint_gives_back_what_it_was_given(value):
    Path("keeper.py").write_text(
        "STATE = {}\n\n"
        "def train(task, seed):\n"
        "    if not task.checkpoint(state=STATE, seconds=0):\n"
        "        yield 1, 'novice'\n"
        "        raise KeyError\n"
        "    yield task.steps, 'novice'\n"
    )
    os.utime("keeper.py", (0, 0))  # A file that is newer than this process may have been edited.
    method, state = import_module("keeper").train, import_module("keeper").STATE
    state["value"] = value
    with pytest.raises(KeyError):
        run(method, "out", **TASK)
    state.clear()
    run(method, "out", **TASK)
    assert repr(state["value"]) == repr(value)


def test_a_checkpoint_refuses_what_it_cannot_hold_before_training():
    trained = []

    def method(task, seed):
        task.checkpoint(state={"file": Path()})
        trained.append(True)
        yield task.steps, "novice"

    with pytest.raises(InputError, match="cannot hold"):
        run(method, "out", **TASK)
    assert not trained


def test_the_last_of_a_repeated_flag_wins():
    train(f"mine:anything --rate 1 --rate=2 {FLAGS} --out out")
    assert Path("out/seen.txt").read_text().startswith("{'rate': 2")


def test_an_edited_network_of_a_script_is_trained_again(monkeypatch):
    sizes = []
    for width in (4, 8):

        def build(game, rules, width=width):
            return networks.build("mlp", game, width=width, **rules)

        monkeypatch.setattr(sys.modules["__main__"], "build", build, raising=False)
        folder = run("ppo", "out", network="__main__:build", **TASK)
        sizes.append((folder / "policy.safetensors").stat().st_size)
    assert sizes[0] < sizes[1]
    assert ppo.resume("out", network="__main__:build") == folder


def test_the_module_of_an_agent_that_no_file_can_hold_is_kept():
    class Exploring(networks.ModuleAgent):
        def probabilities(self, observation):
            return observation["action_mask"] / observation["action_mask"].sum(-1, keepdims=True)

    module = networks.build("mlp", GAME, **RULES)
    with pytest.warns(UserWarning, match="module_alone.safetensors"):
        folder = run(lambda task, seed: [(60, Exploring(module, greedy=True))], **TASK)
    assert not (folder / "policy.safetensors").exists()
    kept = networks.load(folder / "module_alone.safetensors")
    torch.testing.assert_close(kept.state_dict(), module.state_dict())


@pytest.mark.parametrize("name", ["games.npz", "scripted", "self"])
def test_a_changed_log_is_learned_again_under_any_name(name):
    for games in (2, 9):
        (batch := Rollouts(GAME, games, seed=0, **RULES).collect("scripted")).save(name)
        run("mine:offline", "out", data=name, **MEASURING)
        assert seen() == repr((GAME, len(batch), len(batch)))
