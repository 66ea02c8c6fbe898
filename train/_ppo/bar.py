"""The progress bar of training."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from envs._input.errors import printable


@contextmanager
def training_bar(steps: int, shown: bool) -> Iterator[Callable[[int, str], None]]:
    """Gives a function of the steps done and a status. A log file gets a line for each status."""
    console = Console(stderr=True, markup=False, highlight=False, quiet=not shown)
    columns = (
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.description}", markup=False),
    )
    live = shown and (console.is_terminal or console.is_jupyter)
    with progress.Progress(
        *columns, console=console, disable=not live, refresh_per_second=2
    ) as bar:
        task = bar.add_task("", total=steps)

        def show(done: int, status: str) -> None:
            if not live and printable(status) != bar.tasks[0].description:
                console.print(f"{min(done / steps, 1):4.0%}  {printable(status)}")
            bar.update(task, completed=done, description=printable(status))

        yield show
