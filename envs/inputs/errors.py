"""The error for bad input, and how users' text is shown in it."""

import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

_OUT_OF_MEMORY = re.compile(
    "out of memory|not enough memory|can(no|')t allocate memory|bad_alloc|failed to map segment",
    re.IGNORECASE,
)
_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_ERROR = 600
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120


class InputError(ValueError):
    """The user gave something wrong. Commands print it without a traceback and exit 2."""


def is_out_of_memory(error: BaseException) -> bool:
    """Says whether memory ran out. Torch and the loader of libraries say so only in words."""
    if isinstance(error, RuntimeError | ImportError | OSError):
        return bool(_OUT_OF_MEMORY.search(str(error)))
    return isinstance(error, MemoryError)


class UnknownKeywordError(InputError, TypeError):
    """A keyword is unknown. It is a TypeError too, on which libraries drop a keyword they tried."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """Has an `InputError` say where it arose, such as in which file, if there is a place."""
    try:
        yield
    except InputError as error:
        error.args = (f"{printable(place)}: {error}",) if place else error.args
        raise


def in_words(error: BaseException) -> str:
    """Returns an error as one line of limited length."""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return (kind + " ".join(str(error).split()))[:_LONGEST_ERROR]


def quoted(value: object) -> str:
    """Returns a user's value, cut to a readable length, with control characters escaped."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a huge number"


def printable(text: object) -> str:
    """Returns a user's text with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def csv_text(text: str) -> str:
    """Returns the text as a cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
