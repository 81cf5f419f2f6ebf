"""Ragged tensors as variants. The handle's parts are the types of the splits and of the values, and cover them all."""

from shapelint.diagnostics import Code
from shapelint.ops.common import resources
from shapelint.ops.common.coverage import BOOLEANS, INDICES, PLAIN
from shapelint.ops.common.ragged import made_nested_splits, nested_row_counts, prove_nested_splits, uniform_splits
from shapelint.ops.common.sizes import at_least
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, Unprovable, any_value, defines, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, DType, Handle, Shape, TensorType, ge

_KIND = "ragged tensor"
_DTYPES = {"Tvalues": PLAIN, "Tsplits": INDICES}


def _prove_encoding(
    c: InferenceContext, results: Results, rt_nested_splits: Inputs, rt_dense_values: Input, batched_input: bool
) -> None:
    if rt_nested_splits:
        prove_nested_splits(c, rt_nested_splits, rt_dense_values.shape[0])
    elif batched_input:
        c.assume(ge(rt_dense_values.shape[0], 1), "the importer refuses a dense batch without rows")


@defines(
    "RaggedTensorToVariant", proof=Proof(data=ALL, covers={**_DTYPES, "batched_input": BOOLEANS}, check=_prove_encoding)
)
def to_variant(
    c: InferenceContext,
    rt_nested_splits: Inputs,
    rt_dense_values: Input,
    batched_input: bool,
    split_type: DType = named("Tsplits"),
    value_type: DType = named("Tvalues"),
) -> TensorType:
    splits = [each.ranked(1) for each in rt_nested_splits]
    values = rt_dense_values.ranked(min_rank=1 if splits or batched_input else 0)
    rows = nested_row_counts(c, rt_nested_splits, values[0])[0] if values else UNKNOWN
    if batched_input:
        values = Shape(UNKNOWN) + values[1:] if splits else values[1:]
        splits = [Shape(UNKNOWN) for _ in splits[1:]]
    parts = *[TensorType(split_type, shape) for shape in splits], TensorType(value_type, values)
    return TensorType(None, Shape(rows) if batched_input else SCALAR, handle=Handle(_KIND, parts))


def _stacked_ranges(c: InferenceContext, results: Results, encoded_ragged: Input) -> Ranges:
    """The kernel makes the splits for the array's own axes. The others are only as valid as those that it is given."""
    made = made_nested_splits(results)[: len(encoded_ragged.shape)]
    return [*made, *[None] * (len(results) - len(made))]


def _prove_decoding(
    c: InferenceContext, results: Results, encoded_ragged: Input, split_type: DType = named("Tsplits")
) -> None:
    handle = encoded_ragged.handle
    if handle is None or handle.kind != _KIND:
        c.cannot_prove("its input may not hold ragged tensors")
        return
    *splits, values = handle.parts
    are_alike = bool(values.shape.rank) and UNKNOWN not in values.shape[1:]
    c.prove(are_alike and all(each.dtype is split_type for each in splits), "the ragged tensors may differ in type")
    c.assume(ge(encoded_ragged.shape.size, 1), "there may be no ragged tensor to tell the shape of the values")


@defines(
    "RaggedTensorFromVariant",
    ranges=_stacked_ranges,
    proof=Proof(data=ALL, covers={**_DTYPES, "input_ragged_rank": any_value}, check=_prove_decoding),
)
def from_variant(
    c: InferenceContext,
    encoded_ragged: Input,
    inner: int = named("input_ragged_rank"),
    levels: int = named("output_ragged_rank"),
    value_type: DType = named("Tvalues"),
) -> Outputs:
    """The dims of the array of variants become the outer dims of the result."""
    outer, handle = encoded_ragged.shape, encoded_ragged.handle
    if inner >= 0:  # -1 leaves it to be inferred
        at_least(c, levels, inner, "attr 'output_ragged_rank'")
        outer = encoded_ragged.ranked(levels - inner)
    if outer is UNKNOWN_SHAPE or (levels == 0 and outer.rank != 0):
        return [*[Shape(UNKNOWN)] * levels, UNKNOWN_SHAPE]
    inner = levels - len(c.ranked(outer, "the array of variants", max_rank=levels))
    values = UNKNOWN_SHAPE
    # With no variants to look at, the kernel takes the values to be a vector.
    if handle and handle.kind == _KIND and ge(outer.size, 1) is True:
        *splits, held = handle.parts
        if (len(splits), held.dtype) != (inner, value_type):
            message = "the variants hold {} of ragged rank {}, but the node uses them as {} of ragged rank {}"
            c.fail(message, held.dtype, len(splits), value_type, inner, code=Code.HANDLE_MISMATCH)
        if outer.rank == 0:
            return [resources.with_named_sizes(c, part).shape for part in handle.parts]
        values = Shape(c.fresh()) + held.shape[1:]
    return [*uniform_splits(outer), *[Shape(c.fresh() + 1) for _ in range(inner)], values]


@defines("RaggedTensorToVariantGradient", proof=Unprovable("a row's gradient may not be as long as the row"))
def to_variant_grad(c: InferenceContext, dense_values_shape: Input) -> Shape:
    return dense_values_shape.as_shape()
