"""The ops whose kernels check something that no shape shows, or that a shape function lets pass."""

from collections.abc import Sequence
from itertools import groupby, zip_longest

from shapelint.ops.common.handles import variable
from shapelint.ops.common.ranges import is_empty, spelt
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.math.reductions import shape_before_broadcast
from shapelint.ops.proofs.tables import assume_elements, assume_no_hidden_minus_one, prove_by_shapes
from shapelint.registry.companions import proof_fn
from shapelint.rules import Concern, InferenceContext
from shapelint.types import UNKNOWN, Shape, TensorType, all_of, any_of, dtypes, eq, ge, le, range_of

Outputs = Sequence[TensorType]

_MAX_BROADCAST_RANK = 5
_MAX_RANKS = {
    "StridedSlice": 8,
    "StridedSliceGrad": 8,
    "Slice": 8,
    "Where": 8,
    "ArgMax": 7,
    "ArgMin": 7,
    "Pad": 6,
    "PadV2": 6,
    "MirrorPad": 5,
    "MirrorPadGrad": 5,
}
_MAX_INDEX_DEPTH = 7
_MAX_BLOCK_RANK = 4
_PHILOX_OR_DEFAULT = (1, 3)
_PHILOX_STATE = Shape(3)


def _prove_broadcast_rank(c: InferenceContext, shapes: Sequence[Shape]) -> None:
    """The kernels join neighbouring axes that broadcast alike, and handle only so many of what is left."""
    if any(shape.rank is None for shape in shapes):
        return
    axes = [sizes for sizes in zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1) if set(sizes) != {1}]
    patterns = [
        tuple(size == 1 for size in sizes) if len(set(sizes) - {1}) == 1 else index for index, sizes in enumerate(axes)
    ]
    if len(list(groupby(patterns))) > _MAX_BROADCAST_RANK:
        c.cannot_prove("its broadcast may take more than {} separate axes", _MAX_BROADCAST_RANK)


@proof_fn("""
    Add AddV2 Sub Mul RealDiv DivNoNan MulNoNan Maximum Minimum SquaredDifference Atan2 Complex Xdivy Xlog1py Xlogy
    Igamma Igammac Polygamma Zeta NextAfter BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift LogicalAnd LogicalOr
    Equal NotEqual Greater GreaterEqual Less LessEqual SelectV2 Prelu
""")
def broadcasting(c: InferenceContext, outputs: Outputs) -> None:
    shapes = [tensor.shape for tensor in c.arguments]
    if sum(shape != () for shape in shapes) > 1:  # scalars go with anything
        prove_by_shapes(c, outputs)
        _prove_broadcast_rank(c, shapes)


@proof_fn("Div FloorDiv FloorMod Mod TruncateDiv TruncateMod Pow")
def integer_division(c: InferenceContext, outputs: Outputs) -> None:
    """The shape function has dealt with a second operand whose elements it knows."""
    broadcasting(c, outputs)
    y = c.tensor(1)
    if c.attr("T").is_integer and (y.value is None or UNKNOWN in y.value):
        low, high = (end.value for end in range_of(y))
        is_valid = (
            ge(low, 0) if c.op.name == "Pow" else True if ge(low, 1) is True else le(high, -1) is True or ge(low, 1)
        )
        what = "the exponent may be negative" if c.op.name == "Pow" else "an integer may be divided by zero"
        c.prove(any_of(is_valid, is_empty(y.shape)), what)


@proof_fn("BroadcastTo")
def broadcast_to(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "shape")
    _prove_broadcast_rank(c, [c.input("input"), outputs[0].shape])


@proof_fn("BroadcastGradientArgs")
def broadcast_gradient_args(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, (), "s0 s1")


@proof_fn("Sum")
def total(c: InferenceContext, outputs: Outputs) -> None:
    has_valid_axes = c.constants("reduction_indices") is None and shape_before_broadcast(c) is not None
    prove_by_shapes(c, outputs, "" if has_valid_axes else "#reduction_indices")


