"""Writing and reading checkpoints."""

import re

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.registry import (
    Outputs,
    Trait,
    Unprovable,
    defines,
)
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN_SHAPE, Element, Shape, any_of, eq

_NUMBER = r"\+?\d{1,19}"
_WRITES = Unprovable("the checkpoint may not be writable")
_READS = Unprovable("the checkpoint may not be there, or may hold other tensors")

patterned(
    {"MergeV2Checkpoints": "checkpoint_prefixes[?] destination_prefix[]"}, traits=[Trait.CHECKPOINTING], proof=_READS
)
patterned({"GenerateVocabRemapping": "*[] -> [@num_new_vocab] []"}, proof=Unprovable("a file may not be there"))


def _slice_shape(c: InferenceContext, spec: Element) -> Shape:
    """The shape of the part that a spec selects: ``10 4 0,5:-`` is the first five rows of a 10 by 4 matrix.

    An empty spec stands for a whole tensor, whose shape only the checkpoint knows.
    """
    if not spec or not isinstance(spec, bytes):
        return UNKNOWN_SHAPE
    text = spec.decode(errors="replace")
    *sizes, last = text.split(" ")
    extents = [re.fullmatch(rf"-|({_NUMBER}),+({_NUMBER})", extent) for extent in last.split(":") if extent]
    if not sizes or not all(extents) or not all(re.fullmatch(_NUMBER, size) for size in sizes):
        c.fail("'{}' is not a shape followed by a slice, such as '10 4 0,5:-'", text)
    if extents and len(extents) != len(sizes):
        c.fail("'{}' slices {} axes of a shape that has {}", text, len(extents), len(sizes), code=Code.RANK_MISMATCH)
    dims = list(map(int, sizes))
    for axis, extent in enumerate(extents):
        if extent and extent[1]:
            start, length = int(extent[1]), int(extent[2])
            if not 0 < length <= dims[axis] - start:
                c.fail("the slice '{}' is empty or out of range on axis {}", text, axis)
            dims[axis] = length
    return Shape.of(dims)


def _slice_shapes(c: InferenceContext, path: Input, names: Input, specs: Input, count: int) -> list[Shape]:
    """Checks a path, the names of ``count`` tensors, and a slice spec for each."""
    path.ranked(0)
    fixed_vector(c, names, count)
    return [_slice_shape(c, spec) for spec in fixed_vector(c, specs, count)]


@defines("Save", traits=[Trait.CHECKPOINTING], proof=_WRITES)
def save(c: InferenceContext, filename: Input, tensor_names: Input, data: Inputs) -> None:
    filename.ranked(0)
    fixed_vector(c, tensor_names, len(data))


@defines("SaveSlices SaveV2", traits=[Trait.CHECKPOINTING], proof=_WRITES)
def save_slices(c: InferenceContext, path: Input, names: Input, specs: Input, tensors: Inputs, /) -> None:
    for tensor, part in zip(tensors, _slice_shapes(c, path, names, specs, len(tensors))):
        c.merge(tensor.shape, part, f"the shapes of {tensor} and of its slice")


@defines("Restore RestoreSlice", traits=[Trait.CHECKPOINTING], proof=_READS)
def restore(
    c: InferenceContext, file_pattern: Input, tensor_name: Input, shape_and_slice: Input | None = None
) -> Shape:
    c.scalars(file_pattern, tensor_name)
    return _slice_shape(c, shape_and_slice.scalar()) if shape_and_slice else UNKNOWN_SHAPE


@defines("RestoreV2", traits=[Trait.CHECKPOINTING, Trait.RESTORE], proof=_READS)
@defines("DTensorRestoreV2", proof=_READS)
def restore_v2(c: InferenceContext, prefix: Input, tensor_names: Input, shape_and_slices: Input) -> Outputs:
    return _slice_shapes(c, prefix, tensor_names, shape_and_slices, c.output_count)


@defines("LoadAndRemapMatrix", proof=_READS)
def load_and_remap_matrix(
    c: InferenceContext,
    num_rows: int,
    num_cols: int,
    sizes: Sizes = matching("ckpt_path(1) row_remapping[@num_rows] col_remapping(columns)"),
) -> Shape:
    message = "input 'col_remapping' must be empty or have {} elements, but has {}"
    fits = any_of(eq(sizes["columns"], 0), eq(sizes["columns"], num_cols))
    c.require(fits, message, num_cols, sizes["columns"], code=Code.SHAPE_MISMATCH)
    return Shape(num_rows, num_cols)
