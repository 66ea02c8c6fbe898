"""A setting is read by its function's annotation or default, from text and from values alike."""

from __future__ import annotations

import enum
import functools
import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pytest
from pydantic import Field, SecretStr

from zoobreak import agents
from zoobreak.envs import InputError
from zoobreak.envs.inputs.parameters import Parameters

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nowhere import Unknown


FLAGS, SCHEDULE = {"a": True}, {0: 1.0}


class Loss(enum.Enum):
    HUBER = "huber"


def annotated(
    game,
    rules,
    dueling: bool | None = None,
    tag: str = "",
    note: str | None = "",
    clip: float | None = 0.2,
    rate: float = 0.1,
    layers: int = 2,
    implicit: int = None,  # noqa: RUF013
    sizes: tuple[int, ...] = (),
    names: list[str] | None = None,
    rates: list[float] | dict[str, float] | None = None,
    steps: Iterable[int] = (),
    norm: Literal["none", "layer"] = "layer",
    either: int | str = 0,
    positive: Annotated[int, Field(gt=0)] = 1,
    loss: Loss = Loss.HUBER,
    place: Path | None = None,
    extra: dict[str, Any] | None = None,
    hidden: Unknown = False,
    depths: Sequence[int] | None = None,
    array: np.ndarray | None = None,
): ...


def plain(game, rules, on=True, tag="", clip=0.2, scale=1, widths=(64, 64), free=None, **rest): ...


def typed(game, rules, loss=Loss.HUBER, place=Path("x"), flags=FLAGS, key: SecretStr = ""): ...


def scheduled(game, rules, rates=SCHEDULE): ...


def read(function, name, value):
    return Parameters(function).read({name: value}, "usage")


@pytest.mark.parametrize(
    ("function", "name", "given", "expected"),
    [
        (annotated, "dueling", "no", False),
        (annotated, "dueling", "On", True),
        (annotated, "steps", "1,2", [1, 2]),
        (annotated, "dueling", "None", None),
        (annotated, "tag", "007", "007"),
        (annotated, "tag", "true", "true"),
        (annotated, "tag", "None", "None"),
        (annotated, "note", "1e3", "1e3"),
        (annotated, "note", "None", None),
        (annotated, "clip", "None", None),
        (annotated, "clip", "none", None),
        (annotated, "clip", "1", 1.0),
        (annotated, "rate", "inf", math.inf),
        (annotated, "layers", "1e3", 1000),
        (annotated, "layers", np.int64(3), 3),
        (annotated, "implicit", None, None),
        (annotated, "sizes", "8,16", (8, 16)),
        (annotated, "sizes", "[8, 16]", (8, 16)),
        (annotated, "sizes", "8", (8,)),
        (annotated, "sizes", ["8", "1e2"], (8, 100)),
        (annotated, "names", ["007", "no"], ["007", "no"]),
        (annotated, "norm", "none", "none"),
        (annotated, "either", "5", 5),
        (annotated, "either", "auto", "auto"),
        (annotated, "loss", "huber", Loss.HUBER),
        (annotated, "place", "007", Path("007")),
        (annotated, "extra", {"a": "0.5"}, {"a": 0.5}),
        (annotated, "hidden", "yes", True),
        (annotated, "depths", "64,32", [64, 32]),
        (annotated, "depths", "64", [64]),
        (scheduled, "rates", {0: "1", "1000": 0.5}, {0: 1.0, 1000: 0.5}),
        (annotated, "array", "3", 3),
        (functools.partial(annotated, rate=0.5), "dueling", "no", False),
        (annotated, "rate", None, None),
        (typed, "loss", "huber", Loss.HUBER),
        (typed, "place", "007", Path("007")),
        (typed, "flags", {"a": "no"}, {"a": False}),
        (typed, "key", "abc", SecretStr("abc")),
        (plain, "tag", None, None),
        (plain, "tag", 2, 2),
        (plain, "on", "no", False),
        (plain, "tag", "007", "007"),
        (plain, "clip", "None", None),
        (plain, "clip", "1", 1.0),
        (plain, "scale", "0.5", 0.5),
        (plain, "scale", "1e2", 100),
        (plain, "widths", "8,16", [8, 16]),
        (plain, "free", "3e-4", 3e-4),
        (plain, "other", "True", True),
    ],
)
def test_a_setting_gets_its_type_and_keeps_it_when_stored(function, name, given, expected):
    keywords = read(function, name, given)
    assert repr(keywords) == repr({name: expected})
    stored = json.dumps(Parameters(function).stored({name: given}, "usage"), allow_nan=False)
    again = Parameters(function).read(json.loads(stored), "usage")
    assert again == keywords and repr(again) == repr(keywords)


@pytest.mark.parametrize(
    ("function", "name", "given"),
    [
        (annotated, "dueling", "flase"),
        (annotated, "layers", "2.5"),
        (annotated, "layers", "true"),
        (annotated, "rate", "None"),
        (annotated, "sizes", "8,big"),
        (annotated, "sizes", "8,true"),
        (annotated, "rates", [0.5, True]),
        (annotated, "rates", {"actor": True}),
        (annotated, "steps", "8,big"),
        (annotated, "norm", "batch"),
        (annotated, "positive", "0"),
        (annotated, "colour", "red"),
        (annotated, "extra", {"a": object()}),
        (plain, "on", "flase"),
        (plain, "clip", "O.2"),
    ],
)
def test_what_does_not_fit_is_refused_by_its_name(function, name, given):
    with pytest.raises(InputError, match=name):
        read(function, name, given)


def noting(game, rules, tag: str = "", clip: float | None = 0.2, sizes: list[int] | None = None):
    agent = agents.load("random", game, **rules).unwrapped
    agent.given = tag, clip, [*sizes]
    sizes.append(0)
    return agent


def test_an_agents_factory_is_read_in_the_same_way():
    agent = agents.load(f"{__name__}:noting,tag=007,clip=None,sizes=1,2", "pingvasion")
    assert agent.given == ("007", None, [1, 2])
    assert agent.provenance["settings"] == {"tag": "007", "clip": None, "sizes": [1, 2]}


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14 on")
def test_a_lazy_annotation_may_name_what_only_a_type_checker_imports():
    source = "def train(task: Task, seed, sizes: Sequence[int] = (), to: Path | None = None, "
    source += "loss: Loss = None, hidden: torch.Tensor = False) -> Iterator[Agent]: ..."
    exec(compile(source, "mine.py", "exec", dont_inherit=True), names := {"Loss": Loss})
    given = {"sizes": "8,4", "to": "runs", "loss": "huber", "hidden": "true"}
    read = Parameters(names["train"]).read(given, "train")
    assert read == {"sizes": [8, 4], "to": Path("runs"), "loss": Loss.HUBER, "hidden": True}
