"""The public ways to score agents."""

from collections.abc import Sequence
from typing import Any

from zoobreak.agents.evaluation.deals import THREADS
from zoobreak.agents.evaluation.evaluator import Evaluator
from zoobreak.agents.evaluation.matches import Match, Roster, varied_rosters
from zoobreak.agents.evaluation.precompiling import compile_agents, precompiling
from zoobreak.agents.evaluation.printout import shown_evaluation
from zoobreak.agents.evaluation.result import FORMAT, Evaluation, Result
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import name_of
from zoobreak.agents.loading import AgentLike, is_baseline
from zoobreak.envs.engine.counting import count_evaluation
from zoobreak.envs.engine.variants import Variants
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.validation import is_list

DEFAULT_GAMES = 12_000  # whole deals for every player count
Opponents = AgentLike | Sequence[AgentLike] | None


def evaluate(
    agent: AgentLike,
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    variants: Variants = None,
    exact: bool = False,
    regret: bool | None = None,
    progress: bool = False,
    save_deals: PathLike | None = None,
    save_records: PathLike | None = None,
    threads: int = THREADS,
    **rules: Any,
) -> Result:
    """Measures an agent's win rate. Each deal is played once with the agent in each seat.

    Args:
        agent: A name, a policy file, a run folder, `module:function` or an agent object.
        game: The game's name.
        against: Who fills the other seats: one agent, "self", or a list that starts at the
            agent's left neighbour. The default is "self" in cooperative games, and "scripted" in
            the others.
        games: How many games to play. It is rounded up to whole deals.
        seed: Fixes the deals and all draws. None takes a fresh one.
        variants: Sets of rules, each on top of `**rules`, which share the games equally. The
            result is their mean, and its `variants` lists the result of each.
        exact: If true, sums over all outcomes and plays no games.
        regret: Whether to measure regret. By default it is measured wherever best play is known.
        progress: If true, shows a progress bar.
        save_deals: A CSV file for the result of each deal.
        save_records: A folder for the records of a few of the games.
        threads: The cores to use. The result does not depend on it. An agent of your own is only
            ever called from the calling thread.
        **rules: The game's options, and its `version`.

    Returns:
        The win rate and the regret, with their 95% intervals.
    """
    settings: dict[str, Any]
    settings = {"variants": variants, "exact": exact, "regret": regret, "progress": progress}
    settings |= {"save_deals": save_deals, "save_records": save_records, "threads": threads} | rules
    return evaluation_document(agent, game, [against], games, seed, **settings)["results"][0]


def compare(
    agent: AgentLike,
    other: AgentLike,
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    **settings: Any,
) -> Result:
    """Evaluates two agents on the same deals.

    Args:
        agent: The first agent, in any form that `evaluate` takes.
        other: The second agent.
        game: The game's name.
        against: Who fills the other seats, as in `evaluate`.
        games: How many games each of the two plays.
        seed: Fixes the deals and all draws. None takes a fresh one.
        **settings: The other keywords of `evaluate`, and the game's options.

    Returns:
        The result of `agent`. In that, `other` is the second agent's result, and `difference` is
        the paired difference in win rate.
    """
    if other is None:
        raise InputError("compare needs a second agent, not None")
    document = evaluation_document(agent, game, [against], games, seed, compare=other, **settings)
    return document["results"][0]


def evaluate_seeds(
    policies: Sequence[AgentLike],
    game: str,
    against: Opponents = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    **settings: Any,
) -> Result:
    """Evaluates one policy from each training seed.

    Args:
        policies: Two agents or more, each in any form that `evaluate` takes.
        game: The game's name.
        against: Who fills the other seats, as in `evaluate`.
        games: How many games each policy plays, on deals of its own.
        seed: Fixes the deals and all draws. None takes a fresh one.
        **settings: The other keywords of `evaluate`, and the game's options.

    Returns:
        Their mean, with an interval over the seeds. `seeds` lists each policy's result.
    """
    document = evaluation_document(policies, game, [against], games, seed, pool=True, **settings)
    return document["results"][0]


