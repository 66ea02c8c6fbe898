"""Training speed beside the usual recipe, in one run: python -m benchmarks.training

The recipe is unmodified MaskablePPO with default settings on `make_single` against `scripted`.
Both learn Pingvasion with 4 players, with compiled code warm, and their policies then meet.
"""

import argparse
import time

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

import agents
import envs
from agents._evaluation.terminal import print_line, print_table
from agents._neural.network import new_network, torch_threads
from agents._neural.policy import Policy
from train._ppo.config import resolve
from train._ppo.selfplay import SelfPlayPPO
from train.sb3 import PolicyAgent

GAME = "pingvasion"
MARGIN = 0.9  # of the time that is planned for, so that the schedule ends within it


class Deadline(BaseCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._end = time.perf_counter() + seconds

    def _on_step(self) -> bool:
        return time.perf_counter() < self._end


def train_recipe(seconds: float) -> tuple[PolicyAgent, int, float]:
    env = envs.make_single(GAME, agents.load("scripted", GAME))
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    model = MaskablePPO("MlpPolicy", env, seed=0)
    start = time.perf_counter()
    model.learn(10**9, callback=Deadline(seconds))
    elapsed = time.perf_counter() - start
    return PolicyAgent(model, deterministic=True), model.num_timesteps, elapsed


def train_ours(steps: int) -> tuple[SelfPlayPPO, float]:
    settings = resolve(None, {"game": GAME, "steps": steps})
    model = SelfPlayPPO(settings, new_network(GAME, settings.width, settings.depth))
    start = time.perf_counter()
    with torch_threads(settings.threads):
        while not model.finished:
            model.iterate()
    return model, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for train.ppo")
    parser.add_argument("--recipe-seconds", type=float, default=600)
    parser.add_argument("--games", type=int, default=20_000)
    given = parser.parse_args()

    train_ours(1)
    trial, seconds = train_ours(300_000)
    model, seconds = train_ours(int(trial.num_timesteps / seconds * given.seconds * MARGIN))
    recipe, recipe_steps, recipe_seconds = train_recipe(given.recipe_seconds)
    ours = Policy(model.network, greedy=True)

    def wins(agent: object, against: object) -> str:
        result = agents.evaluate(agent, GAME, against, given.games)
        return f"{result.win_rate:.3f} ({result.ci95[0]:.3f} to {result.ci95[1]:.3f})"

    def row(name: str, steps: int, spent: float, agent: object, other: object) -> list[str]:
        rate = steps / spent
        speed = [f"{spent:.0f}", f"{rate:,.0f}", f"{rate * recipe_seconds / recipe_steps:.1f}×"]
        return [name, *speed, wins(agent, "scripted"), wins(agent, other)]

    print_table(
        ["trainer", "seconds", "decisions/s", "ratio", "against scripted", "against the other"],
        [
            row("recipe", recipe_steps, recipe_seconds, recipe, ours),
            row("train.ppo", model.num_timesteps, seconds, ours, recipe),
        ],
    )
    shares = (f"{work} {spent / seconds:.0%}" for work, spent in model.stopwatch.seconds.items())
    print_line("Time in train.ppo: " + ", ".join(shares))


if __name__ == "__main__":
    main()
