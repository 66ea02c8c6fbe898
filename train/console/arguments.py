"""The flags that all commands share, and the frame in which they run."""

import argparse
import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from zoobreak.agents.loading import policy_header, read_task
from zoobreak.envs.engine.registry import GAMES
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.names import normalised
from zoobreak.train.console.exits import BAD_INPUT, clean_exit

DEFAULT_GAME = "pingvasion"


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, **more: Any) -> None:
        super().__init__(f"zoobreak {command}", description=description, allow_abbrev=False, **more)

    def add(self, usage: str, meaning: str, **more: Any) -> None:
        """Adds an argument as `--help` shows it: "--games N", or without a value a switch."""
        name, _, value = usage.partition(" ")
        kind: dict[str, Any] = {"metavar": value} if value else {"action": "store_true"}
        self.add_argument(name, help=meaning, **kind, **more)

    def add_task_flags(self, meaning: str | None = None) -> None:
        """Adds `--game`, `--players`, `--rule` and `--seed`. Each is None or empty if not given."""
        add = self.add_argument_group("common flags", meaning).add_argument
        add("--game", help=" or ".join(GAMES))
        add("--players", metavar="N", help="the number of players")
        add(
            "--rule",
            metavar="NAME=VALUE",
            action="append",
            default=[],
            help="a rule option, such as paws=2 or tiles=8,6,3,3 (repeatable)",
        )
        add("--seed", metavar="N", help="the seed of all random choices")

    def add_work_flags(self, usual_folder: str) -> None:
        """Adds `--out`, `--workers` and `--ray`, for a command that does many runs."""
        self.add("--out DIR", f"the folder of results, to fill or renew (default: {usual_folder})")
        self.add("--workers N", "how many jobs run at once (default: as many as fit)")
        self.add("--ray ADDRESS", "do the work on the running Ray cluster at HOST:PORT")

    @contextmanager
    def running(
        self, argv: Sequence[str] | None, interactive: bool = False
    ) -> Iterator[argparse.Namespace]:
        """Gives a command its arguments, and ends as `clean_exit` does."""
        with clean_exit(interactive):
            yield self.parse_args(argv)

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        given, unknown = self.parse_known_args(args, namespace)
        if unknown:
            flags = [a.option_strings[-1] for a in self._actions if a.option_strings]
            nearest = difflib.get_close_matches(unknown[0].partition("=")[0], flags, n=1)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            self.error(f"unknown argument {quoted(unknown[0])}.{hint} Valid: {', '.join(flags)}")
        return given

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"error: {printable(message)}\nSee {self.prog} --help\n")


def given_rules(arguments: argparse.Namespace) -> dict[str, Any]:
    """Returns the options that `--rule` and `--players` set, not yet validated."""
    pairs = list(arguments.rule)
    if arguments.players is not None:
        pairs.append(f"num_players={arguments.players}")
    rules: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--rule takes NAME=VALUE, such as paws=2, not {quoted(pair)}")
        if normalised(name) in map(normalised, rules):
            raise InputError(f"the option {quoted(name)} is given twice")
        rules[name] = value
    return rules


def chosen_task(
    arguments: argparse.Namespace, agent_names: Iterable[str] = ()
) -> tuple[str, dict[str, Any]]:
    """Returns the game and all its options: by the flags, then by the first policy file named."""
    names = list(agent_names)
    game, options = read_task(chosen_game(arguments, names), given_rules(arguments), names)
    return game.name, options.plain()


def chosen_game(arguments: argparse.Namespace, agent_names: Iterable[str]) -> str:
    header = next(filter(None, map(policy_header, agent_names)), None)
    return arguments.game or (header.game if header else DEFAULT_GAME)
