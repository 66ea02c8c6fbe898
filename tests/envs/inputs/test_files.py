"""The readers and writers that all files go through."""

import errno
import os
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.envs.support import seeded
from zoobreak import envs
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.files import read_yaml, write_atomically
from zoobreak.envs.inputs.validation import Schema, Switch, between

YAML = "name: Voilà\nrate: 3e-4\nsteps: 1_000_000\nquiet: yes\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


class Settings(Schema):
    name: str = ""
    rate: Annotated[float, between(0.0, 1.0)] = 0.1
    steps: Annotated[int, between(1, 10**9)] = 1
    quiet: Switch = False


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "réglages 1.yaml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Settings.read(read_yaml(path), path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        *[YAML.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16")],
        ("\ufeff" + YAML).encode("utf-16-be"),
        YAML.replace("\n", "\r\n"),
        YAML.replace("1_000_000", "1e6").replace("3e-4", ".0003").replace("yes", "' TRUE'"),
        YAML.replace("rate", "' Rate '"),
        "<<: {steps: 5, quiet: on}\n" + YAML.replace("quiet: yes\n", ""),
    ],
    ids=range(8),
)
def test_yaml_as_people_write_it(read, content):
    assert read(content).plain() == {"name": "Voilà", "rate": 3e-4, "steps": 10**6, "quiet": True}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (YAML + "steps: 2", "'steps' is given twice"),
        (YAML + "Steps: 2", "'Steps' is given twice"),
        ("stpes: 2", "'stpes'. Did you mean 'steps'"),
        ("steps: 1.5", "steps: must be a whole number"),
        ("steps: 1e999999", "steps: must be a number"),
        ("rate: .nan", "rate: must be a number"),
        ("rate: 2", "rate: must be from 0.0 to 1.0"),
        ("name: [", "not valid YAML at line 1"),
        ("name: !!python/name:os.getcwd", "tag .* is not allowed"),
        ("name: &a [*a]", "nests deeper"),
        ("name: " + "[" * 5000, "nests deeper"),
        (LAUGHS, "aliases expanded"),
        ("[1]: 2", "is not a name"),
        ("name: [" + "1," * 500_000, "100,000 values"),  # before the parser meets the fault
        ("name: x\n\tsteps: 2", r"line 2: .*\\tsteps: 2"),
        (YAML.encode("cp1252"), "save it as UTF-8"),
        (YAML.encode("utf-16-be"), "save it as UTF-8"),  # YAML needs the byte-order mark
    ],
    ids=range(17),
)
def test_faulty_yaml_is_refused_with_its_file_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"réglages 1.yaml: .*{message}"):
        read(content)


@seeded(200)
@given(st.integers(0, len(YAML)), st.text("&*![]{}:-?,#%<|>'\"\\ \n\t\0\x1ba1", max_size=5))
def test_damaged_yaml_is_read_or_refused(read, place, junk):
    try:
        settings = read(YAML[:place] + junk + YAML[place:])
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert Settings.read(settings.plain()) == settings


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Voilà l'ours", "voila_lours"),
        ("voila-lours", "voila_lours"),
        (" VOILA\u0300 L’OURS ! ", "voila_lours"),
        ("Zany Penguins", "pingvasion"),
    ],
)
def test_games_go_by_the_names_that_people_use(spelling, name):
    assert envs.make(spelling).metadata["name"] == f"{name}_v0"


def test_options_take_numpy_values_and_text():
    env = envs.make("voila_lours", num_players=np.int8(2), tiles="4, 3,2,1", mode="Competitive")
    env.reset(seed=np.uint64(2**64 - 1))
    options = env.record()["options"]
    assert [options[key] for key in ("num_players", "tiles", "mode")] == [
        2,
        [4, 3, 2, 1],
        "competitive",
    ]


def test_users_text_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\n") == r"é\x1b[2J\n"
    assert len(quoted("x" * 10**6)) < 200


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "result.json"
    write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*result\.json"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
