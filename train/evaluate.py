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
from zoobreak.train.console.presets import read_variants

__all__ = ["evaluation_document", "print_evaluation"]

_PASSED_ON = ("games", "seed", "pool", "compare", "exact", "save_deals", "save_records", "plot")


def build_parser() -> Parser:
    parser = Parser("evaluate", __doc__)
    parser.add(
        "agents AGENT", "a name, a policy file, a run folder or package.module:function", nargs="+"
    )
    parser.add_task_flags()
    parser.set_defaults(seed=0)
    parser.add("--variants FILE_OR_NAME", "report the mean over these sets of rules")
    parser.add(
        "--against NAME",
        "the agent in all other seats, or 'self'; repeat the flag to get a result for each "
        "(default: self in cooperative games, scripted in the others)",
        action="append",
        default=[],
    )
    parser.add(
        "--lineup NAME",
        "like --against, with an agent for each other seat, starting at the left neighbour",
        nargs="+",
        action="append",
        dest="against",
    )
    parser.add("--games N", "games for each result (default: %(default)s)", default=DEFAULT_GAMES)
    parser.add("--exact", "compute the true win rate by summing over all outcomes")
    parser.add("--compare OTHER", "play the same deals with this agent, and report the difference")
    parser.add("--pool", "average over the AGENTs, which come from different training seeds")
    parser.add("--no-regret", "do not measure regret, which has to solve the game")
    parser.add("--details", "also show each seat, and the costliest mistakes")
    parser.add("--json FILE", "save the results as JSON")
    parser.add("--save-deals FILE", "save each deal's result as CSV")
    parser.add("--save-records DIR", "save records of a few games, and of the worst ones")
    parser.add("--plot FILE", "draw the agent's choices beside those of best play")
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
        agent = given.agents if given.pool else given.agents[0]
        settings = {name: getattr(given, name) for name in _PASSED_ON} | rules
        settings |= {"variants": variants, "regret": False if given.no_regret else None}
        work = partial(
            evaluation_document, agent, game.name, given.against, progress=True, **settings
        )
        report(work, partial(print_evaluation, details=given.details), given.json)


if __name__ == "__main__":
    main()
