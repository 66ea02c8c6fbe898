"""Records as people write them, and damaged ones."""

import functools
import json
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.envs.support import DATA, GAMES, finish, is_over, seeded, started
from zoobreak import envs
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import MAX_TEXT_BYTES

EXAMPLE = {
    "format": 1,
    "game": "voila_lours",
    "version": 0,
    "options": {"num_players": 2},
    "chance": ["shoe", "blank"],
    "actions": [1, 0, 16],
}
TEXT = json.dumps(EXAMPLE | {"game": "Voilà l’ours!"}, indent=1, ensure_ascii=False)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mes parties") / "première partie.json"


def replayed(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return envs.replay(path)


def test_the_stored_record_of_format_1_is_still_read():
    env = envs.replay(str(DATA / "formats" / "record.json"))
    assert [info["score"] for info in env.infos.values()] == [24, 12]
    assert env.record() == json.loads((DATA / "formats" / "record.json").read_text())


def test_an_unfinished_record_gets_default_options_and_plays_on():
    env = envs.replay(EXAMPLE | {"comment": "unknown keys are ignored"})
    assert env.agent_selection == "player_1" and env.record()["options"]["tokens"] == 9
    assert finish(env).record()["actions"][:3] == EXAMPLE["actions"]


@pytest.mark.parametrize(
    "content",
    [
        *[TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")],
        TEXT.replace("\n", "\r\n"),
        TEXT.replace('"actions"', '" Actions "').replace("num_players", "Num Players"),
        TEXT.replace("shoe", " SHOE").replace("Voilà l’ours!", "voila-lours"),
        TEXT.replace("16", "1.6e1").replace(": 2", ': "2"').replace(": 0", ": 0.0"),
    ],
    ids=range(9),
)
def test_every_usual_spelling_gives_the_same_game(path, content):
    assert replayed(path, content).record() == envs.replay(EXAMPLE).record()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace('"version"', '"Game"'), "'Game' is given twice"),
        (TEXT.replace('"num_players"', '"paws": 1, "paws"'), "'paws' is given twice"),
        (TEXT.replace("num_players", "num_player"), "'num_player'. Did you mean 'num_players'"),
        (TEXT.replace("actions", "actoins"), "'actoins'. Did you mean 'actions'"),
        (TEXT.replace('"chance"', '"luck"'), "chance: Field required"),
        (TEXT.replace('"format": 1', '"format": 2'), "format 2 is newer"),
        (TEXT.replace('"version": 0', '"version": 1'), "unknown version 1"),
        (TEXT.replace("16", "11"), "step 2 .*illegal action 11 by player_0"),
        (TEXT.replace("16", "21"), "step 2 .*from 0 to 20"),
        (TEXT.replace("16", "16, 1"), "step 3 .*no outcome left"),
        (TEXT.replace('"blank"', '"paw"'), "step 2 .*'paw', is impossible"),
        (json.dumps(EXAMPLE | {"forfeit": {"seat": 0, "action": 0}}), "no forfeit by seat 0"),
        (json.dumps(EXAMPLE | {"forfeit": {"seat": 1, "action": 1}}), "no forfeit by seat 1"),
        (TEXT.encode("latin-1", "replace"), "save it as UTF-8"),
        (TEXT[:-9], "not valid JSON"),
        ("", "not valid JSON"),
        ("[]", "a record is a JSON object"),
        ("[" * 30 + "]" * 30, "nests deeper"),
        ("[" * 100_000, "nests deeper"),
        (" " * MAX_TEXT_BYTES + TEXT, "larger than the limit"),
        (TEXT.replace("16", "9" * 5000), "not valid JSON"),
    ],
    ids=range(21),
)
def test_a_faulty_record_is_refused_with_its_file_and_cause(path, content, message):
    with pytest.raises(InputError, match=f"première partie.json: .*{message}"):
        replayed(path, content)


def test_a_missing_file_and_an_action_after_the_end(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json: cannot read it"):
        envs.replay(tmp_path / "absent.json")
    record = finish(started("pingvasion")).record()
    with pytest.raises(InputError, match=rf"step {len(record['actions'])} .*already over"):
        envs.replay(record | {"actions": [*record["actions"], 0]})


def test_a_misspelt_optional_key_is_pointed_out(path):
    with pytest.warns(UserWarning, match="'optoins'. Did you mean 'options'"):
        replayed(path, TEXT.replace("options", "optoins"))


def read_right_or_refused(read):
    try:
        with warnings.catch_warnings(action="ignore"):
            env = read()
    except InputError as error:
        assert str(error).isprintable() and len(str(error)) < 1000
    else:
        assert envs.replay(env.record()).record() == env.record()
        assert is_over(finish(env))


@functools.cache
def small_record(game):
    rules = {"rounds": 1} if game == "pingvasion" else {}
    return json.dumps(finish(started(game, num_players=2, **rules)).record())


texts = st.text("aé1-.\x00\x1b ") | st.sampled_from(["paw", "turn", "pingvasion", "seat"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 50) | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@seeded(150)
@given(st.sampled_from(GAMES), st.randoms(use_true_random=True), json_values)
def test_a_record_with_any_value_anywhere(game, random, value):
    record = json.loads(small_record(game)) | {"forfeit": None}
    parent, key = record, random.choice(list(record))
    while isinstance(parent[key], list | dict) and random.random() < 0.8:
        parent = parent[key]
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    parent[key] = value
    read_right_or_refused(lambda: envs.replay(record))


@seeded(150)
@given(st.sampled_from(GAMES), st.integers(0, 10**4), st.integers(0, 9), st.binary(max_size=3))
def test_a_record_with_damaged_bytes(path, game, place, lost, gained):
    content = small_record(game).encode()
    place %= len(content)
    read_right_or_refused(
        lambda: replayed(path, content[:place] + gained + content[place + lost :])
    )
