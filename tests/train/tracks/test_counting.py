"""The benchmark measures what a method used, and does not take its word for it."""

import csv
import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.train.figures import legend_of
from tests.train.sweeps import tiny
from zoobreak import agents, envs
from zoobreak.train.benchmark import benchmark, print_benchmark
from zoobreak.train.console.tables import latex_text
from zoobreak.train.selfplay import Rollouts
from zoobreak.train.tracks.plot import tracks_picture

pytestmark = pytest.mark.usefixtures("quick", "no_picture")
CHANGED = "the budget was changed"
PLAYED, SEEN = [], []


def row_of(method, out, **keywords):
    """Returns the method's row, without the caveats that every quick look has."""
    keywords = {"tracks": "generalisation", "seeds": 1, "steps": 2000} | keywords
    name = method if ":" in method or "," in method else f"{__name__}:{method}"
    row = benchmark(name, out, **keywords)["tracks"][0]["rows"][0]
    return row | {"caveats": [c for c in row["caveats"] if c != CHANGED and "seeds" not in c]}


def rolling(task, seed, times: float = 1):
    rollouts, moves = Rollouts(task.game, 4, seed=seed, **task.rules), 0
    while moves < task.steps * times:
        moves += len(rollouts.collect(lambda seen: (seen[:, :21], seen[:, 0])))
    PLAYED.append(moves)
    yield int(moves / times), "novice"


def by_hand(task, seed, times: int = 1):
    """The learner stops at once, beside a partner who flips for as long as it can."""
    env, own = envs.make(task.game, **task.rules), 0
    env.reset(seed=seed)
    while own < task.steps * times:
        mask = env.last()[0]["action_mask"]
        is_learner = env.agent_selection == env.possible_agents[0]
        own += is_learner and mask.sum() > 1
        env.step(int(mask.argmax()) if is_learner or not mask[1] else 1)
        if any(env.terminations.values()):
            env.reset()
    yield task.steps, "novice"


def test_the_engine_counts_just_what_a_method_plays(tmp_path):
    row = row_of("rolling", tmp_path, seeds=2)
    assert row["moves_played"] == row["decisions"] == sum(PLAYED[-2:]) / 2
    assert (row["caveats"], row["simulated_per_move"], row["observation"]) == ([], 0, "current")
    assert row["cpu_seconds"] > 0 and row["settings"] == {"held-out rules": {}}


@pytest.mark.parametrize("method", ["rolling,times=1.5", "by_hand,times=4"])
def test_a_method_that_plays_more_than_it_says_is_not_comparable(method, tmp_path):
    row = row_of(f"{__name__}:{method}", tmp_path)
    assert row["caveats"] == [
        f"the engine counted {row['moves_played']:,.0f} moves on a budget of 2,000"
    ]


def test_a_method_that_steps_its_partner_by_hand_is_not_marked(tmp_path):
    row = row_of("by_hand", tmp_path)
    assert row["moves_played"] > 2.5 * row["decisions"] and row["caveats"] == []


class Wrapped:
    def __init__(self, agent):
        self._agent = agent

    def probabilities(self, observation):
        return self._agent.probabilities(observation)


def leaning(task, seed, on):
    if on == "regret":
        agents.evaluate("novice", task.game, games=4, **task.rules)
    if on == "teacher":
        agents.evaluate("pretrained", task.game, games=4, regret=False, **task.rules)
    agent = Wrapped(agents.load("pretrained", task.game, **task.rules)) if on == "wrapper" else None
    yield task.steps // 2, "optimal" if on == "early" else "novice"
    yield task.steps, agent or "novice"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("on", "name"),
    [
        ("regret", "a solver"),
        ("teacher", "pretrained"),
        ("wrapper", "pretrained"),
        ("early", "optimal"),
    ],
)
def test_the_caveat_names_what_a_method_leant_on(on, name, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "zoobreak.train.tracks.track._CURVES", {"curve_points": 2, "curve_games": 10}
    )
    assert f"it used {name}" in row_of(f"{__name__}:leaning,on={on}", tmp_path)["caveats"]


def test_the_test_opponent_and_our_own_scoring_mark_nobody(tmp_path):
    assert row_of(tiny.SHOWING["train"], tmp_path, tracks="full")["caveats"] == []


