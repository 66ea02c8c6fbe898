"""Compiling on a second core, by a process whose only effect is to fill the disk cache.

Numba compiles one function at a time in a process. The two take them in different orders, and each
finds in the cache what the other has finished. Neither waits for the other.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator

import numpy as np
import psutil

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.actions import ask, decision_uniforms, draw_actions
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import awaits_compiling
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.loops import loops_for
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.threads import usable_cores


@contextlib.contextmanager
def precompiling(
    game: Game, options: Options, baselines: Iterable[str], threads: int
) -> Iterator[bool]:
    """Compiles what games among these baselines need, until the block ends, if it is not cached.

    It gives whether there is anything to share out.
    """
    is_built_in = type(game).__module__.startswith("zoobreak.envs.")  # A new process has no other.
    is_cold = threads > 1 and is_built_in and awaits_compiling(loops_for(game).write_results)
    with contextlib.ExitStack() as stack:
        if is_cold and usable_cores() > 1:
            task = json.dumps([game.name, game.version, options.plain(), list(baselines)])
            with contextlib.suppress(OSError):  # This process can do it all.
                stack.callback(stack.enter_context(_started(task)).kill)
        yield is_cold


def compile_agents(game: Game, options: Options, baselines: Iterable[str], regret: bool) -> None:
    """Compiles these baselines, and what measures regret. The second process comes to them late."""
    vectors = np.empty((0, game.layout(history=False).size), np.float32)
    masks = np.empty((0, game.rules.NUM_ACTIONS), np.int8)
    nothing: Batch = {"observation": vectors, "action_mask": masks}
    for name in baselines:
        ask(as_agent(name, game, options), nothing)
    if regret:
        solving.expected_losses(game, options, nothing, np.zeros(masks.shape))


def _started(task: str) -> subprocess.Popen[bytes]:
    program = f"from {__name__} import _main; _main({os.getpid()})"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program, task],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _main(parent: int) -> None:
    threading.Thread(target=_end_with_parent, args=[parent], daemon=True).start()
    name, version, rules, baselines = json.loads(sys.argv[1])
    game = find_game(name, version)
    _compile_all(game, game.options.read(rules), baselines)


def _end_with_parent(parent: int) -> None:
    """Watches the process itself, since on Windows a pending read of a pipe can block imports."""
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(0)


def _compile_all(game: Game, options: Options, baselines: Iterable[str]) -> None:
    """Ends with what the first process begins with. A call for no games compiles as any does."""
    games = GameBatch(game, options, 2)
    none = games.rows[:0]
    games.step(none, none)
    _, masks = games.observe(none)
    games.results(none)
    uniforms = decision_uniforms(games.field("key")[none], games.field("steps")[none])
    draw_actions(np.zeros(masks.shape), uniforms)
    compile_agents(game, options, baselines, regret=False)
    games.deal(none)
    compile_agents(game, options, [], solving.is_solved(game, options))
