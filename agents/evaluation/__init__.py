"""Scoring agents: matches, statistics, regret and ratings."""

from zoobreak.agents.evaluation.functions import (
    DEFAULT_GAMES,
    compare,
    evaluate,
    evaluate_seeds,
    evaluation_document,
)
from zoobreak.agents.evaluation.reading import read_evaluation
from zoobreak.agents.evaluation.result import Evaluation, Result

__all__ = [
    "DEFAULT_GAMES",
    "Evaluation",
    "Result",
    "compare",
    "evaluate",
    "evaluate_seeds",
    "evaluation_document",
    "read_evaluation",
]