def evaluation_document(
    agent: Any,
    game: str,
    opponents: Sequence[Any] = (),
    games: int = DEFAULT_GAMES,
    seed: int | None = 0,
    *,
    pool: bool = False,
    compare: AgentLike | None = None,
    variants: Variants = None,
    exact: bool = False,
    regret: bool | None = None,
    progress: bool = False,
    save_deals: PathLike | None = None,
    save_records: PathLike | None = None,
    plot: PathLike | None = None,
    threads: int = THREADS,
    **rules: Any,
) -> Evaluation:
    """Evaluates an agent against each of several opponents, as `zoobreak evaluate` does.

    Args:
        agent: As for `agents.evaluate`, or with `pool` a list of policies.
        game: The game's name.
        opponents: For each result, what `agents.evaluate` takes as `against`.
        games: The number of games for each result.
        seed: Fixes the deals and all draws.
        pool: Whether to average over policies from different training seeds.
        compare: A second agent for the same deals.
        variants: As for `agents.evaluate`.
        exact: As for `agents.evaluate`.
        regret: As for `agents.evaluate`.
        progress: As for `agents.evaluate`.
        save_deals: As for `agents.evaluate`.
        save_records: As for `agents.evaluate`.
        plot: A file for a map of the agent's choices beside those of best play.
        threads: As for `agents.evaluate`.
        **rules: The game's options.

    Raises:
        OSError: At the end, if a file cannot be written. It has the data as its `result`.
    """
    opponents = list(opponents) if is_list(opponents) else [opponents]
    if pool and (not is_list(agent) or len(agent) < 2):
        raise InputError("an interval over training seeds needs a list of two policies or more")
    if pool and compare is not None:
        raise InputError("either pool policies or compare two agents, not both at once")
    policies = list(agent) if pool else [agent]
    scored = policies if compare is None else [agent, compare]
    varied = varied_rosters(game, rules, [*scored, *opponents], variants)
    if varied and (pool or any(v is not None for v in (compare, plot, save_deals, save_records))):
        raise InputError(
            "variants give one agent's mean score. To compare, pool, plot or save games, "
            "evaluate one set of rules at a time"
        )
    rosters = varied or [Roster(game, rules, [*scored, *opponents])]
    roster, outputs = rosters[0], Outputs(save_deals, save_records)
    evaluator = Evaluator(rosters, games, seed, exact, regret, progress, outputs, threads)
    if plot is not None and (pool or not solving.is_solved(roster.game, roster.options)):
        raise InputError("the plot is of one agent, in a cooperative game whose best play is known")
    groups = [
        [each.match(one, against) for each in rosters for one in scored]
        for against in opponents or [None]
    ]
    if exact:
        if save_deals is not None or save_records is not None:
            raise InputError("an exact score plays no games, so it has no deals or records to save")
        for match in (match for group in groups for match in group):
            solving.check_exact(match.game, match.options, match.lineup)
    if pool and len({id(match.lineup[0]) for match in groups[0]}) < len(policies):
        raise InputError("a policy is given twice; pool one from each training seed")

    def result(matches: list[Match]) -> Result:
        if pool or varied:
            return evaluator.pooled(matches) if pool else evaluator.averaged(matches)
        return evaluator.single(matches[0]) if compare is None else evaluator.paired(*matches)

    names = {name_of(one) for group in groups for match in group for one in match.lineup}
    task, baselines = (roster.game, roster.options), sorted(filter(is_baseline, names))
    regret = evaluator.measures_regret
    count_evaluation()
    with (
        outputs.opened(roster.options.num_players),
        precompiling(*task, baselines, 1 if exact else evaluator.threads) as is_cold,
    ):
        if is_cold:  # This process takes the largest part first.
            compile_agents(*task, [] if regret else baselines, regret)
        if plot is not None:
            with outputs.saves.attempt():
                solving.plot_choices(*task, roster.load(agent), plot)
        results = [result(matches) for matches in groups]
    document: Evaluation = {
        "format": FORMAT,
        "game": roster.game.name,
        "version": roster.game.version,
        "options": roster.options.plain(),
        "agent": results[0].agent,
        "seed": evaluator.seed,
        "results": results,
    }
    document = shown_evaluation(document)
    outputs.saves.finish(document)
    return document
