"""A result is always that of today's code and files, and an earlier one comes back with them."""

import csv
import json
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.train.sweeps import tiny
from tests.train.tiny import weights_of
from zoobreak.train.methods import Task
from zoobreak.train.report import main as report
from zoobreak.train.run import run as train
from zoobreak.train.selfplay import Rollouts
from zoobreak.train.sweep import sweep

FILES = {
    "mine.py": """
import helper

def train(task, seed, notes=None, patience=1):
    import lazy
    (task.folder / "seen.txt").write_text(f"mine-1 {helper.MARK} {lazy.MARK}")
    yield task.steps, "novice"
""",
    "helper.py": "MARK = 'helper-1'",
    "lazy.py": "MARK = 'lazy-1'",
    "unused.py": "MARK = 'unused-1'",
    "notes.txt": "notes-1",
    "players.py": """
from zoobreak import agents

def build(game, rules):
    from choice import NAME
    return agents.load(NAME, game, **rules)  # players-1
""",
    "choice.py": "NAME = 'novice'",
}
MINE = {"name": "mine", "train": "mine:train", "settings": {"notes": "notes.txt"}}
QUICK = {"steps": 10, "eval_games": 40, "curve_games": 10, "curve_points": 1}
RUN = "duel/mine/seed-0"


@pytest.fixture(autouse=True)
def _files(project, done):
    for name, text in FILES.items():
        Path(name).write_text(text)


def config(*methods, **changes):
    return tiny.with_methods(*methods, settings=QUICK, seeds=1, reference_games=40) | changes


def seen(run=RUN):
    return Path("out", run, "seen.txt").read_text()


@pytest.mark.parametrize("file", ["mine.py", "helper.py", "lazy.py", "notes.txt"])
def test_an_edit_has_a_method_trained_again_and_undoing_it_does_not(file, done, capsys):
    name, asked = Path(file).stem, config(MINE, seeds=2)
    first, files = sweep(asked, "out"), tiny.contents(Path("out/duel/mine"))
    tiny.edit(file, f"{name}-1", f"{name}-2")
    done.clear()
    assert not sweep(asked, "out")["failures"] and done == [RUN, "duel/mine/seed-1"]
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line and "_superseded" in line
    assert seen() == "mine-1 helper-1 lazy-1".replace(f"{name}-1", f"{name}-2")
    tiny.edit(file, f"{name}-2", f"{name}-1")
    done.clear()
    assert sweep(asked, "out") == first and not done
    assert tiny.contents(Path("out/duel/mine")) == files
    assert len(list(Path("out").rglob("seen.txt"))) == 4


def test_a_file_that_a_default_names_is_followed_too(done):
    tiny.edit("mine.py", "notes=None", "notes='notes.txt'")
    asked = config(MINE | {"settings": {}})
    sweep(asked, "out")
    tiny.edit("notes.txt", "-1", "-2")
    sweep(asked, "out")
    assert done.count(RUN) == 2


def test_other_files_and_other_line_endings_change_nothing(done):
    first = sweep(config(MINE), "out")
    tiny.edit("unused.py", "-1", "-2")
    Path("mine.py").write_text(FILES["mine.py"], newline="\r\n")
    done.clear()
    assert sweep(config(MINE), "out") == first and not done


def test_a_default_that_is_spelt_out_is_the_same_request(done):
    sweep(config(MINE), "out")
    done.clear()
    sweep(config(MINE | {"train": "mine:train,patience=1"}), "out")
    assert not done
    sweep(config(MINE | {"train": "mine:train,patience=2"}), "out")
    assert done == [RUN]


@pytest.mark.parametrize(
    "edit", [("choice.py", "novice", "random"), ("players.py", "load(NAME", "load('random'")]
)
@pytest.mark.parametrize(
    "role",
    [
        {"references": [{"agent": "players:build", "name": "theirs"}]},
        {"methods": [{"name": "theirs", "agents": "players:build"}]},
        {"tasks": [tiny.DUEL | {"against": "players:build"}]},
    ],
    ids=["reference", "finished agent", "opponent"],
)
@pytest.mark.slow
def test_an_edited_agent_is_scored_again(role, edit, done):
    def scores(out):
        (task,) = sweep(config({"name": "plain", "train": "mine:train"}) | role, out)["tasks"]
        return [row["win_rate"] for row in (*task["ppo"], *task["references"])]

    file, old, new = edit
    before = scores("out")
    tiny.edit(file, old, new)
    assert before != scores("out") == scores("fresh")
    tiny.edit(file, new, old)
    done.clear()
    assert scores("out") == before and not done


