"""`TextAgent`."""

import asyncio
import itertools
import json
import pickle
import re
import zlib

import numpy as np
import pytest

from tests.envs.support import started
from zoobreak import agents, envs
from zoobreak.train.evaluate import main
from zoobreak.train.tournament import print_tournament, tournament

SMALL = {"num_players": 2, "tokens": 3, "tiles": (2, 1, 1, 1)}


def menu(prompt):
    return re.findall(r"^\d+\) (.*)", prompt, re.MULTILINE)


def flip_or_stop():
    env = started("voila_lours", chance=["shoe"])
    env.step(1)
    return env.last()[0]


def build(game, rules):
    return agents.TextAgent(lambda prompt: "banana", game, **rules)


@pytest.mark.parametrize(
    "reply",
    [
        "stop",
        "2",
        " **Stop.** \n",
        "2) stop",
        "Move: s",
        "I think that I will stop here.",
        "I could flip a token, but it is risky.\n\nstop",
        "stop\nA paw is too likely.",
        "word " * 100_000 + "stop",
    ],
    ids=lambda reply: reply[:20],
)
def test_ways_to_name_a_move(reply):
    agent = agents.TextAgent(lambda prompt: reply, "voila_lours")
    assert agent.probabilities(flip_or_stop())[0] == 1
    assert (agent.decisions, agent.replaced_replies) == (1, 0)


@pytest.mark.parametrize(
    "reply", ["", "banana", "7", "stop, or flip a token", "I will not stop", "\x00\ud800"]
)
def test_a_reply_without_one_legal_move_is_asked_for_again_and_then_replaced(reply):
    prompts = []
    agent = agents.TextAgent(lambda prompt: prompts.append(prompt) or reply, "voila_lours")
    assert agent.probabilities(flip_or_stop())[:2].tolist() == [0.5, 0.5]
    assert ["not understood" in prompt for prompt in prompts] == [False, True]
    assert menu(prompts[1]) == ["flip a token", "stop"]
    assert (agent.decisions, agent.replaced_replies) == (1, 1)


def test_a_second_reply_counts_as_the_move():
    replies = iter(["stpo", "stop"])
    agent = agents.TextAgent(lambda prompt: next(replies), "voila_lours")
    assert agent.probabilities(flip_or_stop())[0] == 1
    assert agent.replaced_replies == 0


def test_a_forced_move_costs_no_call():
    agent = agents.TextAgent(lambda prompt: pytest.fail(prompt), "voila_lours")
    assert agent.probabilities(started("voila_lours").last()[0])[1] == 1
    assert agent.decisions == 0


def test_a_prompt_has_the_rules_and_the_seats_history_and_no_secret():
    prompts, rules = [], {"num_players": 3, "rounds": 3}
    agent = agents.TextAgent(lambda prompt: prompts.append(prompt) or "1", "pingvasion", **rules)
    env = started("pingvasion", observation="history", **rules)
    for _ in range(13):
        env.step(env.last()[0]["action_mask"].argmax())
    world = env.unwrapped.resample(env.possible_agents.index(env.agent_selection), seed=1)
    assert (world.state() != env.state()).any()
    for view in (env, world):
        agent.probabilities(view.last()[0])
    assert prompts[0] == prompts[1]
    assert envs.rules_text("pingvasion", **rules) in prompts[0]
    assert envs.describe("pingvasion", env.last()[0]) in prompts[0]


def test_it_plays_the_moves_that_it_names():
    class LastLegal:
        def probabilities(self, observation):
            masks = observation["action_mask"]
            return np.eye(masks.shape[1])[masks.cumsum(axis=1).argmax(axis=1)]

    rules = {"num_players": 2, "rounds": 2}
    text = agents.TextAgent(lambda prompt: menu(prompt)[-1], "pingvasion", **rules)
    ours, theirs = (
        agents.evaluate(agent, "pingvasion", "random", games=40, **rules)
        for agent in (text, LastLegal())
    )
    assert ours.win_rate_by_seat == theirs.win_rate_by_seat
    assert (ours.replaced_replies, theirs.replaced_replies) == (0, None)


