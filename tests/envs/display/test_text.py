import re
from itertools import pairwise

import numpy as np
import pytest

from tests.envs.display.games import TASKS, random_play
from tests.envs.support import task_id
from zoobreak import envs
from zoobreak.envs.pingvasion.display.text import card_name

CARD = re.compile(r"(?:Antarctica|Desert|Jungle|City|Moon) \d")


def events(record, viewer):
    """What each action of a record did."""
    actions = record["actions"]
    batches = [
        envs.replay(record | {"actions": actions[:n]}).games for n in range(len(actions) + 1)
    ]
    return [
        list(before.game.commentary.events(before.position(), action, after.position(), viewer))
        for action, (before, after) in zip(actions, pairwise(batches), strict=True)
    ]


@pytest.mark.parametrize(("game", "rules"), TASKS, ids=task_id)
def test_text_is_narrow_ascii_and_every_legal_move_has_its_own_spellings(game, rules):
    for env in random_play(game, 1, render_mode="ansi", **rules):
        found, s = env.games.game, env.games.position()
        for text in (env.render(), found.text(s, 0)):
            assert text.isascii()
            assert max(map(len, text.splitlines())) < 80
        if not s.over:
            spellings = found.commentary.spellings(s)
            assert sorted(spellings) == np.flatnonzero(env.last()[0]["action_mask"]).tolist()
            words = [word for forms in spellings.values() for word in forms]
            assert len(words) == len(set(words))


@pytest.mark.parametrize("game", ["voila_lours", "pingvasion"])
def test_text_of_a_state_that_was_read_from_an_observation(game):
    for env in random_play(game, 2):
        found, s = env.games.game, env.games.position()
        if s.over or s.seat != 0:
            continue
        seen = env.last()[0]["observation"].view((np.record, found.encoding.OBSERVATION.dtype))[0]
        read = np.zeros(1, (np.record, found.rules.STATE))[0]
        found.encoding.decode_observation(Fields(seen), Fields(read))
        assert "Destroyed" not in found.text(read, 0)
        for text in (found.text(read, 0), found.text(read, None)):
            assert facts(text) == facts(found.text(s, 0))


class Fields:
    """A record whose field `round` is not hidden by NumPy's method, as in compiled code."""

    def __init__(self, record):
        vars(self)["record"] = record

    def __getattr__(self, name):
        return self.record[name]

    def __setattr__(self, name, value):
        self.record[name] = value


def facts(text):
    lines = text.replace(" (you)", "").splitlines()
    return [lines[0], *(line for line in lines if re.match(r"player_\d(:| holds)|  in hand", line))]


@pytest.mark.parametrize("table_points", [False, True])
def test_the_explained_scores_are_the_games_scores(table_points):
    for seed in range(5):
        *_, env = random_play("pingvasion", seed, render_mode="ansi", table_points=table_points)
        text = env.render()
        for name, info in env.infos.items():
            reasons = re.findall(rf"{name} scores +(\d+): (.*)", text)
            assert len(reasons) == 5
            assert sum(int(points) for points, _ in reasons) == info["score"]
            for points, reason in reasons:
                if "leads" in reason:
                    force, *cards = map(int, re.findall(r"\d+", reason))
                    assert int(points) == sum(cards) + force * table_points
            total = re.search(rf"{name} .*= +(\d+)(  wins)?", text)
            assert (int(total[1]), bool(total[2])) == (info["score"], info["win_share"] > 0)


def test_a_round_of_pingvasion_as_one_seat_hears_it():
    piles = [[1, 3, 4, 5], [13, 14, 17, 12], [18, 22, 23, 24]]
    record = {
        "format": 1,
        "game": "pingvasion",
        "options": {"num_players": 3, "rounds": 1},
        "chance": piles,
        "actions": [3, 13, 22, 4, 14, 23, 1, 17, 18],
    }
    assert [line for lines in events(record, 1) for line in lines] == [
        "player_0 passes a card to the left.",
        "player_1 passes Desert 5 to the left.",
        "player_2 passes a card to the left.",
        "player_0 passes a card to the right.",
        "player_1 passes Desert 6 to the right.",
        "player_2 passes a card to the right.",
        "player_1 gets Jungle 6 from player_2 and Antarctica 4 from player_0.",
        "player_0 plays a card face down.",
        "player_1 plays Desert 9 face down.",
        "player_2 plays a card face down.",
        "player_0 shows Antarctica 2.",
        "player_1 shows Desert 9.",
        "player_2 shows Jungle 1.",
        "A Kamikaze destroys Desert 9 of player_1.",
    ]
    assert "Destroyed: Desert 9\n" in envs.replay(record, render_mode="ansi").render()


def test_a_seat_hears_of_each_card_that_it_sees_and_of_no_other():
    states = []
    for env in random_play("pingvasion", 3):
        states.append(env.games.position())
    assert any(s.spotter.any() for s in states) and any(s.twins.any() for s in states)
    record, viewer = env.record(), 2
    steps = zip(record["actions"], pairwise(states), events(record, viewer), strict=True)
    for action, (before, after), lines in steps:
        seen = np.repeat(np.arange(45), after.shown - before.shown).tolist()
        seen += [action] * (int(before.seat) == viewer)
        if before.stage == 1 and after.stage > 1:
            seen += np.repeat(np.arange(45), after.hand[viewer] - before.hand[viewer]).tolist()
        heard = CARD.findall(" ".join(line for line in lines if "destroys" not in line))
        assert sorted(heard) == sorted(map(card_name, seen))


def test_a_game_of_voila_in_words():
    record = {
        "format": 1,
        "game": "voila_lours",
        "options": {"num_players": 1, "tiles": [2, 2, 1, 1]},
        "chance": ["shoe", "turn", "shoe", "paw", "plus"],
        "actions": [1, 0, 2, 1, 1, 4],
    }
    assert events(record, 0) == [
        ["player_0 flips a shoe."],
        ["player_0 stops after 1 shoe."],
        ["player_0 removes tile 1: everyone turns round."],
        ["player_0 flips a shoe."],
        ["player_0 flips a paw and goes back 1 tile: the bear walks 1 tile."],
        ["player_0 removes tile 3: the bear walks 1 tile.", "The bear catches player_0!"],
    ]
    text = envs.replay(record | {"actions": [1, 0, 2, 1]}, render_mode="ansi").render()
    assert "tile        B  1  2  3  4  B  ->\nplayer_0       .  >  @  .\n" in text
    assert "3 ahead of the bear, 2 behind; a paw sends him back to tile 2" in text
    assert "1 shoe flipped, 1 paw in 8 face down" in text
