"""A request: plain data that says all that bears on one result."""

import hashlib
import json
import math
import uuid
import warnings
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field

from zoobreak.agents import networks
from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_opponent
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.checkout import IN_CHECKOUT
from zoobreak.envs.engine.game import Options
from zoobreak.envs.engine.registry import as_keywords
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import named_modules, texts_in
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.validation import between
from zoobreak.train.runs.config import read_settings
from zoobreak.train.runs.inputs import FOLDER, named_files, pinned
from zoobreak.train.runs.method import OFFLINE, Method
from zoobreak.train.runs.settings import COMMON, TASK, RunSettings, as_list
from zoobreak.train.selfplay.datasets import read_data
from zoobreak.train.selfplay.rollouts import PAST, SELF

#: The settings by which a built-in method names agents and policies.
OPPONENTS = ("opponents", "others")
_POLICIES = ("init", *OPPONENTS)
#: These cannot change a result.
_NOT_COMPARED = {("", key) for key in ("format", "defaults", "inputs", "outputs")}
_NOT_COMPARED |= {(of, key) for of in ("", "settings") for key in ("device", "checkpoint_seconds")}
_QUESTIONS = 26_000_000  # for all exact gains of a run by default: four with two zones


class Request(RunSettings):
    """It asks to train a `method`, or else to score a finished `agent`."""

    eval_games: Annotated[int, between(1, 10**12)] = 20_000
    method: str | None = None
    agent: str | None = None
    settings: dict[str, Any] = {}  # the keywords for the method
    defaults: dict[str, Any] = {}  # what it takes for those left out
    data: str | dict[str, Any] | None = None
    against: str | None = None  # None stands for the game's usual opponent.
    #: The method can read its stored request, which therefore has only the hash of these rules.
    held_out: list[dict[str, Any]] = Field(default_factory=list, exclude=True)
    held_out_sha256: str | None = None
    files: dict[str, str] = {}  # See inputs.py for these two.
    inputs: dict[str, str] = {}
    outputs: list[str] = []  # those of `files` that its method wrote
    #: No file holds the code of a notebook's function, so this sets its request apart from all.
    function_in_memory: str | None = None

    @property
    def is_users(self) -> bool:
        return ":" in (self.method or "")

    @property
    def modules(self) -> set[str]:
        """The user's modules that it names."""
        return named_modules([self.method, self.agent, self.against, self.data, self.settings])

    @property
    def editable(self) -> tuple[str, ...]:
        """How the names of our own modules begin that count as the user's: a checkout's methods."""
        own = "" if self.is_users else self.method
        return (f"zoobreak.train.methods.{own}",) if IN_CHECKOUT else ()

    @property
    def scored(self) -> tuple[Options, ...]:
        """The sets of rules on which agents are measured."""
        return tuple(map(self.found_game.options.read, self.held_out)) or self.rule_sets.each()

    def changes(self, asked: Self) -> str:
        """Says how this stored request differs from the one that is asked for, if it does."""
        ours, theirs = (one._compared(asked.defaults) for one in (self, asked))
        outputs = [("files", name) for name in (*self.outputs, *asked.outputs)]
        keys = [k for k in ours | theirs if ours.get(k) != theirs.get(k) and k not in outputs]
        if ("", "function_in_memory") in keys:
            return f"the code of {self.method if self.is_users else '__main__'} may have changed"
        # All else follows from another method or game.
        keys = [key for key in keys if key in (("", "method"), ("", "game"))] or keys
        said = (
            f"the {'games' if name == 'data' else 'weights or data'} of {name} have changed"
            if group == "files"
            or all(FOLDER in str(one.get((group, name))) for one in (ours, theirs))
            else f"{name} is {ours.get((group, name))}, not {theirs.get((group, name))}"
            for group, name in keys
        )
        return "; ".join(dict.fromkeys(said))

    def config(self) -> dict[str, Any]:
        """Returns it as a config's keys, which `--config` reads."""
        config = self.model_dump(mode="json", include={*TASK, *COMMON})
        del config["steps" if self.data else "data"]
        named = {} if self.method == "ppo" else {"method": self.method}
        return (
            named | config | {k: v for k, v in self.settings.items() if k not in (*TASK, *COMMON)}
        )

    def with_files(self) -> Self:
        """Returns it with the copies and the hashes of the files that it names."""
        inputs, settings = dict(self.inputs), dict(self.settings)
        for key in () if self.is_users else settings.keys() & _POLICIES:
            settings[key] = pinned(settings[key], inputs)
        suffix = ".npz" if isinstance(self.data, str) else ".safetensors"
        names = {"agent": pinned(self.agent, inputs), "against": pinned(self.against, inputs)}
        names |= {"data": pinned(self.data, inputs, suffix), "settings": settings}
        of_users_code = [text for text in texts_in(names) if named_modules(text)]
        files = named_files([of_users_code, self.defaults | settings if self.is_users else None])
        return self.model_copy(update=names | {"inputs": inputs, "files": files})

    def scored_on(self, held_out: Sequence[Options], against: str | None) -> Self:
        rules = [options.plain() for options in held_out]
        digest = hashlib.sha256(json.dumps(rules).encode()).hexdigest() if rules else None
        changes = {"held_out": rules, "held_out_sha256": digest, "against": against}
        return self.model_copy(update=changes)

    def gains(self) -> int:
        """Returns how many times the run computes its exploitability."""
        size = math.inf
        if not self.options.cooperative:
            size = sum(solving.response_size(self.found_game, options) for options in self.scored)
        if self.gain_points is None:
            return min(self.curve_points, int(_QUESTIONS / size))
        if self.gain_points and size == math.inf:
            raise InputError(
                "gain_points needs a competitive game small enough for an exact best response"
            )
        return self.gain_points

    def check(self, has_device: bool = True) -> None:
        """Tries what a run needs beyond valid settings, before anything is written."""
        game, settings = self.found_game, {} if self.is_users else self.settings
        self.gains()
        if self.method in OFFLINE and not self.data:
            raise InputError(f"{self.method} learns from logged games: give its task `data`")
        names = [name for key in OPPONENTS for name in as_list(settings.get(key))]
        names += [self.data["agent"]] if isinstance(self.data, dict) else []
        with warnings.catch_warnings(action="ignore"):  # Training loads them again, and warns.
            for name in (name for name in names if name not in (SELF, PAST)):
                as_opponent(name, game, self.rule_sets.each())
        if named_modules(network := settings.get("network", "")):
            seen = {"observation": settings.get("observation", "current")}
            with seeded_noise(self.seed):
                networks.build(network, self.game, **as_keywords(game, self.options) | seen)
        if has_device and not self.is_users:
            check_device(self.device)

    def _compared(self, defaults: Mapping[str, Any]) -> dict[tuple[str, str], Any]:
        plain = self.plain()
        groups = {"settings": dict(defaults) | plain.pop("settings")}
        groups = {"": plain, "rules": plain.pop("rules"), "files": plain.pop("files")} | groups
        pairs = (((group, k), v) for group, values in groups.items() for k, v in values.items())
        return {key: value for key, value in pairs if key not in _NOT_COMPARED}


