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


def test_a_first_command_finds_empty_caches_and_each_checkout_runs_its_own_code(tmp_path):
    from benchmarks import training

    cache = "import os, pathlib; cache = pathlib.Path(os.environ['NUMBA_CACHE_DIR'], 'code')\n"
    note = "open('log', 'a').write(f'{__name__} {cache.exists()}\\n'); cache.touch()\n"
    for package in ("zoobreak", "train"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
    (tmp_path / "zoobreak/agents.py").write_text(f"{cache}{note}evaluate = lambda *_, **__: None")
    (tmp_path / "train" / "ppo.py").write_text(
        f"{cache}{note}import sys; out = pathlib.Path(sys.argv[-1])\n"
        "(out / 'progress.csv').write_text('steps,seconds\\n1,1\\n600,3')\n"
        """(out / 'evaluation.json').write_text('{"results": [{"games": 5}, {"games": 7}]}')"""
    )
    (figures,) = training.medians("pingvasion", [tmp_path], rounds=1)
    calls = (tmp_path / "log").read_text().replace("zoobreak.", "").splitlines()
    assert calls == ["agents False", "agents True", "__main__ False", "__main__ True"]
    rows = training.wait_rows(figures, figures | {training.RATE: 800})
    assert [training.RATE, "200", "800", "0.25"] in rows
    assert ["games in the final evaluation", "12", "12", "1.00"] in rows