@proof_fn("Reshape")
def reshape(c: InferenceContext, outputs: Outputs) -> None:
    """Beside a size of 0, the kernel solves a -1 in another way than the shape function does."""
    if c.constants("shape") == (-1,):
        return
    prove_by_shapes(c, outputs, "shape")
    old, new = c.input("tensor"), spelt(c.tensor("shape"))
    if new.rank is None:
        return
    if -1 in new and 0 not in new:
        assume_elements(c, new.without(new.index(-1)), "a part")
    elif -1 in new:
        assume_no_hidden_minus_one(c, "shape", old)
    elif (agree := eq(old.size, new.size)) is not True or 0 in new:
        assume_no_hidden_minus_one(c, "shape", old)
        c.assume(agree, "{} and {} may differ in their numbers of elements", old, new)


@proof_fn("SplitV")
def split_by_sizes(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "#split_dim size_splits")
    assume_no_hidden_minus_one(c, "size_splits", c.input("value"))


def _prove_rank(c: InferenceContext, outputs: Outputs, most: int) -> None:
    if max(c.input(0).rank or 0, outputs[0].shape.rank or 0) > most:
        c.cannot_prove("the kernel may not take a rank above {}", most)


@proof_fn(*_MAX_RANKS)
def rank_limited(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "begin end size strides paddings shape #dimension")
    _prove_rank(c, outputs, _MAX_RANKS[c.op.name])


@proof_fn("SpaceToBatchND BatchToSpaceND")
def blocks(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "#block_shape paddings crops")
    c.prove(le(c.input("block_shape").size, _MAX_BLOCK_RANK), "the kernel may not take blocks of so many axes")


@proof_fn("""
    Conv2D Conv3D DepthwiseConv2dNative FusedDepthwiseConv2dNative
    Conv2DBackpropInput Conv2DBackpropFilter Conv3DBackpropInputV2 Conv3DBackpropFilterV2
    DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter
    MaxPool MaxPoolV2 AvgPool MaxPool3D AvgPool3D MaxPoolGrad MaxPoolWithArgmax ExtractImagePatches Dilation2D
    ExtractVolumePatches
""")
def windowed(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs[:1], "input_sizes filter_sizes #ksize #strides fft_length")
    for tensor in c.arguments:
        assume_elements(c, tensor.shape, "an input")
    assume_elements(c, outputs[0].shape, "the result")
    if c.has_input("input_sizes") and -1 in (c.value("input_sizes") or ()):
        c.cannot_prove("only some kernels take -1 as the batch size")
    if c.attr("dilations", None) == ():
        c.cannot_prove("only some kernels take an empty attr 'dilations'")


@proof_fn("_FusedConv2D _FusedDepthwiseConv2dNative _FusedMatMul")
def fused(c: InferenceContext, outputs: Outputs) -> None:
    windowed(c, outputs)
    c.prove(c.attr("num_args") == len(c.ports("args")), "attr 'num_args' does not count its arguments")
    c.prove(c.attr("fused_ops")[:1] in (("BiasAdd",), ("FusedBatchNorm",)), "the kernel may not fuse these ops")
    c.prove(all(c.input(port).rank == 1 for port in c.ports("args")), "only some kernels take a bias that is no vector")


@proof_fn("LRN")
def local_response(c: InferenceContext, outputs: Outputs) -> None:
    windowed(c, outputs)
    c.prove(c.attr("depth_radius") >= 0, "attr 'depth_radius' is negative")


@proof_fn("RFFT IRFFT RFFT2D IRFFT2D")
def real_transform(c: InferenceContext, outputs: Outputs) -> None:
    windowed(c, outputs)
    if c.attr("Tcomplex").bits != 2 * c.attr("Treal").bits:
        c.cannot_prove("its real and complex dtypes differ in precision")


@proof_fn("ComplexAbs")
def magnitude(c: InferenceContext, outputs: Outputs) -> None:
    c.prove(c.attr("T").bits == 2 * c.attr("Tout").bits, "its real and complex dtypes differ in precision")


@proof_fn("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV3")
def batch_norm(c: InferenceContext, outputs: Outputs) -> None:
    """A gradient's last input is the device's own workspace."""
    for port in range(5):
        if c.input(port).rank is None:
            c.cannot_prove("the shape of input '{}' is not known", c.label(port))
    assume_elements(c, c.input(0), "the input")


