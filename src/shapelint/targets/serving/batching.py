"""What a server asks of a signature if it batches requests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shapelint.diagnostics import Code, Diagnostic, warning
from shapelint.graph.signatures import Entry, SignatureDef
from shapelint.refiner import Inference
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Expr, Shape, Symbol, is_data_dependent, substitute

_TRIAL_BATCHES = (2, 7, 64)
_TRIAL_SIZE = 96


def unbatched(signature: SignatureDef, inference: Inference) -> Iterator[Diagnostic]:
    """A batching server joins requests along the first axis of each input, and splits each output along its own."""
    shapes = [_shape(entry, inference) for entry in signature.inputs]
    leading = [shape[0] if shape.rank else UNKNOWN for shape in shapes]
    dense = [shape for entry, shape in zip(signature.inputs, shapes) if not entry.part]
    if any(shape.rank and not isinstance(shape[0], int) for shape in dense):
        yield from _unbatched_inputs(signature.inputs, shapes)
    if leading and not any(size is UNKNOWN or isinstance(size, int) for size in leading):
        yield from _unbatched_outputs(signature, inference, leading)


def _unbatched_inputs(entries: Sequence[Entry], shapes: Sequence[Shape]) -> Iterator[Diagnostic]:
    """Warn of the inputs that have no batch axis. The caller has found another input that has one."""
    for entry, shape in zip(entries, shapes):
        if not entry.part and (shape.rank == 0 or (shape.rank and isinstance(shape[0], int))):
            message = f"input '{entry.label}' has shape {shape}, which does not begin with the batch size"
            hint = "a server that batches refuses scalars and unequal first sizes; give it a row for each example"
            yield warning(Code.UNBATCHED_INPUT, message, hint=hint)


def _unbatched_outputs(signature: SignatureDef, inference: Inference, leading: Sequence[Dim]) -> Iterator[Diagnostic]:
    batch = {name for size in leading if isinstance(size, Expr) for name in size.symbols}
    for entry in signature.outputs:
        shape = _shape(entry, inference)
        if shape.rank == 0 or (shape.rank and not _may_be_batch(shape[0], batch)):
            message = f"output '{entry.label}' has shape {shape}, which does not begin with the batch size {leading[0]}"
            hint = "a server cannot split it among batched requests; give it a row for each example, or do not batch"
            yield warning(Code.UNBATCHED_OUTPUT, message, hint=hint)


def _shape(entry: Entry, inference: Inference) -> Shape:
    name, port = entry.port
    outputs = inference.main.results[name].outputs if name in inference.graph.nodes else ()
    return outputs[port].shape if 0 <= port < len(outputs) else UNKNOWN_SHAPE


def _may_be_batch(size: Dim, batch: set[Symbol]) -> bool:
    """Whether ``size`` may equal the batch size.

    It is tested at a few sizes, since equal formulas can look different.
    """
    symbols = size.symbols if isinstance(size, Expr) else frozenset()
    if any(map(is_data_dependent, symbols)):
        return False
    for rows in _TRIAL_BATCHES:
        sizes: dict[str, Dim] = {name: rows if name in batch else _TRIAL_SIZE for name in symbols}
        if substitute(size, sizes) not in (rows, UNKNOWN):
            return False
    return True
