"""Record which inputs XLA wants to know when it compiles, in the file that `shapelint.registry.xla` reads.

TensorFlow's registry names the inputs, but many kernels make do with less than it says. So each input of the
examples below is also compiled with values that only a run can give. Run this on Linux, with the newest TensorFlow.
"""

import ctypes
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from shapelint.registry import catalogue
from shapelint.registry.xla import Need

_MATRIX, _IMAGES = tf.ones([4, 6]), tf.ones([4, 4, 4, 1])
_REDUCTION = {"input": _MATRIX, "axis": [1]}
_WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME"}
_SEGMENTS = {"data": _MATRIX, "segment_ids": [0, 0, 1, 1], "num_segments": 2}
_RANDOM = {"shape": [2, 3], "dtype": tf.float32}
_LIST = {"element_shape": [2], "element_dtype": tf.float32}
_SLICE = {"begin": [1], "end": [3], "strides": [1]}


def _each(ops: list[str], arguments: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return dict.fromkeys(ops, arguments)


EXAMPLES: dict[str, dict[str, Any]] = {
    **_each(["Max", "Mean", "Min", "Prod", "Sum"], _REDUCTION),
    **_each(["All", "Any"], {**_REDUCTION, "input": _MATRIX > 0}),
    **_each(["ArgMax", "ArgMin"], {"input": _MATRIX, "dimension": 1}),
    **_each(["Cumprod", "Cumsum"], {"x": _MATRIX, "axis": 1}),
    **_each(["RandomStandardNormal", "RandomUniform", "TruncatedNormal"], _RANDOM),
    **_each(["ResizeBilinear", "ResizeNearestNeighbor"], {"images": _IMAGES, "size": [2, 2]}),
    **_each([f"UnsortedSegment{kind}" for kind in ("Max", "Min", "Prod", "Sum")], _SEGMENTS),
    "BatchToSpaceND": {"input": _IMAGES, "block_shape": [2, 2], "crops": [[1, 1], [1, 1]]},
    "BroadcastArgs": {"s0": [2, 3], "s1": [2, 3]},
    "BroadcastGradientArgs": {"s0": [2, 3], "s1": [2, 3]},
    "BroadcastTo": {"input": 1.0, "shape": [2, 3]},
    "ConcatV2": {"values": [_MATRIX, _MATRIX], "axis": 1},
    "Conv2DBackpropFilter": {"input": _IMAGES, "filter_sizes": [1, 1, 1, 1], "out_backprop": _IMAGES, **_WINDOW},
    "Conv2DBackpropInput": {"input_sizes": [4, 4, 4, 1], "filter": [[[[1.0]]]], "out_backprop": _IMAGES, **_WINDOW},
    "DenseBincount": {"input": [0, 1], "size": 2, "weights": [1.0, 1.0]},
    "EmptyTensorList": {"max_num_elements": 2, **_LIST},
    "ExpandDims": {"input": _MATRIX, "axis": 1},
    "Fill": {"dims": [2, 3], "value": 1.0},
    "GatherV2": {"params": _MATRIX, "indices": [0], "axis": 1},
    "LinSpace": {"start": 0.0, "stop": 1.0, "num": 3},
    "MirrorPad": {"input": _MATRIX, "paddings": [[1, 1], [1, 1]], "mode": "REFLECT"},
    "Multinomial": {"logits": _MATRIX, "num_samples": 2},
    "OneHot": {"indices": [0], "depth": 2, "on_value": 1.0, "off_value": 0.0},
    "Pad": {"input": _MATRIX, "paddings": [[1, 1], [1, 1]]},
    "PadV2": {"input": _MATRIX, "paddings": [[1, 1], [1, 1]], "constant_values": 1.0},
    "RFFT": {"input": _MATRIX, "fft_length": [6]},
    "RandomUniformInt": {"shape": [2, 3], "minval": 0, "maxval": 2},
    "Range": {"start": 1, "limit": 5, "delta": 1},
    "Reshape": {"tensor": _MATRIX, "shape": [6, 4]},
    "ReverseV2": {"tensor": _MATRIX, "axis": [1]},
    "Roll": {"input": _MATRIX, "shift": [1], "axis": [1]},
    "ScatterNd": {"indices": [[0]], "updates": [1.0], "shape": [3]},
    "Slice": {"input": _MATRIX, "begin": [1, 1], "size": [2, 2]},
    "SpaceToBatchND": {"input": _IMAGES, "block_shape": [2, 2], "paddings": [[1, 1], [1, 1]]},
    "SparseToDense": {"sparse_indices": [0], "output_shape": [3], "sparse_values": [1.0], "default_value": 0.0},
    "Split": {"axis": 1, "value": _MATRIX, "num_split": 2},
    "SplitV": {"value": _MATRIX, "size_splits": [2, 4], "axis": 1, "num_split": 2},
    "StridedSlice": {"input": _MATRIX, **_SLICE},
    "StridedSliceGrad": {"shape": [4], "dy": [1.0, 1.0], **_SLICE},
    "TensorListReserve": {"num_elements": 2, **_LIST},
    "Tile": {"input": _MATRIX, "multiples": [2, 2]},
    "TopKV2": {"input": _MATRIX, "k": 2},
    "Transpose": {"x": _MATRIX, "perm": [1, 0]},
}
"""Valid arguments for ``tf.raw_ops``."""


class _String(ctypes.Structure):
    """A ``std::string`` of libstdc++."""

    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("capacity", ctypes.c_size_t * 2))


