"""The tracks are frozen and worth playing, and the published results keep their promises."""

import json
from functools import cache
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

import zoobreak
from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.files import read_results, read_yaml
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.tracks.plot import tracks_picture
from zoobreak.train.tracks.results import PUBLISHED, gap_between
from zoobreak.train.tracks.tables import texts
from zoobreak.train.tracks.track import FOLDER, NEWEST, SEEDS, find_tracks, sweep_config

ROOT = Path(__file__).parents[3]
FROZEN = json.loads((ROOT / "tests/data/frozen_tracks.json").read_text())
RESULTS = read_results(PUBLISHED)
ONLINE = [track for track in RESULTS["tracks"] if track["name"] != "offline"]
METHODS = ["ppo", "ppo,network=mlp", "mmd", "sb3"]


def methods_in(track):
    return [row for row in track["rows"] if row["kind"] == "method"]


def scores_of(row):
    return [seed["score"] for seed in row["seeds"]]


def planned(name):
    """Returns the track, and a run's request for each of its tasks."""
    (track,) = find_tracks(name)
    method = "bc" if track.name == "offline" else "mmd"
    return track, list(tiny.requests(sweep_config([method], [track], seeds=1)).values())


def held_out_of(request):
    return request.scored if request.held_out else ()


@cache
def tuning_runs():
    return list(tiny.requests(read_yaml(ROOT / "configs/sweeps/tuning.yaml")).values())


def all_that_counts(name):
    track, runs = planned(name)
    outline = tiny.plan(sweep_config([tiny.SHOWING["train"]], [track], seeds=1)).outline
    tasks = [
        {
            "game": [run.game, run.version],
            "training": [options.plain() for options in run.rule_sets.each()],
            "held_out": run.held_out,
            "against": task["against"],
            **({"data": run.data} if run.data else {"steps": run.steps}),
            "eval_games": run.eval_games,
        }
        for run, task in zip(runs, outline["tasks"], strict=True)
    ]
    return {"score": track.score, "parts": track.parts, "seeds": SEEDS, "tasks": tasks}


def test_no_track_has_changed():
    every = [f"{name}_v{version}" for name in NEWEST for version in range(NEWEST[name] + 1)]
    assert {name: all_that_counts(name) for name in every} == FROZEN


@pytest.mark.parametrize("name", ["efficiency", "generalisation"])
def test_play_matters_under_every_set_of_rules(name):
    sets = {one for run in planned(name)[1] for one in (*run.rule_sets.each(), *run.scored)}
    result = agents.evaluate(
        "random", "voila_lours", games=4000, variants=[o.plain() for o in sets]
    )
    for one in result.variants:
        assert 0.3 < one.best_play < 0.9 and one.regret_ci95[0] > 0.15


def test_the_rules_of_training_span_those_between_and_none_beyond():
    track, (run,) = planned("generalisation")

    def numbers(options):
        return [options.tokens, options.paws, *options.tiles]

    trained = np.array([numbers(options) for options in run.rule_sets.each()])
    held_out = np.array([numbers(options) for options in run.scored])
    within = ((trained.min(axis=0) <= held_out) & (held_out <= trained.max(axis=0))).all(axis=1)
    assert np.flatnonzero(within).tolist() == track.parts["between"]
    assert np.flatnonzero(~within).tolist() == track.parts["beyond"]
    assert run.options in run.rule_sets.each()  # for a method that ignores its variants


@pytest.mark.slow
def test_no_other_track_and_no_tuning_plays_held_out_rules():
    runs = [*tuning_runs(), *(run for name in NEWEST for run in planned(name)[1])]
    held_out = {options for run in runs for options in held_out_of(run)}
    assert held_out and held_out.isdisjoint(o for run in runs for o in run.rule_sets.each())


def test_the_built_in_methods_use_settings_that_tuning_tried():
    assert all(r.seed >= SEEDS and r.against is None and not r.held_out for r in tuning_runs())
    tried = [(run.method, run.defaults | run.settings) for run in tuning_runs()]
    for method, by_track in read_yaml(FOLDER / "methods.yaml").items():
        if "offline_v0" in by_track:  # It has a tuning of its own.
            continue
        function, network = split_settings(method)
        published = [
            t["name"] for t in RESULTS["tracks"] if method in (r["name"] for r in t["rows"])
        ]
        assert [track.title for track in find_tracks(published)] == list(by_track)
        for track in find_tracks(published):
            for task in track.tasks:
                chosen = network | {
                    k: guessed(v) for k, v in by_track[track.title][task.name].items()
                }
                assert any(f == function and chosen.items() <= each.items() for f, each in tried)


def test_tuning_gives_every_method_sixteen_candidates():
    for entry in read_yaml(ROOT / "configs/sweeps/tuning.yaml")["methods"]:
        assert len(set(product(*entry["grid"].values()))) == 16, entry["name"]
        assert entry["tasks"] != "equilibrium" or len(entry["grid"]["greedy"]) == 2


