"""Playing whole games with the network, and keeping its decisions."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from agents.networks.network import Network
from envs.engine.actions import decision_uniforms, forced_actions
from envs.engine.batch import GameBatch, Results
from envs.engine.compiler import compiled
from envs.engine.game import Array, Game, Options
from envs.engine.seating import LEARNER, SeatedAgents, Watcher


class Decisions(NamedTuple):
    """The learner's decisions, in the order in which they were made."""

    games: Array
    seats: Array
    features: Array
    secrets: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array


class Stopwatch:
    """Seconds spent on each kind of work."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()

    @contextmanager
    def timing(self, work: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[work] += time.perf_counter() - start  # type: ignore[assignment]


class Arena:
    """A batch of games. Rollout `i` plays each one's episode `i`, and so needs no other state.

    The games take `opponents` in turn. Against an agent the learner has one seat, and against
    None all of them.
    """

    def __init__(
        self, game: Game, options: Options, size: int, seed: int, opponents: Sequence[Any]
    ) -> None:
        self._games = GameBatch(game, options, size)
        self._games.seed(seed)
        self._seated = SeatedAgents(
            self._games, [agent for agent in opponents if agent is not None]
        )
        fixed = np.array([agent is not None for agent in opponents])
        self._kinds = np.where(fixed, fixed.cumsum() - 1, LEARNER)

    def play(
        self,
        episode: int,
        network: Network,
        secret_critic: bool,
        stopwatch: Stopwatch,
        watcher: Watcher | None = None,
    ) -> tuple[Decisions, Results]:
        games, rows = self._games, self._games.rows
        made: list[Decisions] = []
        with stopwatch.timing("games"):
            self._deal(episode)
        over = games.field("over")
        while True:
            with stopwatch.timing("games"):
                if self._seated.agents:
                    self._seated.play(rows, watcher)
                rows = rows[~over[rows]]
                if not len(rows):
                    return _joined(made), games.results(games.rows)
                observations, masks = games.observe(rows)
                actions, free = forced_actions(masks)  # Only a free choice teaches.
            if len(free):
                with stopwatch.timing("inference"):
                    if len(free) < len(rows):
                        observations, masks = observations[free], masks[free]
                    made.append(
                        self._decide(network, rows[free], observations, masks, secret_critic)
                    )
                    actions[free] = made[-1].actions
            with stopwatch.timing("games"):
                games.step(rows, actions)

    def _deal(self, episode: int) -> None:
        games, lineups = self._games, self._seated.lineups
        turns, kinds = np.divmod(games.rows + episode, len(self._kinds))
        lineups[:] = self._kinds[kinds, None]
        lineups[games.rows, turns % lineups.shape[1]] = LEARNER
        games.episodes[:] = episode
        self._seated.deal(games.rows)

    def _decide(
        self, network: Network, rows: Array, observations: Array, masks: Array, secret_critic: bool
    ) -> Decisions:
        games, device = self._games, next(network.parameters()).device
        features, secrets = network.features(observations), network.secrets(games.states, rows)
        secrets *= secret_critic
        with torch.inference_mode():
            logits, summary = network(torch.from_numpy(features).to(device))
            values = network.value(summary, torch.from_numpy(secrets).to(device)).cpu().numpy()
        uniforms = decision_uniforms(games.field("key")[rows], games.field("steps")[rows])
        actions, log_probs = _sample(logits.cpu().numpy(), masks, uniforms)
        seats = games.field("seat")[rows]
        return Decisions(rows, seats, features, secrets, masks, actions, log_probs, values)


def _joined(made: list[Decisions]) -> Decisions:
    columns = (
        zip(*made, strict=True) if made else [[np.zeros(0, np.int64)]] * len(Decisions._fields)
    )
    return Decisions(*map(np.concatenate, columns))


@compiled
def _sample(logits: Array, masks: Array, uniforms: Array) -> tuple[Array, Array]:
    """Actions and their log-probabilities. Works on the legal actions alone, which are few."""
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    legal, weights = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1])
    for row in range(len(masks)):
        count, highest, total = 0, -np.inf, 0.0
        for action in range(masks.shape[1]):
            legal[count] = action
            count += masks[row, action]
        for i in range(count):
            highest = max(highest, logits[row, legal[i]])
        for i in range(count):
            total += np.exp(logits[row, legal[i]] - highest)
            weights[i] = total
        pick = 0
        while pick < count - 1 and weights[pick] <= uniforms[row] * total:
            pick += 1
        actions[row] = legal[pick]
        log_probs[row] = logits[row, legal[pick]] - highest - np.log(total)
    return actions, log_probs
