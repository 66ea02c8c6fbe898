"""Play a game in the terminal, against or beside any agents."""

import secrets
from collections.abc import Sequence
from typing import Any

from agents.evaluation.matches import Roster
from agents.loading import as_agent
from envs.engine.batch import GameBatch
from envs.engine.rng import checked_seed
from envs.engine.wording import counted
from envs.inputs.errors import InputError
from envs.inputs.files import PathLike
from envs.inputs.validation import whole_number
from train.console.arguments import Parser, chosen_task
from train.console.outputs import check_outputs

__all__ = ["play"]

_DEFAULT_AGENT = "scripted"
_FRESH_SEEDS = 10**6  # short enough to type again


def play(
    game: str,
    against: Any = _DEFAULT_AGENT,
    *,
    seat: int = 0,
    seed: int | None = None,
    record: PathLike | None = None,
    version: int = 0,
    **rules: Any,
) -> dict[str, Any]:
    """Plays one game on standard input and output, and gives its record, finished or not.

    `against` fills the other seats: one agent or name, or a list from the left neighbour on.
    The file `record` is kept up to date, however the game is left.
    """
    roster = Roster(game, rules | {"version": version}, [against])
    found, options = roster.game, roster.options
    seat = whole_number("seat", seat, 0, options.num_players - 1)
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else checked_seed(seed)
    given = list(against) if isinstance(against, list | tuple) else [against]
    seats = options.num_players - 1
    if len(given) not in (1, seats):
        raise InputError(
            f"against has {len(given)} agents for {counted(seats, 'other seat')}; "
            "give one for all, or one for each"
        )
    loaded = [as_agent(agent, found, options) for agent in given]
    check_outputs([record], inputs=given)

    from train.playing.session import Session

    others = loaded * seats if len(loaded) == 1 else loaded
    return Session(GameBatch(found, options, 1), seat, others, record).run(seed)


def build_parser() -> Parser:
    parser = Parser("play", __doc__)
    parser.add_task_flags()
    parser.add_argument(
        "--against",
        metavar="NAME",
        action="append",
        help=f"the agent in all other seats (default: {_DEFAULT_AGENT}), "
        "or repeated, in each from your left neighbour on",
    )
    parser.add_argument("--seat", metavar="N", default=0, help="your seat (default: 0, the first)")
    parser.add_argument("--record", metavar="FILE", help="keeps the game there, for train.replay")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv, interactive=True) as arguments:
        against = arguments.against or [_DEFAULT_AGENT]
        game, rules = chosen_task(arguments, against)
        record = arguments.record or None
        play(game, against, seat=arguments.seat, seed=arguments.seed, record=record, **rules)


if __name__ == "__main__":
    main()
