"""Fitted value iteration over exact chance, for cooperative Voilà l'ours.

The network learns the team's expected reward. In each position of its own games, every move is
tried in the simulator, and its outcomes are weighed by their exact chances. The value of the best
move is the target. A small budget goes further by replay: the targets of earlier positions are
worked out again as the network improves, from the moves that were tried then.

To start a method of your own, copy this file.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from zoobreak import envs
from zoobreak.agents.networks import LookaheadAgent, build
from zoobreak.train.methods import Task, Training
from zoobreak.train.selfplay import Muon

FIRST_TILE = 2  # Actions 0 and 1 stop and flip.
MOST_MOVES = 5  # of different effect: four keepers part the ring into five stretches
MOST_KEPT = 1 << 20  # positions for replay, of 250 bytes each
YIELDS = 200  # in a run at most. Each makes a row of the log.


class Expansion(NamedTuple):
    """Some positions, with the moves that were tried in them."""

    positions: envs.States
    tried: NDArray[np.bool_]  # (positions, MOST_MOVES)
    afterstates: envs.States  # one for each move that was tried, before its chance


def train(
    task: Task,
    seed: int,
    network: str = "default",
    width: int = 48,
    depth: int = 2,
    num_envs: PositiveInt | None = None,
    replays: NonNegativeInt | None = None,
    batch_size: PositiveInt = 256,
    learning_rate: PositiveFloat | None = None,
    temperature: NonNegativeFloat = 0.03,
    device: str = "cpu",
    init: str | None = None,
) -> Training:
    """Trains a team's value, for an agent that plans one move ahead.

    Args:
        task: The game, its rules and the budget. Every unforced move that is tried counts.
        network: "default", "mlp", or your own as "module:function". Only its values are used.
        width: Units in a hidden layer of a built-in network.
        depth: Hidden layers of a built-in network.
        num_envs: Games that are played at once. By default, half the budget's square root.
        replays: Further steps on earlier positions, after each step on the new ones. By default
            4 for a budget of up to 200,000 moves, 1 up to 2 million, and else none.
        batch_size: Positions in each of those steps.
        learning_rate: Muon's at the start, from where it falls linearly to 0. By default 0.015
            for a budget of up to 2 million moves, and else 0.006.
        temperature: In training, a move that is worth this much less is played e times less often.
        device: Where torch runs the network.
        init: A policy file, a run folder or "pretrained" to start from.
    """
    sizes: dict[str, Any] = {} if ":" in network else {"width": width, "depth": depth}
    is_small = task.steps <= 2e6
    num_envs = num_envs or min(math.isqrt(task.steps) // 2 + 1, 3072)
    learning_rate = learning_rate or (0.015 if is_small else 0.006)
    if replays is None:
        replays = 4 if task.steps <= 2e5 else int(is_small)

    torch.manual_seed(seed)
    generator = np.random.default_rng(seed)
    module = build(network, task.game, init=init, **sizes, **task.rules).to(device)
    agent = LookaheadAgent(module, task.game, **task.rules)  # It refuses any other kind of game.
    optimizer = Muon(module.parameters(), learning_rate)
    simulator = envs.make_simulator(task.game, seed, variants=task.variants, **task.rules)
    memory = Memory(simulator, min(2 * task.steps, MOST_KEPT) + num_envs if replays else 0)

    def learn(batch: Expansion) -> NDArray[Any]:
        """Takes one step towards the best move's value, and gives the values of all moves."""
        values = np.full(batch.tried.shape, -np.inf, np.float32)
        values[batch.tried] = agent.expected_rewards(batch.afterstates)
        targets = torch.as_tensor(values, device=device).amax(dim=1).clamp(-1, 1)
        loss = torch.nn.functional.mse_loss(agent.values(batch.positions), targets)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        task.log(value_loss=loss)
        return values

    states, used = simulator.start(num_envs), 0
    while used < task.steps:
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - used / task.steps)
        batch, moves = expand(simulator, states)
        values = learn(batch)
        if replays:
            memory.add(batch)
        for _ in range(replays):
            learn(memory.draw(batch_size, generator))

        values[batch.tried] += temperature * generator.gumbel(size=len(batch.afterstates))
        is_chosen = np.arange(MOST_MOVES) == values.argmax(axis=1)[:, None]
        states = simulator.resolve(batch.afterstates[is_chosen[batch.tried]])
        states[states.terminated] = simulator.start(states.terminated.sum())
        before, used = used, used + moves
        if before * YIELDS // task.steps < used * YIELDS // task.steps:
            yield used, agent


def expand(simulator: envs.Simulator, positions: envs.States) -> tuple[Expansion, int]:
    """Tries each move that has an effect of its own. Also gives how many were unforced."""
    legal = positions.action_mask.astype(bool)
    distinct = legal.copy()  # Tiles with no keeper between them have the same effect.
    distinct[:, FIRST_TILE + 1 :] &= ~legal[:, FIRST_TILE:-1]
    rows, actions = np.divmod(np.flatnonzero(distinct), simulator.num_actions)
    counts = np.bincount(rows)
    tried = np.arange(MOST_MOVES) < counts[:, None]
    afterstates = simulator.apply(positions[rows], actions)
    return Expansion(positions, tried, afterstates), int(counts[legal.sum(axis=1) > 1].sum())


class Memory:
    """Keeps the latest expansions, from which single positions are drawn."""

    def __init__(self, simulator: envs.Simulator, size: int) -> None:
        self.positions, self.afterstates = simulator.start(size), simulator.start(size * MOST_MOVES)
        self.tried, self.added = np.zeros((size, MOST_MOVES), bool), 0

    def add(self, batch: Expansion) -> None:
        rows = (self.added + np.arange(len(batch.tried))) % len(self.tried)
        self.positions[rows], self.tried[rows] = batch.positions, batch.tried
        self.afterstates[self.places(rows)] = batch.afterstates
        self.added += len(rows)

    def draw(self, count: int, generator: np.random.Generator) -> Expansion:
        rows = generator.integers(min(self.added, len(self.tried)), size=count)
        return Expansion(
            self.positions[rows], self.tried[rows], self.afterstates[self.places(rows)]
        )

    def places(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Says where the afterstates of these positions are kept."""
        return np.asarray((rows[:, None] * MOST_MOVES + np.arange(MOST_MOVES))[self.tried[rows]])
