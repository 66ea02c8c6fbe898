"""OpenSpiel's MCCFR learns the smallest Pingvasion, and Zoobreak says how exploitable it is."""

import argparse

import numpy as np
import pyspiel

import zoobreak.envs.openspiel  # noqa: F401 (It registers the games.)
from zoobreak.train.exploit import exploitability

GAME, RULES = "pingvasion", {"num_players": 2, "rounds": 1, "zones": 1}


class Agent:
    """Plays an OpenSpiel policy as player 0, which suits both seats of a symmetric game."""

    observation = "history"

    def __init__(self, game, policy):
        self.game, self.policy = game, policy

    def probabilities(self, observation):
        probabilities = np.zeros(observation["action_mask"].shape)
        for row, chances in enumerate(probabilities):
            seen = {key: rows[row] for key, rows in observation.items()}
            state = self.game.state_from_observation(seen)
            for action, chance in self.policy.action_probabilities(state).items():
                chances[action] = chance
        return probabilities


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=2000)
    iterations = parser.parse_args().iterations
    game = pyspiel.load_game(f"zoobreak_{GAME}", RULES)
    solver = pyspiel.ExternalSamplingMCCFRSolver(game, seed=0)
    for _ in range(iterations):
        solver.run_iteration()
    learned, chance = (
        exploitability(player, GAME, method="exact", **RULES)["gain"]
        for player in (Agent(game, solver.average_policy()), "random")
    )
    print(f"A best response gains {learned:.4f} against MCCFR, and {chance:.4f} against random.")
    if learned > chance - 0.05:
        raise SystemExit("The policy is not clearly less exploitable than random play.")
