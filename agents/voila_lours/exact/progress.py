"""A progress bar over the positions of a pass."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents.voila_lours.exact.numbering import Numbering, matrix_shapes
from envs.voila_lours.options import VoilaOptions

Advance = Callable[[int], None]


@contextmanager
def progress_bar(
    title: str, options: VoilaOptions, numbering: Numbering, shown: bool
) -> Iterator[Advance]:
    if not shown:
        yield lambda positions: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=sum(map(math.prod, matrix_shapes(options, numbering))))
        yield lambda positions: bar.advance(task, positions)
