"""Ragged tensors to dense and sparse ones, and to variants and back."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.ragged import nested_row_counts, uniform_splits
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Handle, Shape, TensorType, any_of, eq, ge

_KIND = "ragged tensor"


@shape_fn("RaggedTensorToSparse")
def to_sparse(c: InferenceContext) -> Outputs:
    values = c.input("rt_dense_values", min_rank=1)
    rows, *inner = nested_row_counts(c, "rt_nested_splits", values[0])
    return sparse_result(values.size, Shape(rows, *[c.fresh() for _ in inner]) + values[1:])


def _outer_shape(c: InferenceContext) -> Shape:
    """The number of rows, and the length of the longest at each level."""
    ports = c.ports("row_partition_tensors")
    kinds = c.attr_list("row_partition_types", len(ports))
    for kind, port in zip(kinds, ports):
        if kind not in ("FIRST_DIM_SIZE", "ROW_SPLITS", "VALUE_ROWIDS"):
            c.fail("the kind of row partition {!r} is not supported", kind, code=Code.INVALID_ATTR)
        c.input(port, 0 if kind == "FIRST_DIM_SIZE" else 1)
    if kinds[0] == "ROW_SPLITS":
        rows, levels = at_least(c, c.input(ports[0])[0], 1, "the length of the outermost splits") - 1, len(kinds)
    elif kinds[0] == "FIRST_DIM_SIZE" and len(kinds) > 1:
        rows, levels = c.element(ports[0]), len(kinds) - 1
    else:
        c.fail("the row partitions {} do not say how many rows there are", list(kinds), code=Code.INVALID_ATTR)
    return Shape(rows, *[c.fresh() for _ in range(levels)])


def _chosen(wanted: Dim, natural: Dim) -> Dim:
    """A size of the dense result: ``wanted``, or if that is -1 the size that the data gives."""
    if wanted in (-1, natural):
        return natural
    return wanted if ge(wanted, 0) is True else UNKNOWN


@shape_fn("RaggedTensorToTensor")
def to_dense(c: InferenceContext) -> Shape:
    """Where ``shape`` gives a size other than -1, rows are cut or padded to it. A scalar -1 means -1 on every axis."""
    values, default = c.input("values", min_rank=1), c.input("default_value")
    outer, inner = _outer_shape(c), values[1:]
    if UNKNOWN_SHAPE not in (default, inner):
        message = "the default value's shape {} does not broadcast to an element's, {}"
        c.require(len(default) <= len(inner), message, default, inner, code=Code.SHAPE_MISMATCH)
        for size, target in zip(default, inner):
            c.require(any_of(eq(size, 1), eq(size, target)), message, default, inner, code=Code.SHAPE_MISMATCH)
    if (sizes := c.input("shape", max_rank=1)).rank == 0:
        c.require(eq(c.element("shape"), -1), "a scalar in input 'shape' must be -1, but is {}", c.element("shape"))
        return outer + inner
    rank = None if inner is UNKNOWN_SHAPE else len(outer + inner)
    wanted = c.ranked(spelt_shape(c, "shape", sizes[0]), "the dense result", rank, min_rank=len(outer))
    for size in wanted:
        at_least(c, size, -1, "a size of the dense result")
    given = Shape.of(_chosen(size, UNKNOWN) for size in wanted[len(outer) :])
    return Shape.of(map(_chosen, wanted, outer)) + c.merge(inner, given, "the shapes of an element")


@shape_fn("RaggedTensorToVariant")
def to_variant(c: InferenceContext) -> TensorType:
    """The handle's parts are the types of the splits and of the values, and cover every variant in the result."""
    splits, batched = c.inputs("rt_nested_splits", 1), c.attr("batched_input")
    values = c.input("rt_dense_values", min_rank=1 if splits or batched else 0)
    rows = nested_row_counts(c, "rt_nested_splits", values[0])[0] if values else UNKNOWN
    if batched:
        values = Shape(UNKNOWN) + values[1:] if splits else values[1:]
        splits = [Shape(UNKNOWN) for _ in splits[1:]]
    parts = *[TensorType(c.attr("Tsplits"), shape) for shape in splits], TensorType(c.attr("Tvalues"), values)
    return TensorType(None, Shape(rows) if batched else SCALAR, handle=Handle(_KIND, parts))


@shape_fn("RaggedTensorFromVariant")
def from_variant(c: InferenceContext) -> Outputs:
    """The dims of the array of variants become the outer dims of the result."""
    inner, levels = c.attr("input_ragged_rank"), c.attr("output_ragged_rank")
    outer, handle = c.input("encoded_ragged"), c.tensor("encoded_ragged").handle
    if inner >= 0:  # -1 leaves it to be inferred
        at_least(c, levels, inner, "attr 'output_ragged_rank'")
        outer = c.input("encoded_ragged", levels - inner)
    if outer is UNKNOWN_SHAPE or (levels == 0 and outer.rank != 0):
        return [*[Shape(UNKNOWN)] * levels, UNKNOWN_SHAPE]
    inner = levels - len(c.ranked(outer, "the array of variants", max_rank=levels))
    values = UNKNOWN_SHAPE
    # With no variants to look at, the kernel takes the values to be a vector.
    if handle and handle.kind == _KIND and ge(outer.size, 1) is True:
        *splits, held = handle.parts
        if (len(splits), held.dtype) != (inner, c.attr("Tvalues")):
            message = "the variants hold {} of ragged rank {}, but the node uses them as {} of ragged rank {}"
            c.fail(message, held.dtype, len(splits), c.attr("Tvalues"), inner, code=Code.HANDLE_MISMATCH)
        if outer.rank == 0:
            return [part.shape for part in handle.parts]
        values = Shape(c.fresh()) + held.shape[1:]
    return [*uniform_splits(outer), *[Shape(c.fresh() + 1) for _ in range(inner)], values]


@shape_fn("RaggedTensorToVariantGradient")
def to_variant_grad(c: InferenceContext) -> Shape:
    return c.shape_from("dense_values_shape")