def test_the_published_rows_ran_with_the_tuned_settings_and_were_counted():
    tuned = guessed(read_yaml(FOLDER / "methods.yaml"))
    for track in ONLINE:
        for row in methods_in(track):
            for task, chosen in tuned[row["name"]][f"{track['name']}_v{track['version']}"].items():
                assert chosen.items() <= row["settings"][task].items(), (row["name"], task)
            assert row["moves_played"] > 0


@pytest.mark.parametrize(
    ("method", "track", "row"),
    [
        ("mmd", "equilibrium", "mmd"),
        ("mmd,observation=history", "equilibrium", "mmd,observation=history"),
        ("mmd,observation=history", "full", "mmd"),
        (
            "ppo,observation=history,network=mlp",
            "equilibrium",
            "ppo,network=mlp,observation=history",
        ),
    ],
)
def test_perfect_recall_has_its_own_settings_where_it_was_tuned(method, track, row):
    (track,) = find_tracks(track)
    (entry,) = sweep_config([method], [track], seeds=1)["methods"]
    tuned = read_yaml(FOLDER / "methods.yaml")[row][track.title]
    assert list(entry["task_settings"].values()) == list(tuned.values())


@pytest.mark.parametrize("track", RESULTS["tracks"], ids=lambda track: track["name"])
class TestThePublishedResults:
    def test_they_are_whole(self, track):
        (defined,) = find_tracks(f"{track['name']}_v{track['version']}")
        assert track["budgets"] == {task.name: task.steps for task in defined.tasks}
        usual = [*METHODS, "scripted"] if track in ONLINE else ["bc", "cql", "iql", "logger"]
        assert {*usual, defined.best_known} <= {row["name"] for row in track["rows"]}
        for row in (row for row in track["rows"] if row["kind"] == "method"):
            assert [one["seed"] for one in row["seeds"]] == list(range(SEEDS)) and row["comparable"]
            assert row["score"] == pytest.approx(np.mean([one["score"] for one in row["seeds"]]))

    def test_each_interval_holds_students_t_over_its_seeds(self, track):
        for row in methods_in(track):
            scores = scores_of(row)
            low, high = stats.ttest_1samp(scores, 0).confidence_interval()
            assert row["ci95"][0] <= max(low, 0) + 1e-9 and row["ci95"][1] >= high - 1e-9
            assert np.ptp(row["ci95"]) < max(1.5 * (high - low), 0.02)

    def test_a_difference_is_welchs_and_two_methods_are_clearly_apart(self, track):
        verdicts = set()
        for one, other in permutations(methods_in(track), 2):
            gap = gap_between(one, other)
            welch = stats.ttest_ind(scores_of(one), scores_of(other), equal_var=False)
            low, high = welch.confidence_interval()
            assert gap.value == pytest.approx(one["score"] - other["score"])
            assert gap.ci95[0] <= low + 1e-9 and gap.ci95[1] >= high - 1e-9
            assert np.ptp(gap.ci95) < max(1.5 * (high - low), 0.03)
            if ("history" in one["name"]) == ("history" in other["name"]):
                verdicts.add(one["ci95"][1] < other["ci95"][0] and gap.ci95[1] < 0)
        assert True in verdicts

    def test_every_method_is_clearly_short_of_the_best_known_play(self, track):
        (best,) = (row for row in track["rows"] if row["kind"] == "best known")
        for row in methods_in(track):
            gap = gap_between(row, best)
            below = np.hypot(row["score"] - row["ci95"][0], best["ci95"][1] - best["score"])
            above = np.hypot(row["ci95"][1] - row["score"], best["score"] - best["ci95"][0])
            assert gap.ci95 == pytest.approx(
                row["score"] - best["score"] + np.array([-below, above])
            )
            assert gap.ci95[0] > 0 if track["lower_is_better"] else gap.ci95[1] < 0


def test_the_published_scripted_is_what_the_track_measures_today():
    (track,) = (track for track in RESULTS["tracks"] if track["name"] == "generalisation")
    (row,) = (row for row in track["rows"] if row["name"] == "scripted")
    held_out = planned("generalisation")[1][0].held_out
    now = agents.evaluate("scripted", "voila_lours", games=4000, variants=held_out)
    assert row["score"] == pytest.approx(now.regret, abs=1e-6)


def test_the_manual_shows_the_published_results():
    page = (ROOT / "docs/benchmark/benchmark.md").read_text(encoding="utf-8")
    assert page == texts(RESULTS)["benchmark.md"]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for track in RESULTS["tracks"]:
        assert all(f"{r['score']:.3f}" in readme for r in track["rows"] if r["name"] in METHODS)


def test_no_two_published_rows_are_drawn_alike(figures):
    tracks_picture(RESULTS, {})
    lines = figures[0].legends[0].get_lines()
    looks = {(one.get_color(), one.get_marker(), str(one._dash_pattern)) for one in lines}
    assert len(looks) == len(lines) > len(METHODS)


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == zoobreak.__version__
