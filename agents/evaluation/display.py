"""Results as text, which is the same from a command, at the prompt and in a notebook."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import yaml
from rich.cells import cell_len

from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.inputs.errors import printable

COLUMNS = 80
_GUTTER = "  "
_Data = TypeVar("_Data", bound=Mapping[str, Any])
_GAP = "..."
_AFTER_SEPARATOR = re.compile(r"(?<=[/\\,:= ])")


class Shown(dict[str, Any]):
    """A dict that prints as a table. `dict(result)` prints its keys and values."""

    _lines: Callable[[Any], Iterable[str]]

    def __repr__(self) -> str:
        try:
            return "\n".join(map(printable, self._lines(self))).rstrip()
        except (AttributeError, LookupError, TypeError, ValueError):  # A user may change any key.
            return super().__repr__()


for _dumper in yaml.Dumper, yaml.SafeDumper:  # They take no subclass of dict for one.
    _dumper.add_multi_representer(Shown, yaml.SafeDumper.represent_dict)


def shown(data: _Data, lines: Callable[[Any], Iterable[str]]) -> _Data:
    """Returns the data as a dict that prints as `lines(data)`. Pickle needs a global function."""
    result = data if isinstance(data, Shown) else Shown(data)
    result._lines = lines
    return cast(_Data, result)


def wrapped(text: str) -> list[str]:
    """Returns lines that fit, broken only at spaces."""
    return textwrap.wrap(printable(text), COLUMNS, break_long_words=False, break_on_hyphens=False)


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> list[str]:
    """Lays out a table whose first `words` columns hold words. Nothing is cut short.

    Numbers that do not fit beside the others go into a further table, with the words again.
    """
    columns = [
        _column(list(map(printable, cells)), is_words=index < words)
        for index, cells in enumerate(zip(header, *rows, strict=True))
    ]
    tables = [columns[: words + 1]]
    for column in columns[words + 1 :]:
        if cell_len(_GUTTER.join(cells[0] for cells in (*tables[-1], column))) > COLUMNS:
            tables.append(columns[:words])
        tables[-1].append(column)
    lines = [
        _GUTTER.join(cells).rstrip()
        for table in tables
        for cells in ((), *zip(*table, strict=True))
    ]
    return lines[1:]  # An empty line only between tables.


def _column(cells: list[str], is_words: bool) -> list[str]:
    """Returns the cells at one width, with a rule under the first."""
    width = max(map(cell_len, cells))
    pads = {cell: " " * (width - cell_len(cell)) for cell in cells}
    title, *rest = (cell + pads[cell] if is_words else pads[cell] + cell for cell in cells)
    return [title, "-" * width, *rest]


def short_labels(names: Iterable[str], width: int) -> dict[str, str]:
    """Gives each name a label of its own, of at most `width` characters, cut between words."""
    words = {
        name: _AFTER_SEPARATOR.split(printable(name).removesuffix(f"/{POLICY_NAME}"))
        for name in names
    }
    labels = {name: _shortened(parts, width) for name, parts in words.items()}
    for label, count in Counter(labels.values()).items():
        if count == 1:
            continue
        alike = {name: words[name] for name in labels if labels[name] == label}
        # They differ further to the left, so drop the ending that they share.
        while len({p[-1] for p in alike.values()}) == 1 and min(map(len, alike.values())) > 1:
            alike = {name: parts[:-1] for name, parts in alike.items()}
        labels |= {name: _shortened(p, width - len(_GAP)) + _GAP for name, p in alike.items()}
    if len(set(labels.values())) < len(labels):
        numbers = {name: f" #{number}" for number, name in enumerate(words, 1)}
        return {name: _shortened(words[name], width - len(n)) + n for name, n in numbers.items()}
    return labels


def _shortened(words: list[str], width: int) -> str:
    """Returns all words, or else the last that fit, after the first if there is room for it."""
    tails = ["".join(words[first:]) for first in range(1, len(words))]
    whole = "".join(words)
    candidates = [whole, *(start + _GAP + tail for start in (words[0], "") for tail in tails)]
    fitting = (label for label in candidates if len(label) <= width)
    return next(fitting, _GAP + whole[len(_GAP) - width :])
