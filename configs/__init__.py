"""The YAML presets, installed as data and found by name."""
