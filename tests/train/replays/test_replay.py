import json
import sys

import numpy as np
import pytest
from PIL import Image

from tests.envs.display.games import random_record
from tests.envs.support import Counter
from zoobreak import envs
from zoobreak.train.replay import main, replay
from zoobreak.train.replays.story import read_moments, tell


@pytest.fixture
def record():
    return random_record("pingvasion", num_players=2, rounds=2)


@pytest.fixture
def file(record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.json").write_text(json.dumps(record), encoding="utf-16")
    return tmp_path / "game.json"


def test_a_gif_has_each_position_as_the_seat_sees_it(record, file):
    main(["game.json", "--gif", "out/game.gif", "--seat", "1", "--agent", "scripted"])
    with Image.open("out/game.gif") as gif:
        assert gif.n_frames == len(record["actions"]) + 1
        gif.seek(5)
        frame = np.array(gif.convert("RGB"), int)
    games = envs.replay(record | {"actions": record["actions"][:5]}).games
    own, everything = (
        games.game.drawing.scene(games.position(), seat).pixels() for seat in (1, None)
    )
    assert np.abs(frame[: len(own)] - own).max() < 48  # A GIF has 256 colours.
    assert np.abs(frame[: len(own)] - everything).max() > 128


def test_without_outputs_it_tells_the_game(file, capsys):
    common = ["--game", "Zany Penguins", "--players", "2", "--rule", "rounds=2", "--seed", "1"]
    main(["game.json", "--agent", "random", "--seat", "0", *common])
    said = capsys.readouterr().out
    assert "player_1 passes a card to the left." in said
    assert said.count("  random: ") == said.count("player_0 passes") + said.count("player_0 plays")
    assert "Totals" in said


def test_an_agent_with_memory_keeps_one_for_each_seat(record):
    story, turns = tell(*read_moments(record), Counter(), exact=True), [0, 0]
    for moment, moves in zip(story.moments[:-1], story.moves, strict=False):
        assert moves[turns[moment.state.seat] % len(moves)].probability == 1
        assert [move.played for move in moves].count(True) == 1
        turns[moment.state.seat] += 1


def test_games_that_are_unbegun_or_forfeited(tmp_path, capsys):
    env = envs.make("voila_lours", mode="competitive")
    env.reset(seed=0)
    replay(env.record(), "random", html=tmp_path / "a.html", gif=tmp_path / "a.gif")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.gif", "a.html"]
    with pytest.warns(UserWarning, match="illegal"):
        env.step(0)
    replay(env.record(), "random")
    assert "player_0 tries an illegal move, and forfeits." in capsys.readouterr().out


def test_a_record_never_causes_an_import(record, file, monkeypatch, capsys):
    file.with_name("planted.py").write_text("def build(game, rules): ...")
    monkeypatch.syspath_prepend(file.parent)
    names = {"agent": "planted:build", "evaluation": {"agent": "planted:build"}}
    file.write_text(json.dumps(record | names))
    main(["game.json", "--html", "game.html"])
    file.write_text(json.dumps(record | {"game": "planted"}))
    with pytest.raises(SystemExit):
        main(["game.json", "--html", "game.html"])
    assert "unknown game 'planted'" in capsys.readouterr().err
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["missing.json"], "missing.json: cannot read it"),
        (["illegal.json"], "illegal.json: step 1"),
        (["game.json", "--gif", "./game.json"], "named twice"),
        (["game.json", "--gif", "page.html"], "named twice"),
        (["game.json", "--gif", "."], "it is a folder"),
        (["game.json", "--seat", "2"], "seat must be from 0 to 1"),
        (["game.json", "--game", "voila-lours"], "the record is of pingvasion"),
        (["game.json", "--players", "3"], "num_players=2, not 3"),
        (["game.json", "--rule", "round=2"], "Did you mean 'rounds'"),
        (["game.json", "--seed", "x"], "seed must be a number"),
        (["game.json", "--agent", "serch"], "Did you mean 'search'"),
    ],
)
def test_bad_input_writes_nothing(flags, cause, record, file, capsys):
    illegal = record | {"actions": [record["actions"][0], 99]}
    file.with_name("illegal.json").write_text(json.dumps(illegal))
    before = {path: path.read_bytes() for path in file.parent.iterdir()}
    with pytest.raises(SystemExit) as left:
        main([*flags, "--html", "page.html"])
    assert left.value.code == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in file.parent.iterdir()} == before
