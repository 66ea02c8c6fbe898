"""Names as people spell them: matching them, and making folders of them."""

import difflib
import hashlib
import re
import unicodedata
from collections.abc import Iterable

from zoobreak.envs.inputs.errors import InputError, quoted

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # Windows keeps these names.
_LONGEST_FOLDER, _HASH_DIGITS = 60, 8


def normalised(name: object) -> str:
    """Returns a name without its case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", str(name)).casefold()
    return "".join(c for c in letters if c.isalnum() and unicodedata.category(c) != "Lm")


def choose(name: object, choices: Iterable[str], kind: str, more: str = "") -> str:
    """Returns the choice that `name` spells. Its error suggests one, and lists all and `more`."""
    by_spelling = {normalised(choice): choice for choice in choices}
    spelling = normalised(name) if isinstance(name, str) else ""
    if spelling in by_spelling:
        return by_spelling[spelling]
    nearest = difflib.get_close_matches(spelling[:100], by_spelling, n=1)
    hint = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    valid = ", ".join(filter(None, [*by_spelling.values(), more])) or "none"
    raise InputError(f"unknown {kind} {quoted(name)}.{hint} Valid choices: {valid}")


def folder_name(name: str) -> str:
    """Returns a name that is the same for any case or spacing, and safe on any file system."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    words = "-".join(re.findall(r"[^\W_]+(?:[._=][^\W_]+)*", letters))
    if 0 < len(words) <= _LONGEST_FOLDER and words.isascii() and not _DEVICE.match(words):
        return words
    digest = hashlib.sha256(ascii(words or name).encode()).hexdigest()[:_HASH_DIGITS]
    start = words.encode("ascii", "ignore").decode()[:_LONGEST_FOLDER].lstrip("-._=")
    return f"{start.replace('.', '-') if _DEVICE.match(start) else start}-{digest}".lstrip("-")


def check_distinct(kind: str, names: Iterable[str]) -> None:
    """Refuses names that would share a folder."""
    seen: dict[str, str] = {}
    for name in names:
        folder = folder_name(name)
        if folder in seen:
            other = "" if seen[folder] == name else f" (also as {quoted(seen[folder])})"
            raise InputError(f"the {kind} {quoted(name)} is given twice{other}")
        seen[folder] = name
