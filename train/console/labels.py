"""Short labels for agents, whose names may be long paths."""

from zoobreak.agents.evaluation.labels import short_labels as short_labels
