"""The registered games, here and in PettingZoo's and Gymnasium's registries."""

import copyreg

import gymnasium
import pettingzoo

from envs.engine.game import Game
from envs.inputs.errors import InputError
from envs.inputs.names import choose, normalised
from envs.inputs.validation import whole_number

GAMES: dict[str, Game] = {}
_ENVS = __name__.removesuffix(".engine.registry")
_MAX_VERSION = 10**9


def register_game(game: Game) -> None:
    """Gives the game all views, and an id such as `zoobreak/pingvasion-v0`."""
    GAMES[game.name] = game
    name = f"zoobreak/{game.name}-v{game.version}"
    arguments = {"game": game.name, "version": game.version}
    pettingzoo.register("aec", name, f"{_ENVS}:make", kwargs=arguments)
    pettingzoo.register("parallel", name, f"{_ENVS}:make_parallel", kwargs=arguments)
    gymnasium.register(
        name,
        f"{_ENVS}:make_single",
        vector_entry_point=f"{_ENVS}:make_vector",
        kwargs=arguments,
        # The view checks the order of calls itself, and a wrapper would hide action_masks().
        order_enforce=False,
        disable_env_checker=True,
    )


def find_game(name: object, version: object = 0) -> Game:
    """The game of this name, in any usual spelling."""
    by_other_name = {normalised(other): g for g in GAMES.values() for other in g.other_names}
    game = by_other_name.get(normalised(name)) or GAMES[choose(name, GAMES, "game")]
    number = whole_number("version", version, 0, _MAX_VERSION)
    if number != game.version:
        raise InputError(
            f"unknown version {number} of {game.name}. Valid choices: {game.version}. "
            "A later one needs a newer Zoobreak."
        )
    return game


# A game holds modules and compiled functions, so it is pickled by its name.
copyreg.pickle(Game, lambda game: (find_game, (game.name, game.version)))
