"""Exact figures for Voilà l'ours. These are the names that `Solver` and `BestPlay` ask for."""
# ruff: noqa: F401

import numpy as np

from zoobreak.agents.voila_lours.solver.limits import obstacle, response_size, solver_obstacle
from zoobreak.agents.voila_lours.solver.plot import draw_choices
from zoobreak.agents.voila_lours.solver.policy import VoilaPolicy as policy_table
from zoobreak.agents.voila_lours.solver.sweeps import exact_shares, response_share
from zoobreak.agents.voila_lours.solver.table import action_values, best_play
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STOP

MISTAKE_KINDS = ("flipping too often", "stopping too early", "tile choice")
KIND_OF_ACTION = np.array([{FLIP: 0, STOP: 1}.get(action, 2) for action in range(NUM_ACTIONS)])
