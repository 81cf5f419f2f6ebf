"""Parsing Example and SequenceExample messages.

The versions of these ops differ in whether they take a batch, and in whether the features' keys are attrs, lists of
scalars or vectors. A SequenceExample is an Example, its context, with feature lists that have a dim of steps.
"""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_empty_or_shaped
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import sparse_result, sparse_results
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Shape, any_of, eq, minimum


def _count(c: InferenceContext, types: str, keys: str, *counts: str) -> int:
    """The number of features of one kind, on which their dtypes, their keys and the attrs that count them agree."""
    count = len(c.attr(types))
    for name in counts:
        if c.attr(name, count) != count:
            c.fail("attr '{}' is {}, but '{}' lists {}", name, c.attr(name), types, count, code=Code.INVALID_ATTR)
    if not c.has_input(keys):
        c.attr_list(keys, count)
    elif c.op.name.endswith("V2"):
        exactly(c, c.input(keys).size, count, f"the number of keys in input '{keys}'")
    else:
        for port in c.ports(keys):
            exactly(c, c.input(port).size, 1, f"the number of keys in input '{c.label(port)}'")
    return count


def _sparse(c: InferenceContext, group: str, outer: Shape, *, steps: bool = False) -> list[Output]:
    """All the sparse features' indices, then their values, then their dense shapes."""
    count = _count(c, f"{group}sparse_types", f"{group}sparse_keys", f"N{group}sparse", "num_sparse")
    inner_rank = 2 if steps else 1

    def feature() -> tuple[Output, ...]:
        entries = c.fresh()
        return sparse_result(entries, outer + Shape.of([c.fresh(minimum(entries, 1)) for _ in range(inner_rank)]))

    return sparse_results([feature() for _ in range(count)])


def _check_default(c: InferenceContext, port: int, shape: Shape, *, padded: bool) -> None:
    if padded:
        exactly(c, c.input(port).size, 1, f"the size of the padding in input '{c.label(port)}'")
    else:
        check_empty_or_shaped(c, port, shape, f"input '{c.label(port)}'", "its feature's")


def _check_defined(c: InferenceContext, attr: str, shape: Shape, part: Shape) -> None:
    if part.static is None:
        c.fail("attr '{}' holds the shape {}, of which too little is known", attr, shape, code=Code.INVALID_ATTR)


def _dense(c: InferenceContext, group: str, batch: Shape) -> list[Output]:
    """An Example's feature whose first size is unknown is padded to the longest in the batch."""
    count = _count(c, f"T{group}dense", f"{group}dense_keys", f"N{group}dense")
    attr, features = f"{group}dense_shapes", list[Output]()
    for port, shape in zip(c.ports(f"{group}dense_defaults"), c.attr_list(attr, count)):
        padded = not group and bool(shape.rank) and shape[0] is UNKNOWN
        _check_defined(c, attr, shape, shape[1:] if padded else shape)
        _check_default(c, port, shape, padded=padded)
        features.append(batch + (shape.replaced(0, c.fresh()) if padded else shape))
    return features


def _dense_lists(c: InferenceContext, batch: Shape) -> list[Output]:
    count = _count(c, "feature_list_dense_types", "feature_list_dense_keys", "Nfeature_list_dense")
    shapes = c.attr_list("feature_list_dense_shapes", count)
    for shape in shapes:
        _check_defined(c, "feature_list_dense_shapes", shape, shape)
    return [batch + Shape(c.fresh()) + shape for shape in shapes]


def _ragged(c: InferenceContext, group: str, splits: Shape, *, steps: bool = False) -> list[Output]:
    """All the ragged features' values, then their splits into examples, then any splits into steps."""
    if not c.has_input(f"{group}ragged_keys"):
        return []
    count = _count(c, f"{group}ragged_value_types", f"{group}ragged_keys")
    c.attr_list(f"{group}ragged_split_types", count)
    values = [Shape(c.fresh()) for _ in range(count)]
    step_splits = [Shape(c.fresh() + 1) for _ in range(count)] if steps else []
    return [*values, *[splits] * count, *step_splits]


def _batch(c: InferenceContext, names: str) -> Shape:
    """The shape of the batch of messages. The names that errors give them are optional."""
    rank = None if c.op.name.endswith("V2") else 1
    batch, named = c.input("serialized", rank, max_rank=1), c.input(names, rank, max_rank=1).size
    message = "there are {} messages, but {} names for them"
    c.require(any_of(eq(named, 0), eq(named, batch.size)), message, batch.size, named, code=Code.SHAPE_MISMATCH)
    return batch


@shape_fn("ParseExample", "ParseExampleV2")
def parse_example(c: InferenceContext) -> Outputs:
    batch = _batch(c, "names")
    splits = Shape(batch[0] + 1 if batch.rank else UNKNOWN)
    return [*_sparse(c, "", batch), *_dense(c, "", batch), *_ragged(c, "", splits)]


@shape_fn("ParseSingleExample")
def parse_single_example(c: InferenceContext) -> Outputs:
    c.scalars("serialized")
    return [*_sparse(c, "", SCALAR), *_dense(c, "", SCALAR)]


def _splits(batch: Shape) -> Shape:
    """The splits of a ragged feature among SequenceExamples. For a lone one, the kernel gives a meaningless scalar."""
    return Shape(batch[0] + 1) if batch.rank else batch


def _sequence_features(c: InferenceContext, batch: Shape) -> list[Output]:
    return [
        *_sparse(c, "context_", batch),
        *_dense(c, "context_", batch),
        *_ragged(c, "context_", _splits(batch)),
        *_sparse(c, "feature_list_", batch, steps=True),
        *_dense_lists(c, batch),
    ]


@shape_fn("ParseSequenceExample", "ParseSequenceExampleV2")
def parse_sequence_example(c: InferenceContext) -> Outputs:
    batch, dense_lists = _batch(c, "debug_name"), len(c.attr("feature_list_dense_types"))
    if c.has_input(flags := "feature_list_dense_missing_assumed_empty"):
        exactly(c, c.input(flags).size, dense_lists, f"the size of input '{flags}'")
    return [
        *_sequence_features(c, batch),
        *[batch] * dense_lists,
        *_ragged(c, "feature_list_", _splits(batch), steps=True),
    ]


@shape_fn("ParseSingleSequenceExample")
def parse_single_sequence_example(c: InferenceContext) -> Outputs:
    c.scalars("serialized", "debug_name")
    c.input("feature_list_dense_missing_assumed_empty", 1)
    return _sequence_features(c, SCALAR)
