"""The registered games, here and in PettingZoo's and Gymnasium's registries."""

import copyreg
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from zoobreak.envs.engine.game import HEADER, Encoding, Game, MarkovHistory, Options, Rules
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.validation import whole_number

GAMES: dict[str, Game] = {}  # the first version of each, by its name
VERSIONS: dict[str, dict[int, Game]] = {}  # all of them
_MAX_VERSION = 10**9
#: Past actions are kept as bytes, and the header counts steps and draws in 16 bits.
_LIMITS = {"NUM_ACTIONS": 256, "MAX_STEPS": np.iinfo(np.int16).max}


def register_game(game: Game) -> None:
    """Gives the game all views, and an id such as `zoobreak/pingvasion-v0`.

    A new version of a game has the same `name` and another `version`, and stands beside the old.
    """
    _check(game)
    GAMES.setdefault(game.name, game)
    VERSIONS.setdefault(game.name, {})[game.version] = game
    # A game holds modules and compiled functions, so it is pickled by its name.
    copyreg.pickle(type(game), lambda game: (find_game, (game.name, game.version)))
    name = f"zoobreak/{game.name}-v{game.version}"
    arguments = {"game": game.name, "version": game.version}
    pettingzoo.register("aec", name, "zoobreak.envs:make", kwargs=arguments)
    pettingzoo.register("parallel", name, "zoobreak.envs:make_parallel", kwargs=arguments)
    gymnasium.register(
        name,
        "zoobreak.envs:make_single",
        vector_entry_point="zoobreak.envs:make_vector",
        kwargs=arguments,
        # The view checks the order of calls itself, and a wrapper would hide action_masks().
        order_enforce=False,
        disable_env_checker=True,
    )


def find_game(name: object, version: object = 0) -> Game:
    """Returns the game of this name, in any usual spelling."""
    by_other_name = {normalised(other): g for g in GAMES.values() for other in g.other_names}
    game = by_other_name.get(normalised(name)) or GAMES[choose(name, GAMES, "game")]
    number = whole_number("version", version, 0, _MAX_VERSION)
    versions = VERSIONS[game.name]
    if number not in versions:
        raise InputError(
            f"unknown version {number} of {game.name}. Valid choices: "
            f"{', '.join(map(str, sorted(versions)))}. A later one needs a newer Zoobreak."
        )
    return versions[number]


def as_keywords(game: Game, options: Options) -> dict[str, Any]:
    """Returns the `rules` of a factory or a method: every option, and any version but 0."""
    return options.model_dump() | ({"version": game.version} if game.version else {})


def read_keywords(name: str, rules: Mapping[str, Any]) -> tuple[Game, Options]:
    """Returns the game and the options that `as_keywords` wrote."""
    options = dict(rules)
    game = find_game(name, options.pop("version", 0))
    return game, game.options.read(options, game.name)


def _check(game: Game) -> None:
    """Refuses a game beyond the engine's limits, which would corrupt memory in compiled code."""

    def require(condition: object, demand: str) -> None:
        if not condition:
            raise InputError(f"cannot register {game.name}: {demand}")

    require(game.version not in VERSIONS.get(game.name, ()), f"its version {game.version} is taken")
    others = [other for other in GAMES.values() if other.name != game.name]
    taken = {normalised(name) for other in others for name in (other.name, *other.other_names)}
    require(taken.isdisjoint(map(normalised, (game.name, *game.other_names))), "its name is taken")
    for part, contract in ((game.rules, Rules), (game.encoding, Encoding)):
        for name in (*contract.__annotations__, *vars(contract)):
            require(name.startswith("_") or hasattr(part, name), f"it lacks {name}")
    require(
        game.rules.STATE.descr[: len(HEADER)] == np.dtype(HEADER).descr,
        "STATE must begin with HEADER",
    )
    for name, limit in _LIMITS.items():
        require(1 <= getattr(game.rules, name) <= limit, f"{name} must be from 1 to {limit}")
    most = np.iinfo(np.int8).max
    require(1 <= game.options.read({}).num_players <= most, f"it must have 1 to {most} players")
    for_secrets = {
        game.redraw_hidden is not Game.redraw_hidden,
        not isinstance(game.history, MarkovHistory),
        game.has_secrets,
    }
    require(len(for_secrets) == 1, "secrets need redraw_hidden, history and information_state")
    usual = game.layout(history=False).fields
    require(
        game.layout(history=True).fields[: len(usual)] == usual,
        "the history observation must begin with the usual one",
    )
