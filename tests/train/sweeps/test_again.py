"""Running a sweep again does only what is missing, and loses nothing."""

import json
import shutil

import pytest
import yaml

from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.sweep import main, sweep
from zoobreak.train.sweeps.folder import claimed
from zoobreak.train.sweeps.jobs import attempt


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
def test_a_factory_reference_follows_the_files_that_it_names(tmp_path, done, settings):
    weights = tmp_path / "weights.txt"
    mine = "tests.train.sweeps.tiny:Opponent," + settings.format(weights, __file__)
    config = tiny.config(seeds=1, references=[{"agent": mine, "name": "mine", "games": 8}])
    for content, scored in [("a", True), ("a", False), ("b", True)]:
        done.clear()
        weights.write_text(content)
        assert not sweep(config, tmp_path / "out")["failures"]
        assert ("duel/references/mine.json" in done) == scored


@pytest.mark.parametrize("opponent", ["pretrained", "tests.train.sweeps.tiny:Opponent,weights={}"])
def test_all_seeds_meet_the_same_opponent(tmp_path, done, policies, opponent, monkeypatch):
    monkeypatch.setattr("zoobreak.agents.networks.pretrained.WEIGHTS", tmp_path)
    weights = shutil.copy(policies[0], tmp_path / "pingvasion.safetensors")
    config = tiny.config(settings=tiny.SETTINGS | {"opponents": opponent.format(weights)})
    assert not sweep(config, tmp_path / "out", seed=0)["failures"]
    planned = tiny.plan(config).runs[1]
    shutil.copy(policies[1], weights)
    with pytest.raises(InputError, match="an opponent had other weights"):
        sweep(config, tmp_path / "out")
    assert "other weights" in attempt(planned, tmp_path / "out").error


def test_other_settings_are_refused_and_nothing_is_touched(tmp_path, done, policies):
    start = shutil.copy(policies[0], tmp_path / "start.safetensors")
    settings, out = tiny.SETTINGS | {"init": str(start)}, tmp_path / "out"
    sweep(tiny.config(seeds=1, settings=settings), out)
    before = tiny.contents(out)
    for change in ({"steps": 700}, {"eval_games": 30}, {"threads": 2}, {}):
        if not change:
            shutil.copy(policies[1], start)
        with pytest.raises(
            InputError, match=f"seed-0 holds another run.*{next(iter(change), 'init')}"
        ):
            sweep(tiny.config(settings=settings | change), out)
    assert tiny.contents(out) == before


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


def test_damaged_results_are_reported_or_redone(tmp_path, done):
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
        with pytest.raises(InputError, match=r"measurements\.json.*move that folder away"):
            sweep(tiny.config(seeds=1), tmp_path)


def test_a_folder_in_use_is_refused(tmp_path, done, policies):
    with claimed(tmp_path), pytest.raises(InputError, match="another sweep"):
        sweep(tiny.config(), tmp_path)
    with pytest.raises(InputError, match="holds a single run"):
        sweep(tiny.config(), policies[0].parent)
    assert not done


def test_the_first_format_is_still_read(tmp_path, done):
    stored = tiny.ROOT / "tests/data/formats"
    shutil.copytree(stored / "sweep-1", tmp_path, dirs_exist_ok=True)
    (before,) = json.loads((tmp_path / "sweep.json").read_text())["tasks"]
    (now,) = sweep(stored / "sweep-1.yaml", tmp_path)["tasks"]
    assert done == [run["path"] for variant in before["ppo"] for run in variant["runs"]]
    assert now["references"] == before["references"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    """A config and its folder from before sweeps had methods, and a changed preset."""
    stored = tiny.ROOT / "tests/data/formats"
    changed = {"game": "pingvasion", "learning_rate": 0.5, "depth": 3, "curve_points": 3}
    monkeypatch.setattr("zoobreak.train.runs.config._default_preset", lambda *_: changed)
    config = yaml.safe_load((stored / "sweep-1-runs.yaml").read_text())
    return config, shutil.copytree(stored / "sweep-1-runs", tmp_path / "out")


def settings_of(folder):
    return RunFolder(folder).settings().plain() | {"seed": None}


@pytest.mark.filterwarnings("ignore:duel keeps")
class TestAnOldFolder:
    def test_it_reruns_doing_nothing(self, old, done):
        config, out = old
        before, files = json.loads((out / "sweep.json").read_text()), tiny.contents(out / "duel")
        with pytest.warns(UserWarning, match="duel keeps depth=2"):
            now = sweep(config, out)
        assert not done and tiny.contents(out / "duel") == files
        assert now.keys() == before.keys() and now["tasks"] == before["tasks"]

    def test_it_resumes(self, old, done):
        config, out = old
        shutil.rmtree(run := out / "duel/ppo/seed-1")
        shutil.copytree(tiny.ROOT / "tests/data/formats/sweep-1-stopped", run)
        assert not sweep(config, out)["failures"] and done == ["duel/ppo/seed-1"]
        stopped = tiny.ROOT / "tests/data/formats/sweep-1-stopped/progress.csv"
        header, *rows = stopped.read_text().splitlines()
        begun = [f"{header},regret,gain", *(f"{row},," for row in rows)]
        assert (run / "progress.csv").read_text().splitlines()[: len(begun)] == begun

    def test_new_seeds_and_rows_train_as_the_old_did(self, old, done):
        config, out = old
        other = {"name": "bold", "train": "ppo", "settings": {"entropy": 0.5}}
        assert not sweep(config | {"methods": ["ppo", other]}, out, seed=2)["failures"]
        first = settings_of(out / "duel/ppo/seed-0")
        assert settings_of(out / "duel/ppo/seed-2") == first
        assert settings_of(out / "duel/bold/seed-2") == first | {"entropy": 0.5}

    def test_a_stated_setting_must_still_agree(self, old, done):
        config, out = old
        config["settings"]["learning_rate"] = 0.5
        with pytest.raises(InputError, match=r"learning_rate is 0.02, not 0.5"):
            sweep(config, out)
