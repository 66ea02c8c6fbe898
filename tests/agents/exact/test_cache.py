"""The table on disk is used when it is right, and never otherwise."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import zoobreak
from zoobreak.agents.exact import cache

SIZE = 1000
COUNTING = np.arange(SIZE)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    folder = tmp_path / "tablés of mine"
    monkeypatch.setenv("ZOOBREAK_CACHE_DIR", str(folder))
    return folder


def was_computed(key="key"):
    calls = []

    def count(floats):
        calls.append(key)
        floats += COUNTING

    np.testing.assert_array_equal(cache.cached_floats(key, SIZE, count), COUNTING)
    return bool(calls)


def test_each_key_is_computed_once():
    assert [was_computed(key) for key in "abab"] == [True, True, False, False]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:500] + b"\x01" + content[501:],
        lambda content: content.replace(b"format 1", b"format 2"),
    ],
)
def test_a_damaged_file_is_replaced(cache_folder, damage):
    was_computed()
    (file,) = cache_folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [was_computed(), was_computed()] == [True, False]


def stored_file(key, folder):
    before = set(folder.glob("*"))
    was_computed(key)
    (file,) = set(folder.glob("*")) - before
    return file


def test_a_file_of_another_key_is_not_trusted(cache_folder):
    stored_file("a", cache_folder).replace(stored_file("b", cache_folder))
    assert was_computed("b")


def test_no_folder_is_needed(cache_folder):
    cache_folder.write_text("a file is in the way")
    assert [was_computed(), was_computed()] == [True, True]
    assert cache_folder.read_text() == "a file is in the way"


def test_the_least_recently_used_files_make_room(cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2.5 * 8 * SIZE)
    a, b = (stored_file(key, cache_folder) for key in "ab")
    abandoned = cache_folder / f".{a.name}.1234.part"
    foreign = cache_folder / "zoobreak-notes.table"
    for moment, path in enumerate([abandoned, foreign, a, b]):
        path.touch()
        os.utime(path, (moment, moment))
    was_computed("a")
    c = stored_file("c", cache_folder)
    assert set(cache_folder.iterdir()) == {foreign, a, c}


def test_writers_at_once_leave_one_whole_file(cache_folder):
    with ThreadPoolExecutor(8) as pool:
        assert any(list(pool.map(was_computed, ["key"] * 8)))
    assert len(list(cache_folder.iterdir())) == 1
    assert not was_computed()


@pytest.mark.slow
def test_a_table_is_shared_between_projects_until_the_rules_change(cache_folder, tmp_path):
    source, project = tmp_path / "source", tmp_path / "project"
    shutil.copytree(Path(zoobreak.__file__).parent, source / "zoobreak")
    project.mkdir()
    (project / "envs.py").touch()
    code = (
        "from zoobreak.agents.exact.solving import best_play; "
        "from zoobreak.envs.voila_lours import GAME; "
        "print(best_play.__module__, best_play(GAME, GAME.options(tiles=(2, 2, 1, 1))))"
    )

    def solve_in(folder):
        environment = os.environ | {"PYTHONPATH": str(source)}
        said = subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment)
        return *said.decode().split(), {file.stat().st_ino for file in cache_folder.iterdir()}

    (plain, *first), (hidden, *second) = solve_in(source), solve_in(project)
    assert hidden == plain == "zoobreak.agents.exact.solving" and first == second
    with (source / "zoobreak/envs/voila_lours/rules.py").open("a") as rules:
        rules.write("CHANGED = True\n")
    assert len(solve_in(source)[-1]) == 2