def test_each_result_counts_its_own_replaced_replies():
    calls = itertools.count()
    agent = agents.TextAgent(lambda prompt: str(100 + next(calls)), "voila_lours", **SMALL)
    settings = {"games": 20, "regret": False, **SMALL}
    first = agents.evaluate(agent, "voila_lours", **settings)
    assert first.replaced_replies == next(calls) // 2 > 0
    assert first.win_rate == agents.evaluate("random", "voila_lours", **settings).win_rate

    paired = agents.compare(agent, "random", "voila_lours", **settings)
    assert paired.replaced_replies == first.replaced_replies
    assert paired.other.replaced_replies is None
    pooled = agents.evaluate_seeds([agent, build("voila_lours", SMALL)], "voila_lours", **settings)
    assert pooled.replaced_replies == sum(row.replaced_replies for row in pooled.seeds)


@pytest.mark.slow
def test_an_exact_score_takes_a_replaced_reply_as_random_play():
    ours, chance = (
        agents.evaluate(agent, "voila_lours", exact=True, **SMALL)
        for agent in (build("voila_lours", SMALL), "random")
    )
    assert ours.regret == pytest.approx(chance.regret)
    assert ours.replaced_replies > 0


def test_the_command_prints_and_stores_the_count(capsys, tmp_path):
    task = ["--game", "pingvasion", "--players", "2", "--rule", "rounds=1", "--against", "random"]
    main([f"{__name__}:build", *task, "--games", "4", "--json", str(tmp_path / "result.json")])
    count = json.loads((tmp_path / "result.json").read_text())["results"][0]["replaced_replies"]
    assert 0 < count <= 12
    assert f"replaced by random moves: {count}" in capsys.readouterr().out


def test_other_rules_than_those_in_the_prompt_cause_a_warning():
    agent = agents.TextAgent(lambda prompt: "1", "pingvasion", rounds=1)
    with pytest.warns(UserWarning, match="num_players=4, not 2"):
        agents.evaluate(agent, "pingvasion", "random", games=2, num_players=2, rounds=1)


def test_a_fault_of_the_function_itself_is_not_hidden():
    agent = agents.TextAgent(lambda prompt: 1 / 0, "voila_lours")
    with pytest.raises(ZeroDivisionError):
        agent.probabilities(flip_or_stop())
    with pytest.raises(ValueError, match="reply must be a function"):
        agents.TextAgent("voila_lours", "voila_lours")


def fickle(prompt):
    """Depends on the whole prompt, and often names no move."""
    moves = [*menu(prompt), "banana"]
    return moves[zlib.crc32(prompt.encode()) % len(moves)]


def awaited(function):
    async def reply(prompt):
        await asyncio.sleep(0)
        return function(prompt)

    return reply


def for_lists(function):
    return lambda prompts: [function(prompt) for prompt in prompts]


def in_form(form, function, **settings):
    function = for_lists(function) if "batched" in form else function
    function = awaited(function) if "async" in form else function
    reply = (lambda prompt: function(prompt)) if "lambda" in form else function
    return agents.TextAgent(reply, "voila_lours", batched="batched" in form, **settings)


def many(count):
    return {key: np.stack([array] * count) for key, array in flip_or_stop().items()}


FORMS = ["plain", "batched", "async", "async lambda", "async batched"]


@pytest.mark.parametrize("form", FORMS[1:])
def test_every_form_of_reply_gives_the_same_result(form):
    plain, other = (
        agents.evaluate(in_form(f, fickle, **SMALL), "voila_lours", games=24, regret=False, **SMALL)
        for f in ("plain", form)
    )
    assert (other.win_rate, other.replaced_replies) == (plain.win_rate, plain.replaced_replies)
    assert plain.replaced_replies > 0


