"""The names within a sweep's folder."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from zoobreak.envs.inputs.errors import InputError, quoted

#: What the last command has asked for: sweep.json without its figures.
OUTLINE = "_outline.json"
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # Windows keeps these names.
_LONGEST_FOLDER, _HASH_DIGITS = 60, 8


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
