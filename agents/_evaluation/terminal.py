"""Progress bars and tables in which users' text stays text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from envs._input.errors import printable

Advance = Callable[[int], None]


@contextmanager
def progress_bar(title: str, games: int, shown: bool) -> Iterator[Advance]:
    """A bar on stderr, and the function that tells it of more games played."""
    if not shown:
        yield lambda played: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(title), total=games)
        yield lambda played: bar.advance(task, played)


def print_line(text: str) -> None:
    from rich.console import Console
    from rich.text import Text

    Console().print(Text(printable(text)), soft_wrap=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns hold words, and the others numbers. Nothing is cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        justify = "left" if index < words else "right"
        table.add_column(Text(printable(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:  # A file or a pipe has room for each row on one line.
        unbounded = console.options.update_width(10_000)
        console.width = console.measure(table, options=unbounded).maximum
    console.print(table)
