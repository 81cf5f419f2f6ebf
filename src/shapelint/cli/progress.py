"""A progress bar, for someone who is kept waiting at a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE, _REDRAW_INTERVAL = 0.3, 0.1
"""In seconds. A run that ends within `_PATIENCE` shows no bar, and does not import rich."""


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each step. The bar is on standard error, and leaves no trace."""
    done, due = 0, time.monotonic() + _PATIENCE
    draw: Callable[[int], None] | None = None

    def advance() -> None:
        nonlocal done, due, draw
        done += 1
        if done < total and time.monotonic() >= due and sys.stderr.isatty():
            draw = draw or stack.enter_context(_bar(total))
            draw(done)
            due = time.monotonic() + _REDRAW_INTERVAL

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # With no thread to refresh it, since a process with threads cannot safely fork its workers.
    columns = ("checking", BarColumn(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=total)
    with bar:
        yield lambda done: bar.update(task, completed=done, refresh=True)
