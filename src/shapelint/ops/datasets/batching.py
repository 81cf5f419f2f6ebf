"""Ops that gather elements into batches and windows, or split them up again."""

from typing import NamedTuple

from shapelint.diagnostics import Code, pluralize
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.elements import (
    KIND,
    Components,
    Record,
    dataset,
    element,
    record_of,
    row_of,
    source,
)
from shapelint.ops.datasets.local_symbols import erase_local_symbols, size_without_local_symbols
from shapelint.ops.datasets.settings import DETERMINISM, RECORDED, dataset_op, experimental
from shapelint.registry import ALL, Proof, Results, Trait, Unprovable, derived, named
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    DatasetHandle,
    Dim,
    DType,
    Element,
    Handle,
    Shape,
    TensorType,
    dtypes,
    simpler,
)
from shapelint.types.conditions import all_of, any_of, divides, eq, ge, gt, le, lt
from shapelint.types.dims import ceil_div, minimum


class Batching(NamedTuple):
    size: Dim
    drops_remainder: Element
    """``True``, ``False``, or something else if it depends on the run."""


def batching_of(c: InferenceContext, batch_size: Input, drop_remainder: Input | None = None) -> Batching:
    return Batching(batch_size.element(), drop_remainder.element() if drop_remainder else False)


def _stacked(c: InferenceContext, components: Components, size: Dim) -> list[TensorType]:
    rows = Shape(fresh_if_unknown(c, size))
    common = erase_local_symbols(c, components)  # a handle must hold for every row
    return [
        TensorType(part.dtype, rows + part.shape, handle=each.handle, range=each.range)
        for part, each in zip(components, common)
    ]


def batched(c: InferenceContext, components: Components, length: Dim, batching: Batching) -> Handle:
    """``length`` such elements in batches. The last may fall short."""
    size, drops = batching
    if lengths.never_ends(length):
        rows, count = size, length
    elif drops is True or divides(size, length) is True:
        rows, count = size, length // size
    else:
        rows = length if le(length, size) is True and drops is False else UNKNOWN
        count = ceil_div(length, size) if drops is False else UNKNOWN
        if rows is UNKNOWN and drops is False and isinstance(length, int) and isinstance(size, int):
            rows = c.effects.fresh(length % size, size, attains_bounds=True)
    return dataset(c, _stacked(c, components, 1 if size == 1 else rows), count)


def _prove_alike(
    c: InferenceContext,
    results: Results,
    data: DatasetHandle = derived(source),
    batching: Batching = derived(batching_of),
) -> None:
    are_alike = bool(data.parts) and all(
        part.shape.rank is not None and UNKNOWN not in part.shape for part in data.parts
    )
    c.prove(
        any_of(are_alike, eq(batching.size, 1)), "the elements of a batch may differ in shape", concern=Concern.SIZES
    )


@dataset_op(
    "BatchDataset BatchDatasetV2 ParallelBatchDataset",
    traits=[Trait.BATCHING],
    proof=Proof(
        data="input_dataset drop_remainder",
        covers={**RECORDED, "parallel_copy": BOOLEANS, "deterministic": DETERMINISM},
        check=_prove_alike,
    ),
)
def batch(
    c: InferenceContext, data: DatasetHandle = derived(source), batching: Batching = derived(batching_of)
) -> Handle:
    return batched(c, element(c, data), data.length, batching)


def _padded_size(dim: Dim, size: Dim) -> Dim:
    """A negative size pads to the longest in the batch."""
    if lt(size, 0) is True:
        return dim
    return size if ge(size, 0) is True else UNKNOWN


def _padded(c: InferenceContext, shape: Shape, padded_shape: Input) -> Shape:
    sizes = padded_shape.value()
    if sizes is None:
        return Shape.unknown(shape.rank)
    shape = c.ranked(shape, f"the component for {padded_shape}", len(sizes))
    for dim, size in zip(shape, sizes):
        if ge(size, 0) is True and gt(dim, size) is True:
            c.fail("a component of shape {} cannot be padded to {}", shape, list(sizes), code=Code.SHAPE_MISMATCH)
    return Shape.of(map(_padded_size, shape, sizes))


@dataset_op(
    "PaddedBatchDataset PaddedBatchDatasetV2",
    traits=[Trait.BATCHING],
    proof=Unprovable("an element may exceed the shape that it is padded to"),
)
def padded_batch(
    c: InferenceContext,
    padded_shapes: Inputs,
    padding_values: Inputs,
    types: tuple[DType, ...] = named("Toutput_types"),
    data: DatasetHandle = derived(source),
    batching: Batching = derived(batching_of),
) -> Handle:
    for sizes in padded_shapes:
        sizes.ranked(1)
    c.scalars(*padding_values)
    if len(padded_shapes) != len(types):
        counts = pluralize(len(padded_shapes), "padded shape"), pluralize(len(types), "padding value")
        c.fail("there are {} but {}", *counts)
    check_dtypes(c, data.parts, types, "the dataset")
    shapes = [part.shape for part in element(c, data)] or [UNKNOWN_SHAPE] * len(types)
    padded = [_padded(c, shape, sizes) for shape, sizes in zip(shapes, padded_shapes)]
    return batched(c, tuple(map(TensorType, types, padded)), data.length, batching)


_SERIALIZED_SPARSE = TensorType(dtypes.VARIANT, Shape(3))
"""The indices, values and shape of a sparse tensor."""


