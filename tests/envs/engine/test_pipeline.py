"""The pipeline skips work, and changes nothing that a program can see."""

import gc

import numba
import numpy as np
import pytest
from numba.core.codegen import JITCodeLibrary

from zoobreak.envs.engine.compiler import compiled, jitable


@pytest.fixture(autouse=True)
def no_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def test_a_rule_is_compiled_once_and_only_its_loop_is_optimised(monkeypatch):
    optimised, usual = [], JITCodeLibrary._optimize_final_module
    monkeypatch.setattr(
        JITCodeLibrary, "_optimize_final_module", lambda it: (optimised.append(it.name), usual(it))
    )

    @jitable
    def double(x):
        return 2 * x

    @jitable
    def quadruple(x):
        return double(double(x))

    @compiled
    def loop(x):
        return double(x) + quadruple(x)

    with numba.core.event.install_recorder("numba:compile") as recorder:
        assert loop(7) == 42
    started = [event.data["dispatcher"].py_func for _, event in recorder.buffer if event.is_start]
    assert started.count(double) == 1
    assert [name for name in optimised if "<locals>" in name] == [loop.__qualname__]


def test_a_users_own_numba_code_can_call_a_rule_and_be_called_by_one():
    square = numba.vectorize(lambda x: x * x)
    negate = numba.njit(lambda x: -x)

    @jitable
    def rule(x):
        if x < 0:
            raise ValueError("negative")
        return negate(square(x))

    loop = compiled(lambda x: rule(x))
    assert [loop(3), numba.njit(lambda x: rule(x))(4), negate(5)] == [-9, -16, -5]
    assert square(np.arange(3)).tolist() == [0, 1, 4]
    with pytest.raises(ValueError, match="negative"):
        loop(-1)


def test_numba_and_the_collector_are_left_as_they_were_even_by_an_error():
    with pytest.raises(numba.TypingError):
        compiled(lambda x: x.nothing)(1)
    assert gc.isenabled()
    plain = numba.njit(lambda x: x)
    plain(1)
    assert type(plain.overloads[plain.signatures[0]].library) is JITCodeLibrary
