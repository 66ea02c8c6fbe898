import io
import json
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

from tests.envs.support import Counter
from zoobreak import envs
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.train.play import main, play
from zoobreak.train.playing import session


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def keyboard(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join([*lines, ""])))


def first_card(seed):
    env = envs.make("pingvasion")
    env.reset(seed=seed)
    action = int(env.last()[0]["action_mask"].argmax())
    return action, env.games.game.action_name(env.games.position(), action)


@pytest.mark.parametrize(
    "flags",
    [
        ["--game", "Zany Penguins", "--players", "5", "--seat", "3"],
        ["--game", "voila-lours"],
        ["--game", "voila_lours", "--rule", "mode=competitive", "--against", "novice"],
        ["--game", "voila_lours", "--players", "1"],
    ],
)
def test_a_whole_game(flags, keyboard, capsys, tmp_path):
    keyboard(*["1", "2", "3", "4", "5"] * 200)
    main([*flags, "--seed", "1", "--record", str(tmp_path / "new folder" / "é.json")])
    said = capsys.readouterr().out
    env = envs.replay(tmp_path / "new folder" / "é.json")
    seat = int(flags[-1]) if "--seat" in flags else 0
    assert all(env.terminations.values())
    assert env.games.game.text(env.games.position(), seat) in said
    assert ("You lose." in said) == (env.infos[f"player_{seat}"]["win_share"] == 0)
    assert max(map(len, said.splitlines())) <= 80
    assert "\x1b" not in said


def test_ways_to_type_a_move(keyboard):
    action, name = first_card(5)
    _, zone, value, *_ = name.split()
    for typed in (
        "1",
        name,
        f" {zone.upper()}  {value} ",
        f"{zone[0]}{value}",
        f"pass {zone} {value}",
    ):
        keyboard(typed)
        assert play("pingvasion", seed=5)["actions"][0] == action


def test_the_free_tiles_are_offered_in_one_line(keyboard, capsys):
    keyboard("", "stop", "11", "remove 12")
    record = play("voila_lours", seed=3, num_players=1)
    assert (record["chance"][0], record["actions"]) == ("shoe", [1, 0, 13])
    assert "\n    1 2 3 4 5 6 7 8 9 10 12 13 14 15 16 17 18 19\n" in capsys.readouterr().out


def test_a_typo_asks_again_and_stays_text(keyboard, capsys):
    _, name = first_card(5)
    wrong = [
        "",
        "0",
        "-1",
        "0.1",
        "99",
        "\x1b[31m[bold]x",
        "9" * 5000,
        name.replace("left", "lfet"),
    ]
    keyboard(*wrong, "help", "board", "quit", "1")
    assert play("pingvasion", seed=5)["actions"] == []
    said = " ".join(capsys.readouterr().out.split())
    assert said.count("is not a move") == len(wrong) - 1
    assert f"Did you mean '{name}'?" in said
    assert r"'\x1b[31m[bold]x'" in said
    assert said.count("Ninja Twins") == said.count("Pingvasion, round 1") == 2


def test_the_person_sees_no_card_of_the_others_before_it_is_given(keyboard, capsys):
    keyboard()
    record = play("pingvasion", seed=0, seat=3)
    said = capsys.readouterr().out.partition("quit.")[2]
    assert len(record["actions"]) == 3
    assert said.count("in hand") == 1
    named = set(re.findall(r"[A-Z][a-z]+ \d\b", said))
    assert named == set(re.findall(r"\d\) pass (\w+ \d)", said))


def test_a_policy_gives_the_default_rules_and_is_never_replaced(monkeypatch, tmp_path):
    stored = Path(__file__).parents[1] / "data/formats/run-1/pingvasion"
    policy = shutil.copy(stored / "policy.safetensors", tmp_path)
    with pytest.raises(ValueError, match="named twice"):
        play("pingvasion", tmp_path, record=policy)
    monkeypatch.setattr("builtins.input", lambda prompt: "quit")
    options = play("pingvasion", policy)["options"]
    assert (options["num_players"], options["rounds"]) == (3, 2)


