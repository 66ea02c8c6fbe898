"""Playing whole games with a network, and the advantages of its decisions."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from zoobreak.agents.loading import as_opponent
from zoobreak.agents.networks.contract import Module, device_of, evaluating, outputs_of
from zoobreak.agents.networks.network import tie_of
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.agents.networks.softmax import NOT_FINITE, TIE, choose_actions
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import has_memory
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.counting import count_decisions
from zoobreak.envs.engine.game import Array, is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.seating import CALLER, ByVariant, SeatedAgents, Watcher
from zoobreak.envs.engine.variants import Variants, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import real_number, whole_number
from zoobreak.train.runs.settings import MAX_ROLLOUT_GAMES, PAST, SELF
from zoobreak.train.selfplay.choices import find_choices

_CHAINS = _SEAT, _TEAM = "seat", "team"
_MAX_EPISODE = (1 << 63) - 1
END = -1  # in place of the next decision
_OPPONENTS_TURN = threading.RLock()  # Threads take turns, as an agent need not be safe for them.


@dataclass(frozen=True)
class Batch:
    """The games of one rollout, as NumPy arrays with a row for each decision of the learner.

    A decision is a move that had more than one legal action, and `len(batch)` counts them. The R
    rows are in the order of play, so neighbours belong to different games: follow `next`.

    Attributes:
        observation: What the seat saw: (R, D) float32.
        action_mask: Which actions were legal: (R, A) int8.
        action: The action that was played: (R,) int64.
        log_prob: The log-probability with which it was drawn: (R,) float32.
        value: The module's value: (R,) float32.
        game: Which of the N games it was made in: (R,) int64.
        seat: Which of the P seats made it: (R,) int64.
        next: The row of the next decision of that seat or team, or -1 after its last: (R,) int64.
        reward: The final reward where `next` is -1, and else 0: (R,) float32.
        final_rewards: The rewards by game and seat: (N, P).
        win_shares: The shares of the win by game and seat: (N, P).
        scores: The points by game and seat: (N, P).
        variant: The index of each game's rules in `variants`, or 0: (N,) int64.
    """

    observation: Array
    action_mask: Array
    action: Array
    log_prob: Array
    value: Array
    game: Array
    seat: Array
    next: Array
    reward: Array
    final_rewards: Array
    win_shares: Array
    scores: Array
    variant: Array

    def __len__(self) -> int:
        return len(self.action)

    def advantages(self, gae_lambda: float = 0.8) -> Array:
        """Gives each row's generalised advantage estimate along `next`, with no discount.

        Args:
            gae_lambda: At 0 the estimates trust `value`, and at 1 the final reward.
        """
        gae_lambda = real_number("gae_lambda", gae_lambda, 0.0, 1.0)
        return _advantages(self.next, self.value, self.reward, gae_lambda)


@compiled
def _advantages(following: Array, values: Array, rewards: Array, gae_lambda: float) -> Array:
    advantages = np.empty(len(values), np.float32)
    for row in range(len(values) - 1, -1, -1):
        advantages[row] = rewards[row] - values[row]
        if following[row] != END:
            advantages[row] += values[following[row]] + gae_lambda * advantages[following[row]]
    return advantages


@compiled
def link_decisions(games: Array, seats: Array, final_rewards: Array) -> tuple[Array, Array]:
    """Gives a batch's `next` and `reward`."""
    following, rewards = np.empty(len(games), np.int64), np.zeros(len(games), np.float32)
    latest = np.full(final_rewards.shape, END)
    for row in range(len(games) - 1, -1, -1):
        player = games[row], seats[row]
        following[row], latest[player] = latest[player], row
        if following[row] == END:
            rewards[row] = final_rewards[player]
    return following, rewards


