"""Whatever plays, and how it is scored. The names in `__all__` are public; all else is private."""

from agents._evaluation import Result, compare, evaluate, evaluate_seeds, read_evaluation
from agents._loading import load

__all__ = ["Result", "compare", "evaluate", "evaluate_seeds", "load", "read_evaluation"]
