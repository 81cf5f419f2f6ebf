"""Writing and reading checkpoints."""

import re

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.patterns import Sizes, patterned
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Element, Shape, any_of, eq

_NUMBER = r"\+?\d{1,19}"

patterned({
    "MergeV2Checkpoints": "checkpoint_prefixes[?] destination_prefix[]",
    "GenerateVocabRemapping": "*[] -> [num_new_vocab] []",
})  # fmt: skip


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


def _slice_shapes(c: InferenceContext, count: int) -> list[Shape]:
    """Checks the first inputs: a path, the names of ``count`` tensors, and a slice spec for each."""
    c.scalars(0)
    fixed_vector(c, "tensor_names", count)
    return [_slice_shape(c, spec) for spec in fixed_vector(c, 2, count)]


@shape_fn("Save")
def save(c: InferenceContext) -> None:
    c.scalars("filename")
    fixed_vector(c, "tensor_names", len(c.ports("data")))


@shape_fn("SaveSlices", "SaveV2")
def save_slices(c: InferenceContext) -> None:
    saved = range(3, len(c.arguments))
    for port, part in zip(saved, _slice_shapes(c, len(saved))):
        c.merge(c.input(port), part, f"the shapes of input '{c.label(port)}' and of its slice")


@shape_fn("Restore", "RestoreSlice")
def restore(c: InferenceContext) -> Shape:
    c.scalars(*range(len(c.arguments)))
    return _slice_shape(c, c.element("shape_and_slice")) if c.has_input("shape_and_slice") else UNKNOWN_SHAPE


@shape_fn("RestoreV2", "DTensorRestoreV2")
def restore_v2(c: InferenceContext) -> Outputs:
    return _slice_shapes(c, c.output_count)


@shape_fn("LoadAndRemapMatrix")
def load_and_remap_matrix(c: InferenceContext) -> Outputs:
    sizes = Sizes(c, "ckpt_path(1) row_remapping[num_rows] col_remapping(columns)")
    message = "input 'col_remapping' must be empty or have {} elements, but has {}"
    fits = any_of(eq(sizes["columns"], 0), eq(sizes["columns"], c.attr("num_cols")))
    c.require(fits, message, c.attr("num_cols"), sizes["columns"], code=Code.SHAPE_MISMATCH)
    return sizes.outputs("[num_rows,num_cols]")
