"""Each limit in the table of docs/files.md is the one that the program holds."""

import re
from pathlib import Path

import pytest

from zoobreak import agents, envs
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.train.ppo import resume, run
from zoobreak.train.sweep import sweep
from zoobreak.train.tournament import tournament

PAGE = (Path(__file__).parents[1] / "docs" / "files.md").read_text(encoding="utf-8")
LIMITS = dict(re.findall(r"^\| (.+) \| ([\d,]+) \|$", PAGE.partition("## Limits")[2], re.MULTILINE))
GAME = "pingvasion"


def sized(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)  # sparse, so it takes no room
    return name


def with_text(text):
    Path("input.yaml").write_text(text)
    return "input.yaml"


def resume_from_checkpoint(size):
    Path("config.yaml").write_text(f"game: {GAME}\nthreads: 1\n")
    sized("checkpoint.safetensors", size)
    resume(".", progress=False)


#: For each row, a request of the given size.
REQUESTS = {
    "Bytes in a config or a record": lambda n: envs.replay(sized("game.json", n)),
    "Bytes in a stored evaluation": lambda n: agents.read_evaluation(sized("result.json", n)),
    "Bytes in a policy file": lambda n: agents.load(sized("a.safetensors", n), GAME),
    "Bytes in a checkpoint": resume_from_checkpoint,
    "Levels of nesting in JSON or YAML": lambda n: read_yaml(with_text("[" * n + "]" * n)),
    "Values in YAML, with aliases expanded": lambda n: read_yaml(with_text(f"[{'1,' * (n - 1)}]")),
    "`num_envs` of an environment": lambda n: envs.make_batch(GAME, n),
    "States that a simulator starts at once": lambda n: envs.make_simulator(GAME).start(n),
    "`threads` of an environment": lambda n: envs.make_batch(GAME, 1, threads=n),
    "`num_envs` of training": lambda n: run(game=GAME, num_envs=n),
    "`width` of a network": lambda n: run(game=GAME, width=n),
    "`depth` of a network": lambda n: run(game=GAME, depth=n),
    "`batch_size` × `width` × `depth`": lambda n: run(
        game=GAME, batch_size=-(-n // 2048), width=2048, depth=1
    ),
    "`opponents` of a run": lambda n: run(game=GAME, opponents=["self"] * n),
    "`variants`": lambda n: envs.make_batch(GAME, 1, variants=[{}] * n),
    "A seed, which may be 0": lambda n: envs.make(GAME).reset(seed=n),
    "`simulations` of `search`": lambda n: agents.load(f"search,simulations={n}", GAME),
    "`simulations` of `expert`, and of an attacker": lambda n: agents.load(
        f"expert,simulations={n}", "pingvasion"
    ),
    "Games in an evaluation": lambda n: agents.evaluate("random", GAME, games=n),
    "Agents in a tournament": lambda n: tournament(["random"] * n, GAME),
    "Runs in a sweep": lambda n: sweep(
        {"tasks": [{"name": "a", "game": GAME}], "seeds": [*range(n)]}, "out"
    ),
}


def test_every_row_is_tried():
    assert set(LIMITS) == set(REQUESTS)


@pytest.mark.parametrize("row", REQUESTS)
def test_one_more_is_refused_in_the_name_of_that_limit(row, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limit = int(LIMITS[row].replace(",", ""))
    with pytest.raises(ValueError, match=rf"(limit|to|most)\D{{1,8}}({limit}|{limit:,})(?!,?\d)"):
        REQUESTS[row](limit + 1)
