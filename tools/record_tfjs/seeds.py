"""The nodes that the search for an op starts from, where chance would seldom find one that TensorFlow takes."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shapelint import Registry
from shapelint.registry import OpDef
from shapelint.types import Shape, TensorType, dtypes
from shapelint.types.dtypes import FLOAT32
from tools.differential import recording
from tools.differential.corpus import Template

_ANSWERS = Path(__file__).resolve().parents[2] / "tests" / "tools" / "answers.jsonl"
_SEEDS: defaultdict[str, list[Template]] = defaultdict(list)


def templates(op: OpDef) -> list[Template]:
    """Those below, or else the recorded nodes of the ops with the same shape function."""
    if op.name in _SEEDS:
        return _SEEDS[op.name]
    definition = Registry().definition(op.name)
    return _recorded()[definition.shape] if definition else []


@cache
def _recorded() -> dict[Any, list[Template]]:
    found, registry = defaultdict(list), Registry()
    for case, outputs in map(recording.decode, _ANSWERS.read_text().splitlines()):
        if outputs is not None:
            inputs = [TensorType(None, Shape.of(shape), elements) for shape, elements in case.inputs]
            found[registry.definition(case.op.name).shape].append(Template(case.attrs, inputs))
    return found


def _seed(ops: str, *inputs: Any, **attrs: Any) -> None:
    """An input is a shape as a tuple, or else its elements."""
    for op in ops.split():
        _SEEDS[op].append(Template(attrs, [_tensor(given) for given in inputs]))


def _tensor(given: Any) -> TensorType:
    if isinstance(given, tuple):
        return TensorType(None, Shape.of(given))
    return TensorType(None, Shape.of(np.shape(given)), tuple(np.ravel(given).tolist()))


def _windows(last: tuple[int, ...], first: tuple[int, ...]):
    """An image's shape and the attrs of a window over it, for each layout, padding and stride."""
    axes = len(last) - 2
    layouts = ("NHWC", "NCHW") if axes == 2 else ("NDHWC", "NCDHW")
    for padding in ("SAME", "VALID"):
        for stride in (1, 2):
            yield last, {"padding": padding, "strides": (1, *[stride] * axes, 1), "data_format": layouts[0]}
        yield first, {"padding": padding, "strides": (1, 1, *[stride] * axes), "data_format": layouts[1]}


