"""The compile cache is never stale and never fatal."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import zoobreak
from tests import pig
from zoobreak import envs
from zoobreak.agents.networks.kernels import product
from zoobreak.envs.engine.fingerprint import fingerprint
from zoobreak.envs.engine.loops import loops_for

# Paying out a forfeit is the least that compiles a rule from a module outside our packages.
PAY = """
import pig
from zoobreak import envs
from zoobreak.envs.engine.loops import loops_for
games = envs.make("pig").games
games.field("over")[:] = True
reward = games.results(games.rows).rewards[0, 0]
import numba, os
assert (numba.njit(own := lambda: 0) is own) == ("NUMBA_DISABLE_JIT" in os.environ)
print(reward, "cached" if loops_for(games.game).write_results.stats.cache_hits else "compiled")
"""
ONE_FUNCTION = """
from zoobreak.envs.engine.compiler import compiled
@compiled
def double(x):
    return 2 * x
"""


@pytest.fixture
def install(tmp_path):
    unused = shutil.ignore_patterns("__pycache__", "agents", "train", "configs")
    shutil.copytree(Path(zoobreak.__file__).parent, tmp_path / "zoobreak", ignore=unused)
    shutil.copy(pig.__file__, tmp_path)
    return tmp_path


def pay(install, processes=1, **variables):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    running = [
        subprocess.Popen(
            [sys.executable, "-c", PAY],
            cwd=install,
            env=inherited | {"XDG_CACHE_HOME": str(install / "home")} | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(processes)
    ]
    outputs = [process.communicate()[0].split() for process in running]
    assert [process.returncode for process in running] == [0] * processes
    return outputs


@pytest.mark.slow
def test_cold_processes_share_one_cache_which_an_edited_rule_outdates(install):
    assert [reward for reward, _ in pay(install, processes=2)] == ["-1.0"] * 2
    assert pay(install) == [["-1.0", "cached"]]
    assert not list((install / "zoobreak").rglob("*.nb?"))  # Uninstalling would leave them.
    rules = install / "pig.py"
    rules.write_text(rules.read_text().replace("[s.offender] = -1", "[s.offender] = -25"))
    assert pay(install) == [["-25.0", "compiled"]]


def test_a_read_only_install_with_no_writable_home(install):
    # Permission bits do not stop root, but nobody can make a folder where a file lies.
    for folder in [path for path in install.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    home = install / "home"
    home.touch()
    before = set(install.rglob("*"))
    assert pay(install, HOME=str(home), XDG_CACHE_HOME=str(home)) == [["-1.0", "compiled"]]
    assert set(install.rglob("*")) == before


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[: len(b) // 2], flip_a_bit])
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, suffix, damage):
    def comes_from_cache():
        double = runpy.run_path(str(source), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = tmp_path / "doubling.py"
    source.write_text(ONE_FUNCTION)
    assert not comes_from_cache()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [comes_from_cache(), comes_from_cache()] == [False, True]


@pytest.mark.parametrize(
    "gone",
    ["FunctionCache", "IndexDataCacheFile", "Cache._index_key", "IndexDataCacheFile._load_data"],
)
def test_a_change_in_numbas_private_classes_costs_only_the_cache(tmp_path, monkeypatch, gone):
    monkeypatch.delattr(f"numba.core.caching.{gone}")
    monkeypatch.delitem(sys.modules, "zoobreak.envs.engine.cache")
    monkeypatch.delattr(envs.engine, "cache")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = tmp_path / "doubling.py"
    source.write_text(ONE_FUNCTION)
    assert runpy.run_path(str(source), run_name=__name__)["double"](21) == 42
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.mark.parametrize(
    ("module", "name", "value", "loop"),
    [
        (envs.pingvasion.rules, "FORFEIT_MARGIN", -151, "write_results"),
        (envs.pingvasion.rules, "VALUE", envs.pingvasion.cards.VALUE[::-1], "step"),
        (envs.pingvasion.rules, "_strike_off", envs.pingvasion.rules.neighbour, "step"),
        (envs.pingvasion.observation, "TEN", 11, "observe"),
        (envs.pingvasion.past, "_MAX_HEAT", 2.0, "resample"),
        (envs.engine.rng, "_FRACTION_BITS", 52, "deal"),
    ],
)
def test_all_that_a_loop_uses_is_in_its_fingerprint(monkeypatch, module, name, value, loop):
    function = getattr(loops_for(envs.pingvasion.GAME), loop)
    before = fingerprint(function)
    monkeypatch.setattr(module, name, value)
    assert fingerprint(function) != before


USES_A_CLASS = """
from functools import cached_property, partial, wraps

def doubled(function):
    @wraps(function)
    def wrapper():
        return 2 * function()
    return wrapper

class Base:
    SIZES = {"small": 1}
    def inherited(self): return 1

class Emitter(Base):
    def plain(self, *, flag=1): return self.inherited() + LIMIT
    @staticmethod
    def static(a, b): return a - b
    @property
    def rows(self): return 1
    @cached_property
    def columns(self): return 1

class Other:
    def __repr__(self): return "other"
    def scale(self): return 1

@doubled
def decorated(): return 1

LIMIT, OTHER, BOUND = 1, Other(), partial(max, 1)

def loop():
    return Emitter(), OTHER, BOUND, decorated()
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((f"{name}(self): return 1", f"{name}(self): return 3") for name in ("inherited", "rows")),
        *((f"{name}(self): return 1", f"{name}(self): return 3") for name in ("columns", "scale")),
        ("+ LIMIT", "- LIMIT"),
        ("BOUND = 1", "BOUND = 3"),
        ("flag=1", "flag=3"),
        ('"small": 1', '"small": 3'),
        ("(a, b): return a - b", "(b, a): return b - a"),
        ("max, 1", "max, 3"),
        ("2 * function", "3 * function"),
        ("decorated(): return 1", "decorated(): return 3"),
    ],
)
def test_the_code_of_classes_and_wrappers_is_in_the_fingerprint(old, new):
    def of(source):
        exec(source, namespace := {"__name__": "mine"})
        return fingerprint(namespace["loop"])

    assert of(USES_A_CLASS) == of(USES_A_CLASS) != of(USES_A_CLASS.replace(old, new))


def test_the_product_of_matrices_depends_on_the_class_that_emits_it(monkeypatch):
    before = fingerprint(product.multiply)
    monkeypatch.setattr(product._Matrix, "load", product._Matrix.load_repeated)
    assert fingerprint(product.multiply) != before


def test_turning_numba_off_holds_for_the_users_code_alone(install):
    assert pay(install, NUMBA_DISABLE_JIT="1") == [["-1.0", "compiled"]]
