"""Whatever plays, and how it is scored. The names in `__all__` are public."""

from agents import pingvasion, voila_lours
from agents.evaluation import Evaluation, Result, compare, evaluate, evaluate_seeds, read_evaluation
from agents.loaded import LoadedAgent
from agents.loading import load
from agents.registry import register_agents
from agents.text import TextAgent
from envs.engine.agent import Agent, AgentWithMemory
from envs.inputs.errors import InputError

__all__ = [
    "Agent",
    "AgentWithMemory",
    "Evaluation",
    "InputError",
    "LoadedAgent",
    "Result",
    "TextAgent",
    "compare",
    "evaluate",
    "evaluate_seeds",
    "load",
    "read_evaluation",
]

register_agents("voila_lours", voila_lours.AGENTS)
register_agents("pingvasion", pingvasion.AGENTS)
