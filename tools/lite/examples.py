"""Typical nodes of the ops that models use. They say nothing of an op's fate: the probes are variations of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from shapelint.registry import catalogue
from shapelint.targets.lite.facets import MAX_RANK


class Array(NamedTuple):
    """An operand. Its dtype comes from the node's attrs."""

    elements: np.ndarray
    is_constant: bool
    is_data: bool
    """Its sizes may be left open."""


class Example(NamedTuple):
    op: str
    operands: tuple[Array | tuple[Array, ...], ...]
    attrs: dict[str, Any]
    is_typical: bool = True
    """Otherwise it only shows another rank, and has fewer variations."""


def data(*shape: int, fill: Any = 2) -> Array:
    return Array(np.full(shape, fill), is_constant=False, is_data=True)


def ids(*shape: int) -> Array:
    return data(*shape, fill=0)


def fed(elements: Any) -> Array:
    return Array(np.array(elements), is_constant=False, is_data=True)


def weights(*shape: int) -> Array:
    return Array(np.full(shape, 2), is_constant=True, is_data=False)


def _operand(given: Any) -> Array | tuple[Array, ...]:
    if isinstance(given, Array):
        return given
    if isinstance(given, tuple):
        return tuple(map(_operand, given))
    return Array(np.array(given), is_constant=True, is_data=False)


def each(ops: str, /, *operands: Any, **attrs: Any) -> Iterator[Example]:
    """A number or a list is a constant, and a tuple fills an input that takes several tensors."""
    return (Example(op, tuple(map(_operand, operands)), attrs) for op in ops.split() if op in catalogue.lines())


_UNARY = """Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil ComplexAbs Conj Cos Cosh Digamma Elu
Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p LogicalNot Ndtri Neg
OnesLike Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
ZerosLike StopGradient PreventGradient Snapshot Shape Size Rank Where L2Loss FakeQuantWithMinMaxArgs"""
_BINARY = """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod Greater
GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NotEqual Pow RealDiv
RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy"""
_GRADIENTS = """ApproximateEqual EluGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad
SoftplusGrad SqrtGrad TanhGrad"""
_REDUCTIONS = "All Any EuclideanNorm Max Mean Min Prod Sum"
_TYPICAL_RANKS = (2, 5)
_EQUATIONS = """ab,bc->ac abc,cd->abd abc,cde->abde abcd,cde->abe aecd,abcd->acbe acbe,aecd->abcd abc,adc->abd ab,ab->a
ab,ab->ab a,b->ab ab,b->a abcd,abed->abce abcde,abcfe->abcdf abcd,abde->abce abc,abc-> ...c,cd->...d ...ab,...bc->...ac
ab...,bc->ac... ab,cd->ac abc,cd->ad abc->cab ab->a abc->b aa->a aab,bc->ac abcdef,fg->abcdeg abcde,afce->acdbf"""


def examples() -> Iterator[Example]:
    for rank in (*_TYPICAL_RANKS, *sorted(set(range(MAX_RANK + 1)) - set(_TYPICAL_RANKS))):
        yield from (example._replace(is_typical=rank in _TYPICAL_RANKS) for example in _of_rank(rank))
    for family in (_convolutions, _layers, _products, _indexing, _images, _signals, _random, _sparse, _strings):
        yield from family()


def _of_rank(rank: int) -> Iterator[Example]:
    shape = [3, 2, 2, 2, 2, 2][: max(rank - 1, 0)] + [4][:rank]
    x = data(*shape)
    yield from each(_UNARY, x)
    yield from each(f"{_BINARY} {_GRADIENTS}", x, x)
    yield from each("Cast", x, DstT="int32")
    yield from each("Bitcast", x, type="int32")
    yield from each("CheckNumerics", x, message="")
    yield from each("EnsureShape", x, shape=shape)
    yield from each("EnsureShape", x, shape=[None] * rank)
    yield from each("PlaceholderWithDefault", x, shape=[None] * rank)
    yield from each("Bucketize", x, boundaries=[0.0, 1.0])
    yield from each("AddN Pack ShapeN", (x, x))
    yield from each("AddN", (x, x, x))
    yield from each("Select SelectV2 ClipByValue", x, x, x)
    yield from each("ExpandDims", x, 0)
    yield from each("Reshape", x, [-1, 1])
    yield from each("Fill", shape or np.zeros([0]), data())
    yield from each("OneHot", ids(*shape), 3, 1, 0)
    yield from each("GatherV2", weights(5, 3), ids(*shape), 0)
    yield from each("FakeQuantWithMinMaxVars", x, -1, 1)
    yield from each("QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", x, -1, 1, range_given=True)
    if rank:
        yield from _along_axes(shape)


