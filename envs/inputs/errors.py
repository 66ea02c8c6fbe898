"""The error for bad input, and how users' text is shown in it."""

import reprlib

_FORMULA_STARTS = ("=", "+", "-", "@")
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120


class InputError(ValueError):
    """The user gave something wrong. Commands print it without a traceback and exit 2."""


def quoted(value: object) -> str:
    """A user's value, cut to a readable length, with control characters escaped."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a huge number"


def printable(text: object) -> str:
    """A user's text with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def csv_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
