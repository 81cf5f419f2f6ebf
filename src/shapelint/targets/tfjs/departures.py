"""The kinds of node on which TF.js may differ from TensorFlow, each with a name and a workaround.

These are only candidates. The recording tests each one, and a departure is reported only if the recording confirms it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from shapelint.targets.tfjs.features import NodeView
from shapelint.types import UNKNOWN, Dim, TensorType, bounds, dtypes

Test = Callable[[NodeView], bool | None]
"""Whether a node is of the kind; ``None`` if too little is known of it."""


class Departure(NamedTuple):
    name: str
    """A phrase that follows the op's name in a message."""
    applies: Test
    hint: str


_BY_OP: defaultdict[str, list[Departure]] = defaultdict(list)


def departures_of(node: NodeView) -> Iterator[tuple[Departure, bool]]:
    """The departures that may apply to a node, each with whether it certainly does."""
    for departure in _BY_OP.get(node.op.name, ()):
        if (applies := departure.applies(node)) is not False:
            yield departure, bool(applies)


def _suspect(ops: str, name: str, hint: str) -> Callable[[Test], Test]:
    def register(applies: Test) -> Test:
        for op in ops.split():
            _BY_OP[op].append(Departure(name, applies, hint))
        return applies

    return register


def _size(tensor: TensorType, axis: int) -> Dim | None:
    return None if tensor.shape.rank is None or tensor.shape.rank <= max(axis, -axis - 1) else tensor.shape[axis]


def _element(tensor: TensorType, index: int = 0) -> int | None:
    element = tensor.value[index] if tensor.value else None
    return element if isinstance(element, int) else None


def _differ(one: Dim | None, other: Dim | None) -> bool | None:
    if one is None or other is None:
        return None
    (low, high), (least, most) = bounds(one), bounds(other)
    if high < least or most < low:
        return True
    return False if one == other and one is not UNKNOWN else None


