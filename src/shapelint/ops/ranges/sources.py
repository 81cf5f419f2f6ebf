"""The ops that a range starts at: constants, sequences, hashes, random numbers, and those that give positions."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import ConstantRange, coordinates_in, has_elements, some_of_them, spelt
from shapelint.registry.companions import Ranges, range_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_INT, UNKNOWN, Attained, Dim, End, TensorType, ValueRange, dtypes, ge, le
from shapelint.types.ranges import Ascending

Outputs = Sequence[TensorType]


def _positions(count: Dim) -> ValueRange:
    """Any position among ``count``, as the data decides."""
    return ValueRange(End(0, Attained.SOMETIMES), ValueRange.between(0, count - 1, Attained.SOMETIMES).high)


@range_fn("Const HostConst")
def constant(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Narrower integers are quantized weights rather than indices."""
    return ConstantRange(c.attr("value")) if c.attr("dtype") in (dtypes.INT32, dtypes.INT64) else None


@range_fn("Range")
def sequence(c: InferenceContext, outputs: Outputs) -> Ranges:
    start, limit, delta = (c.element(name) for name in ("start", "limit", "delta"))
    first = ValueRange.between(start, start, Attained.ALWAYS).low
    last = start + (outputs[0].shape[0] - 1) * delta
    rises, falls = ge(delta, 0) is True, le(delta, 0) is True
    if not (rises or falls):
        return None
    if limit is not UNKNOWN and abs(delta if isinstance(delta, int) else 0) == 1:
        last = limit - delta  # the same wherever there are elements, and shorter
    end = ValueRange.between(last, last, Attained.ALWAYS).low
    return Ascending(ValueRange(first, end)) if rises else ValueRange(end, first)


@range_fn("Shape ShapeN Size Rank VariableShape StringLength TensorListLength LookupTableSizeV2")
@range_fn("Bincount DenseBincount")
def counts(c: InferenceContext, outputs: Outputs) -> Ranges:
    is_weighted = c.has_input("weights") and c.input("weights").size != 0
    return None if is_weighted else ValueRange.between(0, UNKNOWN)


@range_fn("ZerosLike OnesLike")
def constant_like(c: InferenceContext, outputs: Outputs) -> Ranges:
    element = 1 if c.op.name == "OnesLike" else 0
    return ValueRange.between(element, element, Attained.ALWAYS)


@range_fn("StringToHashBucket StringToHashBucketFast StringToHashBucketStrong _TensorToHashBucketFast")
def hash_buckets(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _positions(c.attr("num_buckets"))


@range_fn("SparseCross SparseCrossHashed")
def crossed_features(c: InferenceContext, outputs: Outputs) -> Ranges:
    buckets = c.constant("num_buckets") if c.has_input("num_buckets") else c.attr("num_buckets")
    hashes = None if buckets is None else _positions(buckets if buckets > 0 else MAX_INT)
    return [coordinates_in(spelt(outputs[2]), is_ordered=True), hashes, None]


@range_fn("Bucketize")
def bucket_numbers(c: InferenceContext, outputs: Outputs) -> Ranges:
    return _positions(len(c.attr("boundaries")) + 1)


@range_fn("RandomUniformInt StatefulUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2")
def random_integers(c: InferenceContext, outputs: Outputs) -> Ranges:
    return ValueRange.between(c.element("minval"), c.element("maxval") - 1, Attained.SOMETIMES)


@range_fn("Multinomial StatelessMultinomial")
def sampled_classes(c: InferenceContext, outputs: Outputs) -> Ranges:
    """A row whose logits are none of them finite gives the number of classes, so that is the bound."""
    return ValueRange(End(0, Attained.SOMETIMES), ValueRange.between(0, c.input("logits")[1]).high)


@range_fn("ArgMax ArgMin")
def position_of_extreme(c: InferenceContext, outputs: Outputs) -> Ranges:
    axis = c.constant("dimension")
    fits = c.attr("output_type").bits >= 32
    return _positions(UNKNOWN if axis is None else c.input("input")[axis]) if fits else None


@range_fn("TopK TopKV2")
def top_elements(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Taking all of a row sorts it, so every position is there."""
    count, values = c.input("input")[-1], some_of_them(c.tensor("input")).weakened()
    if count is not UNKNOWN and outputs[1].shape[-1] == count:
        return [values, ValueRange.between(0, count - 1, Attained.ALWAYS)]
    return [values, _positions(count)]


@range_fn("Where")
def true_positions(c: InferenceContext, outputs: Outputs) -> Ranges:
    """The condition may be built to leave some positions out, so these are only bounds."""
    return coordinates_in(c.input("input"), is_ordered=True)


@range_fn("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2")
def distinct_elements(c: InferenceContext, outputs: Outputs) -> Ranges:
    is_flat = c.input("x").rank == 1
    positions = ValueRange.between(0, outputs[0].shape[0] - 1 if is_flat else UNKNOWN, Attained.ALWAYS)
    counts = ValueRange.between(1, outputs[1].shape[0])
    found: list[ValueRange] = [some_of_them(c.tensor("x")), positions, counts]
    return [*found[: len(outputs)]]


@range_fn("LowerBound UpperBound")
def insertion_points(c: InferenceContext, outputs: Outputs) -> Ranges:
    return ValueRange.between(0, c.input("sorted_inputs")[1])


@range_fn("InvertPermutation")
def permutation(c: InferenceContext, outputs: Outputs) -> Ranges:
    return ValueRange.between(0, c.input("x")[0] - 1, Attained.ALWAYS)


@range_fn("ListDiff")
def remaining_elements(c: InferenceContext, outputs: Outputs) -> Ranges:
    return [some_of_them(c.tensor("x")).weakened(), ValueRange.between(0, c.input("x")[0] - 1)]


@range_fn("NonMaxSuppression", *(f"NonMaxSuppressionV{version}" for version in "2345"))
def selected_boxes(c: InferenceContext, outputs: Outputs) -> Ranges:
    """Padding is 0, which is a box only if there is one."""
    boxes = c.input("boxes")[:1]
    is_padded_past_the_end = c.attr("pad_to_max_output_size", False) and not has_elements(boxes)
    return [ValueRange.between(0, UNKNOWN if is_padded_past_the_end else boxes[0] - 1), *[None] * (len(outputs) - 1)]
