"""Exact figures and perfect play, for any game that has them. Agents are loaded ones."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.exact.limits import MAX_HOURS, Consistent
from zoobreak.agents.registry import BestPlay, PolicyTable, Solver, Work, agents_of
from zoobreak.envs.engine.actions import one_hot
from zoobreak.envs.engine.agent import Batch, Observation, has_memory
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.counting import SOLVER, touch
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.observations import as_batch, checked_positions
from zoobreak.envs.engine.seating import distinct
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import PathLike, write_atomically
from zoobreak.envs.inputs.names import choose

_PICTURE_FORMATS = ("png", "pdf", "svg")
_SAMPLE = "estimate it from sampled games instead (leave out --exact)"
_TRAIN = "train a best response instead, which gives a lower bound"
_ROLL_OUT = "estimate them from played games instead"
_SEARCH = "use the agent 'search' as a strong reference instead"
_WORK = {
    "shares": ("an exact score", _SAMPLE),
    "response": ("an exact best response", _TRAIN),
    "values": ("exact values", _ROLL_OUT),
}


class Gains(NamedTuple):
    """Each seat's share while all play the agent, and once that seat alone best-responds."""

    before: Array
    after: Array

    @property
    def by_seat(self) -> Array:
        return np.maximum(self.after - self.before, 0)  # type: ignore[no-any-return]  # Rounding.


def is_solved(game: Game, options: Options) -> bool:
    """Says whether best play is known: the game is cooperative, and its solver fits in memory."""
    method = agents_of(game).best_play
    return method is not None and not method.solver_obstacle(options)


def _check_solved(game: Game, options: Options) -> None:
    _refuse("optimal play", _best_play(game).solver_obstacle(options), _SEARCH)


def best_play(game: Game, options: Options) -> float:
    """Returns the chance to win when every seat plays perfectly."""
    return _solved(game, options).best_play(options)


def action_values(game: Game, options: Options, batch: Batch) -> Array:
    """Returns (N, A) chances to win after each action, if play is then perfect; NaN if masked."""
    return _solved(game, options).action_values(options, batch)


def mistake_kinds(game: Game) -> tuple[str, ...]:
    return _best_play(game).MISTAKE_KINDS


def expected_losses(game: Game, options: Options, batch: Batch, probabilities: Array) -> Array:
    """Returns best minus expected value, as (N, kinds). Their sum in a game estimates regret."""
    method = _solved(game, options)
    values = method.action_values(options, batch)
    losses = np.zeros((len(values), len(method.MISTAKE_KINDS)))
    _add_losses(values, batch["action_mask"], probabilities, method.KIND_OF_ACTION, losses)
    return losses


@compiled
def _add_losses(
    values: Array, masks: Array, probabilities: Array, kinds: Array, losses: Array
) -> None:
    for row in range(len(masks)):
        best, total = -np.inf, 0.0
        for action in range(masks.shape[1]):
            total += probabilities[row, action]
            if masks[row, action] and values[row, action] > best:
                best = values[row, action]
        for action in range(masks.shape[1]):
            if masks[row, action]:
                cost = best - values[row, action]
                losses[row, kinds[action]] += cost * probabilities[row, action] / total


def check_exact(game: Game, options: Options, agents: Sequence[Any]) -> None:
    """Refuses what `exact_shares` cannot do for these agents."""
    _solver("shares", game, options, agents)


def exact_shares(
    game: Game, options: Options, lineup: Sequence[Any], progress: bool = False
) -> Array:
    """Returns each seat's true mean share of the win, when `lineup[seat]` plays it."""
    if len(lineup) != options.num_players:
        raise InputError(f"{options.num_players} seats need as many agents, not {len(lineup)}")
    solver = _solver("shares", game, options, lineup)
    touch(SOLVER)
    stand_ins = {id(agent): Consistent(agent, _SAMPLE) for agent in lineup}
    return solver.exact_shares(options, [stand_ins[id(agent)] for agent in lineup], progress)


def shares_by_seat(
    game: Game, options: Options, lineup: Sequence[Any], progress: bool = False
) -> Array:
    """Returns the true mean share of `lineup[0]` in each seat, with the others to its left."""
    if agents_of(game).seats_are_alike:
        return np.full(len(lineup), exact_shares(game, options, lineup, progress)[0])
    shares, known = np.empty(len(lineup)), {}
    for seat in range(len(lineup)):
        seated = [*lineup[-seat:], *lineup[:-seat]]
        ids = tuple(map(id, seated))
        if ids not in known:
            known[ids] = exact_shares(game, options, seated, progress)
        shares[seat] = known[ids][seat]
    return shares


