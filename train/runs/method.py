"""Finding a method by its name, reading its settings, and holding it to its contract."""

import inspect
import math
import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from importlib import import_module
from itertools import pairwise
from numbers import Real
from typing import Any

from zoobreak.agents.loading import AgentLike
from zoobreak.envs.engine.counting import counting
from zoobreak.envs.inputs.errors import InputError, UnknownKeywordError, quoted
from zoobreak.envs.inputs.factories import import_factory, is_factory, split_settings
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.train.runs.settings import COMMON, TASK
from zoobreak.train.runs.task import Task, Training

ONLINE, OFFLINE = ("ppo", "mmd", "dqn", "fvi", "sb3"), ("bc", "cql", "iql")
METHODS = f"{', '.join((*ONLINE, *OFFLINE))} or module:function"
#: The share by which any method may pass its budget.
TOLERANCE = 0.1
#: The rollout in which the budget runs out must be shorter than the longest so far times this.
_LAST_ROLLOUT = 1.5
CONTRACT = "it must `yield decisions_so_far, agent`"
_ARGUMENT = re.compile(r"^( +)(\w+)(?: \(.*\))?: (.*(?:\n\1 +.*)*)", re.MULTILINE)

MethodLike = str | Callable[..., Training]


class Method:
    """A built-in method or a user's, with the `settings` that followed its name after commas."""

    def __init__(self, given: MethodLike) -> None:
        head, pairs = split_settings(name_of(given))
        self.is_users = callable(given) or is_factory(head)
        self.name = head.strip()
        if not self.is_users:
            self.name = choose(head, ONLINE + OFFLINE, "method", "or module:function")
        #: PPO's settings are the fields of a class. Any other method has them as parameters.
        self.schema: Any = None
        with counting() as self.used_by_import:
            if self.is_users:
                self.function = given if callable(given) else import_factory(self.name, "method")
            else:
                module = import_module(f"zoobreak.train.methods.{self.name}")
                self.function, self.schema = module.train, getattr(module, "Settings", None)
        self.parameters = Parameters(self.function)
        self.takes_any = self.is_users and self.parameters.takes_any
        self._fields = {
            name: field
            for name, field in (self.schema.model_fields if self.schema else {}).items()
            if name not in (*TASK, *COMMON)
        }
        self.keys = [*self.parameters.names, *self._fields]
        self.settings = self.named(self._with_network_settings(pairs).items())

    @property
    def is_importable(self) -> bool:
        """Whether files hold its code. A notebook's function, or a closure, lives in memory."""
        module, _, name = self.name.partition(":")
        found = sys.modules.get(module) if module != "__main__" else None
        has_file = hasattr(found, "__file__") and getattr(found, name, None) is self.function
        return has_file or not self.is_users

    @property
    def defaults(self) -> dict[str, Any]:
        """The default of each setting, where JSON can hold it."""
        of_fields = {name: field.default for name, field in self._fields.items()}
        return self.parameters.stored_defaults(of_fields)

    @property
    def descriptions(self) -> dict[str, str]:
        """What its docstring says of each setting."""
        said = _ARGUMENT.findall(inspect.getdoc(self.function) or "")
        described = {name: " ".join(text.split()) for _, name, text in said}
        return described | {name: field.description for name, field in self._fields.items()}

    def key_for(self, key: str) -> str | None:
        """Returns the name of the setting that a key spells, if it holds for this method."""
        known = [*self.keys, *COMMON]
        found = key if key in known else {normalised(k): k for k in known}.get(normalised(key))
        return found or (key if self.takes_any else None)

    def named(self, pairs: Iterable[tuple[str, Any]], more: Iterable[str] = ()) -> dict[str, Any]:
        """Returns settings under their own names. `more` are valid keys beside the method's."""
        named, others = {}, {normalised(key): key for key in more}
        for key, value in pairs:
            name = others.get(normalised(key)) or self.key_for(key)
            try:
                name = name or choose(key, [*self.keys, *COMMON, *more], "setting")
            except InputError as error:
                raise UnknownKeywordError(str(error)) from None
            if name in named:
                raise InputError(f"the setting {quoted(name)} is given twice")
            named[name] = value
        return named

    def stored(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Checks the keywords for its function, and returns them as JSON data."""
        return dict(settings) if self.schema else self.parameters.stored(settings, self._usage)

    def train(
        self, task: Task, seed: int, settings: Mapping[str, Any]
    ) -> Generator[tuple[int, AgentLike], None, None]:
        """Yields what the method yields, as long as that makes sense."""
        keywords = settings if self.schema else self.parameters.read(settings, self._usage)
        training, before = self.function(task, seed, **keywords), 0
        if not isinstance(training, Iterator | list):
            raise InputError(
                f"the method yielded nothing, but returned {quoted(training)}; {CONTRACT}"
            )
        try:
            for item in training:
                before = _decisions_in(item, before)
                yield before, item[1]
        finally:
            if isinstance(training, Generator):
                training.close()

    @property
    def _usage(self) -> str:
        return f"{self.name} is called as train(task, seed, **settings)"

    def _with_network_settings(self, pairs: dict[str, str]) -> dict[str, str]:
        """Reads `network=mine:build,heads=4`: what we have no use for goes to that function."""
        if self.is_users or not is_factory(network := pairs.get("network", "")):
            return pairs
        ours = {k: v for k, v in pairs.items() if self.key_for(k) not in (None, "width", "depth")}
        theirs = [f"{key}={value}" for key, value in pairs.items() if key not in ours]
        return ours | {"network": ",".join([network, *theirs])}


def name_of(method: object) -> str:
    if callable(method):
        return f"{method.__module__}:{getattr(method, '__qualname__', type(method).__name__)}"
    if not isinstance(method, str):
        raise InputError(f"a method is {METHODS}, not {quoted(method)}")
    return " ".join(method.split())


def within_budget(training: Training, steps: int, earlier: list[int]) -> Training:
    """Stops a method that overruns. It may finish the rollout in which its budget runs out.

    `earlier` are counts that an earlier attempt yielded, which the method may be resuming.
    """
    before, longest = 0, 0
    for decisions, agent in training:
        if not before:
            marks = [0, *(mark for mark in earlier if mark < decisions)]
            before, longest = marks[-1], max((b - a for a, b in pairwise(marks)), default=0)
        last_rollout = before < steps and decisions - before < _LAST_ROLLOUT * (longest or steps)
        if decisions > steps * (1 + TOLERANCE) and not last_rollout:
            raise InputError(
                f"the method overran its budget: it used {decisions:,} decisions of {steps:,}. "
                "Stop at task.steps, or use smaller rollouts"
            )
        before, longest = decisions, max(longest, decisions - before)
        yield decisions, agent


def _decisions_in(item: Any, before: int) -> int:
    count = item[0] if isinstance(item, tuple | list) and len(item) == 2 else None
    if count is not None and getattr(count, "ndim", None) == 0:  # of torch, NumPy or JAX
        count = count.item()
    if isinstance(count, bool) or not isinstance(count, Real) or not 0 <= float(count) < math.inf:
        raise InputError(f"the method yielded {quoted(item)}, not (decisions_so_far, agent)")
    if (decisions := int(float(count))) < before:
        raise InputError(
            f"the method yielded {decisions:,} decisions after {before:,}; "
            "it must count all that it has used so far"
        )
    return decisions
