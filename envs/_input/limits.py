"""Limits on input, far above real use. docs/files.md states them."""

MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 20
MAX_VALUES = 100_000  # in one file, with YAML aliases expanded
MAX_ENVS = 1 << 18
MAX_SEED = (1 << 64) - 1
MAX_POLICY_BYTES = 1 << 29  # holds the largest network
MAX_WIDTH = 2048
MAX_DEPTH = 8
MAX_ROLLOUT_GAMES = 1 << 14  # played for one update
MAX_SWEEP_RUNS = 10_000
MAX_SIMULATIONS = 10_000_000
MAX_CHECKPOINT_BYTES = 1 << 33
MAX_ACTIVATIONS = 1 << 26  # of a minibatch: its size times the network's width and depth
MAX_OPPONENTS = 64  # of one run
