"""Results that are made of several matches."""

from collections import UserList

import pytest

from zoobreak import agents
from zoobreak.train.tournament import tournament

RING = {"num_players": 1, "tiles": (4, 3, 1, 2)}


def test_the_better_agent_has_the_lower_regret_in_an_exact_comparison():
    result = agents.compare("scripted", "random", "voila_lours", exact=True, **RING)
    assert result.regret_difference == pytest.approx(result.regret - result.other.regret)
    assert result.regret_difference_ci95 == [result.regret_difference] * 2
    assert result.regret_difference < 0 < result.difference


def test_variants_play_deals_of_their_own():
    """Their margins are added as those of independent samples."""
    twins = [{"last_chance_turns": 2}, {"last_chance_turns": 3}]  # alike in cooperative play
    result = agents.evaluate("random", "voila_lours", games=400, variants=twins, **RING)
    assert result.variants[0].regret != result.variants[1].regret


def test_any_sequence_of_agents_serves_as_a_list():
    names, rules = ["random", "novice"], {"num_players": 3, "rounds": 1, "games": 6}
    for function in agents.evaluate_seeds, tournament:
        assert function(UserList(names), "pingvasion", **rules) == function(
            names, "pingvasion", **rules
        )
    result = agents.evaluate("random", "pingvasion", UserList(names), **rules)
    assert result == agents.evaluate("random", "pingvasion", names, **rules)
