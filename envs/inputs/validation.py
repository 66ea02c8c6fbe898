"""Validated settings: one way to read options, configs and records into pydantic models."""

import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, ClassVar, Self, TypeGuard, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from zoobreak.envs.inputs.errors import InputError, UnknownKeywordError, printable, quoted
from zoobreak.envs.inputs.names import choose, normalised

_MAX_DIGITS = 30


def _number(value: object) -> Decimal:
    """Returns a finite number from any usual spelling: 3e-4, 1e6, 1_000_000, NumPy's types."""
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        try:
            number = Decimal(str(value).strip())
        except (InvalidOperation, ValueError):
            pass
        else:
            if number.is_finite() and number.adjusted() < _MAX_DIGITS:
                return number
    raise ValueError(f"must be a number, not {quoted(value)}")


def _whole(value: object) -> int:
    number = _number(value)
    if number != number.to_integral_value():
        raise ValueError(f"must be a whole number, not {quoted(value)}")
    return int(number)


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    """Says whether the value lists items, as an array and any sequence but text do."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def plain_containers(value: Any) -> Any:
    """Returns the value with Python's own lists and dicts in place of others, such as Hydra's."""
    if isinstance(value, Mapping):
        return {key: plain_containers(item) for key, item in value.items()}
    kind = tuple if isinstance(value, tuple) else list
    return kind(map(plain_containers, value)) if is_list(value) else value


def _switch(value: object) -> object:
    if isinstance(value, np.bool_):
        return bool(value)
    return value.strip().lower() if isinstance(value, str) else value


def between(low: float, high: float) -> BeforeValidator:
    """Reads a number within bounds; a whole one if the bounds are ints."""

    def read(value: object) -> float:
        number = _whole(value) if isinstance(low, int) else float(_number(value))
        if not low <= number <= high:
            raise ValueError(f"must be from {low} to {high}, not {quoted(number)}")
        return number

    return BeforeValidator(read)


def one_of(choices: Any) -> BeforeValidator:
    """Reads a member of a `Literal` in any case or spacing."""
    return BeforeValidator(lambda value: choose(value, get_args(choices), "value"))


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Checks one argument of a function, as `between` does a field."""
    if type(value) is int and low <= value <= high:
        return value
    return int(real_number(name, value, low, high))


def real_number(name: str, value: object, low: float, high: float) -> float:
    try:
        return between(low, high).func(value)  # type: ignore[call-arg, no-any-return]
    except ValueError as error:
        raise InputError(f"{name} {error}") from None


Switch = Annotated[bool, BeforeValidator(_switch)]


class Schema(BaseModel):
    """Frozen settings whose keys may be spelt loosely, but never misspelt or doubled."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    key_kind: ClassVar[str] = "key"

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: object) -> object:
        return cls.with_known_keys(given) if isinstance(given, Mapping) else given

    @classmethod
    def with_known_keys(cls, given: Mapping[Any, Any]) -> dict[str, Any]:
        """Returns `given` under the fields' own names."""
        matched: dict[str, Any] = {}
        for key, value in given.items():
            name = choose(key, cls.model_fields, cls.key_kind)
            if name in matched:
                raise InputError(f"the {cls.key_kind} {name!r} is given twice")
            matched[name] = plain_containers(value)
        return matched

    @classmethod
    def with_known_keywords(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Does what `with_known_keys` does, for a function's keyword arguments."""
        for key in given:
            try:
                choose(key, cls.model_fields, cls.key_kind)
            except InputError as error:
                pythons_words = f"got an unexpected keyword argument {quoted(key)}"
                raise UnknownKeywordError(f"{error} ({pythons_words})") from None
        return cls.with_known_keys(given)

    @classmethod
    def read(cls, given: object, source: object = None) -> Self:
        """Validates `given`. An error names `source` (a file, say), the key and the cause."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                cause += f", not {quoted(problem['input'])}"
            where = [source, ".".join(map(str, problem["loc"]))]
            parts = [printable(part) for part in (*where, cause) if part]
            raise InputError(": ".join(parts)) from None

    def plain(self) -> dict[str, Any]:
        """Returns all fields as JSON data."""
        return self.model_dump(mode="json")


def check_format(stored: Mapping[Any, Any], newest: int, source: object) -> None:
    """Refuses a file of a later format, before its other keys can cause a misleading error."""
    for key, value in stored.items():
        if normalised(key) == "format":
            number = whole_number(f"{printable(source)}: format", value, 1, 10**9)
            if number > newest:
                raise InputError(
                    f"{printable(source)}: format {number} is newer than this Zoobreak reads "
                    f"({newest}); upgrade Zoobreak"
                )
