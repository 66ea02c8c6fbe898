"""Rules that vary, from rollouts to a stored policy and its scores."""

import json
import warnings

import numpy as np
import pytest
import torch

from tests.train.conftest import skip_pictures
from tests.train.tiny import TRIPWIRE, stopped_run, weights_of
from zoobreak import agents, envs
from zoobreak.agents.networks import build
from zoobreak.agents.networks.files import read_header
from zoobreak.train import evaluate, ppo
from zoobreak.train.methods.ppo.settings import resolve
from zoobreak.train.selfplay import Rollouts

GAME, RULES = "voila_lours", {"num_players": 2, "tiles": (3, 2, 1, 1)}
VARIANTS = [{"paws": 2}, {"tokens": 5, "tiles": (2, 2, 1, 1)}]
RUN = {"game": GAME, "rules": RULES, "steps": 600, "num_envs": 32, "width": 8, "threads": 1}
RUN |= {"eval_games": 40, "curve_games": 20, "curve_points": 2}
pytestmark = pytest.mark.usefixtures("no_plot")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        skip_pictures(patch)
        return ppo.run(out=tmp_path_factory.mktemp("run"), variants=VARIANTS, **RUN)


def test_rollouts_play_the_variants_of_a_batch_with_that_seed():
    rollouts = Rollouts(GAME, 64, ["self", "optimal"], seed=5, variants=VARIANTS, **RULES)
    games = envs.make_batch(GAME, 64, seed=5, variants=VARIANTS, **RULES)
    paws = envs.observation_layout(GAME)["paws"].start
    torch.manual_seed(0)
    for _ in range(2):
        batch = rollouts.collect(build("mlp", GAME))
        assert np.array_equal(batch.variant, games.reset().variant)
        assert np.allclose(batch.observation[:, paws] * 12, 2 - batch.variant[batch.game])


class TestAPolicy:
    def test_it_remembers_its_variants(self, run):
        assert read_header(run).variants == json.loads(json.dumps(VARIANTS))

    @pytest.mark.filterwarnings("error")
    def test_it_is_silent_within_them(self, run):
        seen = envs.make_batch(GAME, 16, seed=0, variants=VARIANTS, **RULES).reset()
        for rules in [{}, *VARIANTS]:
            agent = agents.load(run, GAME, **rules)
            agent.act({"observation": seen.observation, "action_mask": seen.action_mask})
        envs.make_vector(GAME, 4, run, variants=VARIANTS[::-1], **RULES)

    def test_it_warns_outside_them(self, run):
        with pytest.warns(UserWarning, match="nearest variant has paws=2, not 3"):
            agents.load(run, GAME, paws=3)
        with pytest.warns(UserWarning, match="paws=2, not 1"):
            agents.load(run, GAME, **RULES)
        with pytest.warns(UserWarning, match="tokens=9, not 8"):
            envs.make_vector(GAME, 4, run, variants=[*VARIANTS, {"paws": 2, "tokens": 8}], **RULES)
        seen = envs.make_batch(GAME, 2, seed=0, paws=2, tokens=5, **RULES).reset()
        with pytest.warns(UserWarning, match="the observation shows another value"):
            agents.load(run, GAME).act(vars(seen))

    def test_training_goes_on_with_them_unless_it_is_given_rules(self, run):
        assert resolve(None, {"init": run}).variants == read_header(run).variants
        assert resolve(None, {"init": run, "rules": {"paws": 3}}).variants == []


class TestARun:
    def test_it_is_scored_on_all_its_variants(self, run, capsys):
        document = agents.read_evaluation(run / "evaluation.json")
        team = document["results"][0]
        assert team == agents.evaluate(
            run / "policy.safetensors", GAME, games=40, variants=VARIANTS
        )
        assert [one.options["tokens"] for one in team.variants] == [9, 5]
        evaluate.print_evaluation(document)
        lines = capsys.readouterr().out.splitlines()
        assert "These are means over 2 variants of the rules." in lines
        assert len(lines) <= 30 and "paws" not in lines[0]

    def test_variants_change_what_it_learns(self, run, tmp_path):
        again = ppo.run(run / "config.yaml", tmp_path / "again")
        first_alone = ppo.run(out=tmp_path / "first", variants=VARIANTS[:1], **RUN)
        assert weights_of(again) == weights_of(run) != weights_of(first_alone)

    def test_it_resumes_with_them_and_with_no_others(self, tmp_path, monkeypatch):
        settings = RUN | {"variants": VARIANTS, "opponents": TRIPWIRE, "steps": 300}
        stopped = stopped_run(monkeypatch, tmp_path / "stopped", 1, **settings)
        with pytest.raises(ValueError, match="keeps its settings and its code: variants"):
            ppo.resume(stopped, variants=VARIANTS[:1], opponents=TRIPWIRE)
        ppo.resume(stopped, variants=VARIANTS, opponents=TRIPWIRE)
        assert weights_of(stopped) == weights_of(ppo.run(out=tmp_path / "whole", **settings))

    @pytest.mark.parametrize(
        "text",
        [
            "- {paws: 2}\n- tokens: 5\n  tiles: 2,2,1,1\n",
            "\ufeffvariants:\r\n- {Paws: 2.0}\r\n- {tokens: 5, tiles: [2, 2, 1, 1]}\r\n",
            json.dumps(VARIANTS),
        ],
    )
    def test_they_may_come_from_a_file(self, text, tmp_path):
        (file := tmp_path / "mix.yaml").write_bytes(text.encode())
        assert resolve(None, RUN | {"variants": file}) == resolve(
            None, RUN | {"variants": VARIANTS}
        )

    def test_or_from_a_preset(self):
        settings = resolve(None, {"game": GAME, "variants": "generalisation"})
        assert (settings.rules["num_players"], len(settings.variants)) == (2, 3)

    @pytest.mark.parametrize(
        ("text", "cause"),
        [("- {paws: 2}\n- {paws: 20}", "variant 1"), ("", "must list"), ("paws: 2", "unknown key")],
    )
    def test_a_bad_file_is_refused_before_anything_is_written(self, text, cause, tmp_path, capsys):
        (file := tmp_path / "mix.yaml").write_text(text)
        with pytest.raises(SystemExit, match="2"):
            ppo.main(["--game", GAME, "--variants", str(file), "--out", str(tmp_path / "run")])
        assert cause in capsys.readouterr().err and not (tmp_path / "run").exists()


class TestAnEvaluation:
    def test_it_is_the_mean_over_the_variants(self):
        alone = [agents.evaluate("novice", GAME, exact=True, **RULES | v) for v in VARIANTS]
        exact = agents.evaluate("novice", GAME, exact=True, variants=VARIANTS, **RULES)
        sampled = agents.evaluate("novice", GAME, games=4000, variants=VARIANTS, **RULES)
        assert [one.games for one in sampled.variants] == [2000, 2000]
        for figure, interval in (("win_rate", "ci95"), ("regret", "regret_ci95")):
            truth = np.mean([one[figure] for one in alone])
            assert exact[figure] == pytest.approx(truth)
            assert sampled[interval][0] < truth < sampled[interval][1] < truth + 0.04

    def test_each_variant_has_its_own_best_play(self):
        with warnings.catch_warnings(action="error"):
            assert (
                agents.evaluate("optimal", GAME, games=50, variants=VARIANTS, **RULES).regret == 0
            )

    def test_what_it_cannot_do_is_refused(self):
        with pytest.raises(ValueError, match="one set of rules at a time"):
            agents.compare("novice", "random", GAME, variants=VARIANTS, **RULES)
