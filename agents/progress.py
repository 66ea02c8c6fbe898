"""The progress bar. It lies here, below the commands, since `agents.evaluate` can show one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Protocol

from numba.core import event

from zoobreak.envs.inputs.errors import printable
from zoobreak.envs.inputs.streams import unbreakable

_SECONDS_A_FRAME = 0.5
_COMPILING = "compiling, which only the first run has to do"
_told_of_compiling: list[object] = []  # the log file that was, as once is enough for all its bars


class Advance(Protocol):
    def __call__(self, done: float, status: str | None = None) -> None:
        """Tells the bar of more work that is done, and of a new status if there is one."""


@contextmanager
def progress_bar(status: str, total: float, shown: bool) -> Iterator[Advance]:
    """Shows a bar on stderr that leaves nothing behind. A log file gets a line for each status."""
    if not shown:
        yield lambda done, status=None: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(file=unbreakable(sys.stderr), markup=False, highlight=False, emoji=False)
    live = console.is_terminal or console.is_jupyter
    bar = progress.Progress(
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console,
        disable=console.is_jupyter or not live,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=1 / _SECONDS_A_FRAME,
    )
    with bar, _in_notebook(bar) if console.is_jupyter else nullcontext(lambda: None) as draw:
        task_id = bar.add_task("", total=total)
        (task,) = bar.tasks

        def show(text: str) -> None:
            bar.update(task_id, description=text)
            draw()
            if text == _COMPILING and not live and sys.stderr not in _told_of_compiling:
                _told_of_compiling[:] = [sys.stderr]
                console.print(text)

        def advance(done: float, status: str | None = None) -> None:
            bar.advance(task_id, done)
            draw()
            if status is not None and printable(status) != task.description:
                show(printable(status))
                if not live:
                    console.print(f"{task.percentage:3.0f}%  {task.description}")

        advance(0, status)
        with event.install_listener("numba:compile", _Compiling(lambda: task.description, show)):
            yield advance


@contextmanager
def _in_notebook(bar: object) -> Iterator[Callable[[], None]]:
    """Gives a function that draws the bar in the cell. Rich's own way needs ipywidgets."""
    nothing = {"text/plain": ""}
    output = import_module("IPython.display").display(nothing, raw=True, display_id=True)
    due = 0.0

    def draw() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_A_FRAME
            output.update(bar)

    try:
        yield draw
    finally:
        output.update(nothing, raw=True)


class _Compiling(event.Listener):  # type: ignore[misc]
    """Says so while Numba compiles, and then puts the status back."""

    def __init__(self, status: Callable[[], str], show: Callable[[str], None]) -> None:
        self._status, self._show = status, show
        self._before: list[str] = []  # Compiling one function may compile another.

    def on_start(self, _: object) -> None:
        self._before.append(self._status())
        self._show(_COMPILING)

    def on_end(self, _: object) -> None:
        if self._before:
            self._show(self._before.pop())