@pytest.mark.parametrize("key", ["opponents", "network"])
@pytest.mark.slow
def test_a_built_in_method_follows_the_code_that_its_settings_name(key, done):
    Path("net.py").write_text("from tests.train.networks import Awkward  # net-1")
    name, module = ("net:Awkward", "net") if key == "network" else ("players:build", "players")
    asked = config({"name": "mine", "train": "ppo", "settings": {key: name}})
    for is_edited in (True, False, True):
        done.clear()
        assert not sweep(asked, "out")["failures"] and (RUN in done) == is_edited
        if not is_edited:
            tiny.edit(f"{module}.py", f"{module}-1", f"{module}-2")


def test_an_unfinished_run_of_other_code_is_not_resumed():
    tiny.edit("mine.py", '    yield task.steps, "novice"', "    yield 1 / 0")
    assert sweep(config(MINE), "out")["failures"]
    Path("out", RUN, "half-done.txt").touch()
    tiny.edit("mine.py", "1 / 0", 'task.steps, "novice"')
    assert not sweep(config(MINE), "out")["failures"]
    (left,) = Path("out").rglob("half-done.txt")
    assert left.is_relative_to("out/_superseded")


def test_a_deleted_helper_does_not_leave_its_results_in_force(done):
    Path("mine.py").write_text(
        "def train(task, seed):\n"
        "    try:\n        from choice import NAME\n"
        "    except ImportError:\n        NAME = 'random'\n"
        "    yield task.steps, NAME\n"
    )
    before = tiny.win_rates(sweep(config("mine:train"), "out"))
    Path("choice.py").unlink()
    del sys.modules["choice"]
    assert tiny.win_rates(sweep(config("mine:train"), "out")) != before


@pytest.mark.slow
def test_a_seed_or_a_game_narrows_the_work_and_not_the_report(done):
    asked = config(MINE, seeds=2, tasks=[tiny.DUEL, tiny.RING])
    whole = sweep(asked, "out")
    tables = {name: Path("out", name).read_text() for name in ("sweep.md", "runs.csv")}
    for narrow in ({"seed": 1}, {"game": "voila_lours"}, {"rules": {"num_players": 2}}):
        assert sweep(asked, "out", **narrow) == whole
        assert tables == {name: Path("out", name).read_text() for name in tables}
    tiny.edit("helper.py", "-1", "-2")
    done.clear()
    part = sweep(asked, "out", seed=1, game="pingvasion")
    assert done == ["duel/mine/seed-1"] and not part["failures"]
    runs = [run["path"] for task in part["tasks"] for run in task["ppo"][0]["runs"]]
    assert runs == done  # The others are of earlier code.


def test_the_last_job_of_an_array_reports_seeds_that_began_after_it(monkeypatch):
    def meanwhile(task, **_):
        tiny_sweep(seed=8)

    def tiny_sweep(seed):
        return sweep(config({"name": "mine", "train": "array_job:train"}), "out", seed=seed)

    Path("array_job.py").write_text(
        "def train(task, seed):\n    seed == 7 and task.log()\n    yield task.steps, 'novice'"
    )
    monkeypatch.setattr(Task, "log", meanwhile)
    assert [run["seed"] for run in tiny_sweep(seed=7)["tasks"][0]["ppo"][0]["runs"]] == [7, 8]


@pytest.mark.parametrize("method", ["ppo", "dqn"])
@pytest.mark.slow
def test_a_sweeps_run_is_repeated_by_hand_from_any_folder(method, policies):
    sweep(config({"name": "mine", "train": method, "settings": {"init": policies[0]}}), "out")
    train(method, "again", config=f"out/{RUN}/config.yaml")
    assert weights_of("again") == weights_of(f"out/{RUN}")


