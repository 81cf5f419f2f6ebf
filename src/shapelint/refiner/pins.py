"""What the user knows of a tensor from outside the graph."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.diagnostics import Code, run_error
from shapelint.refiner.results import NodeResult
from shapelint.refiner.symbols import SymbolTable
from shapelint.types import UNKNOWN, Shape, TensorType


class Pin(NamedTuple):
    """A type that a tensor is known to have. In a function, it has that type in every call."""

    node: str
    port: int
    type: TensorType
    function: str | None = None

    def merged(self, tensor: TensorType) -> TensorType | None:
        """``tensor`` with this type merged in. The sizes that the user names take the place of other formulas."""
        known = self.type
        if known.dtype and tensor.dtype and known.dtype is tensor.dtype.base:
            known = known._replace(dtype=tensor.dtype)
        merged = tensor.merge(known)
        if merged is None or known.shape.rank is None:
            return merged
        dims = [had if isinstance(had, int) or dim is UNKNOWN else dim for had, dim in zip(merged.shape, known.shape)]
        return merged._replace(shape=Shape.of(dims))

    def apply(self, result: NodeResult, symbols: SymbolTable) -> NodeResult:
        if self.port >= len(result.outputs):
            return result
        tensor = result.outputs[self.port]
        if (merged := self.merged(tensor)) is None:
            message = f"output {self.port} is {describe(tensor)}, but was set to {describe(self.type)}"
            return result._replace(diagnostics=(*result.diagnostics, run_error(Code.SHAPE_MISMATCH, message)))
        return result._replace(outputs=(*result.outputs[: self.port], merged, *result.outputs[self.port + 1 :]))


def describe(tensor: TensorType) -> str:
    """A type with all in which it may contradict another."""
    text = str(tensor).removeprefix("?")
    if tensor.handle and not (tensor.dtype and tensor.dtype.is_ref):
        return f"{text} (a {tensor.handle.kind})"
    return text if tensor.value is None else f"{text} = {list(tensor.value)}"
