"""`import zoobreak`, beside a project's own modules too. .ci/test_installs.py tries installs."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import zoobreak
from zoobreak import agents

ROOT = Path(__file__).parents[1]
SCRIPT = """
import multiprocessing, pickle, sys
import zoobreak
assert "torch" not in sys.modules and zoobreak.__version__

import gymnasium
from zoobreak import agents, envs

def wins(agent):
    return agents.evaluate(agent, "pingvasion", "random", games=8).win_rate_by_seat

if __name__ == "__main__":
    for name in sys.argv[1:]:
        assert __import__(name).IS_MINE
    env = gymnasium.make("zoobreak/pingvasion-v0", others="scripted")
    assert (env.reset(seed=0)[0] == pickle.loads(pickle.dumps(env)).reset(seed=0)[0]).all()
    agent = agents.load("pretrained", "pingvasion")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(wins, [agent]) == wins(agent)
    from zoobreak.train.selfplay import Rollouts
    assert len(Rollouts("pingvasion", 2).collect(agents.networks.build("mlp", "pingvasion")))
    assert "envs" in sys.argv or envs is __import__("envs")
"""
SPAWNING = """
import multiprocessing, os, pathlib
from zoobreak import agents

def build(game, rules):
    is_first = not list(pathlib.Path().glob("built-in-*"))
    pathlib.Path(f"built-in-{os.getpid()}").touch()
    if is_first:
        child = multiprocessing.get_context("spawn").Process(target=int)
        child.start(), child.join()
        assert child.exitcode == 0
    return agents.load("random", game, **rules)
"""


def project(folder, names):
    for name in names:
        path = folder / ("train.py" if name == "train" else f"{name}/__init__.py")
        path.parent.mkdir(exist_ok=True)
        path.write_text("IS_MINE = True")
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(ROOT)}, "check": True}


@pytest.mark.parametrize(
    "name", ["envs", "agents", "configs", "train", "envs.views.spaces", "train.selfplay.rollouts"]
)
def test_a_short_name_gives_the_module_of_the_full_name(name):
    module = import_module(name)
    assert module is import_module(f"zoobreak.{name}")
    assert module.__name__ == module.__spec__.name == f"zoobreak.{name}"
    assert Path(module.__file__).is_relative_to(ROOT / name.partition(".")[0])


def test_outside_a_checkout_other_libraries_keep_the_names_agents_and_configs(tmp_path):
    program = (
        "import zoobreak.agents, zoobreak.configs; from importlib.util import find_spec\n"
        "print(*(name for name in ('envs', 'agents', 'train', 'configs') if find_spec(name)))"
    )
    variables = os.environ | {"PYTHONPATH": ""}
    found = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=variables)
    assert found.split() == [b"envs", b"train"]


def test_what_does_not_exist_says_so():
    assert not hasattr(zoobreak, "games")
    with pytest.raises(ModuleNotFoundError, match=r"zoobreak\.envs\.chess"):
        import_module("zoobreak.envs.chess")


@pytest.mark.slow
@pytest.mark.parametrize("names", [["train"], ["envs", "agents", "train", "configs"]])
def test_the_library_works_beside_a_projects_own_modules(names, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "script.py", *names], **project(tmp_path, names))


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [[sys.executable, "-m", "zoobreak.train.ppo"], [f"{sys.exec_prefix}/bin/zoobreak", "ppo"]],
    ids=["module", "command"],
)
def test_a_network_in_a_projects_own_train_py_is_trained(command, tmp_path):
    inside = project(tmp_path, ["envs", "agents", "configs"])
    (tmp_path / "train.py").write_text(
        "from zoobreak import agents\n"
        "def build(game, rules): return agents.networks.build('mlp', game, width=8)"
    )
    flags = (
        "--network train:build --steps 1 --num-envs 4 --eval-games 10 --curve-games 10 --out run"
    )
    subprocess.run([*command, *flags.split()], **inside)
    assert agents.read_evaluation(tmp_path / "run/evaluation.json")["results"]


def test_a_projects_own_train_package_keeps_its_ctrl_c(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train/__init__.py").write_text("import zoobreak")
    check = "from signal import *; assert getsignal(SIGINT) is default_int_handler"
    (tmp_path / "train/main.py").write_text(check)
    subprocess.run([sys.executable, "-m", "train.main"], **project(tmp_path, []))


@pytest.mark.slow
def test_a_spawned_child_does_not_run_the_command_again(tmp_path):
    (tmp_path / "mine.py").write_text(SPAWNING)
    command = ["-m", "zoobreak.train.evaluate", "mine:build", "--games", "4"]
    subprocess.run([sys.executable, *command], **project(tmp_path, []))
    assert len(list(tmp_path.glob("built-in-*"))) == 1
