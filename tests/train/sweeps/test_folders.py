"""Every method gets the same run folder, and keeps the files that it writes there itself."""

import copy
import json
import pickle
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.train.sweeps import tiny
from tests.train.sweeps.tiny import with_methods as config
from tests.train.tiny import log_of
from zoobreak import agents, envs
from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.train.methods import Task
from zoobreak.train.selfplay import Rollouts
from zoobreak.train.sweep import print_sweep, sweep

GAME, RULES = tiny.DUEL["game"], tiny.DUEL["rules"]
pytestmark = pytest.mark.usefixtures("done")


def run_of(method, out):
    name = method if method.partition(",")[0] not in globals() else f"{__name__}:{method}"
    results = sweep(config({"name": "m", "train": name}, seeds=1), out)
    runs = results["tasks"][0]["ppo"][0]["runs"]
    return (runs[0] if runs else results["failures"][0]), out / "duel/m/seed-0"


class Plain(torch.nn.Linear):
    def __init__(self, game, rules):
        super().__init__(envs.make_batch(game, 1, **rules).reset().observation.size, 46)

    def forward(self, seen):
        outputs = super().forward(seen)
        return outputs[:, :45], outputs[:, 45]


def logging(task, seed, own_class: bool = False):
    module = Plain(task.game, task.rules) if own_class else build("mlp", task.game, **task.rules)
    assert pickle.loads(pickle.dumps(task)) == copy.deepcopy(task) == task
    for decisions in (500, 1000):
        task.log(td_loss=torch.tensor(decisions / 1000, requires_grad=True))
        yield torch.tensor(decisions), ModuleAgent(module, greedy=True)


@pytest.mark.parametrize(
    ("method", "ending"),
    [
        ("ppo,num_envs=16,width=8", ""),
        ("mmd,width=8", ""),
        ("logging", ""),
        ("logging,own_class=yes", f",network={__name__}:Plain"),
    ],
)
def test_the_saved_policy_scores_what_the_report_says(method, ending, tmp_path):
    run, folder = run_of(method, tmp_path)
    assert agents.evaluate(f"{folder}{ending}", GAME, games=40).ci95 == run["ci95"]
    curve = json.loads((folder / "measurements.json").read_text())["curve"]
    events = EventAccumulator(str(folder)).Reload().Scalars("train/win_rate")
    assert [event.step for event in events] == [steps for steps, _ in curve]


def test_a_method_logs_figures_of_its_own(tmp_path):
    _, folder = run_of("logging", tmp_path)
    assert [(row["steps"], row["td_loss"]) for row in log_of(folder)] == [
        ("500", "0.5"),
        ("1000", "1"),
    ]
    events = EventAccumulator(str(folder)).Reload().Scalars("train/td_loss")
    assert [event.value for event in events] == [0.5, 1]


OWN_FILES = ("progress.csv", "policy.safetensors", "evaluation.json", "curves.png")


def writing(task, seed):
    for name in OWN_FILES:
        (task.folder / name).write_text("mine")
    yield from logging(task, seed)


def test_a_methods_own_files_are_left_alone(tmp_path):
    run, folder = run_of("writing", tmp_path)
    assert run["games"] == 40 and {(folder / name).read_text() for name in OWN_FILES} == {"mine"}


def resuming(task, seed, yields_again: bool = False):
    saved, rollouts = task.folder / "saved", Rollouts(task.game, 10, seed=seed, **task.rules)
    decisions = int(saved.read_text()) if saved.exists() else 0
    if yields_again and decisions:
        yield decisions, "novice"
    while decisions < task.steps:
        decisions += len(rollouts.collect(lambda seen: (seen[:, :45], seen[:, 0])))
        saved.write_text(str(decisions))
        yield decisions, "novice"
        if decisions >= task.steps:
            raise RuntimeError("out of order")


def test_a_method_that_ended_after_its_last_checkpoint_is_told_what_to_do(tmp_path):
    assert "out of order" in run_of("resuming", tmp_path)[0]["error"]
    assert "yield once before its loop" in run_of("resuming", tmp_path)[0]["error"]


def test_the_moves_of_an_earlier_attempt_still_count(tmp_path):
    run_of("resuming,yields_again=true", tmp_path)
    audit = run_of("resuming,yields_again=true", tmp_path)[0]["audit"]
    assert audit["moves_played"] == audit["decisions"] >= 1000


def interrupted(task, seed):
    saved = task.folder / "saved"
    for decisions in (750, 1000) if saved.exists() else (250, 500):
        task.log(loss=decisions)
        yield decisions, "novice"
    if not saved.exists():
        saved.touch()
        raise RuntimeError("out of order")


def test_a_method_that_resumes_keeps_its_log(tmp_path):
    _, folder = run_of("interrupted", tmp_path), tmp_path / "duel/m/seed-0"
    run_of("interrupted", tmp_path)
    assert [row["loss"] for row in log_of(folder)] == ["250", "500", "750", "1000"]


def test_a_method_cannot_log_over_what_is_measured(tmp_path):
    with pytest.raises(ValueError, match="train_regret"):
        Task(GAME, RULES, 1, tmp_path).log(regret=0)


def reading(task, seed, data: Path, clip: float | None = None):
    yield task.steps, "novice"


def test_runs_that_spelt_their_settings_as_given_are_still_found(tmp_path, done):
    entry = {"name": "m", "train": f"{__name__}:reading,data=./data/", "grid": {"clip": ["1"]}}
    sweep(config(entry, seeds=1), tmp_path)
    file = (tmp_path / "duel/m-clip=1.0").rename(
        tmp_path / "duel/m-clip=1"
    ) / "seed-0/measurements.json"
    stored = json.loads((tiny.ROOT / "tests/data/formats/measurements-1.json").read_text())
    stored["request"]["method"] = f"{__name__}:reading"
    stored["request"]["settings"] = {"data": "./data/", "clip": 1}
    file.write_text(json.dumps(stored))
    done.clear()
    assert not sweep(config(entry, seeds=1), tmp_path)["failures"] and not done


def changing(task, seed, sizes: list[int]):
    sizes.append(21)
    yield task.steps, "novice"


def test_a_method_that_changes_its_list_can_be_run_again(tmp_path):
    assert run_of("changing,sizes=8", tmp_path) == run_of("changing,sizes=8", tmp_path)


class Unique(ModuleAgent):
    def __deepcopy__(self, memo):
        raise TypeError("one of a kind")


def unique(task, seed, share: float):
    yield task.steps * share, Unique(build("mlp", task.game, **task.rules))


@pytest.mark.filterwarnings("ignore:.*one of a kind")  # Nor can its weights be saved.
@pytest.mark.parametrize("share", [1, 0.5])
def test_an_agent_that_cannot_be_copied_is_scored(share, tmp_path):
    assert run_of(f"unique,share={share}", tmp_path)[0]["games"] == 40


def mute(game, rules):
    return agents.TextAgent(lambda prompt: "Hmm.", game, **rules)


def speaking(task, seed):
    yield task.steps, mute(task.game, task.rules)


def test_replaced_replies_are_reported(tmp_path, capsys):
    references = [{"agent": f"{__name__}:mute", "name": "mute", "games": 40}]
    results = sweep(config(f"{__name__}:speaking", references=references, seeds=1), tmp_path)
    (task,) = results["tasks"]
    print_sweep(results)
    shown = capsys.readouterr().out
    for row in (task["ppo"][0], task["references"][-1]):
        assert row["replaced_replies"] > 40 and f"{row['replaced_replies']}\n" in shown
    assert "replaced_replies" not in task["references"][0]
