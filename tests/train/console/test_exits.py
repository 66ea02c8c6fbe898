"""However a command ends, it says so briefly and truly, and leaves no drafts."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

from tests.agents.evaluation.players import Lowest
from zoobreak import agents
from zoobreak.agents.progress import progress_bar
from zoobreak.envs.inputs.streams import unbreakable
from zoobreak.train.evaluate import main

ROOT = Path(__file__).parents[3]


class Troubled(Lowest):
    def __init__(self, trouble):
        self.trouble = trouble

    def probabilities(self, observation):
        self.trouble()
        return super().probabilities(observation)


@pytest.fixture
def evaluate(monkeypatch, tmp_path):
    """Runs the command with an agent that calls `trouble` at each decision."""

    def run(trouble=lambda: None):
        players = sys.modules[Lowest.__module__]
        monkeypatch.setattr(players, "troubled", lambda *_: Troubled(trouble), raising=False)
        files = ["--save-deals", str(tmp_path / "deals.csv"), "--json", str(tmp_path / "e.json")]
        main([f"{Lowest.__module__}:troubled", "--games", "4", *files])

    return run


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(name, evaluate, tmp_path, capsys):
    number = getattr(signal, name)
    before = signal.signal(number, signal.SIG_DFL)  # The tests may have been started ignoring it.
    try:
        with pytest.raises(SystemExit, match="130"):
            evaluate(lambda: signal.raise_signal(number))
    finally:
        assert signal.signal(number, before) == signal.SIG_DFL
    assert capsys.readouterr().err.endswith("interrupted\n")
    assert not list(tmp_path.iterdir())


def test_an_interrupt_that_python_drops_comes_again(evaluate):
    class Finalised:
        def __del__(self):
            raise KeyboardInterrupt

    with pytest.raises(SystemExit, match="130"):
        evaluate(lambda: (bool(Finalised()), time.sleep(0.2)))


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory_is_said_in_one_line(library, evaluate, capsys):
    with pytest.raises(SystemExit, match="1"):
        evaluate(lambda: pytest.importorskip(library).empty(1 << 55))
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: out of memory")


def test_closed_pipes_end_nothing(evaluate, tmp_path, monkeypatch):
    for name in ("stdout", "stderr"):
        reader, writer = os.pipe()
        os.close(reader)
        monkeypatch.setattr(sys, name, os.fdopen(writer, "w"))
    evaluate(lambda: print("an agent may print too"))
    assert agents.read_evaluation(tmp_path / "e.json")["results"][0].games == 4
    sys.stdout.close()  # Python does so when it exits, which must not fail either.
    sys.stderr.close()
    assert agents.evaluate("random", "pingvasion", games=4, progress=True).games == 4


def test_on_windows_a_closed_pipe_raises_another_error(monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with pytest.raises(OSError, match="Invalid argument"):
        unbreakable(Closed(), BrokenPipeError).write("lost")
    monkeypatch.setattr(sys, "platform", "win32")
    assert unbreakable(Closed(), BrokenPipeError).write("lost") == 4


def test_a_log_is_told_once_that_the_wait_is_for_the_compiler(capsys):
    for status in ("first", "second"):
        with progress_bar(status, 1, shown=True):
            numba.njit(lambda: 0)()
    assert capsys.readouterr().err.splitlines() == [
        "  0%  first",
        "  0%  compiling, which only the first run has to do",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "start",
    [
        ["-m", "train.evaluate"],
        ["-m", "train", "evaluate"],
        ["-m", "zoobreak.train.evaluate"],
        [Path(sys.executable).with_name("zoobreak"), "evaluate"],
    ],
)
def test_ctrl_c_during_the_imports_shows_no_traceback(start, tmp_path):
    (tmp_path / "numba.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    ended = subprocess.run(
        [sys.executable, *start, "random"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr) == (130, "interrupted\n")
