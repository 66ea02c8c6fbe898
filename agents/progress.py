"""The progress bar. It lies here, below the commands, since `agents.evaluate` can show one."""

import math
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
_SECONDS_A_LINE = 10
_last_line: dict[int, float] = {}  # its time, by the id of the log file that all bars share
_told_of_compiling: set[int] = set()


class Advance(Protocol):
    def __call__(self, done: float, status: str | None = None, is_news: bool = False) -> None:
        """Tells the bar of more work that is done, and of a new status if there is one."""


@contextmanager
def progress_bar(status: str, total: float, shown: bool) -> Iterator[Advance]:
    """Shows a bar on stderr that leaves nothing behind.

    A log file gets a line for each status that `is_news`, and at most one more in ten seconds.
    """
    if not shown:
        yield lambda done, status=None, is_news=False: None
        return
    from rich import progress
    from rich.console import Console

    log = getattr(sys.stderr, "buffer", sys.stderr)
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
        auto_refresh=False,  # A thread that draws would overwrite the prompt of a debugger.
    )
    with bar, _in_notebook(bar) if console.is_jupyter else nullcontext(bar.refresh) as draw:
        task_id, due = bar.add_task("", total=total), 0.0
        (task,) = bar.tasks

        def advance(done: float, status: str | None = None, is_news: bool = False) -> None:
            nonlocal due
            now, text = time.monotonic(), task.description if status is None else printable(status)
            is_new = text != task.description
            bar.update(task_id, advance=done, description=text)
            if live and (now >= due or is_new):
                due = now + _SECONDS_A_FRAME
                draw()
            has_waited = now >= _last_line.get(id(log), -math.inf) + _SECONDS_A_LINE
            if not live and (is_news or (is_new and has_waited)):
                console.print(f"{task.percentage:3.0f}%  {text}", soft_wrap=True)
                if not is_news:
                    _last_line[id(log)] = now

        advance(0, status)

        def show(text: str) -> None:
            advance(0, text, is_news=text == _COMPILING and id(log) not in _told_of_compiling)
            _told_of_compiling.add(id(log))

        listener = _Compiling(lambda: task.description, show)
        with event.install_listener("numba:compile", listener):
            yield advance


@contextmanager
def _in_notebook(bar: object) -> Iterator[Callable[[], None]]:
    """Gives a function that draws the bar in the cell. Rich's own way needs ipywidgets."""
    nothing = {"text/plain": ""}
    output = import_module("IPython.display").display(nothing, raw=True, display_id=True)
    try:
        yield lambda: output.update(bar)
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
