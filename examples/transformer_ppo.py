"""A transformer over the five zones of Pingvasion, trained by `zoobreak ppo`.

From the command line: zoobreak ppo --network transformer_ppo:build,heads=2
"""

import tempfile

import torch
from torch import nn

from zoobreak import agents, envs
from zoobreak.train import ppo

GAME, RULES = "pingvasion", {"num_players": 2, "rounds": 3}
ZONES, VALUES = 5, 9
FIELDS = envs.observation_layout(GAME)


class ZoneTransformer(nn.Module):
    """Each zone is a token, which holds the hand's cards and all players' forces there."""

    def __init__(self, width, heads):
        super().__init__()
        self.clock = slice(FIELDS["stage"].start, FIELDS["round"].stop)
        self.zone_in = nn.Linear(VALUES + 5, width)
        self.clock_in = nn.Linear(self.clock.stop - self.clock.start, width)
        self.encoder = nn.TransformerEncoderLayer(width, heads, 2 * width, 0.0, batch_first=True)
        self.actor, self.critic = nn.Linear(width, VALUES), nn.Linear(width, 1)

    def forward(self, observation):
        hand = observation[:, FIELDS["hand"]].view(-1, ZONES, VALUES)
        forces = observation[:, FIELDS["force"]].view(-1, 5, ZONES).transpose(1, 2)
        tokens = self.zone_in(torch.cat([hand, forces], dim=2))
        tokens = self.encoder(tokens + self.clock_in(observation[:, self.clock])[:, None])
        return self.actor(tokens).flatten(1), self.critic(tokens.mean(dim=1))[:, 0]


def build(game, rules, width=32, heads=4):
    return ZoneTransformer(width, heads)


if __name__ == "__main__":
    factory = "transformer_ppo:build"
    short = {"steps": 150_000, "num_envs": 256, "batch_size": 512, "eval_games": 400}
    short["threads"] = 1  # Torch's threads stall beside another busy process.
    with tempfile.TemporaryDirectory() as folder:
        ppo.run(out=folder, game=GAME, rules=RULES, network=f"{factory},heads=2", **short)
        # The policy file remembers heads=2, but imports no code unless the factory is named.
        result = agents.compare(f"{folder},network={factory}", "novice", GAME, "random", games=4000)
    print(f"against random: wins {result.win_rate:.3f}, and novice {result.other.win_rate:.3f}")
    if result.difference_ci95[0] <= 0:
        raise SystemExit("The policy is not clearly better than novice.")
