"""Playing whole games with a network, and the advantages of its decisions."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from zoobreak.agents.loading import as_opponent
from zoobreak.agents.networks.contract import Module, device_of, evaluating, outputs_of
from zoobreak.agents.networks.policy import ModuleAgent
from zoobreak.agents.networks.softmax import choose_actions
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
from zoobreak.envs.inputs.validation import real_number, whole_number
from zoobreak.train.runs.settings import MAX_ROLLOUT_GAMES, PAST, SELF
from zoobreak.train.selfplay.choices import find_choices

END = -1  # in place of the next decision
_OPPONENTS_TURN = threading.RLock()  # Threads take turns, as an agent need not be safe for them.


@dataclass(frozen=True)
class Batch:
    """A row for each unforced decision of the learner, in the order in which they were made."""

    observation: Array  # (R, D) float32
    action_mask: Array  # (R, A) int8
    action: Array  # (R,) int64
    log_prob: Array  # (R,) float32: of that action, as it was drawn
    value: Array  # (R,) float32
    game: Array  # (R,) int64: from 0 to N - 1
    seat: Array  # (R,) int64
    next: Array  # (R,) int64: the row of that seat's next decision, or -1
    reward: Array  # (R,) float32: the seat's final reward where `next` is -1, and else 0

    final_rewards: Array  # (N, P): by game and seat, as are the next two
    win_shares: Array
    scores: Array
    variant: Array  # (N,) int64: the index of each game's rules in `variants`, or 0

    def __len__(self) -> int:
        return len(self.action)

    def advantages(self, gae_lambda: float = 0.8) -> Array:
        """Generalised advantage estimates along each seat's own decisions, with no discount."""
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
    """A batch's `next` and `reward`."""
    following, rewards = np.empty(len(games), np.int64), np.zeros(len(games), np.float32)
    latest = np.full(final_rewards.shape, END)
    for row in range(len(games) - 1, -1, -1):
        player = games[row], seats[row]
        following[row], latest[player] = latest[player], row
        if following[row] == END:
            rewards[row] = final_rewards[player]
    return following, rewards


class _Decisions(NamedTuple):
    """Those of one step of all games."""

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

    The games are shared equally among `opponents`. Against "self" the learner has every seat.
    Against an agent, a name for one or a module, it has one seat, and each seat in turn.
    Each game draws one of `variants` evenly, and plays it on top of `**rules`.
    """

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponents: Any = (SELF,),
        seed: int | None = None,
        *,
        variants: Variants = None,
        observation: str = "current",
        version: int = 0,
        **rules: Any,
    ) -> None:
        self._game = found = find_game(game, version)
        sets = read_rule_sets(found, found.options.with_known_keywords(rules), variants, found.name)
        self._seed, self._history = rng.checked_seed(seed), is_history(observation)
        size = whole_number("num_envs", num_envs, 1, MAX_ROLLOUT_GAMES)
        self._games = GameBatch(found, sets.shared, size, variants=sets.each())
        self._numbers = np.arange(size)
        self._store = np.empty((0, self._game.layout(self._history).size), np.float32)
        self.opponents = opponents
        #: Rollouts so far. It is all that they remember, so set it to resume.
        self.episode = 0
        self._load_opponents()

    @property
    def opponents(self) -> Any:
        """Set it between rollouts to change them. Files among them are then read again."""
        return self._opponents

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._opponents = opponents
        self._named: dict[str, Any] = {}

    def collect(self, module: Module, *, epsilon: float | None = None, device: Any = None) -> Batch:
        """Plays with `module(observation) -> (logits, values)`, and without gradients.

        Actions are drawn from the softmax of the legal logits. With `epsilon`, as for Q-values,
        the best action is played, but with that chance any legal one. Observations go to
        `device`, which is by default where the module's parameters are.
        """
        if not callable(module):
            raise InputError(f"collect needs a module to call, not {quoted(module)}")
        if epsilon is not None:
            epsilon = real_number("epsilon", epsilon, 0.0, 1.0)
        actions = self._game.rules.NUM_ACTIONS
        device = device_of(module) if device is None else device
        self._store = np.empty_like(self._store)  # The last batch keeps its own.
        with evaluating(module):
            return self._play(lambda seen: outputs_of(module, seen, actions, device), epsilon)[0]

    def _play(
        self,
        network: Callable[[Array], tuple[Array, Array]],
        epsilon: float | None = None,
        watcher: Watcher | None = None,
    ) -> tuple[Batch, Array]:
        """The batch, and the number of its decisions at each step."""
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
                chosen, log_probs = choose_actions(logits, masks, uniforms, epsilon)
                made.append(_Decisions(masks, chosen, log_probs, values, choosing, seats))
                actions[places] = chosen
            else:
                made.append(made[0])
            games.step(rows, actions)

        count_decisions(count)
        decisions = _Decisions(*map(np.concatenate, zip(*made, strict=True)))
        results = games.results(games.rows)
        links = link_decisions(decisions.game, decisions.seat, results.rewards)
        self.episode += 1
        batch = Batch(self._room(count), *decisions, *links, *results, games.variant())
        return batch, np.array([len(step.game) for step in made])

    def _keep(self, observations: Array, rows: Array, kept: Array) -> Array:
        """Writes what the batch keeps of these games, and gives the network's input."""
        kept[:] = observations
        return observations

    def _room(self, rows: int) -> Array:
        """The first rows of the store. Observations are large, so they are copied only once."""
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
        """Agents, with None for "self"."""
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
