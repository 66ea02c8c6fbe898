"""`--network`: a user's module gets all that the built-in ones get."""

import pickle
import sys

import pytest
import torch

from tests.train.networks import Plain
from tests.train.tiny import TINY, TRIPWIRE, log_of, stopped_run, weights_of
from zoobreak import agents, envs
from zoobreak.train import exploit, ppo
from zoobreak.train.methods.ppo.learner import SelfPlayPPO
from zoobreak.train.methods.ppo.settings import resolve
from zoobreak.train.selfplay import Rollouts

MINE = "tests.train.networks"
AWKWARD = f"{MINE}:Awkward"
RUN = {key: value for key, value in TINY.items() if key != "width"}
RUN |= {"network": f"{AWKWARD},units=40", "opponents": ["self", "past", TRIPWIRE]}
pytestmark = pytest.mark.usefixtures("no_plot")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return ppo.run(out=tmp_path_factory.mktemp("mine"), **RUN)


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_it_resumes_exactly_and_leaves_torchs_generator_alone(optimizer, tmp_path, monkeypatch):
    before = torch.get_rng_state()
    whole = ppo.run(out=tmp_path / "whole", optimizer=optimizer, **RUN)
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(3)
    broken = stopped_run(monkeypatch, tmp_path / "broken", 2, optimizer=optimizer, **RUN)
    ppo.resume(broken, network=AWKWARD, opponents=RUN["opponents"])
    assert (weights_of(broken), log_of(broken)) == (weights_of(whole), log_of(whole))


def test_its_policy_loads_only_where_the_factory_is_named(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, MINE)
        with pytest.raises(ValueError, match=f"never imports code.*{run.name},network={AWKWARD}"):
            agents.load(run, "pingvasion")
        with pytest.raises(ValueError, match=f"never imports code.*--network {AWKWARD}"):
            resolve(None, {"init": run})
        assert MINE not in sys.modules
    agent = pickle.loads(pickle.dumps(agents.load(f"{run},network={AWKWARD}", "pingvasion")))
    stored = agents.read_evaluation(run / "evaluation.json")["results"][-1]
    again = agents.evaluate(agent, "pingvasion", games=TINY["eval_games"], **TINY["rules"])
    assert again.win_rate_by_seat == stored.win_rate_by_seat


@pytest.mark.parametrize("as_agent", [False, True])
def test_a_run_starts_from_it_with_the_remembered_settings(as_agent, run, tmp_path):
    start = {"init": f"{run},network={AWKWARD}"} if as_agent else {"init": run, "network": AWKWARD}
    given = {key: value for key, value in RUN.items() if key != "network"} | start
    ppo.run(out=tmp_path, **given | {"learning_rate": 0, "steps": 1, "seed": 7})
    assert weights_of(tmp_path)["head.weight"] == weights_of(run)["head.weight"]


def test_an_attacker_starts_from_it(run):
    settings = {"method": "ppo", "steps": 1, "games": 12, "threads": 1}
    report = exploit.exploitability(f"{run},network={AWKWARD}", "pingvasion", **settings)
    assert report["started_from_agent"]


def test_another_factory_whose_weights_do_not_fit_is_refused(run):
    with pytest.raises(ValueError, match=r"do not fit.*\(40, 303\).*\(9, 303\)"):
        agents.load(f"{run},network={MINE}:narrow", "pingvasion")


