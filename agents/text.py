"""An agent that plays by reading and writing words, such as a language model."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.words import Moves, Situation, rules_text

ATTEMPTS = 2
_REQUEST = "Which move do you choose? End your reply with a line that holds only that move."
_LONGEST_LINE = 1000  # characters


class TextAgent:
    """Plays the moves that `reply(prompt)` names. A prompt has the rules and all the seat knows.

    If a reply names no legal move, the agent asks once more, and then plays a random move.
    `replaced_replies` counts those moves, and `decisions` all that were not forced.
    """

    observation = "history"

    def __init__(
        self, reply: Callable[[str], str], game: str, *, version: int = 0, **rules: Any
    ) -> None:
        if not callable(reply):
            raise InputError(f"reply must be a function from text to text, not {quoted(reply)}")
        self._reply, self._game = reply, find_game(game, version)
        self._rules_text = rules_text(game, version=version, **rules)
        self.trained_rules = (self._game.options.read(rules),)  # so that others cause a warning
        self.decisions = self.replaced_replies = 0

    def probabilities(self, observation: Batch) -> Array:
        """All on the move that was named, or else even among the legal ones."""
        masks = np.asarray(observation["action_mask"])
        weights = np.array(masks != 0, np.float64, ndmin=2)
        vectors = np.atleast_2d(observation["observation"])
        for row in np.flatnonzero(weights.sum(axis=1) != 1):
            seen = {"observation": vectors[row], "action_mask": weights[row]}
            action = self._ask(Situation(self._game, seen))
            self.decisions += 1
            if action is None:
                self.replaced_replies += 1
            else:
                weights[row] = np.arange(weights.shape[1]) == action
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities.reshape(masks.shape)

    def _ask(self, situation: Situation) -> int | None:
        if situation.moves is None:
            raise InputError("this seat is not to move")
        question = f"{self._rules_text}\n\n{situation.text()}\n\n"
        complaint = ""
        for _ in range(ATTEMPTS):
            reply = self._reply(question + complaint + _REQUEST)
            try:
                return _named_move(reply, situation.moves)
            except InputError as error:
                complaint = f"Your last reply was not understood: {error}\n"
        return None


def _named_move(reply: object, moves: Moves) -> int:
    """The move in the reply's last line, or else a move that is its whole first line."""
    lines = reply.strip().splitlines() if isinstance(reply, str) else []
    first, last = (line[-_LONGEST_LINE:] for line in (lines[0], lines[-1])) if lines else ("", "")
    named = [a for a, name in moves.names.items() if re.search(rf"(?i)\b{re.escape(name)}\b", last)]
    if len(named) == 1:
        return named[0]
    with contextlib.suppress(InputError):
        return moves.read(last.rpartition(":")[2].strip())
    return moves.read(first)
