"""`python -m train.evaluate`, and the file that it writes."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

import agents
from agents.networks.files import Header, write_policy
from train.evaluate import main, print_evaluation

STORED = Path(__file__).parents[1] / "data" / "formats" / "evaluation-1.json"
SMALL = ["--game", "voila_lours", "--players", "2", "--rule", "tiles=4,3,2,1"]
USERS = "tests.agents.evaluation.players:build"


def test_a_result_for_each_opponent(tmp_path, capsys):
    path = tmp_path / "new folder" / "é.json"
    flags = "scripted --players 3 --against random --lineup novice self --games 1e2 --seed 4"
    main([*flags.split(), "--json", str(path)])
    document, shown = json.loads(path.read_text()), capsys.readouterr()
    assert document == agents.read_evaluation(path)
    assert (document["format"], document["agent"], document["seed"]) == (1, "scripted", 4)
    for row, against in zip(document["results"], ["random", ["novice", "self"]], strict=True):
        assert row == agents.evaluate("scripted", "pingvasion", against, 100, 4, num_players=3)
        assert f"{row['win_rate']:.4f}" in shown.out
    assert "against random" in shown.err


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("novice --against random", ["stopping too early", "1 to its left: random", "Costliest"]),
        ("novice --exact", ["exact", "Regret"]),
        ("novice --compare random", ["novice minus random"]),
        ("novice --compare random --exact", ["novice minus random"]),
        (f"novice {USERS} --pool", ["mean of 2 seeds", USERS]),
        (f"novice {USERS} --pool --exact", ["mean of 2 seeds"]),
    ],
)
def test_each_report_prints_the_same_from_its_file(flags, expected, tmp_path, capsys):
    main([*flags.split(), *SMALL, "--games", "50", "--json", str(tmp_path / "e.json")])
    shown = capsys.readouterr().out
    assert all(words in shown for words in expected)
    print_evaluation(agents.read_evaluation(tmp_path / "e.json"))
    assert capsys.readouterr().out == shown


def test_a_closed_pipe_loses_no_results(tmp_path, monkeypatch):
    def closed(document):
        raise BrokenPipeError

    monkeypatch.setattr("train.evaluate.print_evaluation", closed)
    with pytest.raises(SystemExit):
        main(["random", "--games", "4", "--json", str(tmp_path / "e.json")])
    assert agents.read_evaluation(tmp_path / "e.json")["results"][0].games == 4


def test_no_output_replaces_the_policy(tmp_path, capsys):
    path = tmp_path / "policy.safetensors"
    task = {"game": "pingvasion", "version": 0, "options": {}}
    write_policy(path, Header(**task, width=8, depth=1, greedy=False, config={}), {})
    for agent in (path, tmp_path, f"{tmp_path},greedy=true", f"{USERS},label={path}"):
        with pytest.raises(SystemExit, match="2"):
            main([str(agent), "--json", str(path)])
        assert "named twice" in capsys.readouterr().err


def test_the_plot_is_a_picture(tmp_path):
    main(["novice", *SMALL, "--games", "10", "--plot", str(tmp_path / "map.png")])
    assert Image.open(tmp_path / "map.png").format == "PNG"


def test_names_stay_text(tmp_path, capsys):
    name = f"{USERS},label=[/red]\x1b[2J:smile:"
    main([name, "--against", name, "--games", "4"])
    shown = capsys.readouterr()
    assert "[/red]\\x1b[2J:smile:" in shown.out and "\x1b" not in shown.out + shown.err
    formula = type("=1+1", (), {"probabilities": agents.load("random", "pingvasion").probabilities})
    agents.evaluate(formula(), "pingvasion", games=4, save_deals=tmp_path / "deals.csv")
    assert (
        next(csv.DictReader((tmp_path / "deals.csv").read_text().splitlines()))["agent"] == "'=1+1"
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("random novice", "--pool"),
        ("random --pool", "two policies or more"),
        ("random random --pool", "given twice"),
        ("random novice --pool --compare scripted", "not both"),
        ("random --games many", "games must be a number"),
        ("random --against novice --against nobody", "unknown agent 'nobody'"),
        ("random --exact", "leave out --exact"),
        ("random --plot map.png", "best play"),
        ("random --json a --save-deals ./a", "named twice"),
        ("random --json=", "name a file"),
        ("random --json .", "is a folder"),
        ("random --game voila_lours --exact --save-deals a", "no deals"),
        (f"{USERS}_counting --game voila_lours --exact", "has memory"),
    ],
)
def test_bad_input_exits_2_before_any_work(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(flags.split())
    error = capsys.readouterr().err
    assert error.startswith("error: ") and message in error
    assert not list(tmp_path.iterdir())


def test_the_stored_evaluation_is_still_read(capsys):
    document = agents.read_evaluation(STORED)
    assert document == json.loads(STORED.read_text())
    result = document["results"][0]
    assert (result.against, result.games, result.other.agent) == ("random", 200, "random")
    print_evaluation(document)
    assert f"{result.regret:.4f}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: [stored], "a JSON object"),
        (lambda stored: stored | {"format": 2}, "format 2 is newer"),
        (lambda stored: {"format": 1}, "game: Field required"),
        (lambda stored: stored | {"results": [stored["results"][0] | {"win_rate": 2}]}, "win_rate"),
    ],
)
def test_a_damaged_evaluation_is_refused(change, message, tmp_path):
    path = tmp_path / "damaged.json"
    path.write_text(json.dumps(change(json.loads(STORED.read_text()))))
    with pytest.raises(ValueError, match=f"damaged.json.*{message}"):
        agents.read_evaluation(path)
