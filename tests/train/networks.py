"""Networks as users write them, good and bad."""

import torch
from torch import nn

import agents


class Awkward(nn.Module):
    """It has all that could break an exact resume: dropout, buffers, lazy and idle weights."""

    def __init__(self, game, rules, units=8):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(units), nn.BatchNorm1d(units), nn.Dropout(0.2))
        self.head, self.idle = nn.Linear(units, 46), nn.Linear(3, 3)
        self.frozen = nn.Parameter(torch.rand(()), requires_grad=False)

    def forward(self, observation):
        outputs = self.head(self.body(observation)) * self.frozen
        return outputs[:, :45], outputs[:, 45]


class Faulty(nn.Linear):
    def __init__(self, game, rules, fault):
        super().__init__(133 if fault == "inputs" else 303, 45)
        self.fault = fault

    def forward(self, observation):
        logits = super().forward(observation)
        return {
            "alone": logits,
            "actions": (logits[:, :21], logits[:, 0]),
            "column": (logits, logits[:, :1]),
            "squeezed": (logits.squeeze(), logits[:, 0]),
            "nan": (logits, logits[:, 0] * torch.nan),
            "detached": (logits.detach(), logits[:, 0]),
            "gradient": (logits, (0 * logits[:, 0]).sqrt()),
        }[self.fault]


def built_in(game, rules, name="mlp"):
    return agents.networks.build(name, game, width=8, **rules)


def narrow(game, rules, units):
    return Awkward(game, rules, 9)


def nothing(game, rules):
    return None
