"""The YAML presets, installed as data and found by name."""

from zoobreak.short_names import adopt

if __name__ == "configs":  # Inside a checkout, Python finds this folder by its short name.
    adopt(__name__)
