"""Scores an agent: its win rate with a 95% interval, and its regret where best play is known."""

from collections.abc import Sequence
from functools import partial

from zoobreak.agents.evaluation import DEFAULT_GAMES, evaluation_document
from zoobreak.agents.evaluation.matches import flattened
from zoobreak.agents.evaluation.printout import print_evaluation
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.console.arguments import Parser, chosen_game, given_rules
from zoobreak.train.console.outputs import check_outputs, report
from zoobreak.train.runs.config import read_variants

__all__ = ["evaluation_document", "print_evaluation"]


def build_parser() -> Parser:
    parser = Parser("evaluate", __doc__)
    add = parser.add_argument
    add(
        "agents",
        metavar="AGENT",
        nargs="+",
        help="a name, a policy file, a run folder or package.module:factory",
    )
    parser.add_task_flags()
    add("--variants", metavar="FILE_OR_NAME", help="report the mean over these sets of rules")
    add(
        "--against",
        metavar="NAME",
        action="append",
        default=[],
        help="the agent in all other seats, or 'self'; repeat the flag to get a result for each "
        "(default: self in cooperative games, scripted in the others)",
    )
    add(
        "--lineup",
        metavar="NAME",
        nargs="+",
        action="append",
        dest="against",
        help="like --against, with an agent for each other seat, starting at the left neighbour",
    )
    add(
        "--games",
        metavar="N",
        default=DEFAULT_GAMES,
        help="games for each result (default: %(default)s)",
    )
    add(
        "--exact",
        action="store_true",
        help="compute the true win rate by summing over all outcomes",
    )
    add(
        "--compare",
        metavar="OTHER",
        help="play the same deals with this agent, and report the difference",
    )
    add(
        "--pool",
        action="store_true",
        help="average over the AGENTs, which come from different training seeds",
    )
    add(
        "--no-regret",
        action="store_true",
        help="do not measure regret, which has to solve the game",
    )
    add("--details", action="store_true", help="also show each seat, and the costliest mistakes")
    add("--json", metavar="FILE", help="save the results as JSON")
    add("--save-deals", metavar="FILE", help="save each deal's result as CSV")
    add("--save-records", metavar="DIR", help="save records of a few games, and of the worst ones")
    add("--plot", metavar="FILE", help="draw the agent's choices beside those of best play")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    with build_parser().running(argv) as given:
        if len(given.agents) > 1 and not given.pool:
            raise InputError(
                "give one AGENT, or add --pool for policies from several training seeds; "
                "--compare OTHER compares two agents"
            )
        names = [name for name in flattened([given.agents, given.compare, *given.against]) if name]
        agents = [name for name in names if name != "self"]
        variants = None if given.variants is None else read_variants(given.variants)
        game = find_game(chosen_game(given, agents))
        rules = game.options.with_known_keys(given_rules(given))
        check_outputs([given.json, given.save_deals, given.plot], [*names, given.variants])
        work = partial(
            evaluation_document,
            given.agents if given.pool else given.agents[0],
            game.name,
            given.against,
            given.games,
            0 if given.seed is None else given.seed,
            variants=variants,
            pool=given.pool,
            compare=given.compare,
            exact=given.exact,
            regret=False if given.no_regret else None,
            progress=True,
            save_deals=given.save_deals,
            save_records=given.save_records,
            plot=given.plot,
            **rules,
        )
        report(work, partial(print_evaluation, details=given.details), given.json)


if __name__ == "__main__":
    main()
