import base64
import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.envs.display.games import random_record
from tests.train.replays.browser import Browser
from zoobreak import agents, envs
from zoobreak.train.replay import replay

ROWS = "[...document.querySelectorAll('#moves tr')].map(r => [...r.cells].map(c => c.textContent))"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def record():
    return random_record("pingvasion", num_players=5)


@pytest.fixture(scope="module")
def page(record, tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "cinq joueurs é.html"
    replay(record, "random", html=path)
    return path


def at_step(record, step):
    return envs.replay(record | {"actions": record["actions"][:step]})


def assert_shows(browser, record, step, viewer):
    assert browser.text("counter") == f"Step {step} of {len(record['actions'])}"
    url = browser.value("document.getElementById('board').toDataURL()")
    shown = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")
    games = at_step(record, step).games
    expected = games.game.drawing.scene(games.position(), viewer).pixels()
    assert np.abs(np.array(shown, int) - expected).max() <= 4  # Blending rounds differently.


def test_a_five_player_page_is_small(page):
    assert page.stat().st_size < 2_000_000


def test_the_page_loads_nothing_and_has_no_errors(browser, page):
    browser.open(page)
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in urls if not url.startswith("data:")] == [page.as_uri()]
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")


def test_keys_buttons_and_slider_step(browser, page, record):
    last = len(record["actions"])
    browser.open(page)
    browser.press("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert_shows(browser, record, 2, None)
    browser.press("End", "ArrowRight")
    assert_shows(browser, record, last, None)
    browser.click("slider", 0.5)
    middle = browser.value("slider.valueAsNumber")
    assert abs(middle - last / 2) <= 1
    browser.press("ArrowRight")  # The slider has the focus, and must not step as well.
    assert_shows(browser, record, middle + 1, None)
    browser.press("Home")
    for button in ("next", "next", "previous"):
        browser.click(button)
    assert browser.text("counter") == f"Step 1 of {last}"


def test_play_runs_to_the_end_and_stops(browser, page, record):
    browser.open(page)
    browser.press("End", "ArrowLeft", " ")
    browser.value("new Promise(done => setInterval(() => timer || done(), 20))")
    assert browser.text("mover") == "The game is over"
    assert browser.text("run") == "Play"


def test_a_seats_view_hides_the_others_cards_and_choices(browser, page, record):
    browser.open(page)
    browser.press("ArrowRight")
    games = at_step(record, 0).games
    card = games.game.action_name(games.position(), record["actions"][0]).removeprefix("pass ")
    assert browser.text("events") == f"player_0 passes {card}."
    browser.press("v")
    assert_shows(browser, record, 1, 0)
    assert browser.value(ROWS) == []
    browser.value("view.focus()")
    browser.press("ArrowDown")
    assert_shows(browser, record, 1, 1)
    assert browser.text("events") == "player_0 passes a card to the left."
    legal = at_step(record, 1).last()[0]["action_mask"].sum()
    assert [row[1] for row in browser.value(ROWS)] == ["Agent"] + [f"{1 / legal:.1%}"] * legal


def test_probabilities_and_exact_costs(browser, tmp_path):
    record = random_record("voila_lours", num_players=1)
    replay(record, "novice", html=tmp_path / "page.html", seat=0)
    browser.open(tmp_path / "page.html")
    assert browser.value("view.selectedOptions[0].text") == "player_0"
    assert browser.value(ROWS)[1] == ["flip a token", "100.0%", "0.9826", "0.0000"]  # best play
    agent = agents.load("novice", "voila_lours", num_players=1)
    best = agents.load("optimal", "voila_lours", num_players=1)
    for step in range(1, 6):
        browser.press("ArrowRight")
        env = at_step(record, step)
        observation, legal = env.last()[0], env.last()[0]["action_mask"] > 0
        values = best.action_values(observation)[legal]
        rows = browser.value(ROWS)[1:]
        chances = [float(row[1].rstrip("%")) / 100 for row in rows]
        assert chances == pytest.approx(agent.probabilities(observation)[legal], abs=1e-3)
        assert [float(row[3]) for row in rows] == pytest.approx(values.max() - values, abs=1e-4)
        played = env.games.game.action_name(env.games.position(), record["actions"][step])
        assert browser.value("document.querySelector('.played td').textContent") == played


def test_an_agents_name_stays_text(browser, tmp_path):
    name = "tests.envs.display.games:build,note=</script><b id='x'>&amp; <!-- \"STORY_AS_JSON é"
    replay(random_record("pingvasion", rounds=1), name, html=tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert name in browser.text("note")
    assert browser.value("document.querySelectorAll('b').length") == 0
