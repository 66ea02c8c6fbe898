import copy
import io
import subprocess
import sys
import types

import gymnasium
import numpy as np
import pytest
from PIL import Image

from tests.envs.display.games import TASKS, random_play
from tests.envs.support import task_id
from zoobreak import envs
from zoobreak.envs.engine.registry import GAMES


@pytest.mark.parametrize(
    ("game", "rules"), [task for task in TASKS if GAMES[task[0]].has_pictures], ids=task_id
)
def test_frames_have_one_size_and_show_every_step(game, rules):
    scenes = []
    for env in random_play(game, render_mode="rgb_array", **rules):
        scenes.append(env.games.game.drawing.scene(env.games.position(), None))
    frame = env.render()
    height, width, colours = frame.shape
    assert (frame.dtype, height % 16, width % 16, colours) == (np.uint8, 0, 0, 3)
    assert {scene.size for scene in scenes} == {(width, height)}
    assert len({tuple(scene.stamps) for scene in scenes}) == len(scenes)
    for sprite, left, top in {stamp for scene in scenes for stamp in scene.stamps}:
        assert 0 <= left <= width - sprite.image.width
        assert 0 <= top <= height - sprite.image.height


@pytest.mark.parametrize("players", [2, 3, 5])
def test_a_seats_picture_and_text_hold_nothing_that_it_does_not_know(players):
    for step, env in enumerate(random_play("pingvasion", players, num_players=players)):
        game, seat = env.games.game, step // 2 % players
        real, other = env.games.position(), env.resample(seat, step).games.position()
        assert game.text(real, seat) == game.text(other, seat)
        assert game.drawing.scene(real, seat).stamps == game.drawing.scene(other, seat).stamps
        if step == 20:
            assert np.array_equal(*(game.drawing.scene(s, seat).pixels() for s in (real, other)))
            assert not np.array_equal(
                *(game.drawing.scene(s, None).pixels() for s in (real, other))
            )
            assert game.text(real, None) != game.text(other, None)


@pytest.mark.parametrize("game", ["voila_lours", "pingvasion"])
def test_a_forfeit_is_shown(game):
    env = envs.make(game, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    with pytest.warns(UserWarning, match="illegal"):
        env.step(env.last()[0]["action_mask"].argmin())
    assert env.render().shape == before.shape
    assert not np.array_equal(env.render(), before)
    assert "player_0 forfeits" in env.games.game.text(env.games.position(), 1)


def test_a_notebook_gets_the_picture_and_a_frame_is_the_callers_own():
    env = envs.make("voila_lours", render_mode="rgb_array")
    assert env._repr_png_() is None
    env.reset(seed=0)
    shown = np.array(Image.open(io.BytesIO(env._repr_png_())))
    env.render()[:] = 0
    assert np.array_equal(shown, env.render())


def test_text_and_play_import_nothing_for_pictures():
    code = (
        "import sys, envs; env = envs.make('pingvasion', render_mode='ansi'); env.reset();"
        "env.render(); print({'PIL', 'pygame', 'matplotlib', 'zoobreak.envs.art'}"
        " & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_record_video(tmp_path):
    pytest.importorskip("moviepy", reason="Gymnasium's RecordVideo needs moviepy")
    env = envs.make_single("voila_lours", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    info, over = env.reset(seed=0)[1], False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    env.close()
    from moviepy import VideoFileClip

    with VideoFileClip(next((tmp_path / "videos").glob("*.mp4"))) as video:
        assert tuple(video.size) == env.unwrapped.render().shape[1::-1]


def test_gymnasiums_frame_collector_gets_a_frame_for_each_step():
    env = gymnasium.make("zoobreak/pingvasion-v0", render_mode="rgb_array_list", rounds=1)
    info = env.reset(seed=0)[1]
    env.step(info["action_mask"].argmax())
    first, second = env.render()
    assert first.shape == second.shape
    assert not np.array_equal(first, second)


@pytest.fixture
def windowed(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("zoobreak.envs.views.base.RENDER_FPS", 0)
    made = [envs.make(game, render_mode="human") for game in ("voila_lours", "pingvasion")]
    for env in made:
        env.reset(seed=0)
    yield made
    for env in made:
        env.close()


def test_plain_pygame_gets_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", types.ModuleType("pygame"))
    with pytest.raises(RuntimeError, match="pip uninstall -y pygame pygame-ce"):
        envs.make("voila_lours", render_mode="human").reset()


def window_pixels(env):
    import pygame

    return pygame.surfarray.array3d(env._window._window.get_surface()).swapaxes(0, 1)


def test_each_environment_has_its_own_window(windowed):
    first, second = windowed
    first.close()
    before = window_pixels(second)
    second.step(second.last()[0]["action_mask"].argmax())
    after = window_pixels(second)
    assert not np.array_equal(before, after)
    expected = Image.open(io.BytesIO(second._repr_png_())).resize(after.shape[1::-1])
    assert np.abs(np.array(expected, int) - after).mean() < 8  # It is scaled to the desktop.
    assert copy.deepcopy(second)._window is None


def test_play_goes_on_after_the_user_closes_the_window(windowed):
    import pygame

    first, second = windowed
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=first._window._window))
    for env in (second, first, first):
        assert env.render() is None
    assert first._window._window is None
    assert second._window._window is not None
