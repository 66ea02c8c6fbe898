"""Plays a game with you in the terminal. Any agents can take the other seats."""

import secrets
from collections.abc import Sequence
from typing import Any

from zoobreak.agents.evaluation.matches import Roster
from zoobreak.agents.loading import AgentLike, as_agent
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.engine.wording import counted
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.validation import is_list, whole_number
from zoobreak.train.console.arguments import Parser, chosen_task
from zoobreak.train.console.outputs import check_outputs
from zoobreak.train.playing.session import Session

__all__ = ["play"]

_FRESH_SEEDS = 10**6  # short enough to type again


def play(
    game: str,
    against: AgentLike | Sequence[AgentLike] | None = None,
    *,
    seat: int = 0,
    seed: int | None = None,
    record: PathLike | None = None,
    version: int = 0,
    **rules: Any,
) -> dict[str, Any]:
    """Plays one game with you, on standard input and output.

    Args:
        game: The game's name.
        against: The agent in all other seats, or a list that starts at your left neighbour. Each
            is an object, or anything that `agents.load` takes. The default is "scripted".
        seat: Your seat. Seat 0 moves first.
        seed: Fixes the deal and the agents' draws. Without it, the first line names a fresh one.
        record: A file for the game, which replaces any earlier one. It is written before each of
            your moves, and when you leave.
        version: The game's version.
        **rules: The game's options.

    Returns:
        The game's record, finished or not.
    """
    roster = Roster(game, rules | {"version": version}, [against])
    found, options = roster.game, roster.options
    seat = whole_number("seat", seat, 0, options.num_players - 1)
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else checked_seed(seed)
    against = baselines(found)[-1] if against is None else against
    given: list[Any] = list(against) if is_list(against) else [against]
    seats = options.num_players - 1
    if len(given) not in (1, seats):
        raise InputError(
            f"against has {len(given)} agents for {counted(seats, 'other seat')}; "
            "give one for all, or one for each"
        )
    loaded = [as_agent(agent, found, options) for agent in given]
    check_outputs([record], inputs=given)
    others = loaded * seats if len(loaded) == 1 else loaded
    return Session(GameBatch(found, options, 1), seat, others, record).run(seed)


def build_parser() -> Parser:
    parser = Parser("play", __doc__)
    parser.add_task_flags()
    parser.add(
        "--against NAME",
        "the agent in all other seats (default: scripted); "
        "repeat the flag to name one for each seat, starting at your left neighbour",
        action="append",
    )
    parser.add("--seat N", "your seat (default: 0, the first)", default=0)
    parser.add("--record FILE", "save the game in this file, for `zoobreak replay`")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv, interactive=True) as arguments:
        against = arguments.against
        game, rules = chosen_task(arguments, against or [])
        record = arguments.record or None
        play(game, against, seat=arguments.seat, seed=arguments.seed, record=record, **rules)


if __name__ == "__main__":
    main()
