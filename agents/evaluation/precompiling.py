"""Compiling on a second core, by a process whose only effect is to fill the disk cache.

Numba compiles one function at a time in a process. So this one takes them in the opposite order to
that in which a game needs them, and the two meet in the middle. Neither waits for the other.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.actions import ask, decision_uniforms, draw_actions
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import awaits_compiling
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.loops import loops_for
from zoobreak.envs.engine.registry import find_game


@contextlib.contextmanager
def precompiling(
    game: Game, options: Options, baselines: Iterable[str], threads: int
) -> Iterator[None]:
    """Compiles what games among these baselines need, until the block ends, if it is not cached."""
    is_built_in = type(game).__module__.startswith("zoobreak.envs.")  # A new process has no other.
    with contextlib.ExitStack() as stack:
        if threads > 1 and is_built_in and awaits_compiling(loops_for(game).write_results):
            task = json.dumps([game.name, game.version, options.plain(), list(baselines)])
            with contextlib.suppress(OSError):  # This process can do it all.
                stack.callback(stack.enter_context(_started(task)).kill)
        yield


def _started(task: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import _main; _main()", task],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    name, version, rules, baselines = json.loads(sys.argv[1])
    game = find_game(name, version)
    _compile_backwards(game, game.options.read(rules), baselines)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _compile_backwards(game: Game, options: Options, baselines: Iterable[str]) -> None:
    """A call for no games compiles as much as any other."""
    games = GameBatch(game, options, 2)
    none = games.rows[:0]
    vectors, masks = games.blank_observations(0, history=False)
    nothing = {"observation": vectors, "action_mask": masks}
    games.results(none)
    games.step(none, none)
    uniforms = decision_uniforms(games.field("key")[none], games.field("steps")[none])
    draw_actions(np.zeros(masks.shape), uniforms)
    for name in baselines:
        ask(as_agent(name, game, options), nothing)
    games.observe(none)
    games.deal(none)
    if solving.is_solved(game, options):
        solving.expected_losses(game, options, nothing, np.zeros(masks.shape))
