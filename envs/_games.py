"""The table of games."""

from envs import pingvasion, voila_lours
from envs._engine.contract import Game
from envs._input.errors import InputError, quoted
from envs._input.names import choose, folded

GAMES = {game.name: game for game in (voila_lours.GAME, pingvasion.GAME)}


def find_game(name: object, version: object = 0) -> Game:
    """The game of this name, in any usual spelling."""
    by_other_name = {folded(other): g for g in GAMES.values() for other in g.other_names}
    game = by_other_name.get(folded(name)) or GAMES[choose(name, GAMES, "game")]
    if str(version).strip() != str(game.version):
        raise InputError(
            f"unknown version {quoted(version)} of {game.name}. Valid choices: {game.version}. "
            "A later one needs a newer Zoobreak."
        )
    return game
