"""One node, run in both TensorFlow and TF.js."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shapelint.rules.binding import lay_out
from shapelint.targets.tfjs.departures import departures_of
from shapelint.targets.tfjs.features import Features, NodeView, features_of
from shapelint.types import DType, Shape, TensorType, dtypes
from tools.differential.cases import Array, Case, with_defaults
from tools.differential.oracle import Oracle
from tools.record_tfjs import reference
from tools.record_tfjs.node_js import NodeJs, Thrown, narrowed

_TOLERANCE = 2e-3
_COARSE_TOLERANCE = 0.1
"""For floats of 16 bits, which TF.js computes in 32."""


class Outcome(enum.Enum):
    AGREED = enum.auto()
    THREW = enum.auto()
    DIFFERED = enum.auto()


class Trial(NamedTuple):
    case: Case
    features: Features
    departures: frozenset[str]
    outcome: Outcome
    detail: str
    is_empty: bool
    """Its first output has no elements, and so cannot have wrong ones."""


def try_case(case: Case, reads_all: bool, tensorflow: Oracle, tfjs: NodeJs) -> Trial | None:
    """``None`` if TensorFlow refuses the node."""
    arrays = [_array(array, dtype) for array, dtype in zip(case.inputs, case.dtypes)]
    attrs = with_defaults(case.op, case.attrs)
    typed = _by_argument(case, [(dtype.name, array) for dtype, array in zip(case.dtypes, arrays)])
    is_list = {arg.name: arg.number_attr or arg.type_list_attr for arg in case.op.inputs}
    inputs = {name: list(group) if is_list[name] else group[0] for name, group in typed.items()}
    expected = tensorflow.ask(reference.run, case.op.name, {name: _plain(v) for name, v in attrs.items()}, inputs)
    if not expected:
        return None
    read = expected if reads_all else expected[:1]
    try:
        detail = _difference(case, read, tfjs.run(case, arrays, len(read)))
        outcome = Outcome.DIFFERED if detail else Outcome.AGREED
    except Thrown as error:
        outcome, detail = Outcome.THREW, str(error)
    tensors = [TensorType(dtype, Shape.of(shape), value) for (shape, value), dtype in zip(case.inputs, case.dtypes)]
    outputs = tuple(TensorType(dtypes.named(dtype), Shape.of(array.shape)) for dtype, array in expected)
    view = NodeView(case.op, attrs, case.attrs.keys(), _by_argument(case, tensors), outputs, len(read) > 1)
    departures = frozenset(departure.name for departure, is_certain in departures_of(view) if is_certain)
    return Trial(case, features_of(view), departures, outcome, detail, is_empty=expected[0][1].size == 0)


def _by_argument(case: Case, items: Sequence[Any]) -> dict[str, tuple[Any, ...]]:
    spans = lay_out(case.op.inputs, with_defaults(case.op, case.attrs)).spans
    return {name: tuple(items[start:stop]) for name, (start, stop) in spans.items()}


def _array(array: Array, dtype: DType) -> np.ndarray:
    elements = np.array(array.elements, {"string": object, "bool": bool}.get(dtype.kind))
    if dtype.kind == "complex":
        elements = elements + 0.5j * elements[::-1]
    return elements.reshape(array.shape)


def _plain(value: Any) -> Any:
    match value:
        case DType():
            return value.name
        case tuple() | Shape():
            return [_plain(item) for item in value]
    return value


def _difference(case: Case, expected: list[tuple[str, np.ndarray]], actual: list[tuple]) -> str:
    is_coarse = any(dtype.kind == "float" and dtype.bits < 32 for dtype in case.dtypes)
    for (name, array), (dtype, shape, elements) in zip(expected, actual, strict=True):
        if dtype != narrowed(dtypes.named(name)):
            return f"{dtype} for {name}"
        if shape != list(array.shape) or elements.size != array.size:
            return f"shape {shape} with {elements.size} elements for {list(array.shape)}"
        tolerance = _COARSE_TOLERANCE if is_coarse or name.endswith("float16") else _TOLERANCE
        if not case.op.is_stateful and not _are_close(array.ravel(), elements, tolerance):
            return f"{elements[:6]} for {array.ravel()[:6]}"
    return ""


def _are_close(expected: np.ndarray, actual: np.ndarray, tolerance: float) -> bool:
    """Where TensorFlow has no finite number, any will do."""
    if expected.dtype.kind not in "fc":
        return bool(np.array_equal(expected, actual))
    is_finite = np.abs(expected) < np.finfo(np.float32).max
    return bool(np.allclose(actual[is_finite], expected[is_finite], tolerance, tolerance))
