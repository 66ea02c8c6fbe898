"""Trains any method in this process, and scores its agent."""

import argparse
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from zoobreak.agents.evaluation import Evaluation, read_evaluation
from zoobreak.agents.evaluation.printout import print_evaluation
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import PathLike
from zoobreak.envs.inputs.modules import is_library
from zoobreak.train.console.arguments import DEFAULT_GAME, Parser, given_rules
from zoobreak.train.console.exits import FAILED, clean_exit
from zoobreak.train.console.outputs import report
from zoobreak.train.runs.method import METHODS, Method, MethodLike
from zoobreak.train.runs.record import EVALUATION
from zoobreak.train.runs.settings import COMMON, TASK, RunSettings
from zoobreak.train.runs.single import SingleRun

__all__ = ["run"]

_OF_THE_COMMAND = ("method", "players", "rule", "config", "out", "resume", "details", "help")


def run(
    method: MethodLike,
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    callback: Callable[[dict[str, float]], object] | None = None,
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Trains a method in this process, scores its last agent, and returns the run folder.

    Args:
        method: A built-in method's name, `module:function`, or the function itself. Settings may
            follow a name after commas.
        out: The run folder. By default it is a new one in `runs/`. If it holds this very run, that
            is finished or left as it is. Any other run there moves to its `_superseded/`.
        config: A preset's name or a YAML file, beneath the other settings.
        callback: It gets each row of the log as a dict, so `wandb.log` fits.
        progress: Whether to show a progress bar.
        **settings: The task's, such as `game`, `rules`, `steps`, `seed`, `data` and `eval_games`,
            and the method's own.
    """
    single = SingleRun(method, settings.get("seed"))
    single.callback, single.progress = callback, progress
    return single.begin(out, config, settings)


def build_parser(method: Method | None = None, command: str = "train") -> Parser:
    parser = Parser(command, __doc__)
    add = parser.add_argument
    if command == "train":
        add("method", metavar="METHOD[,key=value...]", help=f"{METHODS}. Name it to see its flags")
    parser.add_task_flags(f"The default game is {DEFAULT_GAME}, or that of --init or --data.")
    add("--config", metavar="NAME_OR_FILE", help="a preset or a YAML file")
    add("--data", metavar="FILE", help="logged games to learn from")
    place = parser.add_mutually_exclusive_group().add_argument
    place("--out", metavar="DIR", help="the run folder (default: a new one in runs/)")
    place("--resume", metavar="DIR", help="go on with the run in this folder")
    add("--details", action="store_true", help="also print the costliest mistakes")
    add = parser.add_argument_group("settings of every method").add_argument
    for name, field in RunSettings.model_fields.items():
        if field.description:
            _add_setting(
                add,
                name,
                field.description,
                None if name in ("steps", "threads") else field.default,
            )
    if not method:
        add("--init", metavar="POLICY", help="a policy to start from, if the method takes `init`")
        return parser
    meaning = method.schema and "The task's preset replaces most defaults. A flag wins over both."
    add = parser.add_argument_group(f"settings of {method.name}", meaning).add_argument
    for name in (key for key in method.keys if key not in (*TASK, *COMMON, *_OF_THE_COMMAND)):
        _add_setting(add, name, method.descriptions.get(name, ""), method.defaults.get(name))
    return parser


def _add_setting(add: Callable[..., object], name: str, purpose: str, default: object) -> None:
    if default not in (None, []):
        words = " ".join(map(str, default)) if isinstance(default, list) else str(default)
        purpose += f" Default: {words.lower() if isinstance(default, bool) else words}."
    shape: dict[str, Any] = {"nargs": "+"} if name == "opponents" else {}
    shape |= {"nargs": "?", "const": "true"} if isinstance(default, bool) else {}
    flag = f"--{name.replace('_', '-')}"
    add(flag, dest=name, metavar="X", help=purpose.replace("%", "%%"), **shape)


def main(argv: Sequence[str] | None = None, command: str = "train") -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    early = Parser(command, None, add_help=False)
    early.add_argument("--seed")
    name = command if command != "train" else next(iter(words), "-")
    with clean_exit():
        if name.startswith("-"):
            if {"-h", "--help"} & {*words}:
                build_parser().parse_args(["--help"])
            early.error(f"the method comes first, before any flag: {METHODS}")
        try:
            single = SingleRun(name, early.parse_known_args(words)[0].seed)
            parser = build_parser(single.method, command)
            unknown = parser.parse_known_args(words)[1] if single.method.takes_any else ()
            for flag in dict.fromkeys(one.partition("=")[0] for one in unknown if one[:2] == "--"):
                parser.add_argument(flag)
            given = parser.parse_args(words)
            show = partial(print_evaluation, details=given.details)
            report(partial(_run_by_flags, single, given), show)
        except Exception as error:
            _show_users_error(error)
            raise


def _run_by_flags(single: SingleRun, given: argparse.Namespace) -> Evaluation:
    flags = vars(given) | {"rules": given_rules(given) or None}
    settings = {k: v for k, v in flags.items() if v is not None and k not in _OF_THE_COMMAND}
    if given.resume is None:
        folder = single.begin(given.out, given.config, settings)
    else:
        folder = single.resume(given.resume, given.config, settings)
    print(f"The run {'is' if single.evaluation else 'was already finished'} in {printable(folder)}")
    return single.evaluation or read_evaluation(folder / EVALUATION)


def _show_users_error(error: Exception) -> None:
    """Prints the traceback of an error from the user's code, of which we would print one line."""
    own = error.__cause__ or error if isinstance(error, InputError) else error
    frames = [frame for frame, _ in traceback.walk_tb(own.__traceback__)]
    places = ((frame.f_globals.get("__name__", ""), frame.f_code.co_filename) for frame in frames)
    is_ours = all(is_library(*place) or place[1] == __file__ for place in places)
    if not is_ours and isinstance(error, InputError | OSError | FloatingPointError | MemoryError):
        traceback.print_exception(own)
        if not isinstance(error, InputError):
            raise SystemExit(FAILED) from error


if __name__ == "__main__":
    main()
