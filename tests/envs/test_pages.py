"""The tables on each game's page say what the code does."""

import ast
import re

import pytest

from tests.envs.support import DATA, SHIPPED
from zoobreak.envs.engine.registry import GAMES


def section(name, title):
    page = (DATA.parents[1] / "docs" / f"{name}.md").read_text(encoding="utf-8")
    return page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def rows(text):
    lines = [line for line in text.splitlines() if line.startswith("| `")]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def expected_rows(layout):
    return [
        [field.name, f"{at.start}:{at.stop}", " × ".join(map(str, field.shape or [1]))]
        for field, at in zip(layout.fields, layout.slices.values(), strict=True)
    ]


@pytest.mark.parametrize("name", SHIPPED)
def test_the_table_of_the_observation(name):
    layout, text = GAMES[name].layout(False), section(name, "Observation")
    assert [row[:3] for row in rows(text)] == expected_rows(layout)
    assert re.findall(r"(\d+) floats", text) == [str(layout.size)]


def test_the_state_is_its_table_and_then_the_end_of_the_observation():
    assert GAMES["voila_lours"].state_layout is GAMES["voila_lours"].layout(False)
    state, text = GAMES["pingvasion"].state_layout, section("pingvasion", "State")
    observed, own = GAMES["pingvasion"].layout(False), len(rows(text))
    assert [row[:3] for row in rows(text)] == expected_rows(state)[:own]
    assert state.fields[own:] == observed.fields[list(observed.slices).index("shown") :]
    assert f"{state.size} floats" in text and f"{state.slices['shown'].start}:{state.size}" in text


def test_the_table_of_the_history():
    game = GAMES["pingvasion"]
    whole, usual = game.layout(True), len(game.layout(False).fields)
    assert [row[:3] for row in rows(section("pingvasion", "History"))] == expected_rows(whole)[
        usual:
    ]
    assert f"{whole.size} floats" in section("pingvasion", "History")


@pytest.mark.parametrize("name", SHIPPED)
def test_the_table_of_options(name):
    stated = {row[0]: ast.literal_eval(row[1]) for row in rows(section(name, "Options"))}
    assert stated == dict(GAMES[name].options())
