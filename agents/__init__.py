"""Whatever plays, and how it is scored. The names in `__all__` are public."""

from zoobreak.agents import pingvasion, voila_lours
from zoobreak.agents import puzzles as puzzles
from zoobreak.agents.evaluation import Evaluation, Result, read_evaluation
from zoobreak.agents.evaluation.functions import compare, evaluate, evaluate_seeds
from zoobreak.agents.evaluation.values import Decisions, ExactValues, exact_values
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import load
from zoobreak.agents.registry import register_agents
from zoobreak.agents.text import TextAgent
from zoobreak.envs.engine.agent import Agent, AgentWithMemory
from zoobreak.envs.inputs.errors import InputError
from zoobreak.short_names import adopt

__all__ = [
    "Agent",
    "AgentWithMemory",
    "Decisions",
    "Evaluation",
    "ExactValues",
    "InputError",
    "LoadedAgent",
    "Result",
    "TextAgent",
    "compare",
    "evaluate",
    "evaluate_seeds",
    "exact_values",
    "load",
    "read_evaluation",
]

if __name__ == "agents":  # Inside a checkout, Python finds this folder by its short name.
    adopt(__name__)
else:
    register_agents("voila_lours", voila_lours.AGENTS)
    register_agents("pingvasion", pingvasion.AGENTS)
