"""Which nodes reach XLA, once TensorFlow has folded constants and pruned what no result and no effect needs."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from attrs import frozen


class Folding(enum.Enum):
    NONE = enum.auto()
    CONSTANT = enum.auto()
    """The node is replaced by its value, and so are the nodes that it needs, back to any `SHAPE`."""
    SHAPE = enum.auto()
    """The node is replaced by the shape that it asks for, but what it asks about is still compiled."""


@frozen(eq=False)
class Step:
    """A node of the inlined graph."""

    needs: Sequence[Step] = ()
    folding: Folding = Folding.NONE


def live_steps(root: Step) -> set[Step]:
    seen = {(root, False)}
    pending = list(seen)
    while pending:
        step, is_folded = pending.pop()
        if step.folding is not Folding.NONE:
            is_folded = step.folding is Folding.CONSTANT
        fresh = {(need, is_folded) for need in step.needs} - seen
        seen |= fresh
        pending += fresh
    return {step for step, is_folded in seen if not is_folded}