def read_request(
    method: Method, given: Mapping[str, Any], own: Mapping[str, Any], config: PathLike | None = None
) -> Request:
    """Reads a task with its settings. `own` are for the method, even if they are named `data`."""
    shared = {key: value for key, value in own.items() if not method.is_users or key in COMMON}
    stated = read_settings(method, {**given, **shared}, config)
    data = read_data(stated.pop("data", None))
    if data and "steps" in {**given, **own}:
        raise InputError("a task with `data` has their length as its budget, so leave out steps")
    common = RunSettings.read({k: v for k, v in stated.items() if k in (*TASK, *COMMON)}).plain()
    # A function gets a common setting by naming it. `**settings` gets the device too.
    takes = {*method.keys, *["device"] * method.takes_any, *(own if method.takes_any else ())}
    passed = {k: v for k, v in stated.items() if k not in (*TASK, *COMMON)}
    passed |= {key: common[key] for key in COMMON if key in stated and key in takes}
    settings = method.stored(passed | {k: v for k, v in own.items() if k not in shared})
    if data:
        common["steps"] = 1  # Their length is known only once they are made.
    has_files = method.is_importable and "__main__" not in named_modules([settings, data])
    return Request(
        **common,
        method=method.name,
        settings=settings if method.is_users else method.defaults | settings,
        defaults=method.defaults,
        data=data,
        function_in_memory=None if has_files else uuid.uuid4().hex,
    )


def check_device(device: str) -> None:
    if device in ("cpu", "auto"):
        return
    import torch

    try:
        torch.ones(1, device=device).item()
    except Exception as error:  # Each backend has an error of its own.
        cause = str(error).strip().splitlines()[0][:160]
        raise InputError(
            f"torch cannot use the device {quoted(device)}; try cpu. {cause}"
        ) from None
