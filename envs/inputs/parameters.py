"""The settings of a method, a network or an agent, read by its function's own signature.

They come as text, from YAML or after commas, or as values from Python.
"""

import collections.abc
import contextlib
import inspect
import json
import math
import os
import sys
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import GenericAlias, SimpleNamespace
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.validation import is_list

_WORDS = {"true": True, "false": False}
_NOTHING = ("None", "null")
_NUMBER = Annotated[int | float, Field(union_mode="left_to_right")]  # `scale=1` may take 0.5.
_BY_DEFAULT: dict[type, Any] = {bool: bool, int: _NUMBER, float: float, str: str}
#: What annotations may name although only a type checker imports it.
_STANDARD_NAMES = vars(typing) | vars(collections.abc) | {"Path": Path}


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Returns a user's signature, whose annotations may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


class Parameters:
    """What a function takes after its first two arguments, such as the game and the rules."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._signature = function, signature(function)
        every = list(self._signature.parameters.values())
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        self._named = {one.name: one for one in every[2:] if one.kind in named}
        self._rest = next((one for one in every if one.kind is one.VAR_KEYWORD), None)
        self.names, self.takes_any = list(self._named), self._rest is not None

    def read(self, settings: Mapping[str, Any], usage: str) -> dict[str, Any]:
        """Returns the keywords for a call. `usage` says in errors how the function is called."""
        try:
            keywords = {self._name_of(key): value for key, value in settings.items()}
            if len(keywords) < len(settings):
                raise InputError("a setting is given twice")
            self._signature.bind(None, None, **keywords)
        except (InputError, TypeError) as error:
            raise InputError(f"{usage}: {error}") from None
        return {name: self._value(name, value) for name, value in keywords.items()}

    def stored(self, settings: Mapping[str, Any], usage: str) -> dict[str, Any]:
        """Returns the keywords as JSON data, from which `read` gives them again."""
        keywords, stored = self.read(settings, usage), {}
        for (name, value), given in zip(keywords.items(), settings.values(), strict=True):
            stored[name] = json.loads(json.dumps(_plain(name, given)), parse_constant=str)
            # Where JSON cannot hold the value, as with infinity, it stays as it was given.
            with contextlib.suppress(ValueError):
                data = json.loads(json.dumps(to_jsonable_python(value), allow_nan=False))
                if self._value(name, data) == value:
                    stored[name] = data
        return stored

    def stored_defaults(self, more: Mapping[str, Any]) -> dict[str, Any]:
        """Returns those of its defaults, and of `more`, that JSON can hold."""
        stored, defaults = {}, {name: one.default for name, one in self._named.items()}
        for name, value in (defaults | dict(more)).items():
            with contextlib.suppress(ValueError):
                stored[name] = json.loads(json.dumps(_plain(name, value), allow_nan=False))
        return stored

    def spelt(self, settings: Mapping[str, str], usage: str) -> dict[str, str]:
        """Returns texts for the same keywords, in one spelling: 1e-3 and 0.001 are one setting."""
        keywords, texts = self.read(settings, usage), {}
        for (key, text), value in zip(settings.items(), keywords.values(), strict=True):
            is_number = isinstance(value, int | float)
            texts[key] = str(guessed(text)) if is_number else text
        return texts

    def _name_of(self, key: str) -> str:
        is_named = normalised(key) in map(normalised, self.names)
        if key in self.names or (self.takes_any and not is_named):
            return key
        return choose(key, self.names, "setting")

    def _value(self, name: str, given: object) -> Any:
        parameter, plain, causes = self._named.get(name, self._rest), _plain(name, given), []
        assert parameter
        is_loose = parameter.annotation is parameter.empty and isinstance(parameter.default, str)
        if plain is None or (is_loose and not isinstance(plain, str)):  # It is no text to misread.
            return guessed(plain)
        adapter = self._adapter(parameter)
        for reading in _readings(plain):
            try:
                value = adapter.validate_python(reading)
                if isinstance(value, Iterator):  # Pydantic checks an `Iterable` only as it is read.
                    value = list(value)
            except ValidationError as error:
                causes.append(error.errors()[0]["msg"])
            else:
                if not _is_truth_as_number(reading, value):
                    return value
                causes.append("Input should be a number")
        raise InputError(f"{printable(name)}: {causes[0]}, not {quoted(given)}")

    def _adapter(self, parameter: inspect.Parameter) -> TypeAdapter[Any]:
        if parameter.annotation is not parameter.empty:
            # It may name a class that pydantic cannot read, or that only a type checker imports.
            with contextlib.suppress(Exception):
                kind = self._evaluated(parameter.annotation)
                return TypeAdapter(kind | None if parameter.default is None else kind)
        return TypeAdapter(_type_like(parameter.default))

    def _evaluated(self, annotation: object) -> Any:
        """Evaluates an annotation, which is text under `from __future__ import annotations`."""
        function = inspect.unwrap(getattr(self._function, "func", self._function))
        names = getattr(function, "__globals__", None) or vars(inspect.getmodule(function))
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, _STANDARD_NAMES | names, include_extras=True)["it"]


def guessed(value: Any) -> Any:
    """Returns the number, true, false or None that a text spells, also within a list."""
    if isinstance(value, list):
        return list(map(guessed, value))
    if isinstance(value, dict):
        return {key: guessed(item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    with contextlib.suppress(ValueError):
        return int(value)
    with contextlib.suppress(ValueError):
        if math.isfinite(float(value)):
            return float(value)
    return None if value in _NOTHING else _WORDS.get(value.lower(), value)


def _readings(value: object) -> Iterator[object]:
    """Yields what the value may mean. The first that fits the parameter's type is taken."""
    yield from (guessed(value), value)
    if isinstance(value, str):
        if value.lower() == "none":
            yield None
        items = [item.strip() for item in value.strip("[]()").split(",") if item.strip()]
        yield from (guessed(items), items)


def _is_truth_as_number(given: object, value: Any) -> bool:
    """Says whether pydantic has taken true for the number 1, also within a list or a mapping."""
    if isinstance(given, dict) and isinstance(value, dict):
        given, value = list(given.values()), list(value.values())
    if isinstance(given, list) and isinstance(value, list | tuple | set | frozenset):
        return any(map(_is_truth_as_number, given, value))
    return isinstance(given, bool) and not isinstance(value, bool)


def _type_like(default: object) -> Any:
    """Returns the type of a parameter that has only a default. None often turns such a one off."""
    kind = _BY_DEFAULT.get(type(default), Any)
    if isinstance(default, Enum | Path):
        kind = type(default)
    elif isinstance(default, dict):
        kind = GenericAlias(dict, (_shared_type(default), _shared_type(default.values())))
    elif isinstance(default, list | tuple):
        kind = GenericAlias(list, _shared_type(default))
    return kind if kind in (str, Any) else kind | None


def _shared_type(items: Iterable[object]) -> Any:
    kinds = {_BY_DEFAULT.get(type(item), Any) for item in items}
    return kinds.pop() if len(kinds) == 1 else Any


def _plain(name: str, value: object) -> object:
    """Returns it as JSON data, which a run stores so that a rerun can tell what has changed."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if is_list(value):
        return [_plain(name, item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(name, item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"{printable(name)} must be a number, text, true, false or a list of those, "
        f"not {quoted(value)}"
    )
