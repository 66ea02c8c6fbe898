"""Exports logged games to Minari, and reads them back with Minari's own loader.

python minari_export.py [games.npz [zoobreak/games-v0]]
"""

import sys

import minari
import numpy as np
from gymnasium.spaces import Box, Discrete
from minari.data_collector import EpisodeBuffer

from zoobreak.train.selfplay import Batch, Rollouts


def chains(log):
    """Yields the rows of each episode: the decisions of one seat or team in one game."""
    for first in np.setdiff1d(np.arange(len(log)), log.next):
        rows = [first]
        while log.next[rows[-1]] >= 0:
            rows.append(log.next[rows[-1]])
        yield rows


def episode(log, rows):
    def padded(array):
        """Minari wants one more of these than actions. Nothing follows the end, so it is zeros."""
        return np.concatenate([array[rows], np.zeros_like(array[:1])])

    return EpisodeBuffer(
        observations=padded(log.observation),
        actions=log.action[rows],
        rewards=log.reward[rows],
        terminations=log.next[rows] < 0,
        truncations=np.zeros(len(rows), bool),
        infos={"action_mask": padded(log.action_mask), "log_prob": padded(log.log_prob)},
    )


def export(log, name):
    origin = log.origin
    minari.create_dataset_from_buffers(
        name,
        [episode(log, rows) for rows in chains(log)],
        observation_space=Box(-np.inf, np.inf, log.observation.shape[1:]),
        action_space=Discrete(log.action_mask.shape[1]),
        description=f"Logged games of Zoobreak: {origin}. Row t of infos belongs to action t.",
    )


def main(path=None, name="zoobreak/games-v0"):
    if path:
        log = Batch.load(path)
    else:
        rollouts = Rollouts("voila_lours", 200, seed=0, chain="team", num_players=2)
        log = rollouts.collect("scripted", epsilon=0.2)
    export(log, name)

    dataset = minari.load_dataset(name)
    for loaded, rows in zip(dataset.iterate_episodes(), chains(log), strict=True):
        np.testing.assert_array_equal(loaded.observations[:-1], log.observation[rows])
        np.testing.assert_array_equal(loaded.actions, log.action[rows])
        np.testing.assert_array_equal(loaded.rewards, log.reward[rows])
        for key in ("action_mask", "log_prob"):
            np.testing.assert_array_equal(loaded.infos[key][:-1], getattr(log, key)[rows])
    print(f"{name}: {dataset.total_episodes:,} episodes of {dataset.total_steps:,} decisions")


if __name__ == "__main__":
    main(*sys.argv[1:])