def test_ctrl_c_leaves_cleanly_with_the_record(monkeypatch, capsys, tmp_path):
    file, answers, saved = tmp_path / "game.json", ["1", "1"], []

    def answer(prompt):
        saved.append(len(json.loads(file.read_text())["actions"]))
        if not answers:
            raise KeyboardInterrupt
        return answers.pop()

    monkeypatch.setattr("builtins.input", answer)
    with pytest.raises(SystemExit) as left:
        main(["--record", str(file)])
    assert (left.value.code, capsys.readouterr().err) == (130, "interrupted\n")
    assert saved == [0, 4, 8]
    assert len(envs.replay(file).record()["actions"]) == 8


def test_ctrl_c_while_an_agent_thinks_keeps_the_moves_so_far(keyboard, tmp_path):
    class Interrupted:
        def probabilities(self, observation):
            raise KeyboardInterrupt

    keyboard("1")
    with pytest.raises(KeyboardInterrupt):
        play("pingvasion", ["random", Interrupted(), "random"], record=tmp_path / "game.json")
    assert len(json.loads((tmp_path / "game.json").read_text())["actions"]) == 2


def test_agents_with_memory_keep_one_for_each_seat(keyboard):
    keyboard(*["1"] * 20)
    record = play("pingvasion", Counter(), seat=1, seed=0, num_players=3, rounds=3)
    env, turns = envs.replay(record | {"actions": []}), dict.fromkeys(("player_0", "player_2"), 0)
    for action in record["actions"]:
        if env.agent_selection in turns:
            legal = np.flatnonzero(env.last()[0]["action_mask"])
            assert action == legal[turns[env.agent_selection] % len(legal)]
            turns[env.agent_selection] += 1
        env.step(action)
    assert min(turns.values()) >= 9


def test_a_hint_is_exact_where_the_game_is_solved_and_changes_nothing(keyboard, capsys):
    keyboard("hint", "f", "hint")
    hinted = play("voila_lours", seed=0, num_players=1)
    assert "optimal would flip a token" in (said := capsys.readouterr().out)
    assert "98.26%  flip a token" in said
    keyboard("f")
    assert play("voila_lours", seed=0, num_players=1) == hinted


@pytest.mark.parametrize(("fits", "adviser"), [(True, "expert"), (False, "search")])
def test_a_hint_comes_from_the_strongest_agent_that_fits(
    fits, adviser, keyboard, capsys, monkeypatch
):
    def load(name, game, options):
        if name != "search" and not fits:
            warnings.warn("trained for other rules", stacklevel=1)
        return UniformPolicy()

    monkeypatch.setattr(session, "as_agent", load)
    keyboard("hint")
    play("pingvasion", seed=5)
    assert f"Hint: {adviser} would {first_card(5)[1]}." in capsys.readouterr().out


def test_a_real_hint_under_other_rules(keyboard, capsys):
    keyboard("hint")
    play("pingvasion", rounds=2)
    assert "Hint: search would pass" in capsys.readouterr().out


def test_colour_adds_nothing_to_the_words_and_names_stay_text(keyboard, capsys, monkeypatch):
    flags = ["--seed", "0", "--against", "tests.envs.display.games:build,note=[red]:smile:\x1b[2J"]
    keyboard("1")
    main(flags)
    plain = capsys.readouterr().out
    assert r"note=[red]:smile:\x1b[2J" in plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    keyboard("1")
    main(flags)
    coloured = capsys.readouterr().out
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--against", "scriptde"], "Did you mean 'scripted'"),
        (["--against", "random", "--against", "novice"], "2 agents for 3 other seats"),
        (["--against", "optimal"], "not solved"),
        (["--seat", "4"], "seat must be from 0 to 3"),
        (["--seed", "x"], "seed must be a number"),
        (["--record", "."], "it is a folder"),
    ],
)
def test_bad_input_is_refused_before_the_game(flags, cause, capsys, tmp_path):
    (file := tmp_path / "game.json").write_text("earlier")
    with pytest.raises(SystemExit) as left:
        main(["--record", str(file), *flags])
    said = capsys.readouterr()
    assert (left.value.code, said.out, file.read_text()) == (2, "", "earlier")
    assert cause in said.err
