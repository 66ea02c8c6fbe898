import warnings

import pytest

from zoobreak import agents
from zoobreak.agents.networks.files import read_header
from zoobreak.agents.networks.pretrained import WEIGHTS
from zoobreak.train import ppo
from zoobreak.train.methods.ppo.settings import Settings, resolve

RIVALS = [("pingvasion", {"num_players": n}) for n in (2, 3, 4, 5)]
RIVALS += [("voila_lours", {"num_players": n, "mode": "competitive"}) for n in (2, 3, 4)]
FILES = sorted(WEIGHTS.glob("*.safetensors"))


@pytest.mark.parametrize(("game", "rules"), RIVALS)
def test_it_wins_more_than_scripted_in_the_same_seat(game, rules):
    games = 600 if game == "pingvasion" else 12_000
    with warnings.catch_warnings(action="error", category=UserWarning):
        result = agents.compare("pretrained", "scripted", game, games=games, **rules)
    assert result.difference_ci95[0] > 0


@pytest.mark.parametrize("keepers", [1, 2, 3, 4])
def test_it_is_near_best_play(keepers):
    result = agents.evaluate("pretrained", "voila_lours", games=6000, num_players=keepers)
    assert result.regret_ci95[1] <= 0.005


def test_other_rules_bring_a_warning():
    with pytest.warns(UserWarning, match="paws=1, not 2"):
        agents.load("pretrained", "voila_lours", paws=2)


def test_so_does_playing_by_other_rules_than_it_was_loaded_for():
    agent = agents.load("pretrained", "pingvasion")
    with pytest.warns(UserWarning, match="num_players=4, not 2"):
        agents.evaluate(agent, "pingvasion", "random", games=4, num_players=2)


def test_a_run_can_start_from_it(tmp_path):
    given = {"init": "pretrained", "rules": {"num_players": 3}}
    settings = resolve(None, given)
    assert settings.init == str(WEIGHTS / "pingvasion_three_players.safetensors")
    ppo.run(out=tmp_path, **given, steps=1, eval_games=10, curve_games=10)
    assert ppo.resume(tmp_path, **given) == tmp_path


def test_each_file_comes_with_the_config_that_made_it():
    assert 0 < sum(file.stat().st_size for file in FILES) < 10**7
    for file in FILES:
        assert resolve(f"pretrained/{file.stem}", {}) == Settings.read(read_header(file).config)
