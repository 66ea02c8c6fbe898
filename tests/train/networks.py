"""Networks as users write them, good and bad."""

import torch
from torch import nn

from zoobreak import agents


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


class Plain(nn.Linear):
    def __init__(self, game, rules, quirk):
        super().__init__(303, 46)
        self.quirk, self.step = quirk, 0
        self.register_buffer("mask", torch.tensor([0, -torch.inf]))
        self.register_buffer("coarse", torch.rand(46).bfloat16())
        self.register_buffer("noise", torch.rand(46), persistent=quirk != "unsaved")
        self.mix = nn.Parameter(torch.rand(46, 46).T)

    def forward(self, observation):
        observation -= 0.5 * (self.quirk == "in_place")
        outputs = super().forward(observation) @ self.mix + self.coarse + self.noise
        return outputs[:, :45], outputs[:, 45]


def changed(game, rules, name):
    network = agents.networks.build(name, game, width=8, **rules)
    nn.utils.parametrizations.weight_norm(network.actor)
    network.register_forward_hook(lambda module, given, out: (out[0], out[1] + 100))
    return network
