"""What each game supplies beside its rules: its named agents, its network and its solver."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.registry import find_game

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from torch import nn

#: Called as `factory(game, rules, **settings)`, as a user's factory is.
Factory = Callable[..., object]

#: Weakest first. Every game has `random`, and may register the others.
BASELINES = ("random", "novice", "scripted")

#: What a solver computes: each seat's share, a best response, or a policy's values.
Work = Literal["shares", "response", "values"]


class PolicyTable(Protocol):
    """What a solver knows of one agent that plays every seat. Observations have their history."""

    def look_up(self, vectors: Array, probabilities: Array, q: Array, visits: Array) -> None:
        """Writes what it knows of these checked decisions into zeros."""

    def reached(self) -> Iterator[tuple[Array, Array]]:
        """Yields the observations and masks of the decisions that have visits, once each."""


class Solver(Protocol):
    """Exact sums over every way that a game can go. They trust that there is no obstacle."""

    def obstacle(self, work: Work, options: Options, agents: list[Any], hours: float) -> str | None:
        """Returns the reason to refuse this work for these different agents, or None."""

    def response_size(self, options: Options) -> float:
        """Returns about how many questions the best responses of all seats ask, or infinity."""

    def exact_shares(self, options: Options, lineup: Sequence[Any], progress: bool) -> Array: ...

    def response_share(self, options: Options, agent: Any, seat: int, progress: bool) -> float: ...

    def policy_table(self, options: Options, agent: Any, advance: Any) -> PolicyTable: ...


class BestPlay(Protocol):
    """The values of perfect cooperative play, which regret is measured against."""

    MISTAKE_KINDS: tuple[str, ...]
    KIND_OF_ACTION: Array  # the mistake that each action is, where it is not the best

    def solver_obstacle(self, options: Options) -> str | None: ...

    def best_play(self, options: Options) -> float: ...

    def action_values(self, options: Options, batch: dict[str, Array]) -> Array: ...

    def draw_choices(self, options: Options, agent: Any) -> "Figure": ...


class SearchAttack(Protocol):
    """A search for the best response to an agent, which gives a lower bound on the gain."""

    def budget(self, options: Options, simulations: object = None) -> tuple[int, int]:
        """Returns the playouts for a move, checked or by default, and the games to play."""

    def obstacle(self, options: Options, agent: Any, simulations: int, games: int) -> str | None:
        """Returns the reason why the search cannot ask this agent, or None."""

    def build(self, options: Options, guide: Any, agent: Any, simulations: int) -> Any:
        """Returns the attacker. Without an agent, it expects the guide in the other seats."""


@dataclass(frozen=True)
class GameAgents:
    factories: Mapping[str, Factory] = field(default_factory=dict)
    #: `(width, depth, history)`: the game's default network. Only a call may import torch.
    network: "Callable[[int, int, bool], nn.Module] | None" = None
    solver: Solver | None = None
    seats_are_alike: bool = False  # whether an exact figure for one seat holds for every seat
    best_play: BestPlay | None = None
    search_attack: SearchAttack | None = None


AGENTS: dict[Game, GameAgents] = {}


def register_agents(game: str, entry: GameAgents, version: int = 0) -> None:
    """Gives one version of a game its agents. No other inherits them, as they rest on its rules."""
    AGENTS[find_game(game, version)] = entry


def agents_of(game: Game) -> GameAgents:
    """Returns the game's entry. A game without one has the defaults."""
    return AGENTS.get(game, GameAgents())


def baselines(game: Game) -> list[str]:
    """Returns the baselines that this game has, weakest first. The last is the default opponent."""
    return [name for name in BASELINES if name == "random" or name in agents_of(game).factories]
