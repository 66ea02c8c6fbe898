"""Playing whole games with a network or an agent, and keeping its decisions."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from zoobreak.agents import networks
from zoobreak.agents.loading import as_opponent
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.softmax import NOT_FINITE, TIE, choose_actions
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import has_memory
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.counting import count_decisions
from zoobreak.envs.engine.game import Array, is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.seating import CALLER, ByVariant, SeatedAgents, Watcher
from zoobreak.envs.engine.variants import Variants, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import is_list, real_number, whole_number
from zoobreak.train.selfplay.batch import Batch, Origin, link_decisions
from zoobreak.train.selfplay.choices import exploring, find_choices

SELF, PAST = "self", "past"  # among the opponents
MAX_GAMES = 1 << 20
_CHAINS = _SEAT, _TEAM = "seat", "team"
_MAX_EPISODE = (1 << 63) - 1
_AGENTS_TURN = threading.RLock()  # Threads take turns, as an agent need not be safe for them.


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
        size = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self._games = GameBatch(found, sets.shared, size, variants=sets.each())
        self._origin = Origin(
            game=found.name,
            version=found.version,
            rules=sets.shared.plain(),
            variants=sets.variants,
            observation="history" if self._history else "current",
            chain="team" if self._as_team else "seat",
        )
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

    def collect(self, module: Any, *, epsilon: float | None = None, device: Any = None) -> Batch:
        """Plays the next `num_envs` games, with a module or with any agent.

        Args:
            module: Called as `module(observation)` on a float32 tensor of shape (N, D), it returns
                logits of shape (N, A) and values of shape (N,). Actions are drawn from the softmax
                of the legal logits, without gradients and with dropout off. It may instead be an
                agent or a name for one, whose `value` is 0. An object that is both is a module.
            epsilon: The share of the probability that is spread evenly over the legal actions.
                An agent has the rest as it likes. A module's logits then count as Q-values: the
                rest goes to its best action, as a greedy `ModuleAgent` finds it.
            device: Where a module's observations go. By default, to its parameters.

        Raises:
            FloatingPointError: If a value is not finite, or the legal logits give no distribution.
        """
        if epsilon is not None:
            epsilon = real_number("epsilon", epsilon, 0.0, 1.0)
        if self._is_module(module, device):
            from zoobreak.agents.networks.contract import evaluating
            from zoobreak.agents.networks.network import tie_of

            self._store = np.empty_like(self._store)  # The last batch keeps its own.
            with evaluating(module), seeded_noise(self._seed, self.episode):
                return self._play(self._on_arrays(module, device), epsilon, tie=tie_of(module))[0]
        if not (_is_agent(module) or isinstance(module, str | os.PathLike)):
            raise InputError(f"collect needs a module, an agent or its name, not {quoted(module)}")
        if device is not None:
            raise InputError("device is for a module; an agent is given NumPy arrays")
        agent = exploring(module, epsilon or 0.0, self._game, self._games.variants)
        with _AGENTS_TURN, seeded_noise(self._seed, self.episode):
            return self._log(agent)

    def _is_module(self, player: Any, device: Any) -> bool:
        """An agent may be callable for its own ends. It is a module if it answers as one."""
        if not (callable(player) and _is_agent(player)):
            return callable(player)
        self._games.deal(self._games.rows[:2])
        observations = self._games.observe(self._games.rows[:2], history=self._history)[0]
        with suppress(Exception), seeded_noise(self._seed):
            from zoobreak.agents.networks.contract import evaluating  # Torch may be absent.

            with evaluating(player):
                self._on_arrays(player, device)(observations)
            return True
        return False

    def _on_arrays(self, module: Any, device: Any) -> Callable[[Array], tuple[Array, Array]]:
        from zoobreak.agents.networks.contract import outputs_of  # These import torch.
        from zoobreak.agents.networks.state import device_of

        device = device_of(module) if device is None else device
        return partial(outputs_of, module, actions=self._game.rules.NUM_ACTIONS, device=device)

    def _log(self, agent: Any) -> Batch:
        """Seats the agent in the learner's place, and watches it play."""
        games, seated = self._games, self._deal(agent)
        made = [_Decisions.none(self._game.rules.NUM_ACTIONS)]
        seen = bytearray()  # It grows in place, so a long log needs its memory only once.

        def watch(rows: Array, _: object, probabilities: Array, actions: Array) -> None:
            mover = seated.lineups[rows[0], games.turn(rows[0])[0]]
            if seated.agents[mover] is not agent:
                return
            free, rows, seats = find_choices(games, rows)[2:5]
            # The agent may see another form of observation, and may have written into it.
            observations, masks = games.observe(rows, history=self._history)
            seen.extend(observations.data)
            chances = probabilities[free, actions[free]] / probabilities.sum(axis=1)[free]
            log_probs, values = np.log(chances).astype(np.float32), np.zeros(len(free), np.float32)
            made.append(_Decisions(masks, actions[free], log_probs, values, rows, seats))

        seated.play(games.rows, watch)
        return self._finish(np.frombuffer(seen, np.float32).reshape(-1, self._store.shape[1]), made)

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
                with _AGENTS_TURN:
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
        return self._finish(self._room(count), made), np.array([len(step.game) for step in made])

    def _finish(self, observations: Array, made: list[_Decisions]) -> Batch:
        games = self._games
        decisions = _Decisions(*map(np.concatenate, zip(*made, strict=True)))
        count_decisions(len(observations))
        results = games.results(games.rows)
        if not np.isfinite(decisions.value).all():
            raise FloatingPointError(NOT_FINITE)
        links = self._links(decisions.game, decisions.seat, results.rewards)
        self.episode += 1
        return Batch(observations, *decisions, *links, *results, games.variant(), self._origin)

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

    def _deal(self, learner: Any = None) -> SeatedAgents:
        """Without an agent as the learner, its seats are left to the caller."""
        opponents = self._load_opponents()
        agents = [agent for agent in (*opponents, learner) if agent is not None]
        seated = SeatedAgents(self._games, agents)
        own = CALLER if learner is None else len(agents) - 1
        is_agent = np.array([agent is not None for agent in opponents])
        indices = np.where(is_agent, is_agent.cumsum() - 1, own)
        turns, kinds = np.divmod(self._numbers + self.episode, len(opponents))
        seated.lineups[:] = indices[kinds, None]
        seated.lineups[self._games.rows, turns % self._games.options.num_players] = own
        self._games.streams[:] = rng.streams(self._seed, self._numbers)
        self._games.episodes[:] = self.episode
        seated.deal(self._games.rows)
        return seated

    def _load_opponents(self) -> list[Any]:
        """Loads the opponents. "self" becomes None."""
        given = self.opponents if is_list(self.opponents) else [self.opponents]
        if not len(given):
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
        if callable(opponent) and not _is_agent(opponent):
            opponent = networks.ModuleAgent(opponent, observation=self._origin.observation)
        return as_opponent(opponent, self._game, self._games.variants)


def _is_agent(player: object) -> bool:
    return hasattr(player, "probabilities") or has_memory(player)
