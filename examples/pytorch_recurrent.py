"""Plain PyTorch: a recurrent policy learns Pingvasion by self-play on `envs.make_batch`."""

import torch
from torch import nn

from zoobreak import agents, envs

GAME, RULES = "pingvasion", {"num_players": 2}
NUM_ENVS, UPDATES, WIDTH = 128, 60, 64
MARGIN_SCALE, ENTROPY_WEIGHT = 20, 0.01


class Recurrent(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU())
        self.cell = nn.GRUCell(WIDTH, WIDTH)
        self.actor, self.critic = nn.Linear(WIDTH, actions), nn.Linear(WIDTH, 1)

    def forward(self, vectors, masks, memory):
        memory = self.cell(self.encoder(torch.as_tensor(vectors)), memory)
        logits = self.actor(memory).masked_fill(torch.as_tensor(masks == 0), -torch.inf)
        return torch.distributions.Categorical(logits=logits), self.critic(memory)[:, 0], memory


class Agent:
    """An agent with memory. Its callers keep a state for each game and seat."""

    def __init__(self, network):
        self.network = network

    def initial_state(self, n):
        return torch.zeros(n, WIDTH)

    @torch.no_grad()
    def step(self, observation, state):
        policy, _, state = self.network(
            observation["observation"], observation["action_mask"], state
        )
        return policy.probs, state


def self_play_loss(network, env):
    """Plays each game of the batch to its end, and gives the actor-critic loss of all seats."""
    step, games = env.reset(), torch.arange(NUM_ENVS)
    memories = torch.zeros(NUM_ENVS, env.num_players, WIDTH)  # No seat may read another's.
    rewards = torch.zeros(NUM_ENVS, env.num_players)
    playing, decisions = torch.ones(NUM_ENVS, dtype=torch.bool), []
    while playing.any():
        seats = torch.as_tensor(step.seat)
        policy, values, memory = network(step.observation, step.action_mask, memories[games, seats])
        memories = memories.index_put((games, seats), memory)
        actions = policy.sample()
        decisions.append((seats, playing, policy.log_prob(actions), policy.entropy(), values))
        step = env.step(actions.numpy())
        # A finished game is dealt anew at once. Only the first in each row counts here.
        rewards += torch.as_tensor(step.rewards) * playing[:, None]
        playing = playing & ~torch.as_tensor(step.terminated)
    seats, counted, log_probs, entropies, values = map(torch.stack, zip(*decisions, strict=True))
    advantages = rewards[games, seats] / MARGIN_SCALE - values  # Each seat gets its own reward.
    losses = advantages**2 / 2 - advantages.detach() * log_probs - ENTROPY_WEIGHT * entropies
    return losses[counted].mean()


def learn():
    torch.manual_seed(0)
    # The score margin teaches faster than the win alone.
    env = envs.make_batch(GAME, NUM_ENVS, seed=0, reward="margin", **RULES)
    network = Recurrent(env.single_observation_space.shape[0], env.single_action_space.n)
    optimizer = torch.optim.Adam(network.parameters(), lr=5e-3)
    for _ in range(UPDATES):
        optimizer.zero_grad()
        self_play_loss(network, env).backward()
        optimizer.step()
    return network


if __name__ == "__main__":
    learned, chance = (
        agents.evaluate(player, GAME, against="random", games=4000, seed=0, **RULES)
        for player in (Agent(learn()), "random")
    )
    for name, score in ("learned", learned), ("random", chance):
        print(f"{name}: wins {score.win_rate:.3f} ({score.ci95[0]:.3f} to {score.ci95[1]:.3f})")
    if learned.ci95[0] <= chance.ci95[1]:
        raise SystemExit("The policy is not clearly better than random play.")
