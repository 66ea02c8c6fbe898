"""Tournaments: their cells, their ratings and their files."""

import csv
import json
import sys

import numpy as np
import pytest
from PIL import Image

from tests.agents.evaluation.players import Lowest, Untouchable
from zoobreak import agents
from zoobreak.agents.evaluation import ratings
from zoobreak.train.tournament import main, print_tournament, tournament

NAMES = ["random", "novice", "scripted"]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(ratings, "RESAMPLES", 100)


@pytest.mark.parametrize(
    ("game", "rules", "cells"),
    [
        ("pingvasion", {"num_players": 2}, 6),
        ("pingvasion", {"num_players": 3}, 6),
        ("voila_lours", {"num_players": 3, "mode": "competitive"}, 6),
        ("voila_lours", {"num_players": 2}, 9),
    ],
)
def test_each_cell_is_that_pairs_evaluation(game, rules, cells):
    document = tournament(NAMES, game, games=300, seed=3, **rules)
    assert len(document["results"]) == cells
    for cell in document["results"]:
        alone = agents.evaluate(cell["agent"], game, cell["against"], 300, 3, regret=False, **rules)
        assert all(cell[key] == alone[key] for key in ("games", "win_rate", "ci95"))
    best, *_, worst = document["ratings"]
    assert best["agent"] == "scripted" and best["ci95"][0] > worst["ci95"][1]


def test_games_that_nobody_wins_are_counted_apart(capsys):
    document = tournament(NAMES[:2], "voila_lours", 400, mode="competitive", num_players=2, paws=3)
    one, other = document["results"]
    assert one["nobody_wins"] > 0.1
    assert one["win_rate"] + other["win_rate"] + one["nobody_wins"] == pytest.approx(1)
    rated = {row["agent"]: row["rating"] for row in document["ratings"]}
    odds = (one["win_rate"] * 200 + 0.5) / (other["win_rate"] * 200 + 0.5)
    assert rated["random"] - rated["novice"] == pytest.approx(400 * np.log10(odds), abs=0.1)
    print_tournament(document)
    assert "nobody won" in capsys.readouterr().out


@pytest.mark.parametrize("players", [3, 5])
def test_ratings_recover_known_strengths_with_honest_intervals(players):
    strengths, deals = np.array([1.0, 2.0, 8.0]), 2000
    truth = 400 * (np.log10(strengths) - np.log10(strengths).mean())
    chances = strengths[:, None] / (strengths[:, None] + (players - 1) * strengths)
    rng = np.random.default_rng(0)
    own = np.concatenate([[chances * deals], rng.binomial(deals, chances, (100, 3, 3))])
    rated = ratings.luce_ratings(own, deals - own, players, seed=0)
    assert rated[:, 0] == pytest.approx(truth, abs=1)
    assert np.all((rated[:, 1] < truth) & (truth < rated[:, 2]))


def test_resampled_sums_vary_as_sums_over_deals_do():
    values = np.random.default_rng(0).random((900, 1)) < 0.5
    resampled = ratings.Resampled(0, columns=2)
    resampled.add(np.column_stack([values, np.ones(900)]))
    assert np.std(np.divide(*resampled.sums[1:].T)) == pytest.approx(0.5 / 30, rel=0.25)


def test_an_unbeaten_agent_has_a_finite_rating_and_an_open_interval():
    own = np.tile(1e6 * np.triu(np.ones((4, 4)), 1), (101, 1, 1))
    rated = ratings.luce_ratings(own, own.transpose(0, 2, 1), 4, seed=0)
    assert np.isfinite(rated).all() and np.all(np.diff(rated[:, 0]) < 0)
    assert np.all(rated[:, 1] < rated[:, 2])


def test_equal_agents_are_rated_equally():
    document = tournament({"a": Lowest(), "b": Lowest()}, "pingvasion", 80)
    assert [row["rating"] for row in document["ratings"]] == pytest.approx([0, 0], abs=0.01)


