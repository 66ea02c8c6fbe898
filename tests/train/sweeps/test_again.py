"""Running a sweep again does only what is missing, and loses nothing."""

import json
import shutil
import sys

import pytest
import yaml

import zoobreak
from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.agents.networks.files import read_policy
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.report import report
from zoobreak.train.sweep import main, sweep

STORED = tiny.ROOT / "tests/data/formats"


def test_only_what_is_new_is_done(tmp_path, done):
    first = sweep(tiny.config(seeds=1), tmp_path / "a")
    done.clear()
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert sweep(tiny.config(seeds=1), tmp_path / "b") == first
    assert not done
    sweep(tiny.config(references=[{"agent": "novice", "games": 10}]), tmp_path / "b")
    assert set(done) == {"duel/ppo/seed-1", "duel/references/novice.json"}


def test_the_common_flags_pick_out_tasks_and_a_seed(tmp_path, done, capsys):
    three = tiny.DUEL | {"name": "Three", "rules": {"num_players": 3, "rounds": 2}}
    (tmp_path / "c.yaml").write_text(
        yaml.safe_dump(tiny.config(tasks=[tiny.RING, tiny.DUEL, three]))
    )
    command = [str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")]
    for flags, cause in [
        (["--game", "voila-lours", "--players", "2"], "no task of the sweep"),
        (["--rule", "round=2"], "Did you mean 'rounds'"),
    ]:
        with pytest.raises(SystemExit, match="2"):
            main([*command, *flags])
        assert cause in capsys.readouterr().err
    main([*command, "--rule", "Rounds=2", "--players", "2", "--seed", "7"])
    assert {path for path in done if "duel/references" not in path} == {"duel/ppo/seed-7"}


@pytest.mark.parametrize("task", [tiny.DUEL, tiny.RING])
def test_a_reference_scores_as_evaluate_does(tmp_path, done, task):
    (row,) = sweep(tiny.config(tasks=[task], seeds=1), tmp_path)["tasks"]
    expected = agents.evaluate("random", task["game"], games=200, **task["rules"])
    for key in ("games", "win_rate", "ci95", "regret", "regret_ci95"):
        assert row["references"][0][key] == expected[key]
    assert row["best_play"] == expected.best_play
    (run,) = row["ppo"][0]["runs"]
    expected = agents.evaluate(tmp_path / run["path"], task["game"], games=20)
    assert (run["win_rate"], run["regret"]) == (expected.win_rate, expected.regret)


def test_a_reference_is_filled_in_later_and_follows_its_weights(tmp_path, done, policies):
    mine = tmp_path / "mine.safetensors"
    config = tiny.config(seeds=1, references=[{"agent": str(mine), "name": "mine", "games": 8}])
    (failure,) = sweep(config, tmp_path / "out")["failures"]
    assert failure["path"] == "duel/references/mine.json"
    for policy, jobs in zip(
        [*policies, policies[1]], [{failure["path"]}] * 2 + [set()], strict=True
    ):
        done.clear()
        shutil.copy(policy, mine)
        assert not sweep(config, tmp_path / "out")["failures"]
        assert set(done) == jobs


@pytest.mark.parametrize("settings", ["weights={}", "weights={1},more_weights={0}"])
@pytest.mark.slow
def test_a_factory_reference_follows_the_files_that_it_names(tmp_path, done, settings):
    weights = tmp_path / "weights.txt"
    mine = "tests.train.sweeps.tiny:Opponent," + settings.format(weights, __file__)
    config = tiny.config(seeds=1, references=[{"agent": mine, "name": "mine", "games": 8}])
    for content, scored in [("a", True), ("a", False), ("b", True)]:
        done.clear()
        weights.write_text(content)
        assert not sweep(config, tmp_path / "out")["failures"]
        assert ("duel/references/mine.json" in done) == scored


@pytest.mark.parametrize("opponent", ["{}", "tests.train.sweeps.tiny:Opponent,weights={}"])
def test_all_seeds_meet_the_same_opponent(tmp_path, done, policies, opponent, capsys):
    weights = shutil.copy(policies[0], tmp_path / "rival.safetensors")
    config = tiny.config(settings=tiny.SETTINGS | {"opponents": opponent.format(weights)})
    assert not sweep(config, tmp_path / "out", seed=0)["failures"]
    shutil.copy(policies[1], weights)
    done.clear()
    assert not sweep(config, tmp_path / "out")["failures"]
    assert done == ["duel/ppo/seed-0", "duel/ppo/seed-1"]
    assert "the weights" in capsys.readouterr().err


def test_a_run_of_other_settings_moves_away_whole_and_comes_back(tmp_path, done, policies, capsys):
    start = shutil.copy(policies[0], tmp_path / "start.safetensors")
    settings, out = tiny.SETTINGS | {"init": str(start)}, tmp_path / "out"
    first = sweep(tiny.config(seeds=1, settings=settings), out)
    before = tiny.contents(run := out / "duel/ppo/seed-0")
    for change in ({"steps": 400}, {"eval_games": 30}, {"threads": 2}, {}):
        shutil.copy(policies[0 if change else 1], start)
        done.clear(), capsys.readouterr()
        assert not sweep(tiny.config(seeds=1, settings=settings | change), out)["failures"]
        (line,) = capsys.readouterr().err.splitlines()
        assert "_superseded" in line and next(iter(change), "init") in line
        assert done == ["duel/ppo/seed-0"] and tiny.contents(run) != before
        shutil.copy(policies[0], start)
        assert sweep(tiny.config(seeds=1, settings=settings), out) == first
        assert len(done) == 1 and tiny.contents(run) == before
    assert len(list(out.glob("_superseded/**/policy.safetensors"))) == 4


def test_what_cannot_change_a_result_is_not_compared(tmp_path, done):
    first = sweep(tiny.config(seeds=1), tmp_path)
    file = tmp_path / "duel/ppo/seed-0/measurements.json"
    stored = json.loads(file.read_text())
    assert stored["zoobreak"] == zoobreak.__version__
    file.write_text(json.dumps(stored | {"zoobreak": "0.4.77"}))
    done.clear()
    settings = tiny.SETTINGS | {"device": "auto", "checkpoint_seconds": 3}
    again = sweep(tiny.config(seeds=1, settings=settings), tmp_path)
    assert not done and tiny.win_rates(again) == tiny.win_rates(first)
    assert all("0.4.77" in (tmp_path / name).read_text() for name in ("runs.csv", "sweep.md"))


def test_a_deleted_setting_is_no_longer_in_force(tmp_path, done):
    sweep(tiny.config(seeds=1, settings=tiny.SETTINGS | {"entropy": 0.5}), tmp_path)
    sweep(tiny.config(), tmp_path)
    configs = [yaml.safe_load(file.read_text()) for file in tmp_path.glob("duel/*/*/config.yaml")]
    assert configs[0]["entropy"] == configs[1]["entropy"] != 0.5


def test_failures_are_listed_and_stop_nothing(tmp_path, done, capsys):
    switch, out = tmp_path / "broken", tmp_path / "out"
    switch.touch()
    broken = f"tests.train.sweeps.tiny:Opponent,broken_while={switch}"
    references = [{"agent": broken, "name": "mine"}]
    config = tiny.config(seeds=1, grid={"opponents": [broken, "self"]}, references=references)
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    command = [str(tmp_path / "c.yaml"), "--out", str(out), "--report", str(tmp_path / "docs")]
    with pytest.raises(SystemExit, match="2 failed"):
        main(command)
    document, shown = json.loads((out / "sweep.json").read_text()), capsys.readouterr().out
    assert "RuntimeError: out of order" in " ".join(shown.split())
    assert [failure["path"] in shown for failure in document["failures"]] == [True, True]
    assert [row["name"] for row in document["across_tasks"]] == ["opponents=self"]
    switch.unlink()
    done.clear()
    main(command)
    assert set(done) == {failure["path"] for failure in document["failures"]}
    assert (tmp_path / "docs/sweep.md").read_text() == (out / "sweep.md").read_text()


def test_damaged_results_are_reported_or_redone(tmp_path, done, capsys):
    first = sweep(tiny.config(seeds=1), tmp_path)
    (tmp_path / "duel/references/random.json").write_text("[]")
    file = tmp_path / "duel/ppo/seed-0/measurements.json"
    stored = json.loads(file.read_text())
    file.write_text(json.dumps(stored | {"result": None}))
    assert sweep(tiny.config(seeds=1), tmp_path) == first
    file.write_text(json.dumps(stored | {"result": None}))
    file.with_name("checkpoint.safetensors").write_text("")
    (failure,) = sweep(tiny.config(seeds=1), tmp_path)["failures"]
    assert "Without that file, the run begins anew" in failure["error"]
    impossible = [{"result": stored["result"] | {"win_rate": 7}}, {"curve": [[300, 7]]}]
    for damage in ("{", *(json.dumps(stored | change) for change in impossible)):
        file.write_text(damage)
        assert sweep(tiny.config(seeds=1), tmp_path) == first
        assert "measurements.json" in capsys.readouterr().err
        kept = tmp_path.glob("_superseded/**/measurements.json")
        assert damage in [path.read_text() for path in kept]


def test_the_folder_of_a_single_run_is_refused(tmp_path, done, policies):
    with pytest.raises(InputError, match="holds a single run"):
        sweep(tiny.config(), policies[0].parent)
    assert not done


def test_the_first_format_is_still_read(tmp_path, done):
    shutil.copytree(STORED / "sweep-1", tmp_path, dirs_exist_ok=True)
    (before,) = json.loads((tmp_path / "sweep.json").read_text())["tasks"]
    (now,) = sweep(STORED / "sweep-1.yaml", tmp_path)["tasks"]
    assert done == [run["path"] for variant in before["ppo"] for run in variant["runs"]]
    assert now["references"] == before["references"]


@pytest.fixture
def old(tmp_path):
    """A config and its folder from before sweeps had methods."""
    config = yaml.safe_load((STORED / "sweep-1-runs.yaml").read_text())
    return config, shutil.copytree(STORED / "sweep-1-runs", tmp_path / "out")


def as_it_was_trained(config):
    """The presets have changed since, so today's config must state what they gave then."""
    then = yaml.safe_load((STORED / "sweep-1-runs/duel/ppo/seed-0/config.yaml").read_text())
    task = ("format", "game", "version", "rules", "seed")
    return config | {"settings": {key: then[key] for key in then if key not in task}}


class TestAFolderFromBeforeMethods:
    def test_it_reruns_doing_nothing(self, old, done):
        config, out = old
        before, files = json.loads((out / "sweep.json").read_text()), tiny.contents(out / "duel")
        now = sweep(as_it_was_trained(config), out)
        assert not done and tiny.contents(out / "duel") == files
        assert now.keys() >= before.keys() and now["tasks"] == before["tasks"]

    def test_it_resumes(self, old, done):
        config, out = old
        shutil.rmtree(run := out / "duel/ppo/seed-1")
        shutil.copytree(STORED / "sweep-1-stopped", run)
        assert not sweep(as_it_was_trained(config), out)["failures"] and done == ["duel/ppo/seed-1"]
        header, *rows = (STORED / "sweep-1-stopped/progress.csv").read_text().splitlines()
        begun = [f"{header},regret,gain", *(f"{row},," for row in rows)]
        assert (run / "progress.csv").read_text().splitlines()[: len(begun)] == begun

    def test_a_changed_preset_has_it_trained_again(self, old, done, capsys):
        config, out = old
        policy = (out / "duel/ppo/seed-0/policy.safetensors").read_bytes()
        assert not sweep(config, out)["failures"]
        assert done == ["duel/ppo/seed-0", "duel/ppo/seed-1"]
        assert "learning_rate is 0.02, not" in capsys.readouterr().err
        assert policy in tiny.contents(out / "_superseded").values()


class TestAFolderOfRelease03:
    """The row `stopped` has the settings of `ppo`, and was interrupted half way."""

    @pytest.fixture
    def out(self, project):
        shutil.copytree(STORED / "sweep-1-methods", project, dirs_exist_ok=True)
        return project / "out"

    def test_its_finished_runs_are_used_and_the_stopped_one_resumes(self, out, done):
        before, files = json.loads((out / "sweep.json").read_text()), tiny.contents(out / "ring")
        log = out / "ring/stopped/seed-0/progress.csv"
        begun = log.read_text()
        now = sweep("sweep.yaml", out)
        assert done == ["ring/stopped/seed-0"] and not (out / "_superseded").exists()
        for ours, theirs in zip(now["tasks"][0]["ppo"], before["tasks"][0]["ppo"], strict=True):
            assert ours == theirs or ours["name"] == "stopped"
        assert all(path.read_bytes() == files[path] for path in files if path.parent != log.parent)
        assert log.read_text().startswith(begun) and begun.count("\n") > 2
        resumed, whole = (read_policy(out / f"ring/{row}/seed-0") for row in ("stopped", "ppo"))
        for name, weights in whole.weights.items():  # Processors round differently.
            assert resumed.weights[name] == pytest.approx(weights, abs=1e-3)

    def test_an_edit_since_then_is_noticed(self, out, done):
        shutil.rmtree(out / "ring/stopped")
        tiny.edit("mine.py", "1 / decisions", "2 / decisions")
        tiny.edit("sweep.yaml", "  - {name: stopped, train: ppo}\n", "")
        assert not sweep("sweep.yaml", out)["failures"] and done == ["ring/mine/seed-0"]

    def test_it_is_reported_without_its_config(self, out, done):
        before = json.loads((out / "sweep.json").read_text())
        rates = tiny.win_rates(report(out))
        assert rates == tiny.win_rates(before) | {"stopped": []} and "mine" not in sys.modules