@pytest.mark.parametrize("name", ["default", "mlp"])
def test_a_factory_can_use_a_built_in_network_on_the_history(name, tmp_path):
    given = {"network": f"{MINE}:built_in,name={name}", "observation": "history", "steps": 1}
    ppo.run(out=tmp_path, **RUN | given)
    assert agents.load(f"{tmp_path},network={MINE}:built_in", "pingvasion").observation == "history"


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("Faulty,fault=alone", r"two tensors.*\(N, 45\).*\(N,\)"),
        ("Faulty,fault=actions", r"\(N, 45\).*gave \(1, 21\)"),
        ("Faulty,fault=column", r"\(N,\).*gave \(1, 45\), \(1, 1\)"),
        ("Faulty,fault=squeezed", r"N = 1.*gave \(45,\)"),
        ("Faulty,fault=inputs", r"\(N, 303\).*cannot be multiplied"),
        ("Faulty,fault=nan", "NaN"),
        ("Faulty,fault=detached", "no gradient"),
        ("Faulty,fault=gradient", "gradient of NaN"),
        ("Faulty,colour=red", r"\(game, rules, \*\*settings\)"),
        ("nothing", "must return a torch.nn.Module"),
        ("absent", "no function 'absent'"),
    ],
)
def test_a_bad_network_is_refused_before_anything_is_written(network, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        ppo.run(out=tmp_path / "run", **RUN | {"network": f"{MINE}:{network}"})
    assert not list(tmp_path.iterdir())


def tagged(game, rules, rate: float = 0.1, tied: bool = False, tag: str = ""): ...


def test_a_factorys_numbers_get_one_spelling_and_its_texts_stay():
    settings = resolve(None, {"network": f"{__name__}:tagged,rate=1e-3,tied=true,tag=007"})
    assert settings.network == f"{__name__}:tagged,rate=0.001,tied=True,tag=007"


def test_built_in_networks_take_their_size_after_commas():
    settings = resolve(None, {"network": " MLP, Width=12"})
    assert (settings.network, settings.width, settings.secret_critic) == ("mlp", 12, False)
    for given, message in [
        ({"network": "mlq"}, "Did you mean 'mlp'.*module:function"),
        ({"network": "mlp,heads=4"}, "unknown setting of mlp 'heads'"),
        ({"network": "mlp,width=4", "width": 8}, "given twice"),
    ]:
        with pytest.raises(ValueError, match=message):
            resolve(None, given)


@pytest.mark.parametrize("idle", [{"width": 128}, {"secret_critic": True}])
def test_a_setting_that_cannot_reach_the_network_brings_a_warning(idle):
    with pytest.warns(UserWarning, match=f"{next(iter(idle))} has no effect"):
        resolve(None, {"network": AWKWARD} | idle)


def test_odd_tensors_are_stored_whole_in_a_folder_with_an_odd_name(tmp_path, monkeypatch):
    given = RUN | {"network": f"{MINE}:Plain,quirk=in_place"}
    whole = ppo.run(out=tmp_path / "lr=0.1,heads=4", **given)
    broken = stopped_run(monkeypatch, tmp_path / "broken", 2, **given)
    ppo.resume(broken, network=f"{MINE}:Plain", opponents=RUN["opponents"])
    assert weights_of(broken) == weights_of(whole)


@pytest.mark.parametrize("quirk", ["Normaliser", "ExtraState"])
def test_state_beside_the_weights_resumes_exactly_and_is_saved(quirk, tmp_path, monkeypatch):
    network = f"tests.agents.networks.quirks:{quirk}"
    given = RUN | {"game": "voila_lours", "rules": {"mode": "competitive"}, "network": network}
    given |= {"num_envs": 6, "steps": 600}
    whole = ppo.run(out=tmp_path / "whole", **given)
    broken = stopped_run(monkeypatch, tmp_path / "broken", 2, **given)
    ppo.resume(broken, network=network, opponents=RUN["opponents"])
    assert weights_of(broken) == weights_of(whole)
    assert len(weights_of(whole)) > 2


def test_random_numbers_that_would_not_be_saved_are_refused(tmp_path):
    with pytest.raises(ValueError, match="outside its state_dict"):
        ppo.run(out=tmp_path, **RUN | {"network": f"{MINE}:Plain,quirk=unsaved"})


@pytest.mark.parametrize("name", ["default", "mlp"])
def test_a_built_in_network_that_a_user_has_changed_trains_as_changed(name):
    model = SelfPlayPPO(resolve(None, RUN | {"network": f"{MINE}:changed,name={name}"}))
    before = model.weights()
    assert model.iterate()["value_loss"] > 100
    assert [key for key, array in model.weights().items() if (array == before[key]).all()] == []


@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_the_default_module_takes_real_observations_and_padding_only(game):
    module, seen = agents.networks.build("default", game), envs.make_batch(game, 4, seed=0).reset()
    real = torch.from_numpy(seen.observation)
    logits, values = module(torch.cat([real, 0 * real]))
    assert logits.isfinite().all() and values.isfinite().all()
    torch.testing.assert_close(logits[:4], module(real)[0])
    for bad in (5 * torch.randn(real.shape), real / 2, real[:, 1:], real[0]):
        with pytest.raises(ValueError, match=r"observation|shape"):
            module(bad)


def test_a_module_agent_leaves_the_observation_as_it_was():
    seen = envs.make_batch("pingvasion", 2, seed=0).reset()
    module, before = Plain("pingvasion", {}, "in_place"), seen.observation.copy()
    agents.networks.ModuleAgent(module).probabilities(vars(seen))
    assert (seen.observation == before).all()
    assert len(Rollouts("pingvasion", 2, [module]).collect(module))
