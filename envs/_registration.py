"""The games' ids in PettingZoo's and Gymnasium's registries."""

import gymnasium
import pettingzoo

from envs._games import GAMES


def register_games() -> None:
    for game in GAMES.values():
        name = f"zoobreak/{game.name}-v{game.version}"
        arguments = {"game": game.name, "version": game.version}
        pettingzoo.register("aec", name, "envs:make", kwargs=arguments)
        pettingzoo.register("parallel", name, "envs:make_parallel", kwargs=arguments)
        gymnasium.register(
            name,
            "envs:make_single",
            vector_entry_point="envs:make_vector",
            kwargs=arguments,
            # The view checks the order of calls itself, and a wrapper would hide action_masks().
            order_enforce=False,
            disable_env_checker=True,
        )
