import pytest

from tests.train.figures import figures  # noqa: F401
from tests.train.sweeps.conftest import done  # noqa: F401
from zoobreak.train import benchmark
from zoobreak.train.tracks import plot
from zoobreak.train.tracks.track import find_tracks


@pytest.fixture
def quick(monkeypatch, done):  # noqa: F811
    """The real tracks, with fewer games for each score."""

    def shortened(names):
        return [track.model_copy(update={"eval_games": 80}) for track in find_tracks(names)]

    monkeypatch.setattr(benchmark, "find_tracks", shortened)
    monkeypatch.setattr(
        "zoobreak.train.tracks.track._CURVES", {"curve_points": 1, "curve_games": 10}
    )
    return done


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr(plot, "tracks_picture", lambda *_: b"")
