"""Papers cite the named agents, so their play is pinned. A better agent gets a new name."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from tests.agents.positions import TASKS, some_positions
from zoobreak import agents

PINNED = Path(__file__).parent.parent / "data" / "frozen_agents.json"
NAMES = ["novice", "scripted", "search"]


def choices(name, game, rules):
    batch = some_positions(game, rules)
    batch = {key: rows[:: 43 if name == "search" else 3] for key, rows in batch.items()}
    actions = agents.load(name, game, **rules).probabilities(batch).argmax(axis=1)
    return hashlib.sha256(actions.astype(np.uint8).tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("name", NAMES)
def test_a_named_agent_plays_as_released(name):
    assert [choices(name, *task) for task in TASKS] == json.loads(PINNED.read_text())[name]


def test_the_shipped_weights_are_as_released():
    files = sorted((Path(agents.__file__).parent / "weights").glob("*.safetensors"))
    hashes = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert hashes == json.loads(PINNED.read_text())["pretrained"]
