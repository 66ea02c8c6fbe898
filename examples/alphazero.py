"""AlphaZero with Gumbel search (Danihelka et al., ICLR 2022), for two players of either game.

    python examples/alphazero.py pingvasion --seconds 600

Each observation gets a tree of the positions that its side may come to see, and every simulation
runs in a world from `sample`. Each move leads to a chance node: the luck of the game and the
rival's replies, which the network makes from the rival's own observation. So no choice rests on a
hidden card. The network learns the search's improved policy, and the root's mixed value.
"""

import argparse
import time

import numpy as np
import torch

from zoobreak import agents, envs
from zoobreak.agents.networks import build
from zoobreak.train.selfplay import Muon

RULES = {"num_players": 2}
CANDIDATES = 4  # moves that the root tries, before halving
GOLDEN = 0.6180339887  # Its multiples spread evenly over 0 to 1.


class Search:
    """An agent that searches all observations of a batch at once, one simulation at a time."""

    def __init__(self, network, game, simulations, seed=0):
        self.network, self.simulations, self.is_team = network, simulations, game == "voila_lours"
        self.simulator = envs.make_simulator(game, seed, **RULES)
        self.generator = np.random.default_rng(seed)

    def probabilities(self, observation):
        masks = observation["action_mask"]
        actions, free = masks.argmax(axis=1), masks.sum(axis=1) > 1
        if free.any():
            actions[free] = self.run(observation["observation"][free], masks[free], noise=0)[0]
        return np.eye(masks.shape[1])[actions]

    def run(self, seen, masks, noise):
        """Returns each root's chosen action, its improved policy, and its value."""
        roots, depth = np.arange(len(seen)), self.simulations + 1
        self.logits, self.visits, self.totals = np.zeros((3, len(seen), depth, masks.shape[1]))
        self.values, self.keys = np.zeros((2, len(seen), depth))
        self.edges = np.full((len(seen), depth), -1)  # the move that leads to each node
        self.logits[:, 0], self.values[:, 0] = self.judge(seen, masks)
        # All moves of a root meet the same worlds and the same luck, which makes them comparable.
        self.luck, kept = self.generator.random((len(seen), 8)), depth // 2
        worlds = self.simulator.sample(
            {"observation": seen.repeat(kept, axis=0), "action_mask": masks.repeat(kept, axis=0)}
        )
        gumbel, alive = noise * self.generator.gumbel(size=masks.shape), masks > 0
        for number in range(self.simulations):
            if number in (0, self.simulations // 2):  # sequential halving
                scores = np.where(alive, gumbel + self.improved(roots, 0)[0], -np.inf)
                ranks = (-scores).argsort(axis=1, kind="stable").argsort(axis=1)
                alive &= ranks < (CANDIDATES // 2 if number else CANDIDATES)
            actions = np.where(alive, self.visits[:, 0] + ranks / 100, np.inf).argmin(axis=1)
            world = self.visits[roots, 0, actions].astype(int) % kept
            self.simulate(worlds[roots * kept + world], roots, 0 * roots, actions, number + 1)
        scores, value = self.improved(roots, 0)
        chosen = np.where(alive, gumbel + scores, -np.inf).argmax(axis=1)
        return chosen, softmax(scores), value

    def improved(self, roots, nodes):
        """Returns the improved logits, and a value by the prior: the best Q is partly luck."""
        logits, visits = self.logits[roots, nodes], self.visits[roots, nodes]
        q, count = self.totals[roots, nodes] / visits.clip(1), visits.sum(axis=1)
        weights = (softmax(logits) + 1e-9) * (visits > 0)
        tried = (weights * q).sum(axis=1) / weights.sum(axis=1).clip(1e-30)
        mixed = (self.values[roots, nodes] + count * tried) / (1 + count)
        q = np.where(visits > 0, q, mixed[:, None])
        return logits + (50 + visits.max(axis=1, keepdims=True)) * q / 2, mixed

    def simulate(self, states, roots, nodes, actions, new_node):
        """Plays on down each tree until it ends or grows a node, and backs the value up."""
        states = self.advance(states, actions, self.luck[roots], self.visits[roots, nodes, actions])
        seen, masks, ended = states.observation, states.action_mask, states.terminated
        lead = states.scores @ [1, -1]  # Points say more about a game than who won it.
        values = states.rewards[:, 0] if self.is_team else np.tanh(lead / 10)
        keys = (seen * np.sin(np.arange(1, seen.shape[1] + 1))).sum(axis=1)
        edges = nodes * masks.shape[1] + actions
        children = (self.edges[roots] == edges[:, None]) & (self.keys[roots] == keys[:, None])
        if (new := ~ended & ~children.any(axis=1)).any():
            at = roots[new], new_node
            self.edges[at], self.keys[at] = edges[new], keys[new]
            self.logits[at], values[new] = self.judge(seen[new], masks[new])
            self.values[at] = values[new]
        if (old := ~ended & ~new).any():
            at = roots[old], children[old].argmax(axis=1)
            share = self.visits[at] / (1 + self.visits[at].sum(axis=1, keepdims=True))
            owed = np.where(masks[old], softmax(self.improved(*at)[0]) - share, -np.inf)
            values[old] = self.simulate(states[old], *at, owed.argmax(axis=1), new_node)
        self.visits[roots, nodes, actions] += 1
        self.totals[roots, nodes, actions] += values
        return values

    def advance(self, states, actions, luck, visits):
        """Crosses a chance node. Its visits take the outcomes in proportion to their odds."""
        states, drawn = self.simulator.apply(states, actions), np.zeros(len(states), int)
        while True:
            while len(rows := np.flatnonzero(states.awaits_chance)):
                point = (luck[rows, drawn[rows] % luck.shape[1]] + GOLDEN * visits[rows]) % 1
                bounds = states[rows].chance.cumsum(axis=1)
                outcomes = (bounds > point[:, None] * bounds[:, -1:]).argmax(axis=1)
                states[rows] = self.simulator.resolve(states[rows], outcomes)
                drawn[rows] += 1
            masks = states.action_mask
            actions, choices = masks.argmax(axis=1), masks.sum(axis=1)
            if (rival := (choices > 1) & (states.seat > 0) & (not self.is_team)).any():
                actions[rival] = self.judge(states[rival].observation, masks[rival])[0].argmax(1)
            if not (moves := rival | (choices == 1)).any():
                return states
            states[moves] = self.simulator.apply(states[moves], actions[moves])

    @torch.no_grad()
    def judge(self, seen, masks):
        logits, values = self.network(torch.from_numpy(seen))
        return np.where(masks, logits.numpy(), -np.inf), values.numpy().clip(-1, 1)


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def train(network, search, seconds, memory, games=256, batch_size=512, learning_rate=0.008):
    """Plays one move in every game, takes one step of learning, and so on until time is up."""
    simulator, optimizer = search.simulator, Muon(network.parameters(), learning_rate)
    states, tables, count, start = simulator.start(games), None, 0, None
    while start is None or (left := 1 - (time.process_time() - start) / seconds) > 0:
        masks = states.action_mask
        actions, free = masks.argmax(axis=1), masks.sum(axis=1) > 1
        if free.any():
            seen = states[free].observation
            actions[free], policy, value = search.run(seen, masks[free], noise=1)
            lessons = [torch.tensor(x).float() for x in (seen, masks[free], policy, value)]
            tables = tables or [torch.zeros(memory, *x.shape[1:]) for x in lessons]
            for table, lesson in zip(tables, lessons, strict=True):
                table[(count + torch.arange(len(seen))) % memory] = lesson
            count += len(seen)
            if start is None:  # The clock starts once all is compiled.
                start, left = time.process_time(), 1
            rows = torch.randint(min(count, memory), (batch_size,))
            seen, legal, policy, value = (table[rows] for table in tables)
            logits, values = network(seen)
            loss = torch.nn.functional.cross_entropy(logits.masked_fill(legal == 0, -1e9), policy)
            optimizer.param_groups[0]["lr"] = learning_rate * left
            optimizer.zero_grad()
            (loss + 30 * (values - value).square().mean()).backward()
            optimizer.step()
        states = simulator.step(states, actions)
        states[states.terminated] = simulator.start(states.terminated.sum())
    print(f"learned from {count:,} searched decisions")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=["voila_lours", "pingvasion"])
    parser.add_argument("--seconds", type=float, default=600, help="of training, on one core")
    parser.add_argument("--games", type=int, default=400, help="for the comparison at the end")
    parser.add_argument("--beat", default="scripted", help="fail unless it is better than this")
    parser.add_argument("--save", help="a file for the network's state_dict")
    given = parser.parse_args(arguments)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = build("default", given.game, width=32 if given.game == "pingvasion" else 64, **RULES)
    # Fresh targets carry values back fast. But Pingvasion's games run in step, so keep whole ones.
    memory = 16384 if given.game == "pingvasion" else 1024
    train(network, Search(network, given.game, simulations=8), given.seconds, memory)
    if given.save:
        torch.save(network.state_dict(), given.save)
    agent = Search(network, given.game, simulations=32)
    task = {"against": "self" if agent.is_team else given.beat, "games": given.games, **RULES}
    score = "regret" if agent.is_team else "win_rate"  # Regret is exact for each decision.
    bounds = []
    for name, one in (("AlphaZero", agent), (given.beat, given.beat)):
        result = agents.evaluate(one, given.game, regret=agent.is_team, **task)
        low, high = result.regret_ci95 if agent.is_team else result.ci95
        print(f"{name}: {score} {result[score]:.4f} (95% interval {low:.4f} to {high:.4f})")
        bounds.append((-high, -low) if agent.is_team else (low, high))
    if bounds[0][0] <= bounds[1][1]:
        raise SystemExit(f"The agent is not clearly better than {given.beat}.")


if __name__ == "__main__":
    main()
