"""Games of random play to look at."""

import numpy as np

import envs

TASKS = [
    *(("voila_lours", {"num_players": players}) for players in (1, 2, 3, 4)),
    ("voila_lours", {"mode": "competitive", "tokens": 12, "paws": 3}),
    ("voila_lours", {"mode": "competitive", "num_players": 2, "last_chance_turns": 1}),
    ("voila_lours", {"tiles": (1, 1, 0, 2), "tokens": 2}),
    *(("pingvasion", {"num_players": players}) for players in (2, 3, 4, 5)),
    ("pingvasion", {"num_players": 2, "zones": 1, "rounds": 3, "kamikaze_threshold": 10}),
    ("pingvasion", {"num_players": 2, "zones": 2, "table_points": True, "reward": "margin"}),
]


def task_id(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else value


def random_play(game, seed=0, **rules):
    """Yields one environment in each position, the last one too."""
    env, generator = envs.make(game, **rules), np.random.default_rng(seed)
    env.reset(seed=seed)
    yield env
    while not env.last()[2]:
        env.step(generator.choice(np.flatnonzero(env.last()[0]["action_mask"])))
        yield env


def random_record(game, seed=0, **rules):
    *_, env = random_play(game, seed, **rules)
    return env.record()


class Counting:
    """An agent with memory: at its seat's n-th decision it takes the n-th legal action."""

    def initial_state(self, n):
        return np.zeros(n, int)

    def step(self, observation, state):
        probabilities = np.zeros(observation["action_mask"].shape)
        for row, mask in enumerate(observation["action_mask"]):
            legal = np.flatnonzero(mask)
            probabilities[row, legal[state[row] % len(legal)]] = 1
        return probabilities, state + 1


def build(game, rules, note=""):
    return Counting()
