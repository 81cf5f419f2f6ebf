"""Checking models in other processes.

The standard pools will not do: when a worker dies, one hangs and the other fails all of its tasks. Here each worker has
one job at a time, so a death has a known cause and costs that job alone.
"""

from __future__ import annotations

import gc
import multiprocessing
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, TypeAlias

from shapelint.cli.settings import Job
from shapelint.render import FileResult

_Pipe: TypeAlias = Any
"""One end of a `multiprocessing.Pipe`, whose class depends on the platform."""

_MAX_WORKERS = 60
"""Windows cannot wait for many more."""


def run_in_workers(jobs: Sequence[Job], count: int) -> Iterator[tuple[Job, FileResult]]:
    """Each job with its result, as soon as that is known. No worker outlives the iterator."""
    waiting = deque(jobs)
    idle: list[_Pipe] = []
    busy: dict[_Pipe, Job] = {}
    with ExitStack() as workers:
        while waiting or busy:
            while waiting and len(busy) < min(count, _MAX_WORKERS):
                pipe = idle.pop() if idle else workers.enter_context(_worker())
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a death shows when the answer is read
                    pipe.send(busy[pipe])
            answered: list[_Pipe] = wait(list(busy))
            for pipe in answered:
                job = busy.pop(pipe)
                try:
                    result = pipe.recv()
                    idle.append(pipe)
                except (EOFError, OSError):
                    pipe.close()
                    cause = "the process that was checking it died, perhaps for lack of memory"
                    result = FileResult(str(job.path), failure=f"{job.path}: {cause}")
                yield job, result


@contextmanager
def _worker() -> Iterator[_Pipe]:
    # A fork server would save nothing, and is so slow to start that a Ctrl-C could be missed.
    context: Any = multiprocessing.get_context("fork" if multiprocessing.get_start_method() == "fork" else "spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    with ours:
        with theirs, _interrupts_ignored():
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Ignore Ctrl-C. A worker started meanwhile inherits that, so it cannot print a traceback from its imports."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _serve(pipe: _Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    gc.disable()
    parent = multiprocessing.parent_process()
    assert parent is not None
    with suppress(EOFError, OSError):  # the parent was killed
        while parent.sentinel not in wait([pipe, parent.sentinel]):
            pipe.send(pipe.recv().run())
            gc.collect(0)
