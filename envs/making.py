"""The functions that build each view. `game` is a name, and `**rules` are its options."""

from typing import Any

from gymnasium.vector import AutoresetMode

from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import is_history
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.threads import MAX_THREADS
from zoobreak.envs.engine.variants import Variants, read_rule_sets
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.aec import AECView
from zoobreak.envs.views.batch import BatchView
from zoobreak.envs.views.one_seat import Others
from zoobreak.envs.views.parallel import ParallelView
from zoobreak.envs.views.replaying import positions
from zoobreak.envs.views.simulator import Simulator
from zoobreak.envs.views.single import SingleView
from zoobreak.envs.views.vector import VectorView

MAX_ENVS = 1 << 18


def make(
    game: str,
    *,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> AECView:
    """A PettingZoo `AECEnv`, in which the seats move one at a time.

    `illegal_action` is "lose" or "raise". `observation` is "current", or "history" for perfect
    recall. `**rules` are the game's options. The other `make` functions take all of these too.
    """
    games = _games(game, version, rules, 1, illegal_action)
    return AECView(games, render_mode, is_history(observation))


def make_parallel(
    game: str,
    *,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> ParallelView:
    """A PettingZoo `ParallelEnv` in which one step is one stage."""
    games = _games(game, version, rules, 1, illegal_action)
    return ParallelView(games, render_mode, is_history(observation))


def make_batch(
    game: str,
    num_envs: int,
    seed: int | None = None,
    *,
    variants: Variants = None,
    threads: int = 1,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> BatchView:
    """Many games that step together. Each shows the observation of its seat to move.

    A finished game is dealt again at once. `threads` changes the speed, and never the games.
    Each new game draws one of `variants` evenly, and plays it on top of `**rules`.
    """
    games = _games(game, version, rules, num_envs, illegal_action, threads, variants)
    return BatchView(games, render_mode, is_history(observation), seed)


def make_single(
    game: str,
    others: Others = None,
    seat: int | None = None,
    *,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> SingleView:
    """A `gymnasium.Env` of one seat (default: drawn at each reset).

    `others` is an agent or its name, or a list of these from the left neighbour on (default:
    random play).
    """
    games = _games(game, version, rules, 1, illegal_action)
    return SingleView(games, render_mode, is_history(observation), others, seat)


# gymnasium.make reads this before it builds anything, to offer modes such as "rgb_array_list".
make_single.metadata = SingleView.metadata  # type: ignore[attr-defined]


def make_vector(
    game: str,
    num_envs: int,
    others: Others = None,
    seat: int | None = None,
    *,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    variants: Variants = None,
    threads: int = 1,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> VectorView:
    """Many games of `make_single` as one `gymnasium.vector.VectorEnv`.

    `max_episode_steps` truncates a game after that many of the seat's own steps.
    `variants` and `threads` are as in `make_batch`.
    """
    games = _games(game, version, rules, num_envs, illegal_action, threads, variants)
    history = is_history(observation)
    return VectorView(games, render_mode, history, others, seat, autoreset_mode, max_episode_steps)


def make_simulator(
    game: str,
    seed: int | None = None,
    *,
    variants: Variants = None,
    threads: int = 1,
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> Simulator:
    """Makes a simulator for planning: many states at once, as values, with chance in the open.

    Args:
        game: The game's name.
        seed: Fixes all that the simulator draws. None takes a fresh seed.
        variants: Sets of rules, each on top of `**rules`. Each new game draws one evenly.
        threads: How many threads share a call on 2,048 states or more. It changes no result.
        observation: "current", or "history" for perfect recall.
        version: The game's version.
        **rules: The game's options.
    """
    found = find_game(game, version)
    sets = read_rule_sets(found, found.options.with_known_keywords(rules), variants, found.name)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    return Simulator(found, sets.each(), is_history(observation), threads, seed)


def observation_layout(
    game: str, *, observation: str = "current", version: int = 0
) -> dict[str, slice]:
    """Each field's name and its slice of the observation."""
    return dict(find_game(game, version).layout(is_history(observation)).slices)


def state_layout(game: str, *, version: int = 0) -> dict[str, slice]:
    """Each field's name and its slice of `state()`."""
    return dict(find_game(game, version).state_layout.slices)


def replay(record: Any, *, render_mode: str | None = None, observation: str = "current") -> AECView:
    """The AEC environment at the last position of a record, given as data or as a file's path."""
    *_, env = positions(record, render_mode, is_history(observation))
    return env


def _games(
    name: str,
    version: int,
    rules: dict[str, Any],
    size: int,
    illegal_action: str,
    threads: int = 1,
    variants: Variants = None,
) -> GameBatch:
    game = find_game(name, version)
    sets = read_rule_sets(game, game.options.with_known_keywords(rules), variants, game.name)
    strict = choose(illegal_action, ("lose", "raise"), "illegal_action") == "raise"
    size = whole_number("num_envs", size, 1, MAX_ENVS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    return GameBatch(game, sets.shared, size, strict, threads, sets.each())