def _convolutions() -> None:
    epilogues = [
        ("BiasAdd",),
        *(("BiasAdd", each) for each in ("Relu", "Relu6", "Elu", "LeakyRelu", "Sigmoid", "Tanh")),
    ]
    epilogues = [(steps, 1) for steps in epilogues] + [(("BiasAdd", "Prelu"), 2), (("NoOp", "Prelu"), 1)]
    epilogues += [(("NoOp", "Relu"), 0), (("NoOp", "Relu6"), 0)]
    explicit = {"padding": "EXPLICIT", "explicit_paddings": (0, 0, 1, 2, 0, 1, 0, 0), "strides": (1, 1, 1, 1)}
    for image, window in (*_windows((2, 7, 6, 4), (2, 4, 7, 6)), ((2, 7, 6, 4), explicit)):
        is_first = window.get("data_format") == "NCHW"
        dilated = {"dilations": (1, 1, 2, 2) if is_first else (1, 2, 2, 1)}
        _seed("AvgPool MaxPool", image, ksize=(1, 1, 3, 3) if is_first else (1, 3, 3, 1), **window)
        _seed("MaxPoolWithArgmax", image, ksize=(1, 3, 3, 1), **window)
        for attrs in (window, window | dilated):
            _seed("Conv2D", image, (3, 3, 2, 8), **attrs)
            _seed("Conv2D Conv2D Conv2D DepthwiseConv2dNative", image, (3, 2, 4, 8), **attrs)
            for steps, count in epilogues:
                fused = {"fused_ops": steps, "num_args": count, "TArgs": (FLOAT32,) * count, "T": FLOAT32, **attrs}
                _seed("_FusedConv2D", image, (3, 2, 4, 8), *[(8,)] * count, **fused)
                _seed("FusedDepthwiseConv2dNative", image, (3, 2, 4, 2), *[(8,)] * count, **fused)
            _seed(
                "_FusedConv2D",
                image,
                (3, 2, 2, 8),
                (8,),
                **fused | {"fused_ops": ("BiasAdd",), "num_args": 1, "TArgs": (FLOAT32,)},
            )
            for sizes in ((7, 6), (4, 3), (5, 4), (3, 2), (2, 1)):
                gradient = (2, 5, *sizes) if is_first else (2, *sizes, 5)
                _seed("Conv2DBackpropInput", list(image), (3, 3, 4, 5), gradient, **attrs)
    _seed("MaxPool AvgPool", (2, 5, 5, 4), ksize=(1, 1, 1, 2), strides=(1, 1, 1, 2), padding="VALID")
    for image, window in _windows((2, 5, 6, 5, 4), (2, 4, 5, 6, 5)):
        is_first = window["data_format"] == "NCDHW"
        _seed("AvgPool3D MaxPool3D", image, ksize=(1, 1, 2, 2, 3) if is_first else (1, 2, 2, 3, 1), **window)
        _seed("Conv3D", image, (2, 2, 3, 4, 2), **window)
        _seed("Conv3D", image, (2, 2, 3, 2, 2), **window)
    for steps, count in epilogues:
        _seed("_FusedMatMul", (3, 3), (3, 4), *[(4,)] * count, fused_ops=steps, num_args=count, T=FLOAT32)
        _seed("_FusedMatMul", (2, 3), (3, 3), *[(3,)] * count, fused_ops=steps, num_args=count, T=FLOAT32)
    for layout in ("NHWC", "NCHW"):
        for channels in ((2, 3, 4, 3), (2, 5, 4, 3)):
            vectors = [(channels[layout.index("C")],)] * 4
            _seed("BiasAdd", channels, vectors[0], data_format=layout)
            _seed(
                "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
                channels,
                *vectors,
                data_format=layout,
                is_training=False,
            )
        _seed("BiasAdd", (2, 3), (3,), data_format=layout)


def _products() -> None:
    sizes = dict(zip("abcde.", (2, 3, 4, 5, 2, 3)))
    equations = """ab,bc->ac abc,cd->abd abc,cde->abde abcd,cde->abe abcd,aecd->aceb abcd,adbe->acbe ab->ba ab->a abc->
        a,a-> a,b->ab ab,ab->ab ab,cd->ac abc,abd->dc abc,dbc->a ,a->a ...a,ab->...b ...ab->...ba
        aa->a aa-> aab,bc->ac a->aa"""
    for equation in equations.split():
        operands = equation.partition("->")[0].replace("...", ".").split(",")
        shapes = [tuple(sizes[label] for label in operand) for operand in operands]
        _seed("Einsum", *shapes, equation=equation, N=len(shapes))
    for left, right in (((), ()), ((2,), (2,)), ((2, 4), (2, 4)), ((2, 4), (4,)), ((2, 1), (1, 4)), ((4,), ())):
        _seed("BatchMatMul BatchMatMulV2", (*left, 3, 3), (*right, 3, 5))
        _seed("BatchMatMul BatchMatMulV2", (*left, 5, 3), (*right, 3, 3))
    _seed("MatMul", (3, 3), (3, 5))
    _seed("MatMul", (5, 3), (3, 3))


