import numpy as np

from zoobreak import envs

TASKS = [
    ("voila_lours", {}),
    ("voila_lours", {"num_players": 1, "tokens": 2, "tiles": (1, 1, 1, 1)}),
    ("voila_lours", {"mode": "competitive", "num_players": 4, "tokens": 12, "paws": 5}),
    ("pingvasion", {"num_players": 2}),
    ("pingvasion", {"num_players": 5, "table_points": True, "kamikaze_threshold": 4}),
    ("pingvasion", {"num_players": 3, "rounds": 2, "zones": 1, "reward": "margin"}),
]


def some_positions(game, rules, steps=130):
    """A batch from all through random games."""
    batch, generator = envs.make_batch(game, 4, seed=0, **rules), np.random.default_rng(0)
    seen = [batch.reset()]
    for _ in range(steps):
        masks = seen[-1].action_mask
        seen.append(batch.step((generator.random(masks.shape) * masks).argmax(axis=1)))
    return {
        key: np.concatenate([getattr(step, key) for step in seen])
        for key in ("observation", "action_mask")
    }