class _Decisions(NamedTuple):
    """The learner's decisions in one step of all games."""

    action_mask: Array
    action: Array
    log_prob: Array
    value: Array
    game: Array
    seat: Array

    @classmethod
    def none(cls, actions: int) -> Self:
        numbers, floats = np.zeros(0, np.int64), np.zeros(0, np.float32)
        return cls(np.zeros((0, actions), np.int8), numbers, floats, floats, numbers, numbers)


class Rollouts:
    """Plays `num_envs` whole games at each `collect`, on new deals that follow from the seed.

    Args:
        game: The game's name.
        num_envs: How many games each `collect` plays to their end.
        opponents: Who shares the games equally. Against "self" the learner has every seat.
            Against an agent, a name for one or a module, it has one seat, and each seat in turn.
        seed: It fixes the deals, the drawn actions and any noise in the networks.
        chain: With "seat", a decision leads to the next one of the same seat. With "team", it
            leads to the learner's next one in any seat of a cooperative game, which keeps the
            other seats' luck out of each step. In any other game, a seat is a team by itself.
        variants: Sets of rules on top of `**rules`. Each game draws one evenly.
        observation: What the learner sees: "current", or "history" for perfect recall.
        version: The game's version.
        **rules: The game's options.
    """

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponents: Any = (SELF,),
        seed: int | None = None,
        *,
        chain: str = _SEAT,
        variants: Variants = None,
        observation: str = "current",
        version: int = 0,
        **rules: Any,
    ) -> None:
        self._game = found = find_game(game, version)
        sets = read_rule_sets(found, found.options.with_known_keywords(rules), variants, found.name)
        self._seed, self._history = rng.checked_seed(seed), is_history(observation)
        self._as_team = choose(chain, _CHAINS, "chain") == _TEAM and sets.shared.cooperative
        size = whole_number("num_envs", num_envs, 1, MAX_ROLLOUT_GAMES)
        self._games = GameBatch(found, sets.shared, size, variants=sets.each())
        self._numbers = np.arange(size)
        self._store = np.empty((0, self._game.layout(self._history).size), np.float32)
        self.opponents = opponents
        self.episode = 0
        self._load_opponents()

    @property
    def episode(self) -> int:
        """The number of rollouts so far. It is all that they remember, so set it to resume."""
        return self._episode

    @episode.setter
    def episode(self, episode: int) -> None:
        self._episode = whole_number("episode", episode, 0, _MAX_EPISODE)

    @property
    def opponents(self) -> Any:
        """The opponents. They may be set between rollouts, and files are then read again."""
        return self._opponents

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._opponents = opponents
        self._named: dict[str, Any] = {}

    def collect(self, module: Module, *, epsilon: float | None = None, device: Any = None) -> Batch:
        """Plays the next `num_envs` games, without gradients and with dropout off.

        Args:
            module: Called as `module(observation)` on a float32 tensor of shape (N, D), it returns
                logits of shape (N, A) and values of shape (N,). Actions are drawn from the softmax
                of the legal logits.
            epsilon: For Q-values: the best action is played, as by a greedy `ModuleAgent`, but
                with this chance any legal one.
            device: Where observations go. By default, to the module's parameters.

        Raises:
            FloatingPointError: If a value is not finite, or the legal logits give no distribution.
        """
        if not callable(module):
            raise InputError(f"collect needs a module to call, not {quoted(module)}")
        if epsilon is not None:
            epsilon = real_number("epsilon", epsilon, 0.0, 1.0)
        actions = self._game.rules.NUM_ACTIONS
        device = device_of(module) if device is None else device
        self._store = np.empty_like(self._store)  # The last batch keeps its own.
        network = partial(outputs_of, module, actions=actions, device=device)
        with evaluating(module), seeded_noise(self._seed, self.episode):
            return self._play(network, epsilon, tie=tie_of(module))[0]

    def _play(
        self,
        network: Callable[[Array], tuple[Array, Array]],
        epsilon: float | None = None,
        watcher: Watcher | None = None,
        tie: float = TIE,
    ) -> tuple[Batch, Array]:
        """Gives the batch, and the number of its decisions at each step."""
        games, seated = self._games, self._deal()
        rows, made, count = games.rows, [_Decisions.none(self._game.rules.NUM_ACTIONS)], 0
        while True:
            if seated.agents:
                with _OPPONENTS_TURN:
                    seated.play(rows, watcher)
            rows, actions, places, choosing, seats, uniforms = find_choices(games, rows)
            if not len(rows):
                break
            if free := len(choosing):
                count += free
                observations, masks = games.observe(choosing, history=self._history)
                inputs = self._keep(observations, choosing, self._room(count)[-free:])
                logits, values = network(inputs)
                chosen, log_probs = choose_actions(logits, masks, uniforms, epsilon, tie)
                made.append(_Decisions(masks, chosen, log_probs, values, choosing, seats))
                actions[places] = chosen
            else:
                made.append(made[0])
            games.step(rows, actions)

        count_decisions(count)
        decisions = _Decisions(*map(np.concatenate, zip(*made, strict=True)))
        results = games.results(games.rows)
        if not np.isfinite(decisions.value).all():
            raise FloatingPointError(NOT_FINITE)
        links = self._links(decisions.game, decisions.seat, results.rewards)
        self.episode += 1
        batch = Batch(self._room(count), *decisions, *links, *results, games.variant())
        return batch, np.array([len(step.game) for step in made])

    def _links(self, games: Array, seats: Array, final_rewards: Array) -> tuple[Array, Array]:
        """Gives `next` and `reward` along the chain. A team counts as its first seat."""
        return link_decisions(games, 0 * seats if self._as_team else seats, final_rewards)

    def _keep(self, observations: Array, rows: Array, kept: Array) -> Array:
        """Writes what the batch keeps of these games, and gives the network's input."""
        kept[:] = observations
        return observations

    def _room(self, rows: int) -> Array:
        """Gives the store's first rows. Observations are large, so they are copied only once."""
        if rows > len(self._store):
            full, self._store = self._store, np.empty((2 * rows, self._store.shape[1]), np.float32)
            self._store[: len(full)] = full
        return self._store[:rows]

    def _deal(self) -> SeatedAgents:
        opponents = self._load_opponents()
        seated = SeatedAgents(self._games, [agent for agent in opponents if agent is not None])
        is_agent = np.array([agent is not None for agent in opponents])
        indices = np.where(is_agent, is_agent.cumsum() - 1, CALLER)
        turns, kinds = np.divmod(self._numbers + self.episode, len(opponents))
        seated.lineups[:] = indices[kinds, None]
        seated.lineups[self._games.rows, turns % self._games.options.num_players] = CALLER
        self._games.streams[:] = rng.streams(self._seed, self._numbers)
        self._games.episodes[:] = self.episode
        seated.deal(self._games.rows)
        return seated

    def _load_opponents(self) -> list[Any]:
        """Loads the opponents. "self" becomes None."""
        given = self.opponents if isinstance(self.opponents, list | tuple) else [self.opponents]
        if not given:
            raise InputError('opponents must hold at least one: "self", an agent or a module')
        return [self._load(opponent) for opponent in given]

    def _load(self, opponent: Any) -> Any:
        if isinstance(opponent, ByVariant):
            return opponent
        if isinstance(opponent, str):
            if opponent.strip().lower() == SELF:
                return None
            if opponent.strip().lower() == PAST:
                raise InputError("only train.ppo keeps past selves; pass a copy of your module")
            if opponent not in self._named:
                self._named[opponent] = as_opponent(opponent, self._game, self._games.variants)
            return self._named[opponent]
        if callable(opponent) and not (hasattr(opponent, "probabilities") or has_memory(opponent)):
            opponent = ModuleAgent(opponent, observation="history" if self._history else "current")
        return as_opponent(opponent, self._game, self._games.variants)