def _arrays() -> None:
    for rank in range(1, 6):
        shape = (2, 3, 4, 5, 2)[:rank]
        ones, zeros, axes = [1] * rank, [0] * rank, list(range(rank))
        _seed("Select SelectV2", shape, shape, shape)
        _seed("Select", shape[:1], shape, shape)
        _seed("Select", (3,), (3, *shape, 3), (3, *shape, 3))
        _seed("SelectV2", shape[-1:], shape, ())
        _seed("Prelu", shape, shape[1:])
        _seed("Transpose", shape, [*axes[1:], 0])
        _seed("Pad MirrorPad", shape, [[1, 0], *[[0, 1]] * (rank - 1)])
        _seed("PadV2", shape, [[1, 2]] * rank, ())
        _seed("Tile", shape, [2, *ones[1:]])
        _seed("Slice", shape, ones, [-1, *ones[1:]])
        _seed("Reshape", shape, [-1, 2])
        _seed("Reshape", shape, list(shape[::-1]))
        _seed("BroadcastTo", shape[1:], list(shape))
        _seed("Fill", list(shape), ())
        _seed("EnsureShape", shape, shape=Shape.of(shape))
        _seed("PlaceholderWithDefault", shape, shape=Shape.of(shape))
        _seed("StridedSlice", shape, zeros, list(shape), ones)
        _seed("StridedSlice", shape, [0], [1], [1], shrink_axis_mask=1)
        _seed("StridedSlice", shape, [0, 0], [0, 0], [1, -1], ellipsis_mask=1, begin_mask=2, end_mask=2)
        _seed("StridedSlice", shape, [0, -1], [0, 0], [1, 1], begin_mask=1, end_mask=1, shrink_axis_mask=2)
        _seed("StridedSlice", shape, [0, 0], [0, 0], [1, 1], begin_mask=1, end_mask=1, new_axis_mask=2)
        _seed("StridedSlice", shape, [2], [0], [1])
        _seed("GatherNd", shape, [zeros, ones])
        _seed("GatherNd", shape, [[[0], [1]]])
        _seed("ScatterNd", [[1], [0]], shape, list(shape))
        _seed("TensorScatterUpdate", shape, [[1], [0]], shape)
        _seed("RFFT", (*shape[1:], 8), [8], Treal=FLOAT32, Tcomplex=dtypes.COMPLEX64)
        _seed("RFFT", (*shape[1:], 6), [8], Treal=FLOAT32, Tcomplex=dtypes.COMPLEX64)
        _seed("IRFFT", (*shape[1:], 5), [8], Treal=FLOAT32, Tcomplex=dtypes.COMPLEX64)
        _seed("IRFFT", (*shape[1:], 4), [8], Treal=FLOAT32, Tcomplex=dtypes.COMPLEX64)
        _seed("IdentityN", shape, shape[1:], T=(FLOAT32, dtypes.INT32))
        _seed("TopKV2", shape, 2)
        _seed("Squeeze", (1, *shape[1:], 1))
        _seed("Squeeze", (2, 1, 1, *shape[2:]), squeeze_dims=(1, 2))
        for axis in (0, rank - 1, -1, -rank):
            _seed("Sum Mean Max Min Prod All Any EuclideanNorm ReverseV2", shape, [axis])
            _seed("Sum Mean Max Min Prod All Any ArgMax ArgMin Cumsum Cumprod ExpandDims", shape, axis)
            _seed("Sum Mean Max Min Prod All Any EuclideanNorm ReverseV2", shape, axes[axis:])
            _seed("ConcatV2", shape, shape, axis, N=2)
            _seed("Concat", axis, shape, shape, N=2)
            _seed("Pack", shape[1:], shape[1:], N=2, axis=axis)
            _seed("Pack", shape[1:], N=1, axis=axis)
            _seed("Unpack", shape, num=shape[axis], axis=axis)
            _seed("Split", axis, shape, num_split=shape[axis])
            _seed("SplitV", shape, [1, shape[axis] - 1], axis, num_split=2)
            _seed("SplitV", shape, [1, -1], axis, num_split=2)
            _seed("SplitV", shape, [-1, 1], axis, num_split=2)
            _seed("GatherV2", shape, [[1, 0], [0, 1]], axis, batch_dims=int(axis > 0))
            _seed("GatherV2", shape, 1, axis)
            _seed("OneHot", shape[1:], 3, 1, 0, axis=axis)
            _seed("Squeeze", (1, *shape[1:-1], 1)[:rank], squeeze_dims=(axis,))
    for target in ("int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64", "bfloat16", "float32"):
        for source in ("float32", "int32", "bool"):
            _seed("Cast", (2, 3), SrcT=dtypes.named(source), DstT=dtypes.named(target))
    _seed("Range", 0, 7, 1)
    _seed("Range", 5, -2, -2)
    _seed("ResizeBilinear ResizeNearestNeighbor", (2, 3, 4, 2), [6, 8])
    _seed("ResizeBilinear ResizeNearestNeighbor", (1, 6, 5, 3), [4, 3], half_pixel_centers=True)


_convolutions()
_products()
_arrays()
