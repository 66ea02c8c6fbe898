"""The progress bar. It lies here, below the commands, since `agents.evaluate` can show one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from envs.inputs.errors import printable


class Advance(Protocol):
    def __call__(self, done: float, status: str | None = None) -> None:
        """Tells the bar of more work that is done, and of a new status if there is one."""


@contextmanager
def progress_bar(status: str, total: float, shown: bool) -> Iterator[Advance]:
    """A bar on stderr that leaves nothing behind. A log file gets a line for each status."""
    if not shown:
        yield lambda done, status=None: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    live = console.is_terminal or console.is_jupyter
    with progress.Progress(
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console,
        disable=not live,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
    ) as bar:
        task_id = bar.add_task("", total=total)
        (task,) = bar.tasks

        def advance(done: float, status: str | None = None) -> None:
            bar.advance(task_id, done)
            if status is not None and printable(status) != task.description:
                bar.update(task_id, description=printable(status))
                if not live:
                    console.print(f"{task.percentage:3.0f}%  {task.description}")

        advance(0, status)
        yield advance
