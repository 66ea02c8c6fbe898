"""Games of random play to look at."""

from tests.envs.support import GAMES, Counter, finish, positions, started

TASKS = [
    *((name, {}) for name in GAMES),
    *(("voila_lours", {"num_players": players}) for players in (1, 2, 3)),
    ("voila_lours", {"mode": "competitive", "tokens": 12, "paws": 3}),
    ("voila_lours", {"mode": "competitive", "num_players": 2, "last_chance_turns": 1}),
    ("voila_lours", {"tiles": (1, 1, 0, 2), "tokens": 2}),
    *(("pingvasion", {"num_players": players}) for players in (2, 3, 5)),
    ("pingvasion", {"num_players": 2, "zones": 1, "rounds": 3, "kamikaze_threshold": 10}),
    ("pingvasion", {"num_players": 2, "zones": 2, "table_points": True, "reward": "margin"}),
]


def random_play(game, seed=0, **rules):
    """Yields one environment in each position, the last one too."""
    return positions(started(game, seed, **rules), seed)


def random_record(game, seed=0, **rules):
    return finish(started(game, seed, **rules), seed).record()


def build(game, rules, note=""):
    """An agent whose name can hold any text."""
    return Counter()
