"""One command runs a method, and says how it stands beside the published ones."""

import csv
import json
import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import stats

from tests.ray_cluster import ray_cluster
from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.train import benchmark as command
from zoobreak.train.benchmark import benchmark, print_benchmark
from zoobreak.train.console.presets import read_variants
from zoobreak.train.console.tables import latex_text
from zoobreak.train.tracks.track import find_tracks, sweep_config

TRACK = "generalisation"
TEXTS = ("json", "csv", "md", "tex")


def showing(task, seed, agent="novice", share=1.0, fails_at=None):
    if seed == fails_at:
        raise RuntimeError("out of order")
    yield int(task.steps * share / 2), "random"
    yield int(task.steps * share), agent


SHOWING = f"{__name__}:showing"


def own_rows(results):
    return [row for row in results["tracks"][0]["rows"] if not row["published"]]


def test_a_method_is_scored_compared_saved_and_resumed(tmp_path, quick, capsys):
    results = benchmark([showing, f"{SHOWING},agent=optimal"], tmp_path, tracks=TRACK)
    (track,), (novice, optimal) = results["tracks"], own_rows(results)
    held_out = read_variants("generalisation_held_out")
    truths = [
        agents.evaluate("novice", "voila_lours", games=80, seed=seed, variants=held_out)
        for seed in range(5)
    ]
    regrets = [truth.regret for truth in truths]
    assert [one["score"] for one in novice["seeds"]] == pytest.approx(regrets)
    beyond = np.mean([one.regret for truth in truths for one in truth.variants[4:]])
    assert novice["parts"]["beyond"]["score"] == pytest.approx(beyond)
    assert novice["comparable"] and optimal["score"] == 0
    assert "it used optimal" in optimal["caveats"] and not results["comparable"]

    gaps = {(one["name"], one["published"]): one for one in track["differences"]}
    published = {row["name"]: row for row in track["rows"] if row["published"]}
    assert len(gaps) == 2 * len(published)
    assert gaps[SHOWING, "optimal"]["verdict"] == "clearly worse"
    assert gaps[optimal["name"], "sb3"]["verdict"] == "clearly better"
    assert gaps[optimal["name"], "optimal"]["verdict"] == "not clear"
    theirs = [one["score"] for one in published["sb3"]["seeds"]]
    welch = stats.ttest_ind(regrets, theirs, equal_var=False).confidence_interval()
    low, high = gaps[SHOWING, "sb3"]["ci95"]
    assert low <= welch.low + 1e-9 and high >= welch.high - 1e-9 and high - low < 0.1

    assert json.loads((tmp_path / "benchmark.json").read_text()) == results
    quick.clear()
    results = benchmark(SHOWING, tmp_path, tracks=TRACK)
    assert own_rows(results) == [novice] and not quick
    print_benchmark(results)
    texts = [capsys.readouterr().out, *((tmp_path / f"benchmark.{k}").read_text() for k in TEXTS)]
    assert not any("not comparable" in text for text in texts)
    assert all(f"{novice['score']:.4f}"[:-1] in text for text in texts)
    assert (tmp_path / "benchmark.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("method", "keywords", "cause"),
    [
        (SHOWING, {"seeds": 1}, "finished 1 of the 5 seeds"),
        (SHOWING, {"steps": 500}, "the budget was changed"),
        (f"{SHOWING},share=1.3", {}, "passed its budget by over 10"),
        (f"{SHOWING},fails_at=2", {}, "finished 4 of the 5 seeds"),
        (f"{SHOWING},fails_at=5", {"seeds": 6}, "some of its seeds failed"),
        (f"{SHOWING},fails_at=0", {"seeds": 1}, "finished 0 of the 5 seeds"),
    ],
)
@pytest.mark.slow
def test_every_output_says_what_is_not_comparable(
    method, keywords, cause, tmp_path, quick, figures, capsys
):
    results = benchmark(method, tmp_path, tracks=TRACK, **keywords)
    assert not results["comparable"]
    assert not any(gap["comparable"] for gap in results["tracks"][0]["differences"])
    print_benchmark(results)
    printed = " ".join(capsys.readouterr().out.split())
    assert cause in (tmp_path / "benchmark.json").read_text()
    saved = [(tmp_path / f"benchmark.{kind}").read_text() for kind in TEXTS[1:]]
    for text in (printed, figures[-1].get_suptitle().lower(), *saved):
        assert "not comparable" in text and cause in text
    with (tmp_path / "benchmark.csv").open() as file:
        assert all(row["comparable"] == row["published"] for row in csv.DictReader(file))


def test_efficiency_is_the_mean_over_rules_and_budgets(tmp_path, quick, no_picture):
    budgets = []

    def noting(task, seed):
        budgets.append(task.steps)
        yield task.steps, {10**4: "random", 10**5: "novice", 10**6: "optimal"}[task.steps]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys.modules[__name__], "noting", noting, raising=False)
        (row,) = own_rows(benchmark(f"{__name__}:noting", tmp_path, tracks="efficiency", seeds=1))
    parts = [part["score"] for part in row["parts"].values()]
    assert sorted(budgets) == [10**4, 10**4, 10**5, 10**5, 10**6, 10**6]
    assert parts[0] > parts[1] > parts[2] == 0 and row["score"] == pytest.approx(np.mean(parts))
    assert row["curve"] == {"steps": [10**4, 10**5, 10**6], "mean": parts, "ci95": None}


