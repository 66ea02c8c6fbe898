"""Scoring agents: matches, statistics, regret and ratings."""

from agents.evaluation.functions import (
    DEFAULT_GAMES,
    compare,
    evaluate,
    evaluate_seeds,
    evaluation_document,
)
from agents.evaluation.result import Evaluation, Result, read_evaluation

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
