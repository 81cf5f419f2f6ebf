"""The one view of what a tensor is computed from, for rules during the walk and for checks after it.

The view has no copies and no plain calls in it: a value stands for the tensor at the start of a chain of those. So
nothing that is written against it can be defeated by an ``Identity``, or by moving a part of a graph into a function.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

from shapelint.registry import Traits
from shapelint.types import TensorType


class Upstream(Hashable, Protocol):
    """A tensor, with the way to what computes it. Two are equal if they are the very same tensor."""

    @property
    def type(self) -> TensorType: ...

    @property
    def traits(self) -> Traits:
        """Those of the op that gives it. It has none if it is fed, is an argument, or comes from a malformed node."""

    @property
    def attrs(self) -> Mapping[str, Any]:
        """Those of that op."""

    @property
    def index(self) -> int:
        """Which output of its node it is."""

    @property
    def operands(self) -> Sequence[Upstream]: ...
