"""An agent's memory may have any form."""

import collections
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_equal

from tests.envs.support import Counter, Driver
from zoobreak import agents, envs

Pair = collections.namedtuple("Pair", "count unused")
ONE = torch.ones((), requires_grad=True)

#: Two ways for each form: from an array of counts to a state, and back.
FORMS = {
    "tensor with a graph": (lambda n: torch.tensor(n) * ONE, lambda s: s.detach().numpy()),
    "ints, then floats": (lambda n: torch.tensor(n * 1.0 if n.any() else n), lambda s: s.numpy()),
    "tensor for each game": (lambda n: [k * ONE for k in n.tolist()], lambda s: [*map(int, s)]),
    "history for each game": (lambda n: [[0] * k for k in n], lambda s: [*map(len, s)]),
    "nested": (lambda n: {"pair": Pair(n, -n)}, lambda s: s["pair"].count),
    "layers first": (lambda n: np.stack([n] * 4)[..., None], lambda s: s[3, :, 0]),
    "list of layers": (lambda n: [torch.tensor(n) * ONE], lambda s: s[0].detach().numpy()),
    "object": (lambda n: SimpleNamespace(count=n), lambda s: s.count),
    "None at first": (lambda n: n if n.any() else None, lambda s: [0] if s is None else s),
    "empty at first": (lambda n: {"n": n} if n.any() else {}, lambda s: s.get("n", [0])),
}


class Packed(Counter):
    def __init__(self, pack, unpack):
        self.pack, self.unpack = pack, unpack

    def initial_state(self, n):
        return self.pack(super().initial_state(n))

    def step(self, observation, state):
        probabilities, counts = super().step(observation, np.array(self.unpack(state), int))
        return probabilities, self.pack(counts)


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_state_does_not_change_play(form):
    def played(agent):
        single = envs.make_single("pingvasion", agent, rounds=2)
        vector = envs.make_vector("pingvasion", 3, agent, rounds=2)
        result = agents.evaluate(agent, "pingvasion", "random", games=12, rounds=2)
        return Driver("single", single).run(15), Driver("vector", vector).run(15), result.ci95

    assert_equal(played(Packed(*FORMS[form])), played(Counter()))


def test_a_state_with_a_batch_axis_is_stepped_in_batches():
    sizes = []
    agent = Packed(lambda n: n, lambda state: sizes.append(len(state)) or state)
    envs.make_vector("pingvasion", 5, agent, seat=1).reset()
    assert sizes == [5]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda p, state: p, r"must return \(probabilities, state\)"),
        (lambda p, state: (p, None), "must keep the form"),
        (lambda p, state: (p, (state, state)), "must keep the form"),
        (lambda p, state: (p, np.c_[state, p[:, :1]]), r"\(2, 0\)\], not \[\(2, 1\)"),
    ],
)
def test_a_state_is_never_dropped_in_silence(answer, message):
    agent = SimpleNamespace(
        initial_state=lambda n: np.zeros((n, 0)),
        step=lambda seen, state: answer(np.eye(45)[seen["action_mask"].argmax(axis=1)], state),
    )
    with pytest.raises(ValueError, match=message):
        envs.make_vector("pingvasion", 2, agent, seat=1).reset()
