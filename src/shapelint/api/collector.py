"""Keeping Python's cycle collector out of the way of an analysis."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """An analysis makes many small objects that all stay alive, so collecting meanwhile only costs time.

    Of several threads, the one that paused the collector resumes it, so it is never left off.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
