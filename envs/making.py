"""The functions that build each interface. `game` is a name, and `**rules` are its options."""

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
from zoobreak.envs.views.base import Setup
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
    """Makes a PettingZoo `AECEnv`, in which the seats move one at a time.

    An observation is a dict. `"observation"` holds float32 numbers, and `"action_mask"` an int8 for
    each action, all zeros for a seat that is not to move. A keeper whom the bear has caught stays
    in `agents` until the game ends. No game truncates itself. If a wrapper truncates one seat, its
    last step truncates the others too, since they cannot play on without it.

    Args:
        game: The game's name.
        render_mode: "ansi" gives text, "rgb_array" a picture, and "human" a window. Each shows
            hidden cards too.
        illegal_action: With "lose" a masked action forfeits the game, and with "raise" it is an
            error.
        observation: "current", or "history" for perfect recall.
        version: The game's version.
        **rules: The game's options, such as `num_players`.
    """
    games = _games(game, version, rules, illegal_action)
    return AECView(Setup(games, render_mode, is_history(observation)))


def make_parallel(
    game: str,
    *,
    render_mode: str | None = None,
    illegal_action: str = "lose",
    observation: str = "current",
    version: int = 0,
    **rules: Any,
) -> ParallelView:
    """Makes a PettingZoo `ParallelEnv`, in which one step is one stage.

    A seat with nothing to decide has `info["acting"]` 0, and its mask allows only action 0. Its
    action is ignored, and you may leave it out. If several seats forfeit in one step, the lowest
    of them counts.

    Args:
        game: The game's name.
        render_mode: As for `make`.
        illegal_action: As for `make`.
        observation: As for `make`.
        version: The game's version.
        **rules: The game's options.
    """
    games = _games(game, version, rules, illegal_action)
    return ParallelView(Setup(games, render_mode, is_history(observation)))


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
    """Makes many games that step together, in which you play whichever seat is to move.

    Args:
        game: The game's name.
        num_envs: The number of games.
        seed: Fixes all deals. None takes a fresh seed.
        variants: Sets of rules, each on top of `**rules`, with one number of players and one mode.
            Each new game draws one evenly, by its seed, and then meets the same chance outcomes as
            under those rules alone. An empty list means fixed rules. Errors count them from 0.
        threads: How many threads step the games. It changes the speed, and never the games. Each
            needs at least 1,024 games, and scripted chance runs on one. The environment can still
            be copied, pickled or forked.
        render_mode: As for `make`.
        illegal_action: As for `make`.
        observation: As for `make`.
        version: The game's version.
        **rules: The game's options.
    """
    games = _games(game, version, rules, illegal_action, num_envs, threads, variants)
    return BatchView(Setup(games, render_mode, is_history(observation)), seed)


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
    """Makes a `gymnasium.Env`, in which you play one seat and agents play the others.

    The observation is a flat `Box`, and the int8 mask is in `info["action_mask"]`. If a game ends
    before your first move, `reset` offers only action 0, and that step pays the result. Dealing
    such a game again would bias the results.

    Args:
        game: The game's name.
        others: An agent, or any name that `agents.load` takes. A list gives each other seat its
            own, starting with your left neighbour. By default the others play at random.
        seat: Your seat. By default it is drawn for each game.
        render_mode: As for `make`.
        illegal_action: As for `make`.
        observation: As for `make`.
        version: The game's version.
        **rules: The game's options.
    """
    games = _games(game, version, rules, illegal_action)
    return SingleView(Setup(games, render_mode, is_history(observation)), others, seat)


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
    """Makes many games of `make_single` as one `gymnasium.vector.VectorEnv`.

    `reset` also takes a list of seeds, and each game then plays as `make_single` does with its own.
    With the option `reset_mask`, a boolean array, it deals and seeds only the marked games.

    Args:
        game: The game's name.
        num_envs: The number of games.
        others: As for `make_single`.
        seat: As for `make_single`.
        autoreset_mode: What happens to a finished game. With "NextStep", the next step deals it
            again and ignores its action. With "SameStep" it is dealt at once, and its end is in
            `infos["final_obs"]` and `infos["final_info"]`. With "Disabled", `step` raises
            `RuntimeError` until you reset it.
        max_episode_steps: Truncates a game after this many of your own steps.
        variants: As for `make_batch`. An opponent that you name is loaded once for each variant if
            it is `optimal`, `equilibrium` or `module:function`, as those are built for one set.
        threads: As for `make_batch`. `random`, `novice` and `scripted` play on those threads too.
            Beside any other opponent, all are asked on your own thread.
        render_mode: As for `make`.
        illegal_action: As for `make`.
        observation: As for `make`.
        version: The game's version.
        **rules: The game's options.
    """
    games = _games(game, version, rules, illegal_action, num_envs, threads, variants)
    setup = Setup(games, render_mode, is_history(observation))
    return VectorView(setup, others, seat, autoreset_mode, max_episode_steps)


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
    """Returns each field's name and its slice of the observation.

    Args:
        game: The game's name.
        observation: "current", or "history" for perfect recall.
        version: The game's version.
    """
    return dict(find_game(game, version).layout(is_history(observation)).slices)


def state_layout(game: str, *, version: int = 0) -> dict[str, slice]:
    """Returns each field's name and its slice of `state()`.

    Args:
        game: The game's name.
        version: The game's version.
    """
    return dict(find_game(game, version).state_layout.slices)


def replay(record: Any, *, render_mode: str | None = None, observation: str = "current") -> AECView:
    """Returns the turn-based environment at the last position of a record.

    Options that the record leaves out take their defaults. Unknown keys at its top level are
    ignored, but one that looks like a misspelling is pointed out. An illegal move is refused, with
    its step. A record holds no seed, so if you play on, the chance comes from seed 0.

    Args:
        record: The record, as data or as a file's path.
        render_mode: As for `make`.
        observation: As for `make`.
    """
    *_, env = positions(record, render_mode, is_history(observation))
    return env


def _games(
    name: str,
    version: int,
    rules: dict[str, Any],
    illegal_action: str,
    size: int = 1,
    threads: int = 1,
    variants: Variants = None,
) -> GameBatch:
    game = find_game(name, version)
    sets = read_rule_sets(game, game.options.with_known_keywords(rules), variants, game.name)
    strict = choose(illegal_action, ("lose", "raise"), "illegal_action") == "raise"
    size = whole_number("num_envs", size, 1, MAX_ENVS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    return GameBatch(game, sets.shared, size, strict, threads, sets.each())
