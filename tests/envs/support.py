"""What the tests of the environments share."""

from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from zoobreak import envs
from zoobreak.envs.engine import registry

DATA = Path(__file__).parents[1] / "data"
GAMES = list(registry.GAMES)
SHIPPED = [name for name in GAMES if name != "pig"]  # with pages and recorded games
VIEWS = ["aec", "parallel", "single", "vector", "batch"]
TASKS = [
    *[(name, {}) for name in GAMES],
    *[("voila_lours", {"num_players": n}) for n in (1, 2, 3)],
    *[("voila_lours", {"num_players": n, "mode": "competitive"}) for n in (2, 3, 4)],
    ("voila_lours", {"tokens": 3}),
    *[("pingvasion", {"num_players": n}) for n in (2, 3, 5)],
    ("pingvasion", {"reward": "margin", "table_points": True}),
]
COPIES = np.tile([1, 1, 2, 3, 4, 3, 2, 1, 1], 5)
seeds = st.integers(0, 2**64 - 1)


def task_id(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else None


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


@st.composite
def voila_tasks(draw):
    mode = draw(st.sampled_from(["cooperative", "competitive"]))
    tokens, ring = draw(st.integers(2, 12)), draw(st.integers(4, 20))
    cuts = sorted(draw(st.integers(0, ring)) for _ in range(3))
    return "voila_lours", {
        "mode": mode,
        "num_players": draw(st.integers(1 if mode == "cooperative" else 2, 4)),
        "tokens": tokens,
        "paws": draw(st.integers(1, tokens - 1)),
        "tiles": np.diff([0, *cuts, ring]).tolist(),
        "last_chance_turns": draw(st.integers(1, 9)),
    }


@st.composite
def pingvasion_tasks(draw):
    players, rounds = draw(st.integers(2, 5)), draw(st.integers(1, 8))
    return "pingvasion", {
        "num_players": players,
        "rounds": rounds,
        "zones": draw(st.integers(-(-players * (2 + 2 * rounds) // 18), 5)),
        "kamikaze_threshold": draw(st.integers(4, 10)),
        "table_points": draw(st.booleans()),
        "reward": draw(st.sampled_from(["win", "margin"])),
    }


default_tasks = st.sampled_from([(name, registry.GAMES[name].options().plain()) for name in GAMES])
tasks = voila_tasks() | pingvasion_tasks() | default_tasks


def pick(mask, generator):
    """A legal action for a mask, or for each of a batch."""
    return (mask * (1 + generator.random(mask.shape))).argmax(axis=-1)


def counts(cards):
    """How often each card occurs. Negative numbers stand for no card."""
    cards = np.ravel(cards)
    return np.bincount(cards[cards >= 0], minlength=45)


def is_over(env):
    return all(env.terminations.values())


def positions(env, seed, choose=pick):
    """Plays an AEC game on from where it stands, and yields each position, the last one too."""
    generator = np.random.default_rng(seed)
    while not is_over(env):
        yield env
        env.step(choose(env.last()[0]["action_mask"], generator))
    yield env


def finish(env, seed=0):
    for _ in positions(env, seed):
        pass
    return env


def started(game, seed=0, chance=None, **arguments):
    env = envs.make(game, **arguments)
    env.reset(seed=seed, options={"chance": chance})
    return env


def build(view, game, **arguments):
    if view in ("batch", "vector"):
        arguments.setdefault("num_envs", 3)
    return getattr(envs, "make" if view == "aec" else f"make_{view}")(game, **arguments)


class Driver:
    """Plays any view by legal actions, game after game, and keeps its latest output."""

    def __init__(self, view, env, seed=0):
        self.view, self.env = view, env
        self.generator = np.random.default_rng(0)
        self._keep(env.reset(seed=seed))

    def legal(self):
        if self.view == "parallel":
            return {a: pick(o["action_mask"], self.generator) for a, o in self.output[0].items()}
        if self.view == "batch":
            return pick(self.output["action_mask"], self.generator)
        return pick(self.output[0 if self.view == "aec" else -1]["action_mask"], self.generator)

    def ended(self):
        if self.view == "single":
            return len(self.output) == 5 and self.output[2]
        if self.view == "aec":
            return is_over(self.env)
        return self.view == "parallel" and not self.env.agents

    def run(self, steps):
        outputs = []
        for _ in range(steps):
            self._keep(self.env.reset() if self.ended() else self.env.step(self.legal()))
            outputs.append(self.output)
        return outputs

    def _keep(self, output):
        if self.view == "aec":
            output = self.env.last()
        self.output = vars(output) if self.view == "batch" else output


class Counter:
    """An agent with memory: at its nth decision of a game it takes its nth legal action."""

    def initial_state(self, n):
        return np.zeros(n, int)

    def step(self, observation, state):
        probabilities = np.zeros(observation["action_mask"].shape)
        for row, mask in enumerate(observation["action_mask"]):
            legal = np.flatnonzero(mask)
            probabilities[row, legal[state[row] % len(legal)]] = 1
        return probabilities, state + 1
