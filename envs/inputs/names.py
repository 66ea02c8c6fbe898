"""Matching names as people spell them."""

import difflib
import unicodedata
from collections.abc import Iterable

from zoobreak.envs.inputs.errors import InputError, quoted


def normalised(name: object) -> str:
    """Returns a name without its case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", str(name)).casefold()
    return "".join(c for c in letters if c.isalnum() and unicodedata.category(c) != "Lm")


def choose(name: object, choices: Iterable[str], kind: str) -> str:
    """Returns the choice that `name` spells. Its error suggests the nearest and lists all."""
    by_spelling = {normalised(choice): choice for choice in choices}
    spelling = normalised(name) if isinstance(name, str) else ""
    if spelling in by_spelling:
        return by_spelling[spelling]
    nearest = difflib.get_close_matches(spelling[:100], by_spelling, n=1)
    hint = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    valid = ", ".join(by_spelling.values()) or "none"
    raise InputError(f"unknown {kind} {quoted(name)}.{hint} Valid choices: {valid}")
