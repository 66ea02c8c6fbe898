"""`agents.evaluate`, `compare` and `evaluate_seeds`."""

import csv
import json
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from tests.agents.evaluation.players import Counting, Lowest, Untouchable
from zoobreak import agents, envs
from zoobreak.agents.evaluation import deals as dealing
from zoobreak.agents.evaluation.matches import Roster
from zoobreak.envs.engine import rng

SMALL = {"num_players": 2, "tiles": (4, 3, 2, 1)}
RIVALS = SMALL | {"mode": "competitive"}


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_a_result_is_its_json_row():
    result = agents.evaluate("scripted", "pingvasion", against="random", games=200)
    assert result.ci95[0] < result.win_rate == result["win_rate"] < result.ci95[1]
    assert (result.games, result.deals, result.exact, result.against) == (200, 50, False, "random")
    assert result.regret is None and "regret" not in result
    assert json.loads(json.dumps(result)) == pickle.loads(pickle.dumps(result)) == result
    assert not hasattr(result, "winrate")


def test_default_opponents():
    assert agents.evaluate("random", "pingvasion", games=4).against == "scripted"
    assert agents.evaluate("random", "voila_lours", games=4, **SMALL).against == "self"


@pytest.mark.parametrize(
    ("against", "games", "deals"),
    [
        ("novice", 12, 3),
        ("self", 10, 10),
        ("Random", 10, 10),
        (["novice", "self", "novice"], 10, 5),
        (["self", "novice", "novice"], 12, 3),
    ],
)
def test_no_game_is_counted_twice(against, games, deals):
    result = agents.evaluate("random", "pingvasion", against, games=10)
    assert (result.games, result.deals) == (games, deals)


def test_every_seat_plays_every_deal():
    """Equal players make each rotation the same game, whose shares sum to 1."""
    result = agents.evaluate(Lowest(), "pingvasion", Lowest(), games=99, num_players=3)
    same = agents.evaluate(Lowest(), "pingvasion", "self", games=33, num_players=3)
    assert result.win_rate == pytest.approx(1 / 3)
    assert result.win_rate_by_seat == same.win_rate_by_seat


def test_a_list_starts_at_the_left_neighbour(tmp_path):
    others = ["random", "novice", "scripted"]
    agents.evaluate(Lowest(), "pingvasion", others, games=40, save_records=tmp_path)
    for path in tmp_path.iterdir():
        record = json.loads(path.read_text())
        seat, env = record["evaluation"]["seat"], envs.make("pingvasion")
        assert np.roll(record["evaluation"]["players"], -seat).tolist() == ["Lowest", *others]
        checked = {seat: Lowest(), (seat + 3) % 4: agents.load("scripted", "pingvasion")}
        env.reset(options={"chance": record["chance"]})
        for action in record["actions"]:
            if agent := checked.get(env.possible_agents.index(env.agent_selection)):
                batch = {key: value[None] for key, value in env.last()[0].items()}
                assert agent.probabilities(batch)[0, action] > 0
            env.step(action)


def test_the_seed_fixes_the_result_for_names_and_objects_alike():
    def run(agent, seed):
        return agents.evaluate(agent, "pingvasion", "random", games=200, seed=seed)

    assert run("novice", 1) == run(agents.load("novice", "pingvasion", seed=5), 1)
    assert run("novice", 1).win_rate_by_seat != run("novice", 2).win_rate_by_seat
    fresh = run("novice", None)
    assert fresh == run("novice", fresh.seed)


def test_deals_are_not_those_of_environments():
    match = Roster("pingvasion", {}, []).match("random", "self")
    streams = dealing.Deals(match, 0, np.arange(1000)).games.streams
    trained_on = [rng.streams(seed, np.arange(1000)) for seed in range(100)]
    assert len(set(streams)) == 1000 and not np.isin(streams, trained_on).any()


