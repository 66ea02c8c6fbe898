"""Other libraries' games for speed.py, where they are installed. They are different games."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from random import Random

import numpy as np

Trial = Callable[[], tuple[int, float]]  # does a little work, and gives its steps and seconds
Peer = tuple[str, int, Trial]  # with its name and the size of its observation


def timed(work: Callable[[], int]) -> Trial:
    def trial() -> tuple[int, float]:
        start = time.process_time()
        return work(), time.process_time() - start

    return trial


def installed_peers(num_envs: int) -> tuple[list[Peer], list[str]]:
    """The rows that can be run, and the packages that are missing."""
    builders = {"open_spiel": _open_spiel, "rlcard": _rlcard, "pgx": partial(_pgx, num_envs)}
    return _installed(builders)


def installed_planners(num_envs: int) -> tuple[list[Peer], list[str]]:
    """The rows of steps that leave their state as it was, and the packages that are missing."""
    return _installed({"open_spiel": _open_spiel_children, "pgx": partial(_pgx, num_envs)})


def _installed(builders: dict[str, Callable[[], Iterator[Peer]]]) -> tuple[list[Peer], list[str]]:
    missing = [package for package in builders if not find_spec(package)]
    return [row for name in builders if name not in missing for row in builders[name]()], missing


def _open_spiel() -> Iterator[Peer]:
    import pyspiel

    random = Random(0)

    def play(game: pyspiel.Game, observe: Callable[[pyspiel.State], object]) -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(outcomes, chances)[0])
            else:
                observe(state)
                state.legal_actions_mask()
                state.apply_action(random.choice(state.legal_actions()))
                steps += 1
        return steps

    pig, hearts = pyspiel.load_game("pig"), pyspiel.load_game("hearts")
    trial = timed(partial(play, pig, pyspiel.State.observation_tensor))
    yield "OpenSpiel pig", pig.observation_tensor_size(), trial
    # Hearts offers its information state alone.
    trial = timed(partial(play, hearts, pyspiel.State.information_state_tensor))
    yield "OpenSpiel hearts", hearts.information_state_tensor_size(), trial


def _open_spiel_children() -> Iterator[Peer]:
    import pyspiel

    random = Random(0)

    def trial(game: pyspiel.Game) -> tuple[int, float]:
        """Times `child` alone, for each decision of a game and for the chance after it."""
        state, path = game.new_initial_state(), []
        while not state.is_terminal():
            if state.is_chance_node():
                move = random.choices(*zip(*state.chance_outcomes(), strict=True))[0]
            else:
                move = random.choice(state.legal_actions())
            if path or not state.is_chance_node():  # The deal is no step.
                path.append((state, move))
            state = state.child(move)
        start = time.process_time()
        for state, move in path:
            state.child(move)
        seconds = time.process_time() - start
        return sum(not state.is_chance_node() for state, _ in path), seconds

    for name in ("pig", "hearts"):
        yield f"OpenSpiel {name}, child", 0, partial(trial, pyspiel.load_game(name))


def _rlcard() -> Iterator[Peer]:
    import rlcard

    env, random = rlcard.make("uno", {"seed": 0}), Random(0)

    def play() -> int:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            steps += 1
        return steps

    yield "RLCard uno", int(np.prod(env.state_shape[0])), timed(play)


def _pgx(num_envs: int) -> Iterator[Peer]:
    import jax

    jax.config.update("jax_platforms", "cpu")
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env, key = pgx.make("leduc_holdem"), jax.random.PRNGKey(0)
    step, choose = jax.jit(jax.vmap(auto_reset(env.step, env.init))), jax.jit(act_randomly)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, num_envs))

    def trial() -> tuple[int, float]:
        nonlocal state, key
        key, for_actions, for_chance = jax.random.split(key, 3)
        inputs = (
            choose(for_actions, state.legal_action_mask),
            jax.random.split(for_chance, num_envs),
        )
        jax.block_until_ready(inputs)
        start = time.process_time()
        state = jax.block_until_ready(step(state, *inputs))
        return num_envs, time.process_time() - start

    yield f"Pgx leduc_holdem, batch of {num_envs:,}", int(np.prod(env.observation_shape)), trial
