"""Inputs whose elements are positions along an axis of another tensor."""

from collections.abc import Sequence
from itertools import cycle

from shapelint.diagnostics import Runtime
from shapelint.rules import InferenceContext, Key
from shapelint.types import Dim, all_of, ge, lt

_OUT_OF_RANGE = "input '{}' holds {}, which is out of range for size {}"


def check_positions(c: InferenceContext, key: Key, size: Dim) -> None:
    """Check that each known element of an input is a position along an axis of ``size``."""
    for position in c.tensor(key).value or ():
        c.require(all_of(ge(position, 0), lt(position, size)), _OUT_OF_RANGE, c.label(key), position, size)


def check_positions_on_cpu(c: InferenceContext, key: Key, limits: Sequence[Dim]) -> None:
    """Report an index outside its axis. The elements of the input address the axes of ``limits`` in turn.

    Only the CPU kernels refuse it: others read zeros there, and skip writes.
    """
    if c.attr("bad_indices_policy", "") == "IGNORE":
        return
    for index, limit in zip(c.tensor(key).value or (), cycle(limits)):
        if ge(index, 0) is False or ge(index, limit) is True:
            hint = "the node fails on a CPU, and passes over the index on a GPU"
            c.error_unless(Runtime.GPU, _OUT_OF_RANGE, c.label(key), index, limit, hint=hint)
            return
