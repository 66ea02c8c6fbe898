import pytest


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    folder = tmp_path / "tablés of mine"
    monkeypatch.setenv("ZOOBREAK_CACHE_DIR", str(folder))
    return folder
