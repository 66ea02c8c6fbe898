"""Finding a method by its name, and holding it to its contract as it trains."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from numbers import Real
from typing import Any

from zoobreak.agents.loading import AgentLike
from zoobreak.envs.engine.counting import counting
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import import_factory, is_factory, users_code
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.train.runs.settings import COMMON, Settings
from zoobreak.train.runs.task import Task, Training

BUILT_IN = ("ppo", "mmd", "dqn", "fvi", "sb3")
#: The share by which any method may pass its budget.
TOLERANCE = 0.1
#: The rollout in which the budget runs out must be shorter than the longest so far times this.
_LAST_ROLLOUT = 1.5
CONTRACT = "it must `yield decisions_so_far, agent`"
#: By a module's name, what importing it used. A process imports it once for all its runs.
_TOUCHED_AT_IMPORT: dict[str, set[str]] = {}


class Method:
    """A built-in method, or a user's `module:function`. Its module is imported at first need."""

    def __init__(self, name: str) -> None:
        self.is_users = is_factory(name)
        try:
            self.name = name.strip() if self.is_users else choose(name, BUILT_IN, "method")
        except InputError as error:
            raise InputError(f"{error}, or module:function") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Method, (self.name,)

    @cached_property
    def function(self) -> Callable[..., Training]:
        if not self.is_users:
            return import_module(f"zoobreak.train.methods.{self.name}").train  # type: ignore[no-any-return]
        with counting() as tally:
            function = import_factory(self.name, "method")
        self._touched.update(tally.touched)
        return function

    def touched_at_import(self) -> set[str]:
        """Imports the method, and names what its module used meanwhile, such as weights."""
        _ = self.function
        return set(self._touched)

    @property
    def _touched(self) -> set[str]:
        return _TOUCHED_AT_IMPORT.setdefault(self.name.partition(":")[0], set())

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.function)

    @property
    def config_keys(self) -> tuple[str, ...]:
        """The keys of a config that hold for it, whether they are stated or come from a preset."""
        takes_all = not self.is_users and self.function.__globals__.get("TAKES_CONFIG")
        return tuple(Settings.model_fields) if takes_all else COMMON

    def arguments(self, settings: Settings, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the keywords for its function, as JSON data."""
        if self.config_keys != COMMON:
            return {key: value for key, value in settings.plain().items() if key != "seed"}
        return self.parameters.stored(stated, self._usage)

    def train(
        self, task: Task, seed: int, arguments: Mapping[str, Any]
    ) -> Generator[tuple[int, AgentLike], None, None]:
        """Yields what the method yields, as long as that makes sense."""
        keywords = dict(arguments)
        if self.config_keys == COMMON:
            keywords = self.parameters.read(arguments, self._usage)
        with users_code("the method failed") if self.is_users else nullcontext():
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
