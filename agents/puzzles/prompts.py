"""The prompt of a puzzle, which holds all that it takes to work out the answer. It is frozen."""

from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.words import Situation

# What a person learns at the table, but an exact answer needs in writing.
_DETAILS = (
    "Keepers take turns in the order of their numbers, and may share a tile or pass each other. "
    "All tokens are shuffled back for each turn. The game ends at once when a shoe takes a keeper "
    "onto the bear's tile, or when the bear walks onto or past a keeper. Each hidden back is "
    "equally likely under any tile. If no tile is free, the turn ends without removing one."
)
_REQUEST = (
    "Which move gives the best chance to win, if all play perfectly afterwards? "
    'End your reply with "Move:" and the number of that move.'
)


def prompt(options: VoilaOptions, situation: Situation) -> str:
    return "\n\n".join([*GAME.commentary.guide(options), _DETAILS, situation.text(), _REQUEST])
