"""Training speed beside the usual recipe, in one run: python -m benchmarks.recipe

The recipe is unmodified MaskablePPO with default settings on `make_single` against `scripted`.
Both learn Pingvasion with 4 players, with compiled code warm, and their policies then meet.
"""

import argparse
import copy
import time
from typing import NamedTuple

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from zoobreak import agents, envs
from zoobreak.train.console.tables import print_table
from zoobreak.train.methods.ppo.learner import SelfPlayPPO
from zoobreak.train.methods.ppo.settings import resolve
from zoobreak.train.sb3 import PolicyAgent

GAME = "pingvasion"


class Trained(NamedTuple):
    agent: object
    steps: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.steps / self.seconds


class Deadline(BaseCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.perf_counter() + seconds

    def _on_step(self) -> bool:
        return time.perf_counter() < self._end


def train_recipe(seconds: float) -> Trained:
    env = envs.make_single(GAME, agents.load("scripted", GAME))
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    model = MaskablePPO("MlpPolicy", env, seed=0)
    start = time.perf_counter()
    model.learn(10**9, callback=Deadline(seconds))
    elapsed = time.perf_counter() - start
    return Trained(PolicyAgent(model, deterministic=True), model.num_timesteps, elapsed)


def train_ours(seconds: float) -> Trained:
    """Trains the default preset on schedules tied to the clock. A late update does not count."""
    settings = resolve(None, {"game": GAME})
    model = SelfPlayPPO(settings)
    in_time, start = None, time.perf_counter()
    while True:
        model.iterate()
        spent, steps = time.perf_counter() - start, model.num_timesteps
        if in_time and spent > seconds:
            return in_time
        policy = copy.deepcopy(model.agent())
        in_time = Trained(policy, steps, spent)
        planned = max(int(steps * seconds / spent), steps + 1)
        model.settings = settings.model_copy(update={"steps": planned})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for train.ppo")
    parser.add_argument("--recipe-seconds", type=float, default=600)
    parser.add_argument("--games", type=int, default=20_000)
    given = parser.parse_args()

    train_ours(0)  # compiles
    ours, recipe = train_ours(given.seconds), train_recipe(given.recipe_seconds)

    def wins(agent: object, against: object) -> str:
        result = agents.evaluate(agent, GAME, against, given.games)
        return f"{result.win_rate:.3f} ({result.ci95[0]:.3f} to {result.ci95[1]:.3f})"

    def row(name: str, one: Trained, other: Trained) -> list[str]:
        speed = [f"{one.seconds:.1f}", f"{one.rate:,.0f}", f"{one.rate / recipe.rate:.1f}×"]
        return [name, *speed, wins(one.agent, "scripted"), wins(one.agent, other.agent)]

    print_table(
        ["trainer", "seconds", "decisions/s", "ratio", "against scripted", "against the other"],
        [row("recipe", recipe, ours), row("train.ppo", ours, recipe)],
    )


if __name__ == "__main__":
    main()
