import sys

import pytest

from zoobreak import agents
from zoobreak.envs import InputError
from zoobreak.envs.inputs.factories import import_factory, is_factory, split_settings


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder, last on the path as under the `zoobreak` command."""
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in repr(getattr(module, "__spec__", None)):
            del sys.modules[name]


def test_settings_get_their_types():
    head, settings = split_settings("mine:build,heads=4, rate=1e-3,tied=True,tiles=8,6,3,3")
    assert head == "mine:build"
    assert settings == {"heads": 4, "rate": 0.001, "tied": True, "tiles": "8,6,3,3"}


def test_a_path_with_a_drive_is_no_factory():
    assert not any(map(is_factory, [r"C:\runs\x", "C:/runs/x", "runs/a:b", "mine"]))
    assert all(map(is_factory, ["m:build", " package.mine:build "]))


def test_a_users_module_is_found_behind_our_package_of_that_name(project):
    for name in ("zoobreak", "train"):  # Another copy of ours is not the user's.
        (project / "installed" / name).mkdir(parents=True)
        (project / "installed" / name / "__init__.py").touch()
    sys.path.insert(-1, str(project / "installed"))
    (project / "train.py").write_text("def build(): return 'train'")
    (project / "agents").mkdir()
    (project / "agents" / "mine.py").write_text("def build(): return 'mine'")
    assert import_factory("train:build", "agent")() == "train"
    assert import_factory("agents.mine:build", "agent")() == "mine"
    assert import_factory("agents.loading:load", "agent") is agents.load
    assert sys.modules["agents"] is agents


def test_a_script_that_exits_when_imported_is_an_input_error(project):
    (project / "my_script.py").write_text("raise SystemExit(2)")
    with pytest.raises(InputError, match=r"network my_script:build: SystemExit.*py, line 1"):
        import_factory("my_script:build", "network")