def _any(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return True in distinct or (None if None in distinct else False)


# Whole ops and dtypes


@_suspect("EnsureShape", "of any kind", "remove the tf.ensure_shape, or use Tensor.set_shape")
@_suspect("BitwiseAnd", "of any kind", "compute it with FloorMod and FloorDiv")
@_suspect("FakeQuantWithMinMaxVars", "of any kind", "convert the model without its fake quantization")
def _always(node: NodeView) -> bool:
    return True


def _casts_to(name: str) -> Test:
    return lambda node: bool(node.attrs["DstT"] is dtypes.named(name))


for _name in ("int16", "uint16", "uint32", "uint64", "bfloat16"):
    _suspect("Cast", f"to {_name}", "cast to int32 or float32")(_casts_to(_name))


@_suspect("Mean", "of integers", "cast to float32 first")
def _has_integers(node: NodeView) -> bool:
    return bool(node.attrs["T"].is_integer)


# Convolutions and pools

_CONVOLUTIONS = "Conv2D _FusedConv2D DepthwiseConv2dNative FusedDepthwiseConv2dNative Conv3D"
_POOLS = "AvgPool MaxPool AvgPool3D MaxPool3D"
_NORMALIZATIONS = "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"


@_suspect(
    f"{_CONVOLUTIONS} {_POOLS} {_NORMALIZATIONS} Conv2DBackpropInput",
    "with channels first",
    "build the model with channels last",
)
def _has_channels_first(node: NodeView) -> bool:
    return bool(node.attrs["data_format"].startswith("NC"))


@_suspect("BiasAdd", "with channels first", "build the model with channels last")
def _adds_to_an_inner_axis(node: NodeView) -> bool | None:
    return _has_channels_first(node) and _differ(node.input("value").shape.rank, 2)


@_suspect("MaxPool", "with explicit padding", "pad with tf.pad first, and pool with VALID")
def _has_explicit_padding(node: NodeView) -> bool:
    return bool(node.attrs["padding"] == "EXPLICIT")


@_suspect("AvgPool MaxPool", "across the batch or the channels", "reshape, and reduce along that axis")
def _pools_other_axes(node: NodeView) -> bool:
    ends = (*node.attrs["ksize"][::3], *node.attrs["strides"][::3])
    return not _has_channels_first(node) and any(size != 1 for size in ends)


@_suspect("Conv2D _FusedConv2D Conv3D", "with groups", "split the channels, convolve each group, and concatenate")
def _has_groups(node: NodeView) -> bool | None:
    channels = _size(node.input("input"), 1 if _has_channels_first(node) else -1)
    return _differ(channels, _size(node.input("filter"), -2))


def _is_dilated(node: NodeView) -> bool:
    return any(rate > 1 for rate in node.attrs["dilations"])


@_suspect("Conv2DBackpropInput", "with a dilation", "spread the filter out with zeros instead")
def _has_a_dilated_filter(node: NodeView) -> bool | None:
    rates = node.attrs["dilations"][2:] if _has_channels_first(node) else node.attrs["dilations"][1:-1]
    return _any(_differ(_size(node.input("filter"), axis), 1) for axis, rate in enumerate(rates) if rate > 1)


@_suspect("Conv3D AvgPool3D MaxPool3D", "with SAME padding and a stride beyond its window", "pad first, and use VALID")
def _strides_beyond_its_window(node: NodeView) -> bool | None:
    if node.attrs["padding"] != "SAME" or _has_channels_first(node):
        return False
    window = node.attrs["ksize"][1:-1] if "ksize" in node.attrs else [_size(node.input("filter"), i) for i in range(3)]
    strides = node.attrs["strides"][1:-1]
    return _any(size < stride if isinstance(size, int) else None for size, stride in zip(window, strides))


@_suspect(_CONVOLUTIONS, "with both a stride and a dilation", "convolve with stride 1, and slice the result")
def _is_strided_and_dilated(node: NodeView) -> bool:
    return _is_dilated(node) and any(stride > 1 for stride in node.attrs["strides"])


@_suspect("_FusedConv2D _FusedMatMul FusedDepthwiseConv2dNative", "fused with Tanh", "keep the activation a node apart")
def _is_fused_with_tanh(node: NodeView) -> bool:
    return "Tanh" in node.attrs["fused_ops"]


@_suspect("FusedDepthwiseConv2dNative", "fused with LeakyRelu", "keep the activation a node apart")
def _is_fused_with_leaky_relu(node: NodeView) -> bool:
    return "LeakyRelu" in node.attrs["fused_ops"]


@_suspect(_NORMALIZATIONS, "in training mode", "export the model with training=False")
def _is_training(node: NodeView) -> bool:
    return bool(node.attrs["is_training"])


# Arrays


_EXPAND_THE_CONDITION = "use tf.where, with the condition expanded to the same rank"


def _selects_rows(node: NodeView) -> bool | None:
    condition, rank = node.input("condition").shape.rank, node.input("t").shape.rank
    return None if condition is None or rank is None else condition == 1 < rank


@_suspect("Select", "with a condition for each row, and not as many columns", _EXPAND_THE_CONDITION)
def _selects_rows_unlike_columns(node: NodeView) -> bool:
    rows, columns = _size(node.input("t"), 0), _size(node.input("t"), -1)
    return bool(_selects_rows(node) and _differ(rows, columns) and _differ(rows, 1) and _differ(columns, 1))


@_suspect("Select", "with a condition for each row", _EXPAND_THE_CONDITION)
def _selects_other_rows(node: NodeView) -> bool | None:
    if _selects_rows_unlike_columns(node) or _size(node.input("t"), 0) == 1:
        return False
    return _selects_rows(node)


@_suspect("StridedSlice", "with both an index and a stride", "index and stride in two steps")
def _indexes_and_strides(node: NodeView) -> bool | None:
    strides = node.input("strides").value
    if not node.attrs["shrink_axis_mask"]:
        return False
    return None if strides is None or UNKNOWN in strides else any(stride != 1 for stride in strides)


@_suspect("BatchMatMulV2", "that broadcasts an inner batch axis", "broadcast both operands first, with tf.broadcast_to")
def _broadcasts_an_inner_axis(node: NodeView) -> bool | None:
    """An operand that lacks only the outer axes of the batch is repeated as a whole."""
    shapes = [tensor.shape for tensor in (node.input("x"), node.input("y"), *node.outputs)]
    if any(shape.rank is None for shape in shapes):
        return None
    *operands, batch = (list(shape)[:-2] for shape in shapes)
    return _any(_is_stretched_within(sizes, batch) for sizes in operands)


def _is_stretched_within(sizes: list[Dim], batch: list[Dim]) -> bool | None:
    """Whether an axis is broadcast that lies inside one of more than one element."""
    inner = list(dropwhile(lambda size: size == 1, sizes))
    is_stretched = _any(map(_differ, reversed(inner[1:]), reversed(batch)))
    return is_stretched and (_differ(inner[0], 1) or None)


@_suspect("Cumsum Cumprod", "with a negative axis", "count the axis from the front")
def _has_a_negative_axis(node: NodeView) -> bool | None:
    axis = _element(node.input("axis"))
    return None if axis is None else axis < 0


@_suspect("SplitV", "with -1 as its first size", "state that size")
def _infers_its_first_size(node: NodeView) -> bool | None:
    sizes = node.input("size_splits").value
    return None if not sizes or sizes[0] is UNKNOWN else sizes[0] == -1


@_suspect("All Any Max Mean Min Prod Sum", "with a matrix of axes", "give the axes as a vector")
def _has_nested_axes(node: NodeView) -> bool | None:
    rank = node.input("reduction_indices").shape.rank
    return None if rank is None else rank > 1


@_suspect("OneHot", "with a depth below 2", "compare the indices with 0, and cast")
def _is_shallow(node: NodeView) -> bool | None:
    depth = _element(node.input("depth"))
    return None if depth is None else depth < 2


@_suspect("OneHot", "along an axis other than the last", "use axis=-1, and transpose")
def _has_an_inner_axis(node: NodeView) -> bool | None:
    return node.attrs["axis"] != -1 and _differ(node.attrs["axis"], node.input("indices").shape.rank)


@_suspect("RFFT", "with an fft_length other than its input's", "pad or slice the input to that length first")
def _resizes_its_signal(node: NodeView) -> bool | None:
    return _differ(_element(node.input("fft_length")), _size(node.input("input"), -1))


@_suspect("IRFFT", "with an fft_length other than 2 * (bins - 1)", "pad or slice the spectrum, and use an even length")
def _resizes_its_spectrum(node: NodeView) -> bool | None:
    bins = _size(node.input("input"), -1)
    return _differ(_element(node.input("fft_length")), None if bins is None else 2 * (bins - 1))


# Einsum


def _operands(node: NodeView) -> list[str]:
    return str(node.attrs["equation"]).partition("->")[0].split(",")


@_suspect("Einsum", "with '...'", "name every axis in the equation")
def _has_an_ellipsis(node: NodeView) -> bool:
    return "..." in node.attrs["equation"]


@_suspect("Einsum", "with a repeated axis in an operand", "multiply by an identity matrix instead")
def _repeats_an_axis(node: NodeView) -> bool:
    return any(_has_repeats(operand) for operand in _operands(node))


@_suspect("Einsum", "with a repeated axis in its result", "multiply by an identity matrix instead")
def _repeats_a_result_axis(node: NodeView) -> bool:
    return _has_repeats(node.attrs["equation"].partition("->")[2])


@_suspect("Einsum", "that sums an axis of only one of its operands", "sum over that axis first")
def _sums_within_an_operand(node: NodeView) -> bool:
    labels = node.attrs["equation"].replace("...", "")
    return len(_operands(node)) > 1 and any(label.isalpha() and labels.count(label) == 1 for label in labels)


def _has_repeats(subscripts: str) -> bool:
    labels = subscripts.replace("...", "")
    return len(set(labels)) < len(labels)
