"""Printing an evaluation."""

from collections.abc import Mapping
from typing import Any

from zoobreak.agents.evaluation.printout import evaluation_lines
from zoobreak.agents.evaluation.printout import task_title as task_title
from zoobreak.train.console.tables import print_lines


def print_evaluation(document: Mapping[str, Any], details: bool = False) -> None:
    """Prints an evaluation in at most 30 lines.

    Args:
        document: What `evaluation_document` or `agents.read_evaluation` returns.
        details: Whether to add all else: each seat, each seed, and the boards of the mistakes.
    """
    print_lines(evaluation_lines(document, details))
