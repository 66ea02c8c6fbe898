"""Names such as `mine:build,heads=4`: a user's function, and the settings to call it with."""

import contextlib
import re
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from zoobreak.envs.inputs.errors import InputError, is_out_of_memory, printable, quoted
from zoobreak.envs.inputs.names import normalised

_FACTORY = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
_NEXT_SETTING = re.compile(r",(?=\s*[^\W\d][\w -]*=)")


def split_settings(text: str) -> tuple[str, dict[str, str]]:
    """Returns the head and the settings of `head,key=value,...`, all as text."""
    head, *pairs = _NEXT_SETTING.split(text)
    settings: dict[str, str] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if normalised(key) in map(normalised, settings):
            raise InputError(f"the setting {quoted(key)} is given twice in {quoted(text)}")
        settings[key] = value
    return head, settings


def is_factory(head: str) -> bool:
    """Says whether this is `package.module:function`, and not a name or a path."""
    return bool(_FACTORY.fullmatch(head.strip()))


def import_factory(name: str, kind: str) -> Callable[..., Any]:
    """Returns the function `package.module:function`. `kind` says in errors what it makes."""
    module, _, attribute = name.strip().partition(":")
    with users_code(f"cannot import the {kind} {name}"):
        function: object = getattr(import_module(module), attribute, None)
    if not callable(function):
        raise InputError(f"cannot load the {kind} {name}: {module} has no function {attribute!r}")
    return function


@contextlib.contextmanager
def users_code(failure: str) -> Iterator[None]:
    """Turns what a user's code raises into an `InputError`: `failure`, the cause and its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error}"
        if not frame.filename.startswith("<"):  # Python's importer is no place to look.
            cause += f" ({frame.filename}, line {frame.lineno})"
        raise InputError(printable(f"{failure}: {cause}")) from error


def named_modules(value: Any) -> set[str]:
    """Returns the module of each `module:function` within the value."""
    names = (name.strip() for text in texts_in(value) for name in parts_of(text))
    return {name.partition(":")[0] for name in names if is_factory(name)}


def parts_of(text: str) -> list[str]:
    """Lists what may name a file or a function: the text, its head and its settings."""
    try:
        head, settings = split_settings(text)
    except InputError:  # A user's own setting may be any text.
        return [text]
    return [text, head, *settings.values()]


def texts_in(value: Any) -> list[str]:
    texts: list[str] = []
    with_texts(texts.append, value)
    return texts


def with_texts(change: Callable[[str], Any], value: Any) -> Any:
    """Returns JSON data with each of its texts changed."""
    if isinstance(value, dict):
        return {key: with_texts(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(change, item) for item in value]
    return change(value) if isinstance(value, str) else value