def check_best_response(game: Game, options: Options, agent: Any, hours: float = MAX_HOURS) -> None:
    """Refuses what `best_response_share` cannot do for this agent."""
    _solver("response", game, options, [agent], hours)


def best_response_share(
    game: Game, options: Options, agent: Any, seat: int, progress: bool = False
) -> float:
    """Returns the greatest mean share that this seat can get while all others play `agent`."""
    if seat not in range(options.num_players):
        raise InputError(f"the seat must be from 0 to {options.num_players - 1}, not {seat}")
    solver = _solver("response", game, options, [agent])
    touch(SOLVER)
    return solver.response_share(options, Consistent(agent, _TRAIN), seat, progress)


def response_size(game: Game, options: Options) -> float:
    """Returns about how many questions `exact_gains` asks of the agent. It may be infinite."""
    solver = agents_of(game).solver
    return solver.response_size(options) if solver else math.inf


def exact_gains(game: Game, options: Options, agent: Any, progress: bool = False) -> Gains:
    before = exact_shares(game, options, [agent] * options.num_players, progress)
    seats = 1 if agents_of(game).seats_are_alike else options.num_players
    shares = [best_response_share(game, options, agent, seat, progress) for seat in range(seats)]
    return Gains(before, np.resize(shares, options.num_players))


def policy_table(game: Game, options: Options, agent: Any, advance: Any) -> PolicyTable:
    """Returns the values of an agent that plays every seat. The whole work advances by 1."""
    solver = _solver("values", game, options, [agent])
    touch(SOLVER)
    return solver.policy_table(options, Consistent(agent, _ROLL_OUT), advance)


def plot_choices(game: Game, options: Options, agent: Any, path: PathLike) -> None:
    """Writes a picture of the agent's choices beside those of best play."""
    _refuse("a map of choices", _memory_obstacle([agent]), "read its costliest mistakes instead")
    suffix = choose(Path(path).suffix.lstrip(".") or "png", _PICTURE_FORMATS, "picture format")
    figure, picture = _solved(game, options).draw_choices(options, agent), io.BytesIO()
    figure.savefig(picture, format=suffix)
    write_atomically(path, picture.getvalue())


def _solver(
    work: Work, game: Game, options: Options, agents: Sequence[Any], hours: float = MAX_HOURS
) -> Solver:
    """Returns the game's solver, or raises if it cannot do this work for these agents."""
    what, alternative = _WORK[work]
    solver, different = agents_of(game).solver, distinct(agents)[0]
    if solver is None:
        raise InputError(f"{game.name} has no exact solver; {alternative}")
    obstacle = _memory_obstacle(agents) or solver.obstacle(work, options, different, hours)
    _refuse(what, obstacle, alternative)
    return solver


def _best_play(game: Game) -> BestPlay:
    method = agents_of(game).best_play
    if method is None:
        raise InputError(f"best play is not known for {game.name}; {_SEARCH}")
    return method


def _solved(game: Game, options: Options) -> BestPlay:
    """Returns best play for these options, or raises if it cannot be solved."""
    _check_solved(game, options)
    touch(SOLVER)
    return _best_play(game)


def _memory_obstacle(agents: Sequence[Any]) -> str | None:
    for agent in filter(has_memory, agents):
        return f"{agent!r} has memory, so its play depends on more than the position"
    return None


def _refuse(what: str, obstacle: str | None, alternative: str) -> None:
    if obstacle:
        raise InputError(f"cannot compute {what}: {obstacle}; {alternative}")


class Optimal:
    """The agent `optimal`. A process finds its table at first use, and shares it among agents."""

    has_fixed_rules = True

    def __init__(self, game: Game, options: Options) -> None:
        _check_solved(game, options)
        self._game, self._options = game, options
        touch("optimal")

    def action_values(self, observation: Observation) -> Array:
        """Returns the chance to win after each action if play is then perfect; NaN where masked.

        Takes one observation or a batch.
        """
        touch("optimal")
        batch, single = as_batch(observation, self._game)
        values = action_values(self._game, self._options, checked_positions(batch, self._game))
        return values[0] if single else values

    def probabilities(self, observation: Batch) -> Array:
        """Plays the first of the best actions."""
        touch("optimal")
        masks = observation["action_mask"]
        actions = masks.argmax(axis=1)
        choices = masks.sum(axis=1) > 1  # Some views offer one action to a seat that only waits.
        free = {key: rows[choices] for key, rows in observation.items()}
        values = action_values(self._game, self._options, free)
        actions[choices] = np.nanargmax(values, axis=1)
        return one_hot(actions, masks)
