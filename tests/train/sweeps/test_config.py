import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.train.sweeps import tiny
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.train.console.presets import find_config
from zoobreak.train.sweep import main, sweep
from zoobreak.train.sweeps.workers.cluster import greet

STORED = tiny.ROOT / "tests/data/formats/sweep-1.yaml"
PLAIN = """
tasks:
  - {name: Ring A, game: voila_lours, rules: {num_players: 2}}
settings: {steps: 1000000}
grid: {learning_rate: [0.0003, 0.001]}
seeds: [3, 4]
references: [novice]
"""
LOOSE = """
Tasks:
  - {Name: " ring  a ", Game: "Voilà l'ours", rules: {Num Players: 2}}
settings: {Steps: 1_000_000}
grid: {learning-rate: [3e-4, 1e-3]}
seeds: [4, 3]
references: [" Novice "]
"""


def asked_for(path):
    return {job.place.path: job.request for job in tiny.plan(read_yaml(path), str(path)).jobs}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_spelling_and_encoding_change_nothing(tmp_path, encoding):
    (tmp_path / "plain.yaml").write_text(PLAIN)
    (tmp_path / "à b.yaml").write_text(LOOSE, encoding, newline="\r\n")
    requests = asked_for(tmp_path / "à b.yaml")
    assert requests == asked_for(tmp_path / "plain.yaml")
    assert next(iter(requests)) == "ring-a/learning_rate=0.0003/seed-3"
    assert [(r.seed, r.threads) for r in requests.values() if r.method] == [(3, 1), (4, 1)] * 2


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sedes": 2}, "Did you mean 'seeds'"),
        ({"format": 2, "new": 1}, "format 2 is newer"),
        ({"tasks": []}, "at least one task"),
        ({"tasks": [tiny.DUEL, tiny.DUEL | {"name": "duel "}]}, "given twice"),
        ({"tasks": [tiny.DUEL | {"game": "chess"}]}, "unknown game"),
        ({"tasks": [tiny.DUEL | {"rules": {"ronds": 1}}]}, "Did you mean 'rounds'"),
        ({"settings": {"stepz": 1}}, "Did you mean 'steps'"),
        ({"settings": {"seed": 1}}, "under `seeds`"),
        ({"settings": {"opponents": "scriptd"}}, "Did you mean 'scripted'"),
        ({"settings": {"init": "no/such.safetensors"}}, "cannot read"),
        ({"grid": {"entropy": [0.1, -1]}}, "entropy"),
        ({"grid": {"entropy": ["0.1", "1e-1"]}}, "given twice"),
        ({"grid": {"entropy": []}}, "at least one value"),
        ({"grid": {"width": [8, 16]}}, "both in the grid"),
        ({"grid": dict.fromkeys(["entropy", "epochs", "depth"], [1] * 999)}, "limit of 10,000"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": "1e12"}, "10000"),
        ({"references": ["novise"]}, "Did you mean 'novice'"),
        ({"references": ["novice", "Novice"]}, "given twice"),
        ({"references": ["search,simulatons=5"]}, "Did you mean 'simulations'"),
        ({"references": [{"agent": "novice", "tasks": "Dual"}]}, "Did you mean 'Duel'"),
        ({"references": [{"agent": "novice", "games": 0}]}, "games"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        sweep(tiny.config(**changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_doubled_key_names_the_file(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text(PLAIN + "Seeds: 2")
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path / "mine.yaml"), "--out", str(tmp_path / "out")])
    assert "mine.yaml: the key 'Seeds' is given twice" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["../up", "/", "..", "企鹅", "_inputs", "a" * 200, "sweep.json"])
def test_a_name_stays_one_folder_of_its_own(name):
    (path,) = tiny.requests(tiny.config(tasks=[tiny.DUEL | {"name": name}], seeds=1))
    folder, _, _ = path.split("/")
    assert folder[0].isalnum() and len(folder) < 100 and folder != "sweep.json"


@pytest.mark.parametrize("address", ["", " ", "local", "auto", "ray://", "127.0.0.1", "a:0"])
def test_ray_needs_a_host_and_a_port(tmp_path, monkeypatch, address):
    monkeypatch.setattr("zoobreak.train.sweeps.workers.cluster.find_spec", pytest.fail)
    with pytest.raises(InputError, match="HOST:PORT"):
        sweep(tiny.config(), tmp_path / "out", ray=address)


@pytest.mark.parametrize(("found", "words"), [(None, r"zoobreak\[ray\]"), (True, "no Ray cluster")])
def test_ray_or_its_cluster_is_missing(tmp_path, monkeypatch, found, words):
    monkeypatch.setattr("zoobreak.train.sweeps.workers.cluster.find_spec", lambda name: found)
    with socket.socket() as deaf, pytest.raises(InputError, match=words):
        deaf.bind(("127.0.0.1", 0))
        sweep(tiny.config(), tmp_path / "out", ray=f"127.0.0.1:{deaf.getsockname()[1]}")
    assert not (tmp_path / "out").exists()


def test_a_port_that_is_not_rays_is_refused(monkeypatch):
    monkeypatch.setattr("zoobreak.train.sweeps.workers.cluster._ANSWER_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(TimeoutError):
        greet(*silent.getsockname())
    monkeypatch.undo()
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as web:
        threading.Thread(target=web.handle_request).start()
        with pytest.raises(ConnectionError):
            greet(*web.server_address)


@pytest.mark.parametrize("name", ["aux", "CON", "nul.x", "lpt1", "com3"])
def test_no_folder_gets_a_name_that_windows_keeps_for_a_device(name):
    asked = tiny.with_methods(tiny.SHOWING | {"name": name}, tasks=[tiny.DUEL | {"name": name}])
    path, _ = tiny.requests(asked)
    assert not any(PureWindowsPath(part).is_reserved() for part in path.split("/"))


def test_the_seven_tasks_score_pretrained_on_default_rules_alone():
    plan = tiny.plan(read_yaml(find_config("Seven tasks", ("sweeps",))))
    assert sum(bool(job.request.method) for job in plan.jobs) == 7 * 5
    for task in plan.outline["tasks"]:
        rules = task["options"]
        roster = {key: rules[key] for key in ("num_players", "mode") if key in rules}
        is_default = find_game(task["game"]).options.read(roster).plain() == rules
        assert ("pretrained" in [one["name"] for one in task["references"]]) == is_default


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_a_damaged_config_is_read_or_refused(tmp_path_factory, data):
    content = STORED.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b"[]", b"{}", b"~", b"- ", b": "]))
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes(content[:start] + patch + content[start + data.draw(st.integers(0, 12)) :])

    def stop(plan, *_):
        assert len({job.place.path for job in plan.jobs}) == len(plan.jobs) > 0
        raise InputError("damaged.yaml was read")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match=r"damaged\.yaml"):
        patch.setattr("zoobreak.train.sweep.carry_out", stop)
        sweep(path, path.with_name("unwritten"))
