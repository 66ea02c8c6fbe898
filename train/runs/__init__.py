"""A training run: its settings and presets, its folder, checkpoints, logs and signals."""
