"""Many games at once, each seen by its seat to move."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from zoobreak.envs.engine.batch import Results
from zoobreak.envs.engine.counting import count_moves_of_any_seat
from zoobreak.envs.engine.game import NOBODY, Array
from zoobreak.envs.views.base import ManyGamesView, Setup
from zoobreak.envs.views.checks import one_integer_each, reset_rows, reset_script


@dataclass(frozen=True)
class BatchStep:
    """What a batch of N games of P players shows after a step.

    Attributes:
        observation: (N, D) float32: what the seat now to move sees.
        action_mask: (N, A) int8: its legal actions.
        seat: (N,): the seat now to move.
        terminated: (N,): whether the step ended the game, which has then been dealt anew.
        illegal_action: (N,): whether the step was a forfeit.
        rewards: (N, P): the step's rewards, by seat number.
        win_shares: (N, P): the shares of the win in a game that the step ended.
        scores: (N, P): the points in such a game.
        variant: (N,): the index in `variants` of the rules of the game now seen, or 0.
    """

    observation: Array
    action_mask: Array
    seat: Array
    terminated: Array
    illegal_action: Array
    rewards: Array
    win_shares: Array
    scores: Array
    variant: Array


class BatchView(ManyGamesView):
    """The games of `make_batch`."""

    def __init__(self, setup: Setup, seed: int | None) -> None:
        super().__init__(setup)
        if seed is not None:
            self._note_seed(self._seed_games(seed))
        self.num_players = self.games.options.num_players

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        """Deals every game's next episode.

        Args:
            seed: Starts again from this seed's first episode.
            options: `reset_mask`, a boolean array, marks the games to deal. `chance` is a script.
        """
        script = reset_script(options, self.games)
        rows = reset_rows(options, self.games, self._dealt)
        self._note_seed(self._seed_games(seed, rows))
        self.games.deal(rows, script)
        self._dealt = True
        step = self._blank_step()
        self.games.in_parts(self.num_envs, partial(self._write, step))
        self._show_if_human()
        return step

    def step(self, actions: Any) -> BatchStep:
        """Plays one move in every game, and deals the finished ones again.

        Args:
            actions: For each game, the action of its seat to move.
        """
        self._require_reset("step")
        actions = one_integer_each("actions", actions, self.num_envs, "game")
        step = self._blank_step()
        moves = self.games.step(self.games.rows, actions, then=partial(self._write, step))
        count_moves_of_any_seat(moves)
        self._show_if_human()
        return step

    def _blank_step(self) -> BatchStep:
        count, by_seat = self.num_envs, (self.num_envs, self.num_players)
        return BatchStep(
            *self.games.blank_observations(count, self._history),
            np.empty(count, np.int64),
            np.empty(count, bool),
            np.empty(count, bool),
            np.empty(by_seat),
            np.empty(by_seat),
            np.empty(by_seat),
            np.zeros(count, np.int64),
        )

    def _write(self, step: BatchStep, part: slice) -> None:
        """Fills in these games' part of the step, and deals the finished ones anew."""
        games, rows = self.games, self.games.rows[part]
        step.terminated[part] = games.field("over")[part]
        step.illegal_action[part] = games.field("offender")[part] != NOBODY
        games.results(rows, Results(step.rewards[part], step.win_shares[part], step.scores[part]))
        if len(finished := rows[step.terminated[part]]):
            games.deal(finished)
        step.seat[part] = games.field("seat")[part]
        if len(games.variants) > 1:
            step.variant[part] = games.variant(part)
        seen = step.observation[part], step.action_mask[part]
        games.observe(rows, history=self._history, out=seen)
