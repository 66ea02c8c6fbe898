"""Printing an evaluation."""

from zoobreak.agents.evaluation.printout import print_evaluation as print_evaluation
