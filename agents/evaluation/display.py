"""Results as text, which is the same from a command, at the prompt and in a notebook."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import yaml
from rich.cells import cell_len

from zoobreak.envs.inputs.errors import printable

COLUMNS = 80
_GUTTER = "  "
_Data = TypeVar("_Data", bound=Mapping[str, Any])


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
