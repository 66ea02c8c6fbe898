"""Decisions of cooperative Voilà l'ours with exact values, to test and train language models."""

from zoobreak.agents.puzzles.positions import generate, test_set, validation_set
from zoobreak.agents.puzzles.scoring import (
    PuzzleReport,
    PuzzleScores,
    evaluate,
    report,
    reward,
    score,
)

__all__ = [
    "PuzzleReport",
    "PuzzleScores",
    "evaluate",
    "generate",
    "report",
    "reward",
    "score",
    "test_set",
    "validation_set",
]
