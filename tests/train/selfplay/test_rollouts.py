"""`Rollouts`, as a researcher's own algorithm uses it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from tests.envs.support import Counter
from zoobreak import agents, envs
from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.selfplay import Rollouts

SHORT = {"num_players": 3, "rounds": 2}
TASKS = [("pingvasion", SHORT), ("voila_lours", {"mode": "competitive", "num_players": 3})]


def rising(actions=45):
    """Prefers high actions, and its value is the sum of the observation."""
    return lambda seen: (torch.arange(actions).expand(len(seen), -1) / 4, seen.sum(dim=1))


def seats_by_game(batch):
    return [set(batch.seat[batch.game == game].tolist()) for game in range(len(batch.scores))]


@pytest.mark.parametrize("observation", ["current", "history"])
@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_a_batch_is_the_unforced_decisions_of_real_games(game, rules, observation):
    module = build("default", game, observation=observation, **rules)
    batch = Rollouts(game, 3, seed=5, observation=observation, **rules).collect(module)
    env, rows = (
        envs.make(game, observation=observation, **rules),
        iter(np.flatnonzero(batch.game == 0)),
    )
    env.reset(seed=5)
    last = {}
    while not any(env.terminations.values()):
        seen, seat = env.last()[0], env.possible_agents.index(env.agent_selection)
        if seen["action_mask"].sum() == 1:
            env.step(seen["action_mask"].argmax())
            continue
        row = next(rows)
        assert_equal((batch.observation[row], batch.action_mask[row]), tuple(seen.values()))
        assert (batch.seat[row], batch.next[last[seat]] if seat in last else row) == (seat, row)
        last[seat] = row
        env.step(batch.action[row])
    assert next(rows, None) is None
    for seat, row in last.items():
        assert (batch.next[row], batch.reward[row]) == (-1, env.rewards[f"player_{seat}"])
    assert not batch.reward[batch.next >= 0].any()

    logits, values = module(torch.from_numpy(batch.observation))
    log_probs = logits.masked_fill(
        torch.from_numpy(batch.action_mask == 0), -torch.inf
    ).log_softmax(1)
    assert_allclose(batch.log_prob, log_probs[range(len(batch)), batch.action].detach(), atol=1e-5)
    assert_allclose(batch.value, values.detach(), atol=1e-5)


def test_advantages_follow_each_seat_through_uneven_turns():
    # One seat makes rows 0, 1 and 4 and loses. Another makes 3 and 5, and a third only row 2.
    batch = replace(
        Rollouts("pingvasion", 1, rounds=1).collect(rising()),
        next=np.array([1, 4, -1, 5, -1, -1]),
        value=np.array([0.1, 0.3, 0.25, -0.2, -0.5, 0.6], np.float32),
        reward=np.array([0, 0, 1, 0, -1, 1], np.float32),
    )
    by_hand = [
        -0.325,  # (0.3 - 0.1) + 0.5 * -1.05
        -1.05,  # (-0.5 - 0.3) + 0.5 * -0.5
        0.75,  # 1 - 0.25
        1.0,  # (0.6 + 0.2) + 0.5 * 0.4
        -0.5,  # -1 + 0.5
        0.4,  # 1 - 0.6
    ]
    assert batch.advantages(gae_lambda=0.5) == pytest.approx(by_hand)


@pytest.mark.parametrize("epsilon", [None, 0, 0.3, 1])
def test_actions_are_drawn_with_the_stated_probabilities(epsilon):
    batch = Rollouts("pingvasion", 2000, seed=0, rounds=1).collect(rising(), epsilon=epsilon)
    masks = batch.action_mask
    highest = 44 - masks[:, ::-1].argmax(axis=1)
    if epsilon is None:
        weights = masks * np.exp(np.arange(45) / 4)
        chances = weights / weights.sum(axis=1, keepdims=True)
    else:
        chances = (
            epsilon * masks / masks.sum(axis=1, keepdims=True) + (1 - epsilon) * np.eye(45)[highest]
        )
    assert_allclose(np.exp(batch.log_prob), chances[range(len(batch)), batch.action], rtol=1e-4)
    expected = chances[range(len(batch)), highest].mean()
    assert (batch.action == highest).mean() == pytest.approx(expected, abs=0.012)


def test_the_seed_and_the_episode_fix_a_batch_and_later_ones_leave_it_alone():
    rollouts, resumed = (Rollouts("pingvasion", 4, seed=1, **SHORT) for _ in range(2))
    first = rollouts.collect(rising())
    kept, second = first.observation.copy(), rollouts.collect(rising())
    resumed.episode = 1
    assert_equal(vars(resumed.collect(rising())), vars(second))
    assert_array_equal(first.observation, kept)
    assert not np.array_equal(first.observation[:4], second.observation[:4])


def test_opponents_of_every_kind_share_the_games_and_can_be_changed():
    module = build("mlp", "pingvasion", width=8)
    others = [
        "scripted",
        agents.load("novice", "pingvasion"),
        Counter(),
        module,
        ModuleAgent(module),
    ]
    rollouts = Rollouts("pingvasion", 12, ["self", *others], seed=0, **SHORT)
    everyone = {0, 1, 2}
    assert seats_by_game(rollouts.collect(module)) == [everyone, *[{0}] * 5, everyone, *[{1}] * 5]
    rollouts.opponents = ["self"]
    assert seats_by_game(rollouts.collect(module)) == [everyone] * 12
    rollouts.opponents[0] = "random"
    assert seats_by_game(rollouts.collect(module)) == [{2}, {0}, {1}] * 4


def test_a_module_plays_without_dropout_and_cannot_spoil_the_batch():
    class Careless(torch.nn.Module):
        def forward(self, seen):
            assert not self.training and not torch.is_grad_enabled()
            logits, values = rising()(seen)
            seen.zero_()
            return logits.bfloat16(), values.double()

    module = Careless()
    batch = Rollouts("pingvasion", 2, rounds=1).collect(module)
    assert module.training
    assert_allclose(batch.value, batch.observation.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("opponents", ["self", "scripted"])
def test_a_teams_chain_leads_through_the_learners_decisions_in_every_seat(opponents):
    batch = Rollouts("voila_lours", 6, opponents, seed=0, chain="team").collect(rising(21))
    assert (len(set(batch.seat[batch.game == 0])) > 1) == (opponents == "self")
    for game, rewards in enumerate(batch.final_rewards):
        rows = np.flatnonzero(batch.game == game)
        assert batch.next[rows].tolist() == [*rows[1:], -1]
        assert batch.reward[rows].tolist() == [0] * (len(rows) - 1) + [rewards[0]]


@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_among_rivals_each_seat_is_its_own_team(game, rules):
    module = build("mlp", game)
    batches = [Rollouts(game, 3, seed=0, chain=chain, **rules) for chain in ("seat", "team")]
    assert_equal(*(vars(rollouts.collect(module)) for rollouts in batches))


@pytest.mark.parametrize("noise", [0, 2e-5])
def test_no_exploration_breaks_ties_as_greedy_play_does(noise):
    def level(seen):
        return noise * torch.arange(45).expand(len(seen), -1) / 45, seen[:, 0]

    batch = Rollouts("pingvasion", 4, seed=0, rounds=1).collect(level, epsilon=0)
    assert_array_equal(batch.action, ModuleAgent(level, True).probabilities(vars(batch)).argmax(1))
    assert_array_equal(batch.action, batch.action_mask.argmax(axis=1))


def test_a_networks_noise_follows_from_the_seed_and_the_episode():
    def noisy(seen):
        return 9 * torch.randn(len(seen), 45), torch.tensor(np.random.rand(len(seen)))  # noqa: NPY002

    before = torch.get_rng_state()
    rollouts, resumed = (Rollouts("pingvasion", 4, seed=1, rounds=1) for _ in range(2))
    first, second = rollouts.collect(noisy), rollouts.collect(noisy)
    resumed.episode = 1.0
    assert_equal(vars(resumed.collect(noisy)), vars(second))
    assert first.value[0] != second.value[0] and torch.equal(before, torch.get_rng_state())


def test_games_without_a_choice_give_an_empty_batch():
    rules = {"num_players": 1, "tokens": 12, "paws": 11, "tiles": (0, 0, 4, 0)}
    rollouts = Rollouts("voila_lours", 1, ["random"], seed=0, **rules | {"num_players": 4})
    batch = min((rollouts.collect(rising(21)) for _ in range(20)), key=len)
    assert (batch.observation.shape, batch.advantages().shape) == ((0, 133), (0,))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.collect(rising(21)), r"logits of shape \(N, 45\).*gave \(2, 21\)"),
        (lambda r: r.collect(lambda seen: rising()(seen)[0]), "two tensors"),
        (lambda r: r.collect(lambda seen: [x * np.nan for x in rising()(seen)]), "not finite"),
        (lambda r: r.collect(lambda seen: (rising()(seen)[0], seen[:, 0] * np.nan)), "not finite"),
        (lambda r: r.collect(lambda seen: (rising()(seen)[0], seen[:, 0] + np.inf)), "not finite"),
        (lambda r: setattr(r, "episode", 2.5), "episode must be a whole number"),
        (lambda r: setattr(r, "episode", -1), "episode must be from 0"),
        (lambda r: Rollouts("pingvasion", 2, chain="tean"), "Did you mean 'team'"),
        (lambda r: r.collect(7), "needs a module, an agent or its name"),
        (lambda r: r.collect("mlp"), "unknown agent"),
        (lambda r: r.collect("random", device="cpu"), "device is for a module"),
        (lambda r: r.collect(rising(), epsilon=2), "epsilon must be from 0"),
        (lambda r: r.collect(rising()).advantages(-1), "gae_lambda must be from 0"),
        (lambda r: Rollouts("pingvasion", 0), "num_envs must be from 1"),
        (lambda r: Rollouts("pingvasion", 2, []), "at least one"),
        (lambda r: Rollouts("pingvasion", 2, ["past"]), "copy of your module"),
        (lambda r: Rollouts("pingvasion", 2, ["scriptd"]), "Did you mean 'scripted'"),
        (lambda r: Rollouts("pingvasion", 2, round=2), "Did you mean 'rounds'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, FloatingPointError), match=message):
        call(Rollouts("pingvasion", 2, rounds=1))
