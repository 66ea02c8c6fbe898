"""Scoring agents: matches, statistics, regret and ratings."""

from zoobreak.agents.evaluation.functions import DEFAULT_GAMES as DEFAULT_GAMES
from zoobreak.agents.evaluation.functions import compare as compare
from zoobreak.agents.evaluation.functions import evaluate as evaluate
from zoobreak.agents.evaluation.functions import evaluation_document as evaluation_document
from zoobreak.agents.evaluation.reading import read_evaluation as read_evaluation
from zoobreak.agents.evaluation.result import Evaluation as Evaluation
from zoobreak.agents.evaluation.result import Result as Result
