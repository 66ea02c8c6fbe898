"""Private: scoring agents. Scipy and rich are imported only when they are used."""

from agents._evaluation.document import evaluation_document, read_evaluation
from agents._evaluation.functions import compare, evaluate, evaluate_seeds
from agents._evaluation.report import print_evaluation
from agents._evaluation.result import Result

__all__ = [
    "Result",
    "compare",
    "evaluate",
    "evaluate_seeds",
    "evaluation_document",
    "print_evaluation",
    "read_evaluation",
]
