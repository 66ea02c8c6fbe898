"""`python -m train.evaluate`, and the file that it writes."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from zoobreak import agents
from zoobreak.agents.networks.files import Header, write_policy
from zoobreak.train.evaluate import main, print_evaluation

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
    main([*flags.split(), *SMALL, "--games", "50", "--details", "--json", str(tmp_path / "e.json")])
    shown = capsys.readouterr().out
    assert all(words in shown for words in expected)
    print_evaluation(agents.read_evaluation(tmp_path / "e.json"), details=True)
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize(
    "flags",
    [
        "{0} --against self --against random --against novice --against scripted",
        "{0} --compare {1} " + "--against {2} --against self " * 6,
        "{0} {1} {2} novice random --pool --against random --against self --against {2}",
    ],
    ids=["one", "compared", "pooled"],
)
def test_a_report_fits_a_terminal_and_ends_with_its_headline(flags, tmp_path, capsys):
    names = [f"{USERS},label=some/long/way/down/seed{n}/of/the/many/folders/here" for n in range(3)]
    path = tmp_path / "e.json"
    main([*flags.format(*names).split(), *SMALL, "--games", "20", "--json", str(path)])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    (team, *_) = (row for row in agents.read_evaluation(path)["results"] if row.against == "self")
    assert f"{team.difference if team.other else team.win_rate:.4f}" in lines[-1]


@pytest.mark.parametrize("flag", ["--json", "--save-deals", "--save-records", "--plot"])
def test_the_result_is_printed_though_saving_fails(flag, tmp_path, full_disk, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["novice", *SMALL, "--games", "10", flag, str(tmp_path / "mine.png")])
    shown = capsys.readouterr()
    assert "Win rate with self" in shown.out
    assert "mine.png" in shown.err and "No space left" in shown.err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_deals_that_outgrow_their_file_cost_no_result(tmp_path):
    resource = pytest.importorskip("resource")
    agents.evaluate("random", "pingvasion", "random", games=4)  # Compiling writes files too.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"deals\.csv: File too large") as raised:
            agents.evaluate(
                "random", "pingvasion", "random", 2000, save_deals=tmp_path / "deals.csv"
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.result["results"][0].games == 2000
    assert not list(tmp_path.iterdir())


def test_whatever_is_written_reads_back(tmp_path):
    alike = [tmp_path / "seed_1.pt", tmp_path / "seed1.pt"]
    for path in alike:
        path.touch()
    name = f"{USERS},label={alike[0]},other={alike[1]},more=\udce9{'x' * 300_000}"
    main([name, "--games", "4", "--against", "self", "--json", str(tmp_path / "e.json")])
    assert (tmp_path / "e.json").stat().st_size > 1 << 20
    stored = json.loads((tmp_path / "e.json").read_text())
    assert agents.read_evaluation(tmp_path / "e.json") == stored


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
