"""What the user says of a graph's tensors: that one is fed."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.diagnostics import Code, Diagnostic, join_words, note, run_error, warning
from shapelint.refiner.results import NodeResult
from shapelint.refiner.symbols import SymbolTable
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, TensorType
from shapelint.types.shape import numbers_only


class Feed(NamedTuple):
    node: str
    port: int
    shape: Shape = UNKNOWN_SHAPE
    """Whatever this leaves unknown stays as the graph has it."""
    label: str = ""
    """What the tensor's unnamed sizes are called after, if not its node."""
    promised: Shape = UNKNOWN_SHAPE
    """What a signature lets its clients feed. A computed size that this leaves open is not kept."""
    is_request: bool = False
    """The shape is one that a client will send, so it must fit what is declared and cannot override that."""
    type: TensorType | None = None
    """All that is known of the tensor, if that is settled already. The other fields then say nothing."""

    @property
    def tensor(self) -> str:
        return f"{self.node}:{self.port}" if self.port else self.node

    def apply(self, result: NodeResult, symbols: SymbolTable) -> NodeResult:
        """``result`` with this tensor replaced by one from outside, whose value and origin are unknown."""
        if self.port >= len(result.outputs):
            return result
        if self.type:
            return _with_output(result, self.port, self.type)
        declared = result.outputs[self.port]
        if result.inputs and self.promised.rank is not None and self.promised.rank == declared.shape.rank:
            opened = [UNKNOWN if given is UNKNOWN else had for given, had in zip(self.promised, declared.shape)]
            declared = declared._replace(shape=Shape.of(opened))
        if self.is_request:
            accepted, refusal = self._accepted(declared.shape)
            result = result._replace(diagnostics=(*result.diagnostics, *refusal))
            return self._replace(shape=accepted, is_request=False).apply(result, symbols)
        shape = self.shape if self.shape.rank is not None else declared.shape
        if shape.rank is not None:
            kept = declared.shape if declared.shape.rank == shape.rank else Shape.unknown(shape.rank)
            dims = [had if dim is UNKNOWN else dim for dim, had in zip(shape, kept)]
            shape = Shape.of([self._named(dim, axis, symbols) for axis, dim in enumerate(dims)])
        diagnostics = result.diagnostics
        if self.contradicts(declared.shape):
            shown = numbers_only(declared.shape)
            message = f"the shape {shape} that was asked for overrides {shown}, which the graph declares"
            diagnostics += (note(Code.INPUT_OVERRIDE, message),)
        fed = TensorType(declared.dtype, shape, None, declared.handle)
        return _with_output(result, self.port, fed)._replace(diagnostics=diagnostics)

    def _accepted(self, declared: Shape) -> tuple[Shape, list[Diagnostic]]:
        """What of a request's shape gets into the graph, and why the rest does not."""
        what = f"'{self.label or self.tensor}' is fed {self.shape}"
        shape = self.shape
        diagnostics = []
        for owner, limit in (("graph", numbers_only(declared)), ("signature", self.promised)):
            if shape.rank is None or limit.rank is None:
                continue
            message = f"{what}, but the {owner} takes {limit}"
            if shape.merge(limit) is None:
                code = Code.SHAPE_MISMATCH if shape.rank == limit.rank else Code.RANK_MISMATCH
                return UNKNOWN_SHAPE, [run_error(code, message)]
            sizes = [size if fixed is UNKNOWN or size is UNKNOWN else fixed for size, fixed in zip(shape, limit)]
            if needs := [f"{size} is {fixed}" for size, fixed in zip(shape, sizes) if size != fixed]:
                diagnostics.append(warning(Code.FIXED_SIZE, f"{message}, so it fits only if {join_words(needs)}"))
            shape = Shape.of(sizes)
        return shape, diagnostics

    def contradicts(self, declared: Shape) -> bool:
        if self.shape.rank is None or declared.rank is None:
            return False
        pairs = zip(self.shape, declared)
        return self.shape.rank != declared.rank or any(isinstance(b, int) and a not in (b, UNKNOWN) for a, b in pairs)

    def _named(self, dim: Dim, axis: int, symbols: SymbolTable) -> Dim:
        """A fed tensor's size is its own: it has nothing to do with the sizes upstream."""
        if isinstance(dim, int) or self.shape[axis] is not UNKNOWN:
            return dim
        return symbols.input_size(self.tensor, axis, self.label)


def _with_output(result: NodeResult, port: int, tensor: TensorType) -> NodeResult:
    return result._replace(outputs=(*result.outputs[:port], tensor, *result.outputs[port + 1 :]))
