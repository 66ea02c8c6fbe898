"""Whatever plays, and how it is scored. The names in `__all__` are public."""

from agents import pingvasion, voila_lours
from agents.evaluation import Result, compare, evaluate, evaluate_seeds, read_evaluation
from agents.loading import load
from agents.registry import register_agents

__all__ = ["Result", "compare", "evaluate", "evaluate_seeds", "load", "read_evaluation"]

register_agents("voila_lours", voila_lours.AGENTS)
register_agents("pingvasion", pingvasion.AGENTS)
