"""Ops that gather elements into batches and windows, or split them up again."""

from shapelint.diagnostics import Code, pluralize
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.elements import KIND, Components, dataset, element, recorded, row_of, source
from shapelint.ops.datasets.local_symbols import erase_local_symbols, size_without_local_symbols
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Handle, Shape, TensorType, dtypes, simpler
from shapelint.types.conditions import divides, eq, ge, gt, le, lt
from shapelint.types.dims import ceil_div, minimum


def _drops_remainder(c: InferenceContext) -> object:
    """``True``, ``False``, or something else if it depends on the run."""
    return c.element("drop_remainder") if c.has_input("drop_remainder") else False


def _stacked(c: InferenceContext, components: Components, size: Dim) -> list[TensorType]:
    rows = Shape(fresh_if_unknown(c, size))
    common = erase_local_symbols(c, components)  # a handle must hold for every row
    return [
        TensorType(part.dtype, rows + part.shape, handle=each.handle, range=each.range)
        for part, each in zip(components, common)
    ]


def batched(c: InferenceContext, components: Components, length: Dim) -> Handle:
    """``length`` such elements in batches, as the node's inputs set them. The last may fall short."""
    size, drops = c.element("batch_size"), _drops_remainder(c)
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


@dataset_fn("BatchDataset", "BatchDatasetV2", "ParallelBatchDataset")
def batch(c: InferenceContext) -> Handle:
    data = source(c)
    return batched(c, element(c, data), data.length)


def _padded_size(dim: Dim, size: Dim) -> Dim:
    """A negative size pads to the longest in the batch."""
    if lt(size, 0) is True:
        return dim
    return size if ge(size, 0) is True else UNKNOWN


def _padded(c: InferenceContext, shape: Shape, port: int) -> Shape:
    sizes = c.value(port)
    if sizes is None:
        return Shape.unknown(shape.rank)
    shape = c.ranked(shape, f"the component for input '{c.label(port)}'", len(sizes))
    for dim, size in zip(shape, sizes):
        if ge(size, 0) is True and gt(dim, size) is True:
            c.fail("a component of shape {} cannot be padded to {}", shape, list(sizes), code=Code.SHAPE_MISMATCH)
    return Shape.of(map(_padded_size, shape, sizes))


@dataset_fn("PaddedBatchDataset", "PaddedBatchDatasetV2")
def padded_batch(c: InferenceContext) -> Handle:
    data, types, ports = source(c), c.attr("Toutput_types"), c.ports("padded_shapes")
    c.inputs("padded_shapes", 1)
    c.inputs("padding_values", 0)
    if len(ports) != len(types):
        c.fail("there are {} but {}", pluralize(len(ports), "padded shape"), pluralize(len(types), "padding value"))
    check_dtypes(c, data.parts, types, "the dataset")
    shapes = [part.shape for part in element(c, data)] or [UNKNOWN_SHAPE] * len(types)
    padded = [_padded(c, shape, port) for shape, port in zip(shapes, ports)]
    return batched(c, tuple(map(TensorType, types, padded)), data.length)


_SERIALIZED_SPARSE = TensorType(dtypes.VARIANT, Shape(3))
"""The indices, values and shape of a sparse tensor."""


@dataset_fn(*experimental("DenseToSparseBatchDataset"))
def dense_to_sparse_batch(c: InferenceContext) -> Handle:
    data = source(c)
    check_dtypes(c, data.parts, [None], "the dataset")
    for part in data.parts:
        _padded(c, part.shape, c.ports("row_shape")[0])
    return dataset(c, [_SERIALIZED_SPARSE], lengths.every(data.length, c.element("batch_size")))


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


@dataset_fn(*experimental("UnbatchDataset"))
def unbatch(c: InferenceContext) -> Handle:
    data = source(c)
    count, row = _rows(c, data)
    return dataset(c, row, lengths.flattened(data.length, count))


@dataset_fn(*experimental("RebatchDataset"), "RebatchDatasetV2")
def rebatch(c: InferenceContext) -> Handle:
    sizes = set(c.value("batch_sizes") or ()) if _drops_remainder(c) is True else ()
    size = next(iter(sizes)) if len(sizes) == 1 else UNKNOWN
    _, row = _rows(c, source(c))
    return dataset(c, recorded(c, _stacked(c, row, size if gt(size, 0) is True else UNKNOWN)))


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


@dataset_fn("WindowDataset")
def window(c: InferenceContext) -> Handle:
    """Each component becomes a dataset of its own."""
    data = source(c)
    count, size = _windows(data.length, c.element("size"), c.element("shift"), c.element("stride"), _drops_remainder(c))
    windows = [TensorType(dtypes.VARIANT, SCALAR, handle=Handle(KIND, (part,), length=size)) for part in data.parts]
    return dataset(c, windows, count)


@dataset_fn(*experimental("SlidingWindowDataset"))
def sliding_window(c: InferenceContext) -> Handle:
    data, (size, shift, stride) = source(c), map(c.element, ("window_size", "window_shift", "window_stride"))
    count, size = _windows(data.length, size, shift, stride, c.attr("drop_remainder", True) or UNKNOWN)
    return dataset(c, _stacked(c, element(c, data), size), count)


@dataset_fn(*experimental("ParseExampleDataset"), "ParseExampleDatasetV2")
def parse_examples(c: InferenceContext) -> Handle:
    """Each element is a batch of examples, and gives one component for each feature, in the order of their keys."""
    data, keys = source(c), c.attr("dense_keys")
    rows = Shape(element(c, data)[0].shape.size if len(data.parts) == 1 else UNKNOWN)
    types, shapes = c.attr_list("Tdense", len(keys)), c.attr_list("dense_shapes", len(keys))
    features = {key: TensorType(dtype, rows + shape) for key, dtype, shape in zip(keys, types, shapes)}
    features |= dict.fromkeys(c.attr("sparse_keys"), _SERIALIZED_SPARSE)
    features |= dict.fromkeys(c.attr("ragged_keys", ()), TensorType(dtypes.VARIANT))
    return dataset(c, recorded(c, [features[key] for key in sorted(features)]), data.length)