def _along_axes(shape: list[int]) -> Iterator[Example]:
    rank, x, last = len(shape), data(*shape), len(shape) - 1
    yield from each(_BINARY, x, data())
    yield from each(_BINARY, x, data(*shape[:-1], 1))
    yield from each("SelectV2", x, x, data())
    yield from each("SelectV2", data(*shape[:-1], 1), x, x)
    yield from each("Select SelectV2", data(), x, x)
    yield from each("Select", data(shape[0]), x, x)
    yield from each("ClipByValue", x, 0, 3)
    yield from each(_REDUCTIONS, x, [last])
    yield from each(_REDUCTIONS, x, [0], keep_dims=True)
    yield from each("ArgMax ArgMin Cumsum Cumprod CumulativeLogsumexp", x, last)
    yield from each("Softmax LogSoftmax MatrixDiag BiasAddGrad", x)
    yield from each("BiasAdd", x, weights(4))
    yield from each("TopKV2", x, 2)
    yield from each("ConcatV2", (x, x), last)
    yield from each("Split", last, x, num_split=2)
    yield from each("SplitV", x, [1, 3], last, num_split=2)
    yield from each("Unpack", x, num=4, axis=last)
    yield from each("Squeeze", data(*shape[:-1], 1), squeeze_dims=[last])
    yield from each("Transpose ConjugateTranspose", x, list(reversed(range(rank))))
    yield from each("ReverseV2", x, [last])
    yield from each("Roll", x, [1], [last])
    yield from each("Tile", x, [2] * rank)
    yield from each("BroadcastTo", data(*shape[:-1], 1), shape)
    yield from each("Pad", x, [[1, 1]] * rank)
    yield from each("PadV2", x, [[1, 1]] * rank, 1)
    yield from each("MirrorPad", x, [[1, 1]] * rank, mode="REFLECT")
    yield from each("Slice", x, [1] * rank, [1] * rank)
    yield from each("GatherV2", x, ids(2), last)
    yield from each("Gather", x, ids(2))
    yield from each("GatherNd", x, ids(2, 1))
    yield from each("ScatterNd", ids(shape[0], 1), x, shape)
    yield from each("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMax", x, ids(shape[0], 1), x)
    yield from each("SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd", x, ids(shape[0]))
    for kind in ("Sum", "Max", "Min", "Prod"):
        yield from each(f"UnsortedSegment{kind}", x, ids(shape[0]), 2)
    yield from each("XlaDynamicUpdateSlice", x, data(*[1] * rank), [0] * rank)
    yield from each("RandomUniform RandomStandardNormal TruncatedNormal", shape, dtype="float32")
    yield from each("StridedSlice", x, [1], [2], [1])
    yield from each("StridedSlice", x, [1], [2], [1], shrink_axis_mask=1)
    for masks in ({}, {"shrink_axis_mask": 2}, {"new_axis_mask": 2}):
        yield from each("StridedSlice", x, [0, 1], [0, 2], [1, 1], ellipsis_mask=1, **masks)
    for masks in ({}, {"shrink_axis_mask": 1}):
        yield from each("StridedSlice", x, [1, 0], [2, 0], [1, 1], new_axis_mask=2, **masks)
    # Such as `x[:, None]` and `x[:, None, None, :]`, which leave each open size open.
    for count, new_axes in ((2, 0b10), (3, 0b110), (rank + 1, 0b10), (rank + 2, 0b110)):
        whole = {"begin_mask": (1 << count) - 1, "end_mask": (1 << count) - 1, "new_axis_mask": new_axes}
        yield from each("StridedSlice", x, [0] * count, [0] * count, [1] * count, **whole)
    if rank > 1:
        yield from each("GatherV2", x, ids(shape[0], 2), 1, batch_dims=1)
        yield from each("ReverseSequence", x, data(shape[0], fill=1), seq_dim=1)
        yield from each("MatrixBandPart", x, -1, 0)
        yield from each("MatrixBandPart", x, 1, 1)
        yield from each("BatchMatMul BatchMatMulV2", x, x, adj_y=True)
        yield from each("BatchMatMulV2", x, weights(4, 3))
        yield from each("BatchMatMulV2", x, data(*[1] * (rank - 2), 4, 3))
        yield from each("BatchMatMulV3", x, x, adj_x=True, Tout="float32")
        yield from each("RFFT", x, [4])
        yield from each("RFFT2D", x, [2, 4])
        yield from each("MatrixDiagPartV3", x, 0, 0)
        yield from each("MatrixSetDiagV2 MatrixSetDiagV3", x, data(*shape[:-1]), 0)
    yield from each("MatrixDiagV2 MatrixDiagV3", x, 0, -1, -1, 0)