@proof_fn("GatherNd ResourceGatherNd ScatterNd TensorScatterUpdate TensorScatterAdd TensorScatterSub")
@proof_fn("TensorScatterMin TensorScatterMax")
def indexed_by_coordinates(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "shape")
    indices = c.input("indices")
    c.prove(le(indices[-1], _MAX_INDEX_DEPTH), "the kernel takes indices of up to {} axes", _MAX_INDEX_DEPTH)
    if "Gather" in c.op.name:
        source = variable(c, 0) if c.has_input("resource") else c.input(0)
        has_source = any_of(ge(source.size, 1), is_empty(indices[:-1]))
        c.assume(has_source, "there may be nothing to gather from a tensor of shape {}", source)
    elif indices.rank == 1:
        c.cannot_prove("a vector of indices is read in more than one way")


@proof_fn("ReverseSequence")
def reverse_sequence(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    _prove_rank(c, outputs, 5)
    shortest, longest = (end.value for end in range_of(c.tensor("seq_lengths")))
    c.prove(ge(shortest, 0), "a length may be negative")
    c.prove(le(longest, c.input("input")[c.attr("seq_dim")]), "a length may exceed that of the sequences")


@proof_fn("""
    StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatelessRandomUniformIntV2
    StatelessRandomUniformFullIntV2
""")
def keyed_random(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "shape")
    if c.constant("alg") not in _PHILOX_OR_DEFAULT:
        c.cannot_prove("the kernel takes only the Philox algorithm")
    c.assume(ge(c.input("counter").size, 2), "the counter may have fewer than 2 elements")


@proof_fn("RngReadAndSkip")
def advance_generator(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    state = c.tensor("resource").handle
    is_philox_state = state is not None and [part[:2] for part in state.parts] == [(dtypes.INT64, _PHILOX_STATE)]
    c.prove(c.constant("alg") in _PHILOX_OR_DEFAULT and is_philox_state, "the kernel takes only a Philox generator")


@proof_fn("CTCGreedyDecoder CTCBeamSearchDecoder")
def decode_labels(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    assume_elements(c, c.input("inputs"), "the logits")
    shortest, longest = (end.value for end in range_of(c.tensor("sequence_length")))
    c.prove(all_of(ge(shortest, 0), le(longest, c.input("inputs")[0])), "a length may not fit the time steps")
    c.prove(c.attr("top_paths", 1) == 1, "the search may find fewer paths than attr 'top_paths' asks for")


@proof_fn("DynamicStitch ParallelDynamicStitch")
def stitch(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    for indices in c.tensors("indices"):
        c.prove(any_of(ge(range_of(indices).low.value, 0), is_empty(indices.shape)), "an index may be negative")


@proof_fn("Bincount DenseBincount")
def count_into_bins(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs, "size")
    c.prove(any_of(ge(range_of(c.tensor(0)).low.value, 0), is_empty(c.input(0))), "a value to count may be negative")


@proof_fn("Assign AssignVariableOp AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp")
def assignment(c: InferenceContext, outputs: Outputs) -> None:
    """A variable whose sizes are open may have any, so a value that must match cannot be shown to."""
    if c.attr("validate_shape", True):
        c.prove_known_shapes()
        held = variable(c, 0)
        if held.rank is None or UNKNOWN in held:
            c.cannot_prove("the variable's shape is not known")


@proof_fn("ParseExample ParseExampleV2 ParseSingleExample")
def parse_examples(c: InferenceContext, outputs: Outputs) -> None:
    c.cannot_prove("a record may lack a feature, or hold it in another type or size", concern=Concern.RECORD_FORMAT)


@proof_fn("XlaCallModule")
def opaque_module(c: InferenceContext, outputs: Outputs) -> None:
    c.cannot_prove("it runs a StableHLO module, which is opaque to shapelint")


@proof_fn("LookupTableFind LookupTableFindV2 LookupTableInsertV2")
def lookup(c: InferenceContext, outputs: Outputs) -> None:
    prove_by_shapes(c, outputs)
    table = c.tensor(0).handle
    if table is None or table.kind == "dense table":
        c.cannot_prove("a key may be one that the table reserves")
    elif c.has_input("default_value") and table.parts:
        fits = any_of(*(equal_shapes(c.input("default_value"), each.shape) for each in (table.parts[1], outputs[0])))
        c.assume(fits, "the default may be neither one value nor one for each key")