@dataset_op(
    experimental("DenseToSparseBatchDataset"),
    traits=[Trait.BATCHING],
    proof=Unprovable("an element may exceed the shape of a row"),
)
def dense_to_sparse_batch(
    c: InferenceContext, batch_size: Input, row_shape: Input, data: DatasetHandle = derived(source)
) -> Handle:
    check_dtypes(c, data.parts, [None], "the dataset")
    for part in data.parts:
        _padded(c, part.shape, row_shape)
    return dataset(c, [_SERIALIZED_SPARSE], lengths.every(data.length, batch_size.element()))


def _rows(c: InferenceContext, data: Handle) -> tuple[Dim, Components]:
    """The number of rows in one element of ``data``, and one of them."""
    components = element(c, data)
    shapes = [c.ranked(part.shape, f"component {i} of the dataset", min_rank=1) for i, part in enumerate(components)]
    count: Dim = UNKNOWN
    for shape in shapes:
        if eq(count, shape[0]) is False:  # otherwise nothing is required, since no element need ever be taken
            c.same(count, shape[0], "the components' numbers of rows")
        count = simpler(count, shape[0])
    return size_without_local_symbols(c, count), tuple(map(row_of, components))


def _prove_rows(c: InferenceContext, results: Results, data: DatasetHandle = derived(source)) -> None:
    """With several components, each element must have as many rows in all."""
    shapes = [component.shape for component in element(c, data)]
    are_alike = (
        bool(shapes)
        and all(shape.rank for shape in shapes)
        and all_of(*(eq(shape[0], shapes[0][0]) for shape in shapes))
    )
    c.prove(are_alike, "the components may differ in their numbers of rows", concern=Concern.SIZES)


@dataset_op(experimental("UnbatchDataset"), proof=Proof(data=ALL, covers=RECORDED, check=_prove_rows))
def unbatch(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    count, row = _rows(c, data)
    return dataset(c, row, lengths.flattened(data.length, count))


@dataset_op(
    experimental("RebatchDataset") + "RebatchDatasetV2", proof=Unprovable("the rows of a batch may differ in shape")
)
def rebatch(
    c: InferenceContext,
    batch_sizes: Input | None = None,
    drop_remainder: Input | None = None,
    data: DatasetHandle = derived(source),
    record: Record = derived(record_of),
) -> Handle:
    sizes = (
        set(batch_sizes.value() or ()) if batch_sizes and drop_remainder and drop_remainder.element() is True else ()
    )
    size = next(iter(sizes)) if len(sizes) == 1 else UNKNOWN
    _, row = _rows(c, data)
    return dataset(c, record.completed(c, _stacked(c, row, size if gt(size, 0) is True else UNKNOWN)))


def _windows(length: Dim, size: Dim, shift: Dim, stride: Dim, drops: object) -> tuple[Dim, Dim]:
    """The number of windows, and the size that all of them have."""
    if lengths.never_ends(length):
        return length, size
    if drops is True:
        return lengths.every(lengths.skipped(length, (size - 1) * stride), shift), size
    if drops is not False:
        return UNKNOWN, UNKNOWN
    count = lengths.every(length, shift)
    first, last = (minimum(size, ceil_div(length - start, stride)) for start in (0, (count - 1) * shift))
    return count, first if eq(first, last) is True else UNKNOWN


@dataset_op("WindowDataset", proof=Proof(data="input_dataset drop_remainder", covers=RECORDED))
def window(
    c: InferenceContext,
    size: Input,
    shift: Input,
    stride: Input,
    drop_remainder: Input,
    data: DatasetHandle = derived(source),
) -> Handle:
    """Each component becomes a dataset of its own."""
    count, length = _windows(data.length, size.element(), shift.element(), stride.element(), drop_remainder.element())
    windows = [TensorType(dtypes.VARIANT, SCALAR, handle=Handle(KIND, (part,), length=length)) for part in data.parts]
    return dataset(c, windows, count)


@dataset_op(experimental("SlidingWindowDataset"), proof=Unprovable("the elements of a window may differ in shape"))
def sliding_window(
    c: InferenceContext,
    window_size: Input,
    window_shift: Input,
    window_stride: Input,
    drop_remainder: bool = True,
    data: DatasetHandle = derived(source),
) -> Handle:
    size, shift, stride = window_size.element(), window_shift.element(), window_stride.element()
    count, length = _windows(data.length, size, shift, stride, drop_remainder or UNKNOWN)
    return dataset(c, _stacked(c, element(c, data), length), count)


@dataset_op(
    experimental("ParseExampleDataset") + "ParseExampleDatasetV2",
    proof=Unprovable("a record may lack a feature, or hold it in another type or size"),
)
def parse_examples(
    c: InferenceContext,
    dense_keys: tuple[str, ...],
    dense_shapes: tuple[Shape, ...],
    sparse_keys: tuple[str, ...],
    ragged_keys: tuple[str, ...] = (),
    dense_types: tuple[DType, ...] = named("Tdense"),
    data: DatasetHandle = derived(source),
    record: Record = derived(record_of),
) -> Handle:
    """Each element is a batch of examples, and gives one component for each feature, in the order of their keys."""
    rows = Shape(element(c, data)[0].shape.size if len(data.parts) == 1 else UNKNOWN)
    types = check_length(c, "Tdense", dense_types, len(dense_keys))
    shapes = check_length(c, "dense_shapes", dense_shapes, len(dense_keys))
    features = {key: TensorType(dtype, rows + shape) for key, dtype, shape in zip(dense_keys, types, shapes)}
    features |= dict.fromkeys(sparse_keys, _SERIALIZED_SPARSE)
    features |= dict.fromkeys(ragged_keys, TensorType(dtypes.VARIANT))
    return dataset(c, record.completed(c, [features[key] for key in sorted(features)]), data.length)
