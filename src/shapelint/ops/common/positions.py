"""Inputs whose elements are positions along an axis of another tensor."""

from collections.abc import Sequence
from itertools import cycle

from shapelint.diagnostics import Runtime
from shapelint.refiner import InferenceContext, Key
from shapelint.types import Dim, all_of, ge, lt


def check_positions(c: InferenceContext, key: Key, size: Dim) -> None:
    """Check that an input's elements, if they are constants, are positions along a dim of ``size``."""
    if positions := c.constants(key):
        for position in (min(positions), max(positions)):
            message = "input '{}' holds {}, which is out of range for size {}"
            c.require(position >= 0 and lt(position, size), message, c.label(key), position, size)


def require_below(c: InferenceContext, key: Key, limit: Dim) -> None:
    """Check that each known element of an input is an index into ``limit`` things."""
    for index in c.tensor(key).value or ():
        message = "input '{}' holds {}, which is out of range for a size of {}"
        c.require(all_of(ge(index, 0), lt(index, limit)), message, c.label(key), index, limit)


def check_positions_on_cpu(c: InferenceContext, key: Key, limits: Sequence[Dim]) -> None:
    """Report an index outside its axis. The elements of the input address the axes of ``limits`` in turn.

    Only the CPU kernels refuse it: others read zeros there, and skip writes.
    """
    if c.attr("bad_indices_policy", "") == "IGNORE":
        return
    for index, limit in zip(c.tensor(key).value or (), cycle(limits)):
        if ge(index, 0) is False or ge(index, limit) is True:
            message = "input '{}' holds {}, which is out of range for a size of {}"
            hint = "the node fails on a CPU, and passes over the index on a GPU"
            c.error_unless(Runtime.GPU, message, c.label(key), index, limit, hint=hint)
            return