def test_the_same_deals_at_three_budgets_make_the_interval_no_narrower(tmp_path, quick, no_picture):
    (row,) = own_rows(benchmark(SHOWING, tmp_path, tracks="efficiency", seeds=1))
    tasks = json.loads((tmp_path / "sweep/sweep.json").read_text())["tasks"]
    paws, turns = (tasks[index]["ppo"][0]["runs"][0] for index in (0, 3))
    above = np.hypot(*(run["regret_ci95"][1] - run["regret"] for run in (paws, turns))) / 2
    assert row["seeds"][0]["ci95"][1] == pytest.approx(row["score"] + above)


def test_long_names_that_are_nearly_alike_stay_apart(tmp_path, quick, no_picture):
    names = [
        f"{SHOWING},agent={agent},  share=1.0,fails_at=123456789" for agent in ("novice", "random")
    ]
    results = benchmark(names, tmp_path, tracks=TRACK, seeds=1)
    lines = [line for line in str(results).splitlines() if line.startswith(("A ", "B "))]
    assert len({line[2:].split("  0.")[0].strip() for line in lines}) == 2


def test_in_the_full_game_more_is_better(tmp_path, quick, no_picture):
    results = benchmark(f"{SHOWING},agent=pretrained", tmp_path, tracks="full_v0", seeds=2)
    (row,) = own_rows(results)
    assert [part["score"] for part in row["parts"].values()] == pytest.approx([0.5, 0.25], abs=0.1)
    verdicts = {gap["published"]: gap["verdict"] for gap in results["tracks"][0]["differences"]}
    assert verdicts["ppo,network=mlp"] == "clearly better"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ppo --track speed", "unknown track 'speed'"),
        ("ppo --track full_v9", "unknown track"),
        ("ppo --seeds 0", "seeds must be from 1"),
        ("ppo --steps 1.5", "steps must be a whole number"),
        ("pop", "Did you mean 'ppo'"),
        ("ppo ppo", "given twice"),
        ("nowhere:train", "cannot import"),
        ("ppo,steps=100", "--steps changes it"),
        ("mmd,Eval-Games=10", "fixes eval_games"),
        ("mmd,colour=red", "unknown setting 'colour'"),
        ("ppo,variants=generalisation_held_out", "fixes variants"),
        ("ppo,seed=3", "fixes seed"),
        ("ppo,init=pretrained", "cannot start from"),
        ("ppo,opponents=pretrained", "may train only against"),
        ("sb3,others=expert", "may train only against"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, cause, tmp_path, done, capsys):
    with pytest.raises(SystemExit, match="2"):
        command.main([*arguments.split(), "--out", str(tmp_path)])
    assert cause in capsys.readouterr().err and not done


def test_a_failure_is_shown_with_its_cause_and_exit_status(tmp_path, quick, no_picture, capsys):
    flags = ["--track", TRACK, "--seeds", "1", "--out", str(tmp_path)]
    with pytest.raises(SystemExit, match="1 failed"):
        command.main([f"{SHOWING},fails_at=0", *flags])
    assert "out of order" in " ".join(capsys.readouterr().out.split())


def test_a_users_settings_win_over_the_tuned_ones():
    def settings(method):
        request, _ = tiny.requests(sweep_config([method], find_tracks("full"), 1)).values()
        return request.settings

    assert (settings("ppo")["epochs"], settings("PPO,epochs=7")["epochs"]) == (2, 7)
    assert settings("ppo,epochs=7")["num_envs"] == settings("ppo")["num_envs"] == 128
    own = settings("ppo,network=tests.train.networks:Awkward,units=8,epochs=3")
    assert (own["network"], own["epochs"]) == ("tests.train.networks:Awkward,units=8", 3)
    rates = [settings(method)["learning_rate"] for method in ("ppo,network=mlp", "ppo")]
    assert own["learning_rate"] == rates[0] != rates[1]


def test_names_are_only_text_in_latex():
    escaped = latex_text(r"[a_b] 5% & $x^2$ #1 {~} \input")
    assert not re.search(r"(?<!\\)[_%&$#^~]|\\input", escaped) and escaped.startswith("{[}")


def test_a_stored_result_of_format_1_is_still_shown(capsys):
    print_benchmark(json.loads((tiny.ROOT / "tests/data/formats/benchmark-1.json").read_text()))
    assert "generalisation_v0: regret" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.skipif(find_spec("ray") is None, reason="needs the extra `ray`")
def test_a_users_project_on_ray_gets_the_results_of_a_local_run(tmp_path):
    (tmp_path / "train.py").write_text("raise SystemExit('not ours')")
    (tmp_path / "mine.py").write_text("def train(task, seed):\n    yield task.steps, 'novice'\n")
    start = [sys.executable, "-m", "zoobreak.train.benchmark", "mine:train", "--seeds", "1"]
    start += ["--track", TRACK]
    subprocess.run(start, cwd=tmp_path, check=True)
    with ray_cluster() as cluster:
        flags = ["--out", "remote", "--ray", cluster.address]
        subprocess.run([*start, *flags], cwd=tmp_path, env=cluster.environment, check=True)
    texts = ((tmp_path / out / "benchmark.json").read_text() for out in ("runs/tracks", "remote"))
    local, remote = (re.sub(r'"cpu_seconds": [^,]*,', "", text) for text in texts)
    assert local == remote and own_rows(json.loads(local))[0]["score"] > 0
