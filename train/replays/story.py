"""A record's positions, with what happened in each and what an agent makes of it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.agent import has_memory
from zoobreak.envs.engine.game import NOBODY, Array, Game, Options, State
from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.views.replaying import positions

_MOVES_IN_A_LINE = 3


class Move(NamedTuple):
    name: str
    played: bool
    probability: float | None  # the agent's
    win_chance: float | None  # with best play from there on
    cost: float | None  # the best move's chance to win, less this one's


class Moment(NamedTuple):
    state: State
    observation: dict[str, Array]  # a batch of one, for the seat to move
    action: int | None  # None in the last position


@dataclass(frozen=True)
class Story:
    game: Game
    options: Options
    moments: list[Moment]
    agent_name: str | None
    moves: list[list[Move]]  # the legal ones at each step

    def events(self, step: int, viewer: int | None) -> list[str]:
        """Tells what led to this step."""
        if step == 0:
            return ["The game begins."]
        (before, _, action), after = self.moments[step - 1], self.moments[step].state
        if after.offender != NOBODY or action is None:
            return [f"{seat_name(after.offender)} tries an illegal move, and forfeits."]
        return list(self.game.commentary.events(before, action, after, viewer))

    def sees_moves(self, step: int, viewer: int | None) -> bool:
        """Says whether the viewer may see this step's moves, which could give cards away."""
        return not self.game.has_secrets or viewer in (None, self.moments[step].state.seat)

    def opinion(self, step: int, viewer: int | None) -> list[str]:
        """Gives a line with the agent's likeliest moves, and one with the played move's cost."""
        lines, moves = [], self.moves[step] if self.sees_moves(step, viewer) else []
        likely = sorted((m for m in moves if m.probability), key=lambda m: -(m.probability or 0))
        if likely:
            choices = (f"{m.probability:.0%} {m.name}" for m in likely[:_MOVES_IN_A_LINE])
            lines.append(f"{self.agent_name}: {', '.join(choices)}")
        for move in moves:
            if move.played and move.cost is not None and len(moves) > 1:
                lines.append(f"Played: {move.name}, at a cost of {move.cost:.4f} in win chance")
        return lines


def read_moments(record: object) -> tuple[Game, Options, list[Moment]]:
    seen = []
    for env in positions(record):
        games = env.games
        vectors, masks = games.observe(games.rows, history=True)
        seen.append((games.position(), {"observation": vectors, "action_mask": masks}))
    _, actions, forfeit = games.past(0)
    taken = [*actions, None] if forfeit is None else [*actions, forfeit, None]
    return games.game, games.options, [Moment(*s, a) for s, a in zip(seen, taken, strict=True)]


def tell(game: Game, options: Options, moments: list[Moment], agent: Any, exact: bool) -> Story:
    """Builds the story. `agent` judges all decisions; `exact` adds costs if the game is solved."""
    agent = None if agent is None else as_agent(agent, game, options)
    exact = exact and solving.is_solved(game, options)
    memories: dict[int, Any] = {}
    moves: list[list[Move]] = []
    for moment in moments:
        if moment.state.over:
            moves.append([])
            continue
        chances = None if agent is None else _probabilities(agent, moment, memories)
        values = solving.action_values(game, options, moment.observation)[0] if exact else None
        moves.append(_moves(game, moment, chances, values))
    name = None if agent is None else printable(agent.provenance["name"])
    return Story(game, options, moments, name, moves)


def _probabilities(agent: Any, moment: Moment, memories: dict[int, Any]) -> Any:
    observation = {key: rows.copy() for key, rows in moment.observation.items()}
    if not has_memory(agent):
        return agent.probabilities(observation)[0]
    seat = int(moment.state.seat)
    memory = memories[seat] if seat in memories else agent.initial_state(1)
    probabilities, memories[seat] = agent.step(observation, memory)
    return probabilities[0]


def _moves(game: Game, moment: Moment, chances: Array | None, values: Array | None) -> list[Move]:
    return [
        Move(
            name=game.action_name(moment.state, action),
            played=action == moment.action,
            probability=None if chances is None else float(chances[action]),
            win_chance=None if values is None else float(values[action]),
            cost=None if values is None else float(np.nanmax(values) - values[action]),
        )
        for action in np.flatnonzero(moment.observation["action_mask"][0]).tolist()
    ]
