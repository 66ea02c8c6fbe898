import copy
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.agents.positions import TASKS, some_positions
from zoobreak import agents
from zoobreak.agents.networks import files
from zoobreak.agents.networks.network import new_network
from zoobreak.agents.networks.state import weights_of
from zoobreak.envs.engine.registry import find_game


def write(path, game="pingvasion", rules=None, greedy=False, **changes):
    options = find_game(game).options.read(rules or {}).plain()
    about = {"game": game, "version": 0, "options": options, "width": 8, "depth": 2}
    about |= {"greedy": greedy, "config": {}}
    network = new_network(files.Header.read(about))
    weights = {name: 5 * array for name, array in weights_of(network).items()}
    files.write_policy(path, files.Header.read(about | changes), weights)
    return path


@pytest.fixture
def policy(tmp_path):
    return write(tmp_path / "épreuve 1.safetensors", rules={"num_players": 3})


@pytest.mark.parametrize("greedy", [False, True])
@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_a_policy_answers_alike_in_any_batch_and_after_copying(game, rules, greedy, tmp_path):
    agent = agents.load(write(tmp_path / "p.safetensors", game, rules, greedy), game)
    batch = some_positions(game, rules)
    together = agent.probabilities(batch)
    assert (together.max(axis=1) == 1).all() == greedy
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        for row in range(0, len(together), 29):
            alone = twin.probabilities({key: rows[row] for key, rows in batch.items()})
            assert np.allclose(alone, together[row], atol=1e-5)


def test_loading_and_playing_leave_torchs_generator_alone(policy):
    before = torch.get_rng_state()
    agents.evaluate(policy, "pingvasion", games=6)
    assert torch.equal(before, torch.get_rng_state())


def test_a_policy_remembers_its_rules_and_warns_of_others(policy):
    with warnings.catch_warnings(action="error"):
        assert len(agents.evaluate(policy, "pingvasion", games=6).win_rate_by_seat) == 3
    with pytest.warns(UserWarning, match="num_players=3, not 4; rounds=8, not 2"):
        agents.load(policy, "pingvasion", num_players=4, rounds=2)


@pytest.mark.parametrize("name", ["./random", "random/", Path("random")])
def test_a_run_folder_named_like_a_baseline_is_not_that_baseline(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("random").mkdir()
    write(Path("random", files.POLICY_NAME))
    for pair, hashed in [((name, "random"), [1, 0, 0, 0]), (("random", name), [0, 1, 1, 1])]:
        lineup = agents.evaluate(pair[0], "pingvasion", pair[1], games=4).lineup
        assert ["sha256" in player for player in lineup] == hashed


def test_a_factory_that_loads_a_policy_passes_its_hash_on(policy):
    name = f"tests.agents.evaluation.players:build,plays={policy}"
    lineup = agents.evaluate(name, "pingvasion", policy, games=3).lineup
    assert lineup[0]["sha256"] == lineup[1]["sha256"]


def test_a_policy_for_another_game_says_so(policy):
    with pytest.raises(ValueError, match="for another game: pingvasion"):
        agents.load(policy, "voila_lours")


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_file_that_is_cut_short_says_so(policy, kept):
    policy.write_bytes(policy.read_bytes()[:kept])
    with pytest.raises(ValueError, match="cut short"):
        agents.load(policy, "pingvasion")


@pytest.mark.parametrize(
    "content",
    [safetensors.numpy.save({"w": np.zeros(3)}), pickle.dumps(print), b"PK\x03\x04" + bytes(99)],
)
def test_a_foreign_file_says_so(policy, content):
    policy.write_bytes(content)
    with pytest.raises(ValueError, match="foreign"):
        agents.load(policy, "pingvasion")


def test_a_newer_format_says_so(policy):
    policy.write_bytes(policy.read_bytes().replace(b'"format":"1"', b'"format":"2"'))
    with pytest.raises(ValueError, match="format 2 is newer"):
        agents.load(policy, "pingvasion")


@pytest.mark.parametrize(
    "names", [["π.weight", "価値", '"\\\n', "🐧" * 9], [str(n) * 10**6 for n in range(2)]]
)
def test_any_names_are_stored_and_equal_tensors_give_equal_files(names, tmp_path):
    tensors, about = {name: np.arange(3.0) for name in names}, {"note": "Voilà"}
    paths = [tmp_path / str(number) for number in range(3)]
    for path in paths:
        files.write_tensors(path, "checkpoint", about, tensors)
    assert len({path.read_bytes() for path in paths}) == 1
    stored, read, _ = files.read_tensors(paths[0], "checkpoint", 1 << 30)
    assert stored == about and read.keys() == tensors.keys()
    assert int.from_bytes(paths[0].read_bytes()[:8], "little") % 8 == 0
    with safetensors.safe_open(paths[0], "numpy") as file:
        assert file.metadata().keys() == {"format", "zoobreak", "about", "checksum"}
        assert file.metadata()["format"] == "1"


def test_a_header_cannot_ask_for_a_network_that_the_weights_do_not_fill(tmp_path):
    with pytest.raises(ValueError, match="do not fit"):
        agents.load(write(tmp_path / "p.safetensors", width=2048, depth=8), "pingvasion")


@settings(
    derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=300
)
@given(
    place=st.integers(0, 2500) | st.integers(0), patch=st.binary(max_size=3), cut=st.integers(0, 3)
)
def test_a_damaged_file_is_read_right_or_refused(policy, place, patch, cut):
    whole, damaged = policy.read_bytes(), policy.with_name("damaged.safetensors")
    place %= len(whole)
    damaged.write_bytes(whole[:place] + patch + whole[place + cut :])
    try:
        read = files.read_policy(damaged)
    except files.InputError as error:
        assert "damaged.safetensors" in str(error)
    else:
        original = files.read_policy(policy)
        assert read.header == original.header
        np.testing.assert_equal(read.weights, original.weights)


@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_a_policy_plays_alike_under_autocast_and_a_float64_default(game):
    batch = some_positions(game, {}, 20)
    expected = agents.load("pretrained,greedy=false", game).probabilities(batch)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            found = agents.load("pretrained,greedy=false", game).probabilities(batch)
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(found, expected)
