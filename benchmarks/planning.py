"""Plots exact regret against simulated moves, for the AlphaZero example and for `search`.

python examples/alphazero.py voila_lours --save network.pt
python -m benchmarks.planning network.pt docs/images/planning.png
"""

import argparse
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from examples.alphazero import RULES, Search
from zoobreak import agents
from zoobreak.agents.loaded import effort_of
from zoobreak.agents.loading import as_agent, read_task
from zoobreak.agents.networks import build
from zoobreak.train.console.plots import CURVES

GAME = "voila_lours"
OURS, THEIRS = (2, 8, 32, 64), (10, 100, 1000, 4000)  # simulations


def point(agent: Any, games: int) -> tuple[float, ...]:
    """Its simulated moves for each decision as the engine counts them, its regret and interval."""
    loaded = as_agent(agent, *read_task(GAME, RULES, []))
    result = agents.evaluate(loaded, GAME, games=games, regret=True, seed=0, threads=1, **RULES)
    tally, decisions = effort_of(loaded)
    return tally.moves / decisions, result["regret"], *result["regret_ci95"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("network", help="the file that the example saved")
    parser.add_argument("picture", help="the file to write")
    parser.add_argument("--games", type=int, default=200, help="for each point")
    given = parser.parse_args()
    torch.set_num_threads(1)
    network = build("default", GAME, **RULES)
    network.load_state_dict(torch.load(given.network, weights_only=True))
    curves = {
        "AlphaZero example": [Search(network, GAME, count) for count in OURS],
        "search": [f"search,simulations={count}" for count in THEIRS],
    }
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, entrants), style in zip(curves.items(), CURVES, strict=False):
        points = np.array([point(agent, given.games) for agent in entrants])
        print(name, "(moves, regret, interval)", *points.round(4).tolist(), sep="\n")
        moves, regret, low, high = points.T
        axes.errorbar(moves, regret, [regret - low, high - regret], label=name, capsize=2, **style)
    axes.set(xscale="log", xlabel="simulated moves per decision", yscale="log", ylabel="regret")
    axes.set_title("Voilà l'ours, two keepers")
    axes.legend()
    figure.savefig(given.picture, dpi=130)


if __name__ == "__main__":
    main()
