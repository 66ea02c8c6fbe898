"""The benchmarks count the steps that are really played."""

from types import SimpleNamespace

from benchmarks import speed
from zoobreak import envs
from zoobreak.envs.engine.counting import counting


def test_an_aec_trial_counts_one_games_actions():
    env = envs.make("pingvasion")
    for by_space in (True, False):
        assert speed.aec_trial(env, by_space)()[0] == len(env.record()["actions"])


def test_a_vector_trial_does_not_count_steps_that_only_deal():
    trial = speed.vector_trial(envs.make_vector("pingvasion", 4, rounds=1))
    assert [trial()[0] for _ in range(5)] == [4, 4, 4, 0, 4]


def test_a_simulator_trial_steps_only_games_that_go_on():
    trial = speed.simulator_trial("pingvasion", 4, observes=True)
    with counting() as tally:
        steps = sum(trial()[0] for _ in range(300))  # more than two games
    assert 0.95 * steps < tally.moves <= steps


def test_the_copied_game_is_played_legally(recwarn):
    steps, copies = speed.copy_trials("pingvasion")
    assert steps()[0] > 0 and copies()[0] == 100
    assert not recwarn


def test_training_counts_only_the_updates_that_end_in_time(monkeypatch):
    from benchmarks import recipe as training

    updates, clock = [], SimpleNamespace(perf_counter=lambda: 4.0 * len(updates))

    def iterate(model):
        updates.append(model.settings.steps)
        model.num_timesteps += 100
        model.network.actor.bias.data += 1

    monkeypatch.setattr(training.SelfPlayPPO, "iterate", iterate)
    monkeypatch.setattr(training, "time", clock)
    trained = training.train_ours(10)
    assert (trained.steps, trained.seconds) == (200, 8)
    assert trained.agent.module.actor.bias[0] == 2
    assert updates[1:] == [250, 250]
