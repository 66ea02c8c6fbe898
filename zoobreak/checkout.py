"""Whether this copy of Zoobreak runs from a checkout, as an editable install does."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IN_CHECKOUT = all((ROOT / name).exists() for name in ("setup.py", "envs", "agents", "train"))
