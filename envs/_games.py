"""The table of games."""

from envs import pingvasion, voila_lours
from envs._engine.contract import Game
from envs._input.errors import InputError
from envs._input.models import whole_number
from envs._input.names import choose, folded

GAMES = {game.name: game for game in (voila_lours.GAME, pingvasion.GAME)}
_MAX_VERSION = 10**9


def find_game(name: object, version: object = 0) -> Game:
    """The game of this name, in any usual spelling."""
    by_other_name = {folded(other): g for g in GAMES.values() for other in g.other_names}
    game = by_other_name.get(folded(name)) or GAMES[choose(name, GAMES, "game")]
    number = whole_number("version", version, 0, _MAX_VERSION)
    if number != game.version:
        raise InputError(
            f"unknown version {number} of {game.name}. Valid choices: {game.version}. "
            "A later one needs a newer Zoobreak."
        )
    return game
