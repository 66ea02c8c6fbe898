"""PettingZoo's base classes, with their members spelt out for mypy.

That library ships no types. Mypy would take its classes for `Any`, and pass any misspelt attribute
of a view. Other checkers read the library's source, and leave `MYPY` false.
"""

from collections.abc import Iterable
from typing import Any, Self

__all__ = ["AECEnv", "ParallelEnv"]

MYPY = False
if MYPY:

    class ParallelEnv:
        num_agents: int
        max_num_agents: int
        unwrapped: Self

    class AECEnv:
        num_agents: int
        max_num_agents: int
        unwrapped: Self
        agent_selection: str

        def agent_iter(self, max_iter: int) -> Iterable[str]:
            raise NotImplementedError

        def _was_dead_step(self, action: Any) -> None: ...

else:
    from pettingzoo import AECEnv, ParallelEnv
