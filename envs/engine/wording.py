"""Plain words that the games' texts share."""

import textwrap
from collections.abc import Iterable

COLUMNS = 79


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def wrapped(lines: Iterable[str]) -> str:
    """Returns the lines as one text, with long ones broken and indented."""
    return "\n".join(textwrap.fill(line, COLUMNS, subsequent_indent=" " * 4) for line in lines)