class _Entry(ctypes.Structure):
    """One node of the linked list inside a ``std::unordered_set<std::string>``."""

    _fields_ = (("next", ctypes.c_void_p), ("value", _String))


class _Set(ctypes.Structure):
    _fields_ = (("buckets", ctypes.c_void_p), ("bucket_count", ctypes.c_size_t), ("first", ctypes.c_void_p))


_ARG_NAMES = (
    "_ZN10tensorflow13XlaOpRegistry32CompileTimeConstantInputArgNames"
    "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
)
"""``XlaOpRegistry::CompileTimeConstantInputArgNames``, which has no Python binding."""


def declared_constants(op: str) -> Iterator[str]:
    arg_names = ctypes.CDLL(str(Path(tf.sysconfig.get_lib(), "libtensorflow_cc.so.2")))[_ARG_NAMES]
    arg_names.restype = ctypes.POINTER(_Set)
    names = arg_names(ctypes.byref(_String(op.encode(), len(op))))
    address = names.contents.first if names else None
    while address:
        entry = _Entry.from_address(address)
        yield entry.value.data.decode()
        address = entry.next


def _random(value: Any, _: tf.Tensor) -> tf.Tensor:
    return value + tf.random.uniform([], 0, 1, tf.int32)


def _bounded(value: Any, mask: tf.Tensor) -> tf.Tensor:
    """``value`` as a size that depends on data, and that XLA can tell is at most ``value``."""
    return value * tf.shape(tf.where(mask))[0]


def is_refused(op: str, position: int, disguise: Callable[[Any, tf.Tensor], tf.Tensor]) -> bool:
    """Whether XLA asks for a constant when one input of the example is disguised as something else."""
    raw_op = getattr(tf.raw_ops, op)

    def call(mask: tf.Tensor) -> Any:
        arguments = dict(EXAMPLES[op])
        name = list(inspect.signature(raw_op).parameters)[position]
        arguments[name] = disguise(tf.constant(arguments[name]), mask)
        result = raw_op(**arguments)
        return tf.raw_ops.TensorListLength(input_handle=result) if "TensorList" in op else result

    try:
        tf.function(call, jit_compile=True, autograph=False)(tf.constant([True]))
    except tf.errors.OpError as error:
        return f"with op {op} must be a compile-time constant" in error.message
    return False


def need(op: str, position: int) -> Need:
    if op not in EXAMPLES or not is_refused(op, position, _random):
        return Need.PREFERRED
    return Need.VALUE if is_refused(op, position, _bounded) else Need.BOUND


def lines() -> Iterator[str]:
    for op, line in catalogue.lines().items():
        declared = set(declared_constants(op))
        inputs = enumerate(arg.name for arg in catalogue.parse_line(line).inputs)
        if fields := [f"{name} {need(op, position).value}" for position, name in inputs if name in declared]:
            yield "\t".join([op, *fields])


def main() -> None:
    catalogue.write_lines("xla_constants.tsv", lines())


if __name__ == "__main__":
    main()