def _convolutions() -> Iterator[Example]:
    image, ones, twos = data(2, 8, 8, 4), [1, 1, 1, 1], [1, 2, 2, 1]
    for padding in ("SAME", "VALID"):
        for window in ({"strides": ones}, {"strides": twos}, {"strides": ones, "dilations": twos}):
            yield from each("Conv2D DepthwiseConv2dNative", image, weights(3, 3, 4, 2), padding=padding, **window)
            yield from each("Conv2D", image, weights(3, 3, 2, 2), padding=padding, **window)
            size = 8 // window["strides"][1]
            gradient, sizes = data(2, size, size, 4), [2, 8, 8, 4]
            yield from each("Conv2DBackpropInput", sizes, weights(1, 1, 4, 4), gradient, padding=padding, **window)
            yield from each("Conv2DBackpropFilter", image, [1, 1, 4, 4], gradient, padding=padding, **window)
            deep = {name: [1, sizes[1], *sizes[1:]] for name, sizes in window.items()}
            yield from each("Conv3D", data(2, 6, 6, 6, 4), weights(2, 2, 2, 4, 2), padding=padding, **deep)
            gradient, kernel = data(2, size, size, size, 4), weights(1, 1, 1, 4, 4)
            yield from each("Conv3DBackpropInputV2", [2, 8, 8, 8, 4], kernel, gradient, padding=padding, **deep)
        for strides in (ones, twos):
            yield from each("MaxPool AvgPool MaxPoolWithArgmax", image, ksize=twos, strides=strides, padding=padding)
        yield from each("MaxPool AvgPool", image, ksize=ones, strides=twos, padding=padding)
        cube = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1], "padding": padding}
        yield from each("MaxPool3D AvgPool3D", data(2, 4, 4, 4, 2), **cube)
        pool = {"ksize": twos, "strides": twos, "padding": padding}
        yield from each("AvgPoolGrad", [2, 8, 8, 4], data(2, 4, 4, 4), **pool)
        yield from each("MaxPoolGrad", image, data(2, 4, 4, 4), data(2, 4, 4, 4), **pool)
        yield from each("MaxPoolV2", image, twos, twos, padding=padding)
    explicit = {"strides": ones, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]}
    yield from each("Conv2D DepthwiseConv2dNative", image, weights(3, 3, 4, 2), **explicit)
    yield from each("MaxPool", image, ksize=twos, **explicit)
    yield from each("MaxPool", image, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID")
    yield from each("Conv3D", data(2, 6, 6, 6, 4), weights(2, 2, 2, 2, 2), strides=[1] * 5, padding="SAME")
    first = {"strides": ones, "padding": "SAME", "data_format": "NCHW"}
    yield from each("Conv2D DepthwiseConv2dNative", image, weights(3, 3, 8, 2), **first)
    yield from each("Conv2DBackpropInput", [2, 8, 8, 4], weights(1, 1, 8, 8), image, **first)
    yield from each("MaxPool AvgPool", image, ksize=[1, 1, 2, 2], **first)
    for rank in (2, 3, 4, 5):
        yield from each("BiasAdd", data(*[2] * rank), weights(2), data_format="NCHW")
    for image in (data(2, 8, 8, 4), weights(2, 8, 8, 4)):
        yield from each("Conv2D DepthwiseConv2dNative", image, data(3, 3, 4, 2), strides=ones, padding="SAME")
    yield from each("Conv3D", data(2, 6, 6, 6, 4), data(2, 2, 2, 4, 2), strides=[1] * 5, padding="SAME")


def _layers() -> Iterator[Example]:
    image, channel = data(2, 4, 4, 4), weights(4)
    for is_training in (False, True):
        for data_format in ("NHWC", "NCHW"):
            mode = {"is_training": is_training, "data_format": data_format}
            yield from each("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", image, *[channel] * 4, **mode)
        mode = {"is_training": is_training, "data_format": "NDHWC"}
        yield from each("FusedBatchNormV3", data(2, 2, 4, 4, 4), *[channel] * 4, **mode)
    yield from each("FusedBatchNormV3", image, data(4), data(4), weights(0), weights(0), data_format="NCHW")
    yield from each("LRN", image)
    yield from each("BatchToSpace", data(4, 2, 2, 2), [[0, 0], [0, 0]], block_size=2)
    yield from each("Conv", image, weights(3, 3, 4, 2), strides=[1] * 4, padding="SAME", T="float32")
    window = {"strides": [1] * 4, "padding": "SAME"}
    yield from each("DepthwiseConv2dNativeBackpropInput", [2, 4, 4, 4], weights(3, 3, 4, 1), image, **window)
    yield from each("FusedBatchNormGradV3", image, image, *[channel] * 4)
    yield from each("SpaceToDepth DepthToSpace", image, block_size=2)
    yield from each("SpaceToBatchND BatchToSpaceND", data(4, 4, 4, 2), [2, 2], [[0, 0], [0, 0]])
    yield from each("SpaceToBatchND BatchToSpaceND", data(4, 4, 2), [2], [[0, 0]])
    yield from each("SpaceToBatchND BatchToSpaceND", data(8, 2, 2, 2, 2), [2, 2, 2], [[0, 0]] * 3)
    yield from each("SoftmaxCrossEntropyWithLogits", data(3, 4), data(3, 4))
    yield from each("SparseSoftmaxCrossEntropyWithLogits", data(3, 4), ids(3))
    yield from each("InTopKV2", data(3, 4), ids(3), 2)
    yield from each("FakeQuantWithMinMaxVarsPerChannel", image, [-1] * 4, [1] * 4)


def _products() -> Iterator[Example]:
    for transposed in ({}, {"transpose_a": True}, {"transpose_b": True}):
        yield from each("MatMul", data(4, 4), weights(4, 4), **transposed)
        yield from each("MatMul", data(4, 4), data(4, 4), **transposed)
    for position, equation in enumerate(_EQUATIONS.split()):
        terms = equation.partition("->")[0].replace("...", "yz").split(",")
        operands = [data(*[2] * len(term)) for term in terms]
        [example] = each("Einsum", tuple(operands), equation=equation)
        yield example._replace(is_typical=position == 0)
        if len(terms) == 2:
            [example] = each("Einsum", (operands[0], weights(*[2] * len(terms[1]))), equation=equation)
            yield example._replace(is_typical=False)


def _indexing() -> Iterator[Example]:
    yield from each("Range", 0, data(), 1)
    yield from each("LinSpace", data(), data(), 3)
    yield from each("Fill", fed([2, 3]), 1)
    yield from each("Unique InvertPermutation", fed([1, 0, 2]))
    yield from each("BroadcastArgs BroadcastGradientArgs", fed([2, 1]), fed([2, 3]))
    yield from each("UniqueV2 UniqueWithCountsV2", data(3), [0])
    yield from each("ToBool", data())
    yield from each("ListDiff", data(3), data(2))
    yield from each("LowerBound UpperBound", data(2, 3), data(2, 2))
    yield from each("Bincount DenseBincount", ids(3), 4, data(3))
    yield from each("DynamicStitch ParallelDynamicStitch", ([0, 2], [1, 3]), (data(2, 3), data(2, 3)))
    yield from each("DynamicPartition", data(3, 2), ids(3), num_partitions=2)
    yield from each("Concat", 0, (data(2, 3), data(2, 3)))
    yield from each("ConcatOffset", 0, (fed([2, 3]), fed([2, 3])))
    yield from each("MatrixSetDiag", data(2, 3, 3), data(2, 3))
    yield from each("MatrixSetDiagV2 MatrixSetDiagV3", data(2, 3, 3), data(2, 2), 1)
    for band in ((1, -1, -1, 0), (0, 3, 4, 0), (0, -1, -1, 1)):
        yield from each("MatrixDiagV2 MatrixDiagV3", data(2, 3), *band)
    yield from each("StridedSliceGrad", [4], [1], [3], [1], data(2))
    yield from each("TensorStridedSliceUpdate", data(4), [1], [3], [1], data(2))
    yield from each("Cumsum", data(2, 3), 1, exclusive=True, reverse=True)
    yield from each("MirrorPad", data(2, 3), [[1, 1]] * 2, mode="SYMMETRIC")
    yield from each("ReverseV2", data(2, 3), [0, 1])
    yield from each("TopKV2", data(2, 3), 2, sorted=False)
    yield from each("Equal NotEqual", data(2, 3), data(2, 3), incompatible_shape_error=False)
    yield from each("Empty", fed([2, 3]), dtype="float32", init=True)


def _images() -> Iterator[Example]:
    image = data(2, 4, 4, 3)
    for mode in ({}, {"half_pixel_centers": True}, {"align_corners": True}):
        yield from each("ResizeBilinear ResizeNearestNeighbor ResizeBicubic", image, [8, 8], **mode)
    boxes, scores = data(3, 4), data(3)
    yield from each("NonMaxSuppressionV2", boxes, scores, 2, 0.5)
    yield from each("NonMaxSuppressionV3 NonMaxSuppressionV4", boxes, scores, 2, 0.5, 0)
    yield from each("NonMaxSuppressionV4", boxes, scores, 2, 0.5, 0, pad_to_max_output_size=True)
    for pads in (False, True):
        yield from each("NonMaxSuppressionV5", boxes, scores, 2, 0.5, 0, 0.5, pad_to_max_output_size=pads)
    yield from each("CropAndResize", image, boxes, ids(3), [2, 2])
    yield from each("RGBToHSV HSVToRGB", image)
    yield from each("AdjustHue AdjustSaturation AdjustContrastv2", image, data())
    yield from each("DrawBoundingBoxesV2", image, data(2, 1, 4), weights(1, 3))
    yield from each("ImageProjectiveTransformV3", image, data(2, 8), [4, 4], 0, interpolation="BILINEAR")
    yield from each("ExtractGlimpseV2", image, [2, 2], data(2, 2))
    yield from each("SampleDistortedBoundingBoxV2", fed([4, 4, 3]), data(1, 1, 4, fill=0), 0.1)


def _signals() -> Iterator[Example]:
    yield from each("RFFT", data(8), [8])
    yield from each("RFFT", data(2, 6), [8])
    yield from each("IRFFT", data(2, 5), [8])
    yield from each("IRFFT2D", data(2, 4, 3), [4, 4])
    yield from each("FFT IFFT FFT2D IFFT2D", data(2, 4, 4))


def _random() -> Iterator[Example]:
    key, counter = fed([1]), fed([1, 2])
    yield from each("RandomUniformInt", [2, 3], 0, 5, Tout="int32")
    yield from each("Multinomial", data(2, 3), 2)
    yield from each("StatelessMultinomial", data(2, 3), 2, counter)
    yield from each("StatelessRandomGetKeyCounter", counter)
    yield from each("StatelessRandomUniformInt", [2, 3], counter, 0, 5)
    yield from each("StatelessShuffle", data(3), key, counter, 1)
    yield from each("StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal", [2, 3], counter)
    for kind in ("RandomUniform", "RandomNormal", "TruncatedNormal", "RandomUniformFullInt"):
        yield from each(f"Stateless{kind}V2", [2, 3], key, counter, 1)
    yield from each("StatelessRandomUniformIntV2", [2, 3], key, counter, 1, 0, 5)


def _sparse() -> Iterator[Example]:
    indices = fed([[0, 0], [1, 1]])
    for validates in (True, False):
        yield from each("SparseToDense", indices, [2, 3], data(2), 0, validate_indices=validates)
    yield from each("SparseToDense", fed([0, 2]), [3], data(), 0)
    yield from each("SparseToDense", fed([[0, 0, 0], [1, 1, 1]]), [2, 3, 2], data(2), 0)
    yield from each("SparseTensorDenseAdd", indices, data(2), [2, 3], data(2, 3))
    yield from each("SparseTensorDenseMatMul", indices, data(2), [2, 3], weights(3, 2))
    yield from each("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", data(3, 2), ids(2), ids(2))


def _strings() -> Iterator[Example]:
    text = data(2)
    yield from each("StringSplitV2", text, " ")
    yield from each("StringToHashBucket StringToHashBucketFast", text, num_buckets=4)
    yield from each("StaticRegexReplace", text, pattern="a", rewrite="b")
    yield from each("StaticRegexFullMatch", text, pattern="a")
    ngrams = {"separator": " ", "ngram_widths": [2], "left_pad": "", "right_pad": "", "pad_width": 0}
    yield from each("StringNGrams", text, fed([0, 2]), preserve_short_sequences=False, **ngrams)
