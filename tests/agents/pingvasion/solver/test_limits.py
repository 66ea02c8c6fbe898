"""What cannot be computed is refused at once, with the reason and the alternative."""

import itertools

import pytest

from tests.agents.pingvasion.solver.figures import one_round
from zoobreak import agents
from zoobreak.agents.exact import limits
from zoobreak.train.exploit import exploitability


def assert_refused(reason, rules):
    with pytest.raises(ValueError, match=f"{reason}.*sampled games"):
        agents.evaluate("random", "pingvasion", exact=True, **rules)
    with pytest.raises(ValueError, match=f"{reason}.*lower bound"):
        exploitability("random", "pingvasion", method="exact", **rules)


@pytest.mark.parametrize("other", [{"num_players": 3}, {"rounds": 2}, {"zones": 4}])
def test_a_larger_game_is_refused(other):
    assert_refused("num_players=2, rounds=1 and zones is at most 3", one_round(1) | other)


def test_too_little_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 50e6)
    assert_refused("MB of memory", one_round(2))


def test_a_slow_agent_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "perf_counter", itertools.count().__next__)  # a second a call
    assert_refused("would take some [0-9,]+ hours", one_round(2))