def test_the_command_writes_every_format_and_overwrites_none(tmp_path, capsys):
    command = [*NAMES, "--games", "40", "--out", str(tmp_path)]
    main(command)
    assert "Ratings" in capsys.readouterr().out
    document = json.loads((tmp_path / "tournament.json").read_text())
    rows = csv.DictReader((tmp_path / "tournament.csv").read_text().splitlines())
    assert [float(row["win_rate"]) for row in rows] == [r["win_rate"] for r in document["results"]]
    assert Image.open(tmp_path / "tournament.png").format == "PNG"
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match="2"):
        main([*command, "--seed", "1"])
    assert "already holds results" in capsys.readouterr().err
    assert before == {path.name: path.read_bytes() for path in tmp_path.iterdir()}


def test_the_table_is_printed_though_saving_fails(tmp_path, full_disk, capsys):
    with pytest.raises(SystemExit, match="1"):
        main([*NAMES, "--games", "8", "--out", str(tmp_path)])
    printed = capsys.readouterr()
    assert "novice" in printed.out and "tournament.json: No space left" in printed.err


def test_two_tournaments_cannot_share_a_folder(tmp_path):
    class Intruder(Lowest):
        def probabilities(self, observation):
            with pytest.raises(ValueError, match=r"another tournament.*delete .*lock"):
                tournament(NAMES, "pingvasion", 4, out=tmp_path)
            return super().probabilities(observation)

    tournament([Intruder(), "random"], "pingvasion", 2, out=tmp_path, num_players=2, rounds=1)
    assert json.loads((tmp_path / "tournament.json").read_text())["agents"][0] == "Intruder"
    assert not list(tmp_path.glob(".*"))


def test_a_wide_table_is_split_to_fit_a_terminal(capsys):
    entrants = {f"runs/{'deep/' * 9}seed{n}/final": Lowest() for n in range(5)}
    print_tournament(tournament(entrants, "pingvasion", 2, num_players=2, rounds=1))
    shown = capsys.readouterr().out
    assert max(map(len, shown.splitlines())) <= 80
    assert shown.count("0.500 (") == 20 and all(f"seed{n}/final" in shown for n in range(5))


def test_names_stay_text(tmp_path, capsys):
    names = ["=SUM(A1)", "<b>a|b</b>\n*[x](y)*", "$\\oops{$ [/red]\x1b[2J 熊"]
    entrants = dict(zip(names, NAMES, strict=True))
    print_tournament(tournament(entrants, "pingvasion", 8, out=tmp_path))
    assert "[/red]\\x1b[2J" in capsys.readouterr().out
    markdown = (tmp_path / "tournament.md").read_text(encoding="utf-8")
    assert r"&lt;b&gt;a\|b&lt;/b&gt;\\n\*\[x\](y)\*" in markdown
    for file in ("tournament.csv", "ratings.csv"):
        rows = csv.DictReader((tmp_path / file).read_text(encoding="utf-8").splitlines())
        assert "'=SUM(A1)" in [row["agent"] for row in rows]


@pytest.mark.parametrize(
    ("entrants", "rules", "message"),
    [
        ([], {}, "2 to 64 agents"),
        (["novice", "novice"], {}, "two entrants are called 'novice'"),
        (["novise"], {}, "Did you mean 'novice'"),
        (["novice"], {"num_players": 1}, "2 players or more"),
    ],
)
def test_bad_input_is_refused_before_any_game(entrants, rules, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        tournament([Untouchable(), *entrants], "voila_lours", out=tmp_path / "out", **rules)
    assert not list(tmp_path.iterdir())


def test_the_results_are_saved_before_anything_is_drawn(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "zoobreak.train.tournaments.heat_map", None)
    with pytest.raises(ImportError):
        tournament(NAMES[:2], "pingvasion", 2, out=tmp_path / "out", num_players=2, rounds=1)
    assert len(json.loads((tmp_path / "out/tournament.json").read_text())["results"]) == 2
