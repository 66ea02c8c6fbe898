"""Play a game in the terminal, against or beside any agents."""

import secrets
from collections.abc import Sequence
from typing import Any

from agents._evaluation.seating import Seating
from agents._loading import as_agent
from envs._engine.core import Core
from envs._engine.luck import checked_seed
from envs._engine.wording import counted
from envs._input.errors import InputError
from envs._input.files import PathLike
from envs._input.models import whole_number
from train._cli.shell import Parser, check_outputs, chosen_task, clean_exit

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
    seating = Seating(game, rules | {"version": version}, [against])
    found, options = seating.game, seating.options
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

    from train._play.session import Session

    others = loaded * seats if len(loaded) == 1 else loaded
    return Session(Core(found, options, 1), seat, others, record).run(seed)


def _parser() -> Parser:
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


def _main(argv: Sequence[str] | None = None) -> None:
    arguments = _parser().parse_args(argv)
    with clean_exit():
        against = arguments.against or [_DEFAULT_AGENT]
        game, rules = chosen_task(arguments, against)
        record = arguments.record or None
        play(game, against, seat=arguments.seat, seed=arguments.seed, record=record, **rules)


if __name__ == "__main__":
    _main()