def test_a_batched_agent_needs_a_tenth_of_the_calls():
    calls = []
    reply = for_lists(fickle)
    agent = agents.TextAgent(
        lambda prompts: calls.append(len(prompts)) or reply(prompts), "voila_lours", batched=True
    )
    agents.evaluate(agent, "voila_lours", games=64, regret=False)
    assert min(calls) > 0 and len(calls) < sum(calls) / 10


def test_second_attempts_are_one_call_for_those_that_failed():
    answers = iter([["1", "?", "2", "?"], ["stop", "?"]])
    agent = agents.TextAgent(lambda prompts: next(answers), "voila_lours", batched=True)
    assert agent.probabilities(many(4))[:, 0].tolist() == [0, 1, 1, 0.5]
    assert (agent.decisions, agent.replaced_replies) == (4, 1)


@pytest.mark.parametrize(("concurrency", "most"), [(None, 64), (3, 3)])
def test_calls_are_awaited_together_up_to_the_limit_inside_a_running_loop(concurrency, most):
    running, counts, loops = set(), [], set()

    async def reply(prompt):
        running.add(asyncio.current_task())
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        counts.append(len(running))
        running.remove(asyncio.current_task())
        return "stop"

    async def cell():
        return agent.probabilities(many(70))

    agent = agents.TextAgent(reply, "voila_lours", concurrency=concurrency)
    for _ in range(2):
        assert asyncio.run(cell())[:, 0].all()
    assert max(counts) == most
    assert len(loops) == 1  # A client's connections would not outlive their loop.


def test_the_limit_cuts_a_batch_into_parts():
    sizes = []

    def reply(prompts):
        sizes.append(len(prompts))
        return ["1"] * len(prompts)

    agents.TextAgent(reply, "voila_lours", batched=True, concurrency=2).probabilities(many(5))
    assert sizes == [2, 2, 1]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("reply", [None, 1, b"1", {"role": "assistant", "content": "1"}])
def test_a_reply_that_is_not_text_is_the_callers_error(form, reply):
    with pytest.raises(ValueError, match="a reply must be text"):
        in_form(form, lambda prompt: reply).probabilities(many(2))


@pytest.mark.parametrize("replies", ["12", ["1"], ["1"] * 3, None])
def test_a_batch_needs_one_reply_for_each_prompt(replies):
    with pytest.raises(ValueError, match="one text for each prompt"):
        agents.TextAgent(lambda _: replies, "voila_lours", batched=True).probabilities(many(2))


@pytest.mark.parametrize("error", [KeyError, SystemExit])
def test_a_failed_call_ends_the_others_and_leaves_the_loop_usable(error):
    calls = itertools.count()

    async def reply(prompt):
        if next(calls) == 1:
            raise error
        await asyncio.sleep(3600)

    with pytest.raises(error):
        agents.TextAgent(reply, "voila_lours").probabilities(many(3))
    assert in_form("async", lambda prompt: "stop").probabilities(flip_or_stop())[0] == 1


@pytest.mark.parametrize("setting", [{"batched": "no"}, {"concurrency": 0}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        agents.TextAgent(str, "voila_lours", **setting)


def test_it_can_be_pickled():
    agent = pickle.loads(pickle.dumps(agents.TextAgent(str.upper, "voila_lours")))
    assert agent.probabilities(flip_or_stop()).sum() == 1


def test_a_tournament_reports_the_count(capsys, tmp_path):
    rules = {"num_players": 2, "rounds": 1}
    mute = build("pingvasion", rules)
    entrants = {"random": "random", "novice": "novice", "mute": mute}
    document = tournament(entrants, "pingvasion", games=4, out=tmp_path, **rules)
    counts = {(c["agent"], c["against"]): c.get("replaced_replies") for c in document["results"]}
    assert counts["random", "novice"] is None
    assert counts["mute", "random"] == counts["random", "mute"] > 0
    assert counts["mute", "random"] + counts["mute", "novice"] == mute.replaced_replies
    print_tournament(document)
    assert "replaced by random moves" in capsys.readouterr().out
    assert "replaced by random moves" in (tmp_path / "tournament.md").read_text()
    assert "replaced_replies" in (tmp_path / "tournament.csv").read_text()
