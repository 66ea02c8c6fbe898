import io
import os
import subprocess
import sys

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.train.tiny import TINY
from zoobreak.agents import networks
from zoobreak.agents.networks.files import MAX_DEPTH, MAX_POLICY_BYTES, MAX_WIDTH
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import MAX_TEXT_BYTES
from zoobreak.train import ppo
from zoobreak.train.console.arguments import Parser
from zoobreak.train.console.outputs import check_outputs
from zoobreak.train.console.presets import PRESETS
from zoobreak.train.methods.ppo.settings import resolve

PLAIN = """\
game: voila_lours
rules:
  mode: competitive
  tiles: [4, 3, 2, 1]
steps: 1000000
learning_rate: 0.0003
greedy: false
opponents: [self, scripted]
"""
AS_TYPED = """\
# Voilà
Game: " Voilà l'ours "
RULES: {Mode: Competitive, tiles: "4, 3,2,1"}
steps: 1_000_000
Learning-Rate : 3e-4
greedy: No
opponents: [Self, " Scripted"]
device: CPU
"""


def read(tmp_path, content):
    path = tmp_path / "mes réglages.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return resolve(path, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [AS_TYPED, PLAIN.replace("1000000", "1e6").replace("\n", "\r\n")])
def test_a_config_reads_as_people_write_it(text, encoding, tmp_path):
    expected = read(tmp_path, PLAIN)
    assert (expected.steps, expected.learning_rate, expected.greedy) == (10**6, 3e-4, False)
    assert read(tmp_path, text.encode(encoding)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learnig_rate: 1", "'learnig_rate'. Did you mean 'learning_rate'"),
        ("steps: 1\nSteps: 2", "'Steps' is given twice"),
        ("rules: {round: 2}", "'round'. Did you mean 'rounds'"),
        ("rules: 3", "rules must be"),
        ("steps: 1.5", "steps: must be a whole number"),
        ("steps:", "steps: must be a number"),
        ("learning_rate: .nan", "learning_rate: must be a number"),
        ("width: 1e6", "width: must be from 1 to 2048"),
        ("num_envs: 1e9", "num_envs: must be from 1"),
        ("width: 2048\ndepth: 8\nbatch_size: 65536", "limit"),
        ("chain: all", "Valid choices: seat, team"),
        ("rules: {num_players: 7}", "num_players: must be from 2 to 5"),
        ("format: 2\nnovelty: 1", "format 2 is newer"),
        ("game: chess", "Valid choices: voila_lours, pingvasion"),
        ("game: !!python/object/apply:os.getcwd []", "tag"),
        ("- 1", "key: value"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=f"réglages.yaml.*{message}"):
        read(tmp_path, text)


@settings(
    derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=300
)
@given(
    place=st.integers(0, len(PLAIN)),
    patch=st.text("[]{}:,&*!'\"#-.e019 \n\t\0é", max_size=4),
    cut=st.integers(0, 12),
)
def test_a_damaged_config_is_read_whole_or_refused(place, patch, cut, tmp_path):
    try:
        found = read(tmp_path, PLAIN[:place] + patch + PLAIN[place + cut :])
    except InputError as error:
        assert "réglages.yaml" in str(error)
    else:
        assert resolve(None, found.plain()) == found
        if place > PLAIN.index("greedy"):
            assert (found.steps, found.learning_rate) == (10**6, 3e-4)


def test_flags_win_over_the_config_which_wins_over_the_preset(tmp_path):
    read(tmp_path, PLAIN)
    found = resolve(tmp_path / "mes réglages.yaml", {"steps": "7", "rules": {"num_players": 2}})
    assert (found.steps, found.learning_rate) == (7, 3e-4)
    assert (found.rules["num_players"], found.rules["mode"]) == (2, "competitive")
    assert found.value_weight == resolve("voila_lours_competitive", {}).value_weight


@pytest.mark.parametrize("path", sorted(PRESETS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_preset_is_the_default_for_its_task(path):
    named = resolve(path.stem, {})
    task = {"game": named.game, "rules": named.rules, "network": named.network}
    assert resolve(None, task) == named


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--config", "pingvasoin"], "Did you mean 'pingvasion'"),
        (["--players", "9"], "from 2 to 5"),
        (["--rule", "paws=2"], "unknown option 'paws'"),
        (["--rule", "paws"], "NAME=VALUE"),
        (["--steps", "0"], "steps: must be from 1"),
        (["--opponents", "self", "skripted"], "Did you mean 'scripted'"),
        (["--device", "abacus"], "cannot use the device 'abacus'"),
        (["--init", "absent.safetensors"], "No such file"),
        (["--lerning-rate", "1"], "Did you mean --learning-rate"),
    ],
)
def test_bad_flags_exit_2_before_anything_is_written(flags, message, tmp_path, capsys):
    with pytest.raises(SystemExit) as ending:
        ppo.main([*flags, "--out", str(tmp_path / "run")])
    assert ending.value.code == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_the_largest_network_fits_in_a_policy_file(game):
    with torch.device("meta"):
        network = networks.build(
            "default", game, width=MAX_WIDTH, depth=MAX_DEPTH, observation="history"
        )
    weights = sum(weight.numel() for weight in network.parameters())
    assert 4 * weights + MAX_TEXT_BYTES < MAX_POLICY_BYTES


def test_an_output_replaces_neither_a_pipe_nor_an_agents_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a device or a pipe"):
        check_outputs([tmp_path / "pipe"])
    policy = tmp_path / "policy.safetensors"
    policy.touch()
    for agent in (policy, tmp_path, f"{policy},greedy=true", f"mine:build,path={policy}"):
        with pytest.raises(InputError, match="named twice"):
            check_outputs([policy], inputs=[agent])


def test_the_command_checks_its_input_without_torch(tmp_path):
    (tmp_path / "policy.safetensors").touch()  # The folder is the last thing to be checked.
    code = "import sys, train.ppo\ntry: train.ppo.main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", code, "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "already holds" in done.stderr
    assert {"numpy", "torch"} & set(done.stdout.split()) == {"numpy"}


def test_the_zoobreak_command_works_beside_a_users_own_train_py(tmp_path):
    (tmp_path / "train.py").write_text("raise SystemExit('hidden')")
    script = f"{sys.exec_prefix}/bin/zoobreak"
    done = subprocess.run([script, "ppo", "--help"], cwd=tmp_path, capture_output=True, text=True)
    assert "--learning-rate" in done.stdout


def test_help_is_printed_in_any_encoding(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    with pytest.raises(SystemExit, match="0"), Parser("ppo", "Voilà").running(["--help"]):
        pass
    assert b"Voil?" in output.buffer.getvalue()


def test_a_preset_named_again_leaves_a_resumed_run_its_own_settings(tmp_path, no_plot):
    ppo.run("pingvasion", tmp_path, **TINY | {"steps": 1})
    assert ppo.resume(tmp_path, "pingvasion") == tmp_path
    assert "num_envs: 32\n" in (tmp_path / "config.yaml").read_text()
    with pytest.raises(ValueError, match="game is pingvasion, not voila_lours"):
        ppo.resume(tmp_path, "voila_lours")


def test_a_named_preset_takes_the_size_of_the_policy_that_it_starts_from():
    settings = resolve("pingvasion", {"init": "pretrained"})
    assert (settings.width, settings.depth) == (64, 3)
