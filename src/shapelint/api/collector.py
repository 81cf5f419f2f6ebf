"""Keeping Python's cycle collector out of the way of an analysis."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")


def collector_paused(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """An analysis makes many small objects that all stay alive, so collecting meanwhile only costs time.

    Those objects form no cycles, so reference counting alone frees a dropped report. If several threads analyse at
    once, the one that paused the collector resumes it, so it is never left off.
    """

    @wraps(function)
    def paused(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        if not gc.isenabled():
            return function(*args, **kwargs)
        gc.disable()
        try:
            return function(*args, **kwargs)
        finally:
            gc.enable()

    return paused
