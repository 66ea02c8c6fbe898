"""An agent that plays by reading and writing words, such as a language model."""

from typing import Any

import numpy as np

from zoobreak.agents.asking import Prompter, Reply
from zoobreak.agents.replies import read_move
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.words import Moves, Situation, rules_text

_REQUEST = "Which move do you choose? End your reply with a line that holds only that move."
_COMPLAINT = (
    "Your last reply was not understood: it did not clearly choose one of the legal moves. "
    'Write "Move:" before the number of your move.\n'
)


class TextAgent:
    """Plays the moves that a function names in reply to prompts.

    A prompt holds the rules and all that the seat knows. If a reply names no legal move, the agent
    asks once more, and then plays a random move. A forced move costs no call.

    Args:
        reply: Takes a prompt and returns text. It may be an `async def`. An exception that it
            raises ends the evaluation, and so does a reply that is not text.
        game: The name of the game.
        batched: Whether `reply` takes the prompts of all waiting games as one list, and returns
            a list.
        concurrency: The most prompts that are under way at once. By default that is 64 calls of
            an `async def`, or with `batched` a list of any length.
        version: The version of the game.
        **rules: The rules that go into the prompt. Evaluation warns if the game has others.

    Attributes:
        decisions: The number of moves that this agent was ever asked for.
        replaced_replies: How many of those were replaced by random moves.
    """

    observation = "history"

    def __init__(
        self,
        reply: Reply,
        game: str,
        *,
        batched: bool = False,
        concurrency: int | None = None,
        version: int = 0,
        **rules: Any,
    ) -> None:
        self._prompter, self._game = Prompter(reply, batched, concurrency), find_game(game, version)
        self._rules_text = rules_text(game, version=version, **rules)
        self.trained_rules = (self._game.options.read(rules),)  # so that others cause a warning
        self.decisions = self.replaced_replies = 0

    @property
    def prefers_large_batches(self) -> bool:
        """Whether an evaluation ends sooner if it plays all its games at once."""
        return self._prompter.is_parallel

    def probabilities(self, observation: Batch) -> Array:
        """Returns 1 for the move that was named, or else an even chance for each legal move.

        Args:
            observation: One seat's history observation, or a batch of them.
        """
        masks = np.asarray(observation["action_mask"])
        weights = np.array(masks != 0, np.float64, ndmin=2)
        vectors = np.atleast_2d(observation["observation"])
        rows = np.flatnonzero(weights.sum(axis=1) != 1).tolist()
        waiting = {row: self._question(vectors[row], weights[row]) for row in rows}
        for request in (_REQUEST, _COMPLAINT + _REQUEST):
            replies = self._prompter.ask([question + request for question, _ in waiting.values()])
            for row, reply in zip(list(waiting), replies, strict=True):
                if (action := read_move(reply, waiting[row][1].spellings)) is not None:
                    weights[row] = np.arange(weights.shape[1]) == action
                    del waiting[row]
        self.decisions += len(rows)
        self.replaced_replies += len(waiting)
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities.reshape(masks.shape)

    def _question(self, vector: Array, mask: Array) -> tuple[str, Moves]:
        situation = Situation(self._game, {"observation": vector, "action_mask": mask})
        if situation.moves is None:
            raise InputError("this seat is not to move")
        return f"{self._rules_text}\n\n{situation.text()}\n\n", situation.moves