def test_the_chunk_size_changes_nothing(monkeypatch, tmp_path):
    def run(folder):
        saves = {"save_deals": folder / "deals.csv", "save_records": folder}
        result = agents.evaluate("novice", "voila_lours", "random", 150, **saves, **SMALL)
        return result, {path.name: path.read_text() for path in folder.iterdir()}

    usual = run(tmp_path / "usual")
    monkeypatch.setattr(dealing, "FIRST_CHUNK", 1)
    monkeypatch.setattr(dealing, "LARGEST_CHUNK", 7)
    assert run(tmp_path / "small") == usual


def test_memory_does_not_grow_with_the_games(monkeypatch):
    monkeypatch.setattr(dealing, "LARGEST_CHUNK", 32)  # With one game a deal, that gives 128.

    def peak(games):
        tracemalloc.start()
        try:
            agents.evaluate("random", "pingvasion", "self", games, rounds=1, num_players=2)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)  # Imports and compiled code are loaded once.
    assert peak(30_000) < peak(1000) + 100_000  # One float for each game would add 232,000.


def test_memories_are_fresh_for_each_game_and_seat():
    agent = Counting()
    result = agents.evaluate(agent, "pingvasion", "random", games=200, rounds=1)
    plain = agents.evaluate(Lowest(), "pingvasion", "random", games=200, rounds=1)
    assert agent.longest == 3 and result.win_rate_by_seat == plain.win_rate_by_seat


@pytest.mark.parametrize("against", [None, "self", "random", [], ["random"]])
def test_one_keeper_needs_no_others(against):
    result = agents.evaluate("random", "voila_lours", against, games=50, num_players=1)
    assert (result.games, result.deals) == (50, 50)


def test_exact_scores_match_the_published_figures():
    result = agents.evaluate("random", "voila_lours", exact=True, num_players=1)
    assert result.exact and result.games == 0 and result.ci95 == [result.win_rate] * 2
    assert result.win_rate == pytest.approx(0.758038794, abs=1e-6)
    assert result.regret == pytest.approx(0.982584508 - 0.758038794, abs=1e-6)


@pytest.mark.parametrize("rules", [SMALL, RIVALS, RIVALS | {"num_players": 3}])
def test_sampling_agrees_with_exact_scores_in_every_seat(rules):
    others = ["random", "novice"][: rules["num_players"] - 1]
    exact = agents.evaluate("scripted", "voila_lours", others, exact=True, **rules)
    sampled = agents.evaluate("scripted", "voila_lours", others, 24_000, **rules)
    assert sampled.win_rate_by_seat == pytest.approx(exact.win_rate_by_seat, abs=0.02)
    assert sampled.regret == pytest.approx(exact.regret, abs=0.006)


def test_regret_falls_on_the_seat_and_the_kind_that_earn_it():
    result = agents.evaluate("optimal", "voila_lours", Lowest(), games=400, **SMALL)
    perfect, timid = result.regret_by_seat
    assert perfect["regret"] < 1e-6 and result.mistakes == []
    assert timid["regret"] == pytest.approx(result.regret, abs=1e-6)
    assert sum(result.regret_by_kind.values()) == pytest.approx(result.regret)
    assert timid["regret_by_kind"]["flipping too often"] == 0
    assert timid["regret_by_kind"]["stopping too early"] > 0.01


def test_the_costliest_mistakes_are_told_in_words():
    mistakes = agents.evaluate(Lowest(), "voila_lours", games=400, **SMALL).mistakes
    costs = [mistake["cost"] for mistake in mistakes]
    assert costs == sorted(costs, reverse=True)
    assert len({mistake["position"] for mistake in mistakes}) == 5
    for mistake in mistakes:
        assert mistake["cost"] == pytest.approx(mistake["best_value"] - mistake["value"], abs=1e-6)
        assert (mistake["action"] == "stop") == (mistake["kind"] == "stopping too early")


