"""What a float rule sees of its node."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from shapelint.rules.upstream import Upstream
from shapelint.types import DType, TensorType
from shapelint.types.float_ranges import FloatRange


class FloatNode(NamedTuple):
    op: str
    attrs: Mapping[str, Any]
    operands: Sequence[FloatRange]
    inputs: Sequence[TensorType]
    result: TensorType
    """The type of the first output."""
    upstream: Callable[[], Upstream]
    """Gives the first output as a value to match patterns against."""

    @property
    def dtype(self) -> DType | None:
        return self.result.dtype and self.result.dtype.base