def searching(task, seed):
    yield task.steps, "search,simulations=20"


def test_every_output_says_that_a_row_searches_in_play(tmp_path, capsys, figures):
    row = row_of("searching", tmp_path)
    assert row["simulated_per_move"] > 20 and row["moves_played"] == 0
    results = json.loads((tmp_path / "benchmark.json").read_text())
    print_benchmark(results)
    tracks_picture(results, {("generalisation_v0", row["name"]): []})
    assert any(name.endswith("not comparable, searches)") for name in legend_of(figures[-1]))
    files = [tmp_path / name for name in ("benchmark.md", "benchmark.tex", "sweep/sweep.md")]
    for text in (capsys.readouterr().out, *(file.read_text() for file in files)):
        assert f"{row['simulated_per_move']:,.0f}" in text and "simulated" in text
    for name, line in (("benchmark.csv", 0), ("sweep/sweep.csv", -1)):
        lines = list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        assert float(lines[line]["simulated_per_move"]) == row["simulated_per_move"]


def peeking(task, seed):
    resumed = (task.folder / "saved").exists()
    for decisions in (1500, 2000) if resumed else (500, 1000):
        task.log(loss=1)
        yield decisions, "novice"
        SEEN.append(
            b"".join(path.read_bytes() for path in task.folder.glob("*.*") if path.is_file())
        )
    if not resumed:
        (task.folder / "saved").touch()
        raise RuntimeError("out of order")


def test_the_held_out_curve_is_kept_but_not_where_the_method_is(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "zoobreak.train.tracks.track._CURVES", {"curve_points": 4, "curve_games": 10}
    )
    assert row_of("peeking", tmp_path)["score"] is None
    assert row_of("peeking", tmp_path)["curve"]["steps"] == [500, 1000, 1500, 2000]
    for files in SEEN:
        assert b"train/loss" in files and b"train/regret" not in files
        assert b'"curve": []' in files and b'"losses": {}' in files
        assert not re.search(rb"^\d+,[^,]*,[^,]", files, re.MULTILINE)  # a win rate in progress.csv
    assert not list((tmp_path / "sweep/_held_out").rglob("*.json"))


@pytest.mark.slow
def test_tuning_has_its_own_seeds_and_sees_nothing_of_the_test(tmp_path, figures, monkeypatch):
    monkeypatch.setattr("zoobreak.train.tracks.plot.tracks_picture", tracks_picture)
    tracks = ["generalisation", "full", "efficiency"]
    results = benchmark(tiny.SHOWING["train"], tmp_path, tracks=tracks, seeds=1, tuning=True)
    assert results["seeds"] == [100] and not results["comparable"]
    assert all("it is a tuning run" in one["rows"][0]["caveats"] for one in results["tracks"])
    assert [bool(track["differences"]) for track in results["tracks"]] == [False, False, True]
    mixed, *others = json.loads((tmp_path / "sweep/sweep.json").read_text())["tasks"]
    assert [rules["tokens"] for rules in mixed["scored_on"]] == [9, 5, 9]
    assert {task["against"] for task in others} == {"scripted", "self"}
    assert len(figures[-1].axes) == 2 * len(tracks)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Returns a function that writes a user's files, and has them imported afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        for name in ("counted", "its_helper", "its_plugin"):
            sys.modules.pop(name, None)

    yield write
    write()


