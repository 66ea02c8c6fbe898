"""The table on disk is used when it is right, and never otherwise."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from agents.exact import cache as _cache
from agents.voila_lours.solver import table
from envs.voila_lours import rules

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

    np.testing.assert_array_equal(_cache.cached_floats(key, SIZE, count), COUNTING)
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


def test_a_file_of_another_key_is_not_trusted():
    was_computed("a")
    _cache._path("a").rename(_cache._path("b"))
    assert was_computed("b")


def test_no_folder_is_needed(cache_folder):
    cache_folder.write_text("a file is in the way")
    assert [was_computed(), was_computed()] == [True, True]
    assert cache_folder.read_text() == "a file is in the way"


def test_the_least_recently_used_files_make_room(cache_folder, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_CACHE_BYTES", 2.5 * 8 * SIZE)
    for key in "ab":
        was_computed(key)
    abandoned = cache_folder / f".{_cache._path('a').name}.1234.part"
    foreign = cache_folder / "zoobreak-notes.table"
    for moment, path in enumerate([abandoned, foreign, _cache._path("a"), _cache._path("b")]):
        path.touch()
        os.utime(path, (moment, moment))
    was_computed("a")
    was_computed("c")
    assert set(cache_folder.iterdir()) == {foreign, _cache._path("a"), _cache._path("c")}


def test_writers_at_once_leave_one_whole_file(cache_folder):
    with ThreadPoolExecutor(8) as pool:
        assert any(list(pool.map(was_computed, ["key"] * 8)))
    assert len(list(cache_folder.iterdir())) == 1
    assert not was_computed()


def test_other_processes_store_the_table_that_this_one_reads(cache_folder, monkeypatch):
    code = "from agents.voila_lours.solver import table; table._table(2, 7, 3, (3, 2, 2, 1))"
    root = Path(_cache.__file__).parents[1]
    processes = [subprocess.Popen([sys.executable, "-c", code], cwd=root) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    monkeypatch.delattr(table, "sweep_back")
    assert table._table(2, 7, 3, (3, 2, 2, 1)).values.max() == 1
    assert len(list(cache_folder.iterdir())) == 1


def test_a_change_deep_in_the_rules_changes_the_key(monkeypatch):
    before = table._solver_version()
    monkeypatch.setattr(rules, "_turn_round", rules._next_turn)
    assert table._solver_version() != before