def test_saved_deals_and_records_are_the_games_that_were_scored(tmp_path):
    saves = {"save_deals": tmp_path / "deals.csv", "save_records": tmp_path / "games"}
    result = agents.evaluate("novice", "voila_lours", games=300, **saves, **SMALL)
    rows = read_rows(saves["save_deals"])
    assert column(rows, "deal").tolist() == list(range(300))
    assert column(rows, "share").mean() == pytest.approx(result.win_rate)
    assert column(rows, "regret").mean() == pytest.approx(result.regret)
    records = {p.stem: json.loads(p.read_text()) for p in saves["save_records"].iterdir()}
    for record in records.values():
        won = envs.replay(record).rewards["player_0"] == 1
        assert won == column(rows, "share")[record["evaluation"]["deal"]]
    worst = [records[f"match1-worst{n}"]["evaluation"]["regret"] for n in range(1, 6)]
    assert worst == pytest.approx(np.sort(column(rows, "regret"))[::-1][:5])
    with pytest.raises(ValueError, match="already holds results"):
        agents.evaluate(Untouchable(), "voila_lours", **saves, **SMALL)


def test_a_failed_run_leaves_the_old_file_of_deals(tmp_path):
    path = tmp_path / "deals.csv"
    path.write_text("old")
    with pytest.raises(AssertionError):
        agents.evaluate(Untouchable(), "pingvasion", save_deals=path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_comparison_is_paired_by_deal():
    result = agents.compare("scripted", "novice", "voila_lours", "scripted", 2000, **SMALL)
    assert result.deals == result.other.deals == 1000
    assert result.difference == pytest.approx(result.win_rate - result.other.win_rate)
    assert result.regret_difference == pytest.approx(result.regret - result.other.regret)
    unpaired = np.hypot(np.diff(result.ci95), np.diff(result.other.ci95))
    assert np.diff(result.regret_difference_ci95) < np.diff(result.difference_ci95) < unpaired
    exact = agents.compare("scripted", "novice", "voila_lours", "scripted", exact=True, **SMALL)
    assert exact.difference == pytest.approx(result.difference, abs=0.04)
    assert agents.compare(Lowest(), Lowest(), "pingvasion", games=400).difference == 0


def test_pooled_seeds_have_deals_of_their_own_and_an_interval_over_seeds(tmp_path):
    path = tmp_path / "deals.csv"
    policies = ["scripted", "novice", Lowest()]
    result = agents.evaluate_seeds(policies, "pingvasion", "random", 400, save_deals=path)
    assert result.win_rate == pytest.approx(np.mean([row.win_rate for row in result.seeds]))
    assert result.games == 1200 and len(set(column(read_rows(path), "deal"))) == 300
    assert np.diff(result.ci95) > 3 * max(np.diff(row.ci95) for row in result.seeds)


def test_seeds_that_agree_by_luck_leave_the_interval_open():
    result = agents.evaluate_seeds([Lowest(), Lowest()], "pingvasion", "self", games=8)
    assert result.ci95[0] < result.win_rate == 0.25 < result.ci95[1]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"games": 0}, "games must be from 1"),
        ({"games": 2.5}, "whole number"),
        ({"seed": -1}, "seed must be"),
        ({"against": ["random"]}, "a list of 3"),
        ({"against": "scriptd"}, "Did you mean 'scripted'"),
        ({"against": 3}, "not an agent"),
        ({"round": 2}, "Did you mean 'rounds'"),
        ({"exact": True}, "fit in memory"),
        ({"regret": True}, "best play"),
        ({"save_deals": "."}, "is a folder"),
    ],
)
def test_bad_input_is_refused_before_any_game(keywords, message):
    with pytest.raises(ValueError, match=message):
        agents.evaluate(Untouchable(), "pingvasion", **keywords)


LIGHT = """
import sys, agents
assert not {"torch", "scipy.special", "rich.console", "matplotlib", "choix"} & set(sys.modules)
agents.evaluate("scripted", "pingvasion", "random", games=8)
assert not {"torch", "train"} & set(sys.modules)
"""


def test_importing_agents_stays_light_and_only_a_neural_agent_loads_torch():
    subprocess.run([sys.executable, "-c", LIGHT], check=True)