@pytest.mark.slow
def test_what_a_module_uses_as_it_is_imported_marks_every_run(tmp_path):
    loading = "from zoobreak import agents\nagents.load('pretrained', 'voila_lours')\n"
    (tmp_path / "warm.py").write_text(loading + "def train(task, seed):\n    yield 10, 'novice'")
    command = [sys.executable, "-m", "zoobreak.train.benchmark", "warm:train", "--out", "out"]
    command += ["--track", "efficiency", "--seeds", "1", "--steps", "10", "--workers", "1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    tasks = json.loads((tmp_path / "out/sweep/sweep.json").read_text())["tasks"]
    assert [task["ppo"][0]["runs"][0]["audit"]["touched"] for task in tasks] == [["pretrained"]] * 2


@pytest.mark.slow
def test_a_row_is_redone_when_code_that_it_used_has_changed(tmp_path, project, quick):
    method = "import importlib, its_helper\ndef train(task, seed):\n"
    method += "    importlib.import_module('its_plugin')\n    yield task.steps, its_helper.AGENT"
    project(counted=method, its_helper="AGENT = 'novice'", its_plugin="", bystander="")
    rows = [row_of("counted:train", tmp_path / "out")]
    project(bystander="CHANGED = True")
    assert row_of("counted:train", tmp_path / "out") == rows[0]

    for edit in ({"its_helper": "AGENT = 'scripted'"}, {"its_plugin": "CHANGED = True"}):
        project(**edit)
        quick.clear()
        rows.append(row_of("counted:train", tmp_path / "out"))
        assert len(quick) == 1 and rows[-1]["caveats"] == []
    assert rows[0]["score"] > rows[1]["score"] == rows[2]["score"]
    assert len({row["source_sha256"] for row in rows}) == 3


def test_other_line_endings_are_the_same_code(tmp_path, project):
    method = "def train(task, seed):\n    yield task.steps, 'novice'\n"
    project(counted=method)
    first = row_of("counted:train", tmp_path / "out")
    project(counted=method.replace("\n", "\r\n"))
    assert row_of("counted:train", tmp_path / "out") == first and first["source_sha256"]


def test_a_run_never_resumes_with_other_code(tmp_path, project):
    method = "def train(task, seed):\n    (task.folder / 'saved').touch(exist_ok=False)\n"
    method += "    yield {}, 'novice'\n"
    project(counted=method.format(2000) + "    raise RuntimeError")
    assert row_of("counted:train", tmp_path / "out")["score"] is None
    project(counted=method.format(2001))
    row = row_of("counted:train", tmp_path / "out")
    assert row["decisions"] == 2001 and row["caveats"] == []


def test_a_run_that_begins_anew_with_mended_code_is_comparable(tmp_path, project):
    method = "def train(task, seed):\n    (task.folder / 'log').touch()\n    yield 0, 'novice'\n"
    project(counted=method + "    raise RuntimeError")
    assert row_of("counted:train", tmp_path / "out")["score"] is None
    project(counted=method + "    yield task.steps, 'novice'")
    assert row_of("counted:train", tmp_path / "out")["caveats"] == []


def test_a_module_off_the_search_path_is_followed_by_its_file(tmp_path, project, quick):
    (tmp_path / "vendor").mkdir()
    (plugin := tmp_path / "vendor/its_plugin.py").touch()
    lines = [f"sys.path.append({str(plugin.parent)!r})", "import its_plugin", "sys.path.pop()"]
    project(
        counted=f"import sys\ndef train(task, seed):\n    {'; '.join(lines)}; yield 2000, 'novice'"
    )
    row_of("counted:train", tmp_path / "out")
    for text, runs in (("", 0), ("CHANGED = True", 1)):
        plugin.write_text(text)
        project()
        quick.clear()
        assert row_of("counted:train", tmp_path / "out")["score"] and len(quick) == runs


def test_runs_of_an_earlier_tuning_are_redone(tmp_path, monkeypatch, quick):
    first = row_of("mmd,width=8", tmp_path, steps=100)
    retuned = {"generalisation_v0": {"held-out rules": {"learning_rate": "0.5", "epochs": "1"}}}
    with monkeypatch.context() as patch:
        patch.setattr("zoobreak.train.tracks.track._tuned", lambda *_: retuned)
        row = row_of("mmd,width=8", tmp_path, steps=100)
    assert row["settings"]["held-out rules"]["learning_rate"] == 0.5
    quick.clear()
    assert row_of("mmd,width=8", tmp_path, steps=100) == first and not quick


def test_latex_gets_nothing_but_ascii():
    assert latex_text("λ=0.9 é 企 ×") == r"$\lambda$=0.9 \'{e} {[}U+4F01] $\times$"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_compile(tmp_path):
    odd = "".join(map(chr, range(33, 127))).replace(",", "") + "λΩµçé企×"
    row_of(f"{__name__}:leaning,on={odd}", tmp_path)
    document = r"\documentclass{article}\begin{document}\input{benchmark}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
