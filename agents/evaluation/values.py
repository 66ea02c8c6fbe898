"""The true values of a policy."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np

from zoobreak.agents.evaluation.matches import Roster
from zoobreak.agents.exact import solving
from zoobreak.agents.loading import AgentLike
from zoobreak.agents.progress import progress_bar
from zoobreak.agents.registry import PolicyTable
from zoobreak.envs.engine.agent import Observation
from zoobreak.envs.engine.counting import SOLVER, touch
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.observations import as_batch, checked_decisions, other_rules
from zoobreak.envs.engine.wording import listed
from zoobreak.envs.inputs.errors import InputError

_QUIET_SECONDS = 3
_ROWS = 2048  # at a time, which stay in the processor's cache


@dataclass(frozen=True)
class Decisions:
    """Some of the decisions that a policy reaches, as arrays with a row for each.

    `observation` (in Pingvasion with its history) and `action_mask` are what an agent gets, and
    `probabilities` is its answer. `visits`, `v` and `q` are as `ExactValues` gives them.
    """

    observation: Array
    action_mask: Array
    probabilities: Array
    visits: Array
    v: Array
    q: Array


class ExactValues:
    """The values of one policy in units of reward, as `agents.exact_values` returns them.

    In Voilà l'ours they exist for every position. In Pingvasion they are those of an information
    state, with the hidden cards weighed as the policy's play implies, and NaN where it never comes.
    """

    def __init__(self, game: Game, options: Options, table: PolicyTable) -> None:
        self._game, self._options, self._table = game, options, table

    def v(self, observation: Observation) -> Array:
        """Returns the expected final reward of the seat to move, if all go on with the policy.

        Args:
            observation: The `observation` and `action_mask` of one decision, or of a batch.
        """
        return self._look_up(observation, "v")

    def q(self, observation: Observation) -> Array:
        """Returns the expected final reward after each action, and NaN where it is masked.

        Args:
            observation: As for `v`.
        """
        return self._look_up(observation, "q")

    def visits(self, observation: Observation) -> Array:
        """Returns how often a game meets this decision on average, in any seat.

        Args:
            observation: As for `v`.
        """
        return self._look_up(observation, "visits")

    def decisions(self) -> Iterator[Decisions]:
        """Yields every unforced decision that the policy reaches, once each, in batches."""
        for vectors, masks in self._table.reached():
            if (unforced := masks.sum(axis=1) > 1).any():
                yield self._rows(vectors[unforced], masks[unforced])

    def _look_up(self, observation: Observation, figure: str) -> Array:
        def look_up(rows: slice) -> Any:
            part = {key: array[rows] for key, array in batch.items()}
            if other := other_rules(part["observation"], self._game, self._options):
                raise InputError(f"the observation's rules differ in {listed(other)}")
            vectors = checked_decisions(part, self._game, self._options.num_players)
            return getattr(self._rows(vectors, part["action_mask"]), figure)

        batch, single = as_batch(observation, self._game, history=True)
        found = np.empty(batch["action_mask"].shape[: 2 if figure == "q" else 1])
        try:
            for first in range(0, len(found), _ROWS):
                found[first : first + _ROWS] = look_up(slice(first, first + _ROWS))
        except InputError:
            found = look_up(slice(None))  # It raises again, with the row's number in the batch.
        return found[0] if single else found

    def _rows(self, vectors: Array, masks: Array) -> Decisions:
        touch(SOLVER)
        (probabilities, q), visits = np.zeros((2, *masks.shape)), np.zeros(len(masks))
        self._table.look_up(vectors, probabilities, q, visits)
        v = np.einsum("na,na->n", probabilities, q)
        np.putmask(q, masks == 0, np.nan)
        return Decisions(vectors, masks, probabilities, visits, v, q)


def exact_values(
    agent: AgentLike, game: str, *, progress: bool | None = None, **rules: Any
) -> ExactValues:
    """Computes V, Q and the expected visits of an agent that plays every seat.

    The agent is asked during this call alone, so it may go on learning afterwards.

    Args:
        agent: An agent without memory, in any form that `evaluate` takes.
        game: The game's name. Pingvasion needs two players, one round, and one or two zones.
        progress: Whether to show a progress bar. By default, one appears after a few seconds.
        **rules: The game's options, and its `version`.
    """
    roster = Roster(game, rules, [agent])
    task, loaded = (roster.game, roster.options), roster.load(agent)
    due, unshown = perf_counter() + (0 if progress else _QUIET_SECONDS), []

    def advance(done: float) -> None:
        unshown.append(done)
        while unshown and perf_counter() >= due:
            bar()(unshown.pop())

    with ExitStack() as stack:
        shown = progress is not False
        bar = cache(lambda: stack.enter_context(progress_bar("Exact values", 1, shown)))
        return ExactValues(*task, solving.policy_table(*task, loaded, advance))
