"""Scoring agents: matches, statistics, regret and ratings."""

from agents.evaluation.document import evaluation_document, read_evaluation
from agents.evaluation.functions import compare, evaluate, evaluate_seeds
from agents.evaluation.result import Evaluation, Result

__all__ = [
    "Evaluation",
    "Result",
    "compare",
    "evaluate",
    "evaluate_seeds",
    "evaluation_document",
    "read_evaluation",
]