def test_the_report_command_runs_no_code_of_the_users(done, capsys):
    first = sweep(config(MINE, references=[{"agent": "players:build", "name": "theirs"}]), "out")
    written = [Path("out", name) for name in ("sweep.md", "sweep.csv", "runs.csv", "curves.csv")]
    tables = [file.read_text() for file in written]
    for file in written:
        file.unlink()
    for name in ("mine", "players"):
        del sys.modules[name]
    done.clear()
    report(["out"])
    assert not done and not {"mine", "players"} & sys.modules.keys()
    assert [file.read_text() for file in written] == tables and "theirs" in capsys.readouterr().out
    assert json.loads(Path("out/sweep.json").read_text()) == first


def test_a_log_file_gets_a_line_for_each_finished_run_and_few_others(capsys, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 1e12)
    chatty = tiny.SHOWING | {"settings": {"at": list(range(1, 11))}}
    sweep(config(chatty, seeds=3), "out", progress=True)
    lines = capsys.readouterr().err.splitlines()
    ended = [line for line in lines if "done: duel/mine" in line]
    assert len(ended) == 3 and all("win rate" in line for line in ended) and len(lines) <= 4


LEARNER = """
def train(task, seed):
    seen = f"{task.steps} {len(task.data)} {task.data.action.tolist()}"
    (task.folder / "seen.txt").write_text(seen)
    yield task.steps, "novice"
"""


@pytest.mark.slow
def test_a_task_gives_its_method_logged_games(done):
    def log(seed):
        rollouts = Rollouts(tiny.RING["game"], 5, seed=seed, chain="team", **tiny.RING["rules"])
        batch = rollouts.collect("scripted", epsilon=0.2)
        batch.save("games.npz")
        return f"{len(batch)} {len(batch)} {batch.action.tolist()}"

    Path("mine.py").write_text(LEARNER)
    method = {"name": "mine", "train": "mine:train"}
    made = tiny.RING | {"data": {"agent": "scripted", "epsilon": 0.2, "games": 5}}
    results = sweep(config(method, tasks=[made], seeds=2), "out")
    assert [seen(f"ring/mine/seed-{seed}") for seed in (0, 1)] == [log(0), log(1)]
    assert results["tasks"][0]["ppo"][0]["runs"][0]["audit"]["moves_played"] == 0
    for seed in (7, 8):
        expected = log(seed)
        sweep(config(method, tasks=[tiny.RING | {"data": "games.npz"}]), "out")
        assert seen("ring/mine/seed-0") == expected
    (line,) = csv.DictReader(Path("out/runs.csv").read_text().splitlines())
    assert line["steps"] == expected.split()[0]


def test_the_old_score_of_an_agent_that_no_longer_loads_is_in_no_report(done):
    asked = config(MINE, references=[{"agent": "players:build", "name": "theirs"}])
    first = sweep(asked, "out")
    tiny.edit("choice.py", "novice", "nobody")
    failures = sweep(asked, "out")["failures"]
    with suppress(SystemExit):
        report(["out"])
    assert failures and json.loads(Path("out/sweep.json").read_text())["failures"] == failures
    tiny.edit("choice.py", "nobody", "novice")
    done.clear()
    assert sweep(asked, "out") == first and not done


def test_a_seed_that_is_stale_and_no_longer_asked_for_leaves_the_report():
    sweep(config(MINE, seeds=2), "out")
    tiny.edit("helper.py", "-1", "-2")
    assert sweep(config(MINE), "out", seed=0)["seeds"] == [0]
    report(["out"])
    assert json.loads(Path("out/sweep.json").read_text())["seeds"] == [0]


def test_a_run_may_start_from_the_one_that_it_supersedes():
    entry = {"name": "mine", "train": "dqn", "settings": {"width": 8}}
    sweep(config(entry), "out")
    before = Path("out", RUN, "policy.safetensors").read_bytes()
    entry["settings"]["init"] = f"out/{RUN}"
    assert not sweep(config(entry), "out")["failures"]
    assert [copy.read_bytes() for copy in Path("out/_inputs").iterdir()] == [before]
