"""The speed of the environments as ratios from one run.

Run `python -m benchmarks.speed` from the repository.

All play is random and legal, with the observation and the mask built at each step. Times are
processor time on one core, except in the table of threads. Each figure is the median of several
rounds, which take turns so that a change in the machine's load falls on all rows alike.
"""

import argparse
import copy
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pettingzoo
from gymnasium.vector import SyncVectorEnv
from rich.console import Console
from rich.table import Table

from zoobreak import agents, envs

if __package__:
    from benchmarks.speed_peers import Trial, installed_peers, installed_planners, timed
else:  # run by its path
    from speed_peers import Trial, installed_peers, installed_planners, timed

GAMES = ("voila_lours", "pingvasion")
BATCH_TARGETS = {"voila_lours": 250, "pingvasion": 100}
AEC_TARGET, VECTOR_TARGET, COPY_TARGET, FIRST_STEP_TARGET = 4, 10, 10, 2
HISTORY_TARGET, THREADS_TARGET, VARIANTS_TARGET = 1 / 3, 1.6, 0.8
SIMULATOR_TARGETS = {"step": 1, "step, observation and mask": 0.7}
STATE_COUNTS, STATE_BYTES_TARGET = (10_000, 1_000_000), 1000
VARIANTS = {
    "voila_lours": [{"paws": 2}, {"tokens": 5}, {"tokens": 7, "tiles": (6, 4, 2, 2)}],
    "pingvasion": [{"rounds": 6}, {"kamikaze_threshold": 5}, {"table_points": True}],
}
NUM_ENVS, THREADED_ENVS = 1024, 16384
BATCH_SIZES = (256, 4096, 65536)
SYNC_ENVS = 16  # SyncVectorEnv steps its games one by one, so more do not make it faster
ROUNDS = 5
FIRST_STEP = """
from zoobreak import envs
env = envs.make({game!r})
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""

Clock = Callable[[], float]
generator = np.random.default_rng(0)


def legal_actions(masks: Any) -> Any:
    return (masks * (1 + generator.random(masks.shape, np.float32))).argmax(axis=-1)


def observation_size(game: str, form: str = "current") -> int:
    return max(field.stop for field in envs.observation_layout(game, observation=form).values())


def aec_trial(env: Any, by_space: bool) -> Trial:
    """A whole game in the standard loop, choosing by the action space or by NumPy."""

    def play() -> int:
        steps = 0
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                action = None
            elif by_space:
                action = env.action_space(agent).sample(observation["action_mask"])
            else:
                action = generator.choice(np.flatnonzero(observation["action_mask"]))
            env.step(action)
            steps += action is not None
        return steps

    env.reset(seed=0)
    return timed(play)


def batch_trial(game: str, size: int, clock: Clock = time.process_time, **settings: Any) -> Trial:
    """One `step`, without the choice of actions."""
    batch = envs.make_batch(game, size, seed=0, **settings)
    seen = batch.reset()

    def trial() -> tuple[int, float]:
        nonlocal seen
        actions, start = legal_actions(seen.action_mask), clock()
        seen = batch.step(actions)
        return size, clock() - start

    return trial


def vector_trial(env: Any, clock: Clock = time.process_time) -> Trial:
    """One `step`. A step that only deals a new game is not counted as a decision."""
    infos, ended = env.reset(seed=0)[1], np.zeros(env.num_envs, bool)

    def trial() -> tuple[int, float]:
        nonlocal infos, ended
        decisions = int((~ended).sum())
        actions, start = legal_actions(infos["action_mask"]), clock()
        _, _, ended, _, infos = env.step(actions)
        return decisions, clock() - start

    return trial


def simulator_trial(game: str, size: int, observes: bool) -> Trial:
    """One `step`, and if it `observes`, the observations and masks. Ended games are replaced."""
    simulator = envs.make_simulator(game, seed=0)
    states = simulator.start(size)

    def trial() -> tuple[int, float]:
        nonlocal states
        actions, start = legal_actions(states.action_mask), time.process_time()
        states = simulator.step(states, actions)
        if observes:
            _ = states.observation, states.action_mask
        seconds, ended = time.process_time() - start, states.terminated
        states[ended] = simulator.start(ended.sum())
        return size, seconds

    return trial


def copy_trials(game: str) -> tuple[Trial, Trial]:
    """Bare `step` calls, and copies of a game whose action spaces are all in use."""
    env = envs.make(game)
    aec_trial(env, by_space=True)()
    actions = env.record()["actions"]
    env.reset(seed=0)  # Then the same game again, as episode 1.
    env.reset()

    def steps() -> tuple[int, float]:
        twins = [copy.deepcopy(env) for _ in range(20)]
        start = time.process_time()
        for twin in twins:
            for action in actions[:-1]:  # The last step also pays out.
                twin.step(action)
        return len(twins) * (len(actions) - 1), time.process_time() - start

    return steps, timed(lambda: sum(copy.deepcopy(env) is not env for _ in range(100)))


def rates(trials: Sequence[Trial], seconds: float) -> list[float]:
    """Each trial's count per second, from about `seconds` of it."""
    for trial in trials:
        trial()  # compiles
    rounds = [[_rate(trial, seconds / ROUNDS) for trial in trials] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def _rate(trial: Trial, seconds: float) -> float:
    count, spent = 0, 0.0
    while spent < seconds:
        more, took = trial()
        count, spent = count + more, spent + took
    return count / spent


def against_connect_four(seconds: float) -> Table:
    def connect_four(by_space: bool) -> Trial:
        return aec_trial(pettingzoo.make("aec", "classic/connect_four-v3"), by_space)

    # Each row: name, observation size, trial, index of the row it is compared with, target.
    rows: list[tuple[str, int, Trial, int, int | None]] = [
        ("connect_four, AEC", 84, connect_four(True), 0, None),
        ("connect_four, AEC, rng.choice", 84, connect_four(False), 1, None),
    ]
    for game in GAMES:
        size = observation_size(game)
        batch = batch_trial(game, NUM_ENVS)
        rows += [
            (f"{game}, AEC", size, aec_trial(envs.make(game), True), 0, AEC_TARGET),
            (f"{game}, AEC, rng.choice", size, aec_trial(envs.make(game), False), 1, AEC_TARGET),
            (f"{game}, batch of {NUM_ENVS:,}", size, batch, 0, BATCH_TARGETS[game]),
        ]
    peers, missing = installed_peers(NUM_ENVS)
    rows += [(name, size, trial, 0, None) for name, size, trial in peers]
    table = Table("path", "observation", "steps/s", "ratio", "target", title="Beside connect_four")
    table.caption = f"Not installed: {', '.join(missing)}" if missing else None
    speeds = rates([row[2] for row in rows], seconds)
    for (name, size, _, base, target), speed in zip(rows, speeds, strict=True):
        goal = f"{target}×" if target else ""
        table.add_row(name, str(size), f"{speed:,.0f}", f"{speed / speeds[base]:,.1f}×", goal)
    return table


def against_sync_vector(seconds: float) -> Table:
    columns = (
        "game",
        f"make_vector of {NUM_ENVS:,}",
        f"SyncVectorEnv of {SYNC_ENVS}",
        "ratio",
        "target",
    )
    table = Table(*columns, title="One seat's steps/s against scripted")
    for game in GAMES:
        others = agents.load("scripted", game)
        sync = SyncVectorEnv([partial(envs.make_single, game, others)] * SYNC_ENVS)
        trials = [vector_trial(envs.make_vector(game, NUM_ENVS, others)), vector_trial(sync)]
        ours, theirs = rates(trials, seconds)
        ratio = f"{ours / theirs:,.0f}×"
        table.add_row(game, f"{ours:,.0f}", f"{theirs:,.0f}", ratio, f"{VECTOR_TARGET}×")
    return table


def planning(seconds: float) -> Table:
    table = Table("path", "steps/s", "of make_batch", "at least")
    table.title = f"The simulator, on {NUM_ENVS:,} states"
    for game in GAMES:
        trials = [simulator_trial(game, NUM_ENVS, observes) for observes in (False, True)]
        batch, *speeds = rates([batch_trial(game, NUM_ENVS), *trials], seconds)
        for (path, target), speed in zip(SIMULATOR_TARGETS.items(), speeds, strict=True):
            table.add_row(f"{game}, {path}", f"{speed:,.0f}", f"{speed / batch:.2f}", str(target))
    peers, missing = installed_planners(NUM_ENVS)
    table.caption = f"Not installed: {', '.join(missing)}" if missing else None
    for (name, _, _), speed in zip(peers, rates([row[2] for row in peers], seconds), strict=True):
        table.add_row(name, f"{speed:,.0f}")
    return table


def memory_of_states(seconds: float) -> Table:
    table = Table("game", "observation", "states", "peak bytes a state", "at most")
    table.title = "Memory of the simulator's states"
    for game, form, count in product(GAMES, ("current", "history"), STATE_COUNTS):
        simulator = envs.make_simulator(game, observation=form)
        simulator.start(1)  # compiles
        tracemalloc.start()
        simulator.start(count)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        table.add_row(game, form, f"{count:,}", f"{peak / count:,.0f}", f"{STATE_BYTES_TARGET:,}")
    return table


def copies(seconds: float) -> Table:
    columns = ("game", "step, µs", "deepcopy, µs", "steps a copy", "at most")
    table = Table(*columns, title="A copy of the AEC view")
    for game in GAMES:
        step, twin = (1e6 / rate for rate in rates(copy_trials(game), seconds))
        table.add_row(game, f"{step:.1f}", f"{twin:.1f}", f"{twin / step:.1f}", str(COPY_TARGET))
    return table


def scaling(seconds: float) -> Table:
    columns = ("game", "num_envs", "ns a step", "peak bytes a game")
    table = Table(*columns, title="Time and memory of a batch")
    for game in GAMES:
        for size in BATCH_SIZES:
            (speed,) = rates([batch_trial(game, size)], seconds / len(BATCH_SIZES))
            tracemalloc.start()
            batch_trial(game, size)()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            table.add_row(game, f"{size:,}", f"{1e9 / speed:,.0f}", f"{peak / size:,.0f}")
    return table


def history(seconds: float) -> Table:
    table = Table("observation", "size", "steps/s", "ratio", "at least")
    table.title = f"Perfect recall in a Pingvasion batch of {NUM_ENVS:,}"
    forms = {"current": "", "history": f"{HISTORY_TARGET:.2f}"}
    speeds = rates([batch_trial("pingvasion", NUM_ENVS, observation=f) for f in forms], seconds)
    for (form, target), speed in zip(forms.items(), speeds, strict=True):
        size = observation_size("pingvasion", form)
        table.add_row(form, str(size), f"{speed:,.0f}", f"{speed / speeds[0]:.2f}", target)
    return table


def variants(seconds: float) -> Table:
    """Rules differ in speed, so the mix is set beside the mean time of each variant alone."""
    from zoobreak.agents.networks import build  # The other tables need no torch.
    from zoobreak.train.selfplay import Rollouts

    table = Table("path", "fixed", "varying", "ratio", "at least")
    table.title = f"Steps/s of {NUM_ENVS:,} games with three variants"

    def trial(game: str, path: str, **rules: Any) -> Trial:
        if path == "batch":
            return batch_trial(game, NUM_ENVS, **rules)
        if path == "vector":
            return vector_trial(envs.make_vector(game, NUM_ENVS, "scripted", **rules))
        rollouts, network = Rollouts(game, NUM_ENVS, seed=0, **rules), build("mlp", game)
        return timed(lambda: len(rollouts.collect(network)))

    for game, path in product(GAMES, ("batch", "vector", "Rollouts")):
        each = [trial(game, path, **rules) for rules in VARIANTS[game]]
        mixed, *alone = rates([trial(game, path, variants=VARIANTS[game]), *each], seconds)
        fixed = statistics.harmonic_mean(alone)
        cells = f"{fixed:,.0f}", f"{mixed:,.0f}", f"{mixed / fixed:.2f}", str(VARIANTS_TARGET)
        table.add_row(f"{game}, {path}", *cells)
    return table


def threads(seconds: float) -> Table:
    table = Table("path", "1 thread", "2 threads", "ratio", "target")
    table.title = f"Steps/s of {THREADED_ENVS:,} games, by the wall clock"

    def trial(game: str, others: str | None, threads: int) -> Trial:
        if others is None:
            return batch_trial(game, THREADED_ENVS, time.perf_counter, threads=threads)
        env = envs.make_vector(game, THREADED_ENVS, others, threads=threads)
        return vector_trial(env, time.perf_counter)

    for game, others in product(GAMES, (None, "random", "scripted")):
        one, two = rates([trial(game, others, 1), trial(game, others, 2)], seconds)
        path = f"{game}, " + (f"vector against {others}" if others else "batch")
        table.add_row(path, f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}×", f"{THREADS_TARGET}×")
    return table


def first_step(seconds: float) -> Table:
    columns = ("game", "wall s", "processor s", "at most")
    table = Table(*columns, title="A new process to its first step and exit")
    for game in GAMES:
        command = [sys.executable, "-c", FIRST_STEP.format(game=game)]
        runs = []
        for _ in range(3):  # The first may compile, which the median passes over.
            before = os.times()
            subprocess.run(command, check=True)
            spent = os.times_result(np.subtract(os.times(), before))
            runs.append((spent.elapsed, spent.children_user + spent.children_system))
        wall, processor = np.median(runs, axis=0)
        table.add_row(game, f"{wall:.2f}", f"{processor:.2f}", str(FIRST_STEP_TARGET))
    return table


TABLES: dict[str, Callable[[float], Table]] = {
    "steps": against_connect_four,
    "vector": against_sync_vector,
    "simulator": planning,
    "states": memory_of_states,
    "copies": copies,
    "scaling": scaling,
    "history": history,
    "variants": variants,
    "threads": threads,
    "start": first_step,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each row (default: 1)")
    parser.add_argument("--only", choices=TABLES, action="append", help="a table (repeatable)")
    arguments = parser.parse_args()
    if not 0 < arguments.seconds <= 3600:
        parser.error("--seconds must be above 0 and at most 3600")
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    for name in arguments.only or TABLES:
        if cores:
            os.sched_setaffinity(0, cores if name == "threads" else {max(cores)})
        Console().print(TABLES[name](arguments.seconds))


if __name__ == "__main__":
    main()
