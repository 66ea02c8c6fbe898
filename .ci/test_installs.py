"""Each way to install takes the one name `zoobreak`, and leaves other people's names to them.

These tests need a package index, so only `.ci/run wheel` runs them. The git install is of the last
commit.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHORT_NAMES = ("envs", "agents", "train", "configs")
OPENAI_AGENTS = "openai-agents==0.24.0"
ONE_COPY = """
import sys
import envs.views.spaces, train.console.interrupts, zoobreak
for name, module in list(sys.modules.items()):
    if name.partition(".")[0] in ("envs", "agents", "train", "configs"):
        assert module is sys.modules[f"zoobreak.{name}"], name
assert envs.make is zoobreak.envs.make and zoobreak.__version__
"""
NOT_FOUND = """
import sys
from importlib.util import find_spec
assert not find_spec("agents") and not find_spec("configs") and "zoobreak" not in sys.modules
import zoobreak.agents
assert not find_spec("agents")
"""
#: The class that the Stable-Baselines3 models of the first release name.
OLD_PICKLE = r"import pickle; pickle.loads(b'cenvs.views.spaces\nActions\n.')"


def run(*command, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    """A virtual environment that borrows the libraries of this one, but not its Zoobreak."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"
        (self.packages,) = folder.glob("lib/*/site-packages")
        self.borrow(sysconfig.get_path("purelib"))

    def borrow(self, libraries):
        with (self.packages / "libraries.pth").open("a") as paths:
            print(libraries, file=paths)

    def pip(self, *arguments):
        run(sys.executable, "-m", "pip", "--python", self.python, *arguments)

    def install(self, *what):
        self.pip("install", "--no-deps", "--no-compile", "--ignore-installed", *what)

    def runs(self, program, cwd):
        return run(self.python, "-c", program, cwd=cwd)

    def paths(self):
        return set(self.folder.rglob("*"))


def checkout(folder, links=True):
    """A copy of the working tree. Without links, as Git on Windows writes it."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.splitlines():
        source, copy = ROOT / name, folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() and not links:
            copy.write_text(str(source.readlink()))
        elif source.exists():
            shutil.copy(source, copy, follow_symlinks=False)
    return folder


def built(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("zoobreak-*.whl"))


def sdist(source):
    program = "from setuptools import build_meta; build_meta.build_sdist('dist')"
    run(sys.executable, "-c", program, cwd=source)
    return next(source.glob("dist/*.tar.gz"))


#: For each way to install, pip's arguments. The clone is called zoobreak, as users' are.
WAYS = {
    "wheel": lambda scratch: [built(checkout(scratch / "zoobreak"), scratch)],
    "git": lambda scratch: [f"git+{ROOT.as_uri()}"],
    "editable": lambda scratch: ["--editable", checkout(scratch / "zoobreak")],
    "sdist, no links": lambda scratch: [sdist(checkout(scratch / "clone", links=False))],
    "editable, no links": lambda scratch: ["--editable", checkout(scratch / "clone", links=False)],
}


def installed_as(*ways):
    """The tests of one install run in one process, in the order of this file."""
    groups = [pytest.param(way, marks=pytest.mark.xdist_group(way)) for way in ways]
    return pytest.mark.parametrize("installed", groups, indirect=True)


@pytest.fixture(scope="module")
def environments():
    return {}


@pytest.fixture
def installed(request, environments, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    if request.param not in environments:
        scratch = tmp_path_factory.mktemp("install")
        environment = environments[request.param] = Environment(scratch / "venv")
        environment.before = environment.paths()
        environment.install(*WAYS[request.param](scratch))
    return environments[request.param]


@pytest.fixture(scope="module")
def needs_of_openai_agents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openai")
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder, OPENAI_AGENTS)
    for own in [folder / "agents", *folder.glob("openai_agents-*")]:
        shutil.rmtree(own)
    return folder


@installed_as(*WAYS)
def test_the_short_names_give_the_same_modules(installed):
    # Beside a clone that is called zoobreak, and inside a checkout.
    for folder in (installed.folder.parent, *installed.folder.parent.glob("clone"), ROOT):
        installed.runs(ONE_COPY, folder)
    installed.runs("import agents.registry, configs" + ONE_COPY, ROOT)
    installed.runs(NOT_FOUND, installed.folder)
    assert "--steps" in run(installed.python, "-m", "train.ppo", "--help", cwd=installed.folder)
    assert not [name for name in SHORT_NAMES if (installed.packages / name).exists()]


@installed_as(*WAYS)
@pytest.mark.parametrize("file", ["{}/__init__.py", "{}/maze.py", "{}.py"])
def test_a_projects_own_modules_stay_its_own(installed, file, tmp_path):
    paths = [tmp_path / file.format(name) for name in SHORT_NAMES]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("IS_MINE = True")
    modules = [name + ".maze" * ("maze" in file) for name in SHORT_NAMES]
    program = [f"from {module} import IS_MINE" for module in modules]
    program += ["import sys", "assert not [n for n in sys.modules if n.startswith('zoobreak')]"]
    program += ["import zoobreak.agents", OLD_PICKLE, *program[: len(modules)]]
    installed.runs("\n".join(program), tmp_path)


@installed_as("wheel", "editable")
def test_a_users_mypy_follows_our_modules(installed, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from zoobreak.agents.networks import build\nreveal_type(build)"
    )
    cache = f"--cache-dir={os.environ['XDG_CACHE_HOME']}"
    assert "game: str" in run(installed.python, "-m", "mypy", cache, "mine.py", cwd=tmp_path)


@installed_as("wheel")
def test_the_commands_train_and_evaluate(installed, tmp_path):
    task, command = ["--game", "pingvasion", "--players", "2"], installed.folder / "bin/zoobreak"
    brief = [*task, "--steps", "1000", "--eval-games", "100"]
    run(installed.python, "-m", "train.ppo", *brief, "--out", "run", cwd=tmp_path)
    for name in SHORT_NAMES:
        (tmp_path / f"{name}.py").write_text("raise SystemExit(f'{__file__} was imported')")
    run(command, "ppo", *brief, "--out", "beside", cwd=tmp_path)
    assert "pretrained" in run(
        command, "evaluate", "run", "--against", "pretrained", "--games", "100", cwd=tmp_path
    )


@installed_as("wheel", "git", "editable")
def test_openai_agents_keeps_its_name(installed, needs_of_openai_agents, tmp_path):
    installed.borrow(needs_of_openai_agents)
    installed.install(OPENAI_AGENTS)
    installed.runs(
        "import envs, zoobreak.agents; from agents import Runner; zoobreak.agents.load", tmp_path
    )
    installed.pip("uninstall", "--yes", "openai-agents")
    installed.runs(NOT_FOUND + ONE_COPY, tmp_path)


@installed_as(*WAYS)
def test_uninstalling_leaves_nothing(installed):
    installed.pip("uninstall", "--yes", "zoobreak")
    left = {path for path in installed.paths() - installed.before if path.name != "__pycache__"}
    assert not left
