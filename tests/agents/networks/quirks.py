"""Networks for Voilà l'ours that are hard to copy or to store, as users write them."""

import threading
from collections import deque

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

INPUTS, OUTPUTS = 133, 22


class Net(nn.Module):
    def __init__(self, game=None, rules=None):
        super().__init__()
        self.layer = nn.Linear(INPUTS, OUTPUTS)

    def outputs(self, seen):
        return self.layer(seen)

    def forward(self, seen):
        outputs = self.outputs(seen)
        return outputs[:, 1:], outputs[:, 0]


class RunningMean(Net):
    def __init__(self, game, rules, scale=1.0):
        super().__init__()
        self.mean, self.scale = torch.zeros(INPUTS), scale

    def outputs(self, seen):
        if self.training:
            self.mean = self.mean.lerp(seen.mean(0), 0.1)
        return self.layer(seen - self.mean) * self.scale


class Doubled(RunningMean):
    def __init__(self, game, rules):
        super().__init__(game, rules, scale=2.0)


class UnsavedBuffer(RunningMean):
    def __init__(self, game, rules):
        super().__init__(game, rules)
        del self.mean
        self.register_buffer("mean", torch.zeros(INPUTS), persistent=False)


class Moments:
    def __init__(self):
        self.total, self.count = np.zeros(INPUTS, np.float32), 1


class Normaliser(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.moments = Moments()

    def outputs(self, seen):
        if self.training:
            self.moments.total += seen.numpy().sum(0)
            self.moments.count += len(seen)
        return self.layer(seen - torch.from_numpy(self.moments.total / self.moments.count))


class Window(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.recent = deque([0.0], maxlen=3)

    def outputs(self, seen):
        if self.training:
            self.recent.append(float(seen.mean()))
        return self.layer(seen - sum(self.recent))


class ExtraState(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.updates = set()

    def get_extra_state(self):
        return {"updates": sorted(self.updates), 2: (torch.ones(len(self.updates)), None)}

    def set_extra_state(self, state):
        assert len(state[2][0]) == len(state["updates"])
        self.updates = set(state["updates"])

    def outputs(self, seen):
        if self.training:
            self.updates.add(len(self.updates))
        return self.layer(seen) * (1 + len(self.updates) / 10)


class LazyNorm(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.norm = nn.LazyBatchNorm1d(affine=False)

    def outputs(self, seen):
        return self.layer(self.norm(seen))


class EmptyBuffer(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.register_buffer("mean", None)

    def outputs(self, seen):
        if self.mean is None:
            self.mean = seen.mean(0)
        return self.layer(seen - self.mean)


class LateBuffer(Net):
    def outputs(self, seen):
        if not hasattr(self, "mean"):
            self.register_buffer("mean", seen.mean(0))
        return self.layer(seen - self.mean)


class Cached(Net):
    def outputs(self, seen):
        self.latest = {"outputs": [self.layer(seen)]}
        return self.latest["outputs"][0]


class WeightNorm(Net):
    def __init__(self, game, rules):
        super().__init__()
        nn.utils.weight_norm(self.layer)


class Closure(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.outputs = lambda seen: self.layer(seen)


class Handles(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.lock, self.library, self.ticks = threading.Lock(), torch, (n for n in range(3))


class View(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.shift = self.layer.bias.data

    def outputs(self, seen):
        return self.layer(seen) + self.shift


class Noisy(Net):
    def outputs(self, seen):
        return self.layer(seen) + torch.randn(len(seen), OUTPUTS) * np.random.rand()  # noqa: NPY002


class OwnNoise(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.torchs, self.numpys = torch.Generator().manual_seed(0), np.random.default_rng(0)

    def outputs(self, seen):
        return self.layer(seen) + torch.randn(OUTPUTS, generator=self.torchs) * self.numpys.random()


class Greek(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.π = nn.Linear(INPUTS, INPUTS)

    def outputs(self, seen):
        return self.layer(self.π(seen))


class Checkpointed(Greek):
    def outputs(self, seen):
        return checkpoint(self.layer, self.π(seen), use_reentrant=True)


class Complex(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.register_buffer("phases", torch.ones(3, dtype=torch.complex128))


class CompiledMethod(Net):
    def __init__(self, game, rules):
        super().__init__()
        self.outputs = torch.compile(self.outputs, backend="eager")


def compiled(game, rules):
    return torch.compile(RunningMean(game, rules), backend="eager")


def scripted(game, rules):
    return torch.jit.script(Net())


READY = Net()


def ready_made(game, rules):
    return READY


def shared(game, rules, part):
    network = Net()
    if part == "layer":
        network.layer = READY.layer
    else:
        weight = READY.layer.weight
        network.layer.weight = weight if part == "parameter" else nn.Parameter(weight.data)
    return network


class ClassState(Net):
    mean = torch.zeros(INPUTS)

    def outputs(self, seen):
        if self.training:
            self.mean.lerp_(seen.mean(0), 0.1)
        return self.layer(seen - self.mean)


def hooked(game, rules):
    network, mean = Net(), torch.zeros(INPUTS)

    def normalise(module, given):
        if module.training:
            mean.lerp_(given[0].mean(0), 0.1)
        return given[0] - mean

    network.register_forward_pre_hook(normalise)
    return network


class OddExtraState(Net):
    def get_extra_state(self):
        return [Moments()]

    def set_extra_state(self, state):
        pass
