"""The common flags, and how a command ends on bad input."""

import argparse
import difflib
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from agents._loading import read_task, remembered_task
from agents._neural.files import POLICY_NAME
from envs._games import GAMES
from envs._input.errors import InputError, printable, quoted
from envs._input.files import PathLike
from envs._input.names import folded

DEFAULT_GAME = "pingvasion"
_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"python -m train.{command}", description=description, allow_abbrev=False)

    def add_task_flags(self, meaning: str | None = None) -> None:
        """`--game`, `--players`, `--rule` and `--seed`. Each is None or empty if not given."""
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
        add("--seed", metavar="N", help="fixes all randomness")

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
            sys.stdout.reconfigure(errors="replace")  # From --help on, a sign may be beyond it.
        given, unknown = self.parse_known_args(args, namespace)
        if unknown:
            flags = [a.option_strings[-1] for a in self._actions if _is_listed_flag(a)]
            nearest = difflib.get_close_matches(unknown[0].partition("=")[0], flags, n=1)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            self.error(f"unknown argument {quoted(unknown[0])}.{hint} Valid: {', '.join(flags)}")
        return given

    def error(self, message: str) -> NoReturn:
        self.exit(_BAD_INPUT, f"error: {printable(message)}\nSee {self.prog} --help\n")


def _is_listed_flag(action: argparse.Action) -> bool:
    return bool(action.option_strings) and action.help != argparse.SUPPRESS


def given_rules(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that `--rule` and `--players` set, not yet validated."""
    pairs = list(arguments.rule)
    if arguments.players is not None:
        pairs.append(f"num_players={arguments.players}")
    rules: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--rule takes NAME=VALUE, such as paws=2, not {quoted(pair)}")
        if folded(name) in map(folded, rules):
            raise InputError(f"the option {quoted(name)} is given twice")
        rules[name] = value
    return rules


def chosen_task(
    arguments: argparse.Namespace, agent_names: Iterable[str] = ()
) -> tuple[str, dict[str, Any]]:
    """The game and all its options: by the flags, then by the first policy file among the names."""
    names = list(agent_names)
    remembered = next(filter(None, map(remembered_task, names)), None)
    name = arguments.game or (remembered[0] if remembered else DEFAULT_GAME)
    game, options = read_task(name, given_rules(arguments), names)
    return game.name, options.plain()


def check_outputs(paths: Sequence[PathLike | None], inputs: Iterable[object] = ()) -> None:
    """Makes sure that these files have a place of their own before any work is spent on them.

    `inputs` are files and agents that the command reads, and that no output may replace.
    """
    names = [os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike)]
    used = {os.path.realpath(file) for name in names for file in _files_behind(name)}
    outputs = [Path(path) for path in paths if path is not None]
    for path in outputs:
        if os.path.realpath(path) in used:
            raise InputError(f"{printable(path)} is named twice; give each output its own file")
        used.add(os.path.realpath(path))
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"cannot write {printable(path)}: it is {kind}; name a file")
    for path in outputs:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"cannot write {printable(path)}: {error.strerror}") from None


def _files_behind(name: str) -> Iterator[str]:
    """A file or a run folder's policy, also where it has settings after it or is one itself."""
    head, *settings = name.split(",")
    for text in (name, head, *(setting.partition("=")[2].strip() for setting in settings)):
        yield from filter(os.path.isfile, (text, str(Path(text, POLICY_NAME))))


@contextmanager
def clean_exit() -> Iterator[None]:
    """Wraps a command's body: a short message in place of a traceback."""
    usual, warnings.formatwarning = warnings.formatwarning, _warning_line
    try:
        yield
    except InputError as error:
        _leave(_BAD_INPUT, f"error: {error}")
    except (OSError, FloatingPointError) as error:
        _leave(_FAILED, f"error: {error}")
    except KeyboardInterrupt as interrupt:
        _leave(_INTERRUPTED, str(interrupt) or "interrupted")
    finally:
        warnings.formatwarning = usual


def _warning_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"warning: {printable(message)}\n"


def _leave(status: int, message: str) -> NoReturn:
    print(printable(message), file=sys.stderr)
    raise SystemExit(status)
