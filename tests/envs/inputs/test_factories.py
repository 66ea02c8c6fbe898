import sys

import pytest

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


def test_settings_stay_text_until_their_function_is_known():
    head, settings = split_settings("mine:build,heads=4, rate=1e-3,tag=007,tiles=8,6,3,3")
    assert head == "mine:build"
    assert settings == {"heads": "4", "rate": "1e-3", "tag": "007", "tiles": "8,6,3,3"}


def test_a_path_with_a_drive_is_no_factory():
    assert not any(map(is_factory, [r"C:\runs\x", "C:/runs/x", "runs/a:b", "mine"]))
    assert all(map(is_factory, ["m:build", " package.mine:build "]))


def test_a_script_that_exits_when_imported_is_an_input_error(project):
    (project / "my_script.py").write_text("raise SystemExit(2)")
    with pytest.raises(InputError, match=r"network my_script:build: SystemExit.*py, line 1"):
        import_factory("my_script:build", "network")
