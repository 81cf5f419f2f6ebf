"""The experimental reduced instruction set. Most of its ops mean what an ordinary op means, but none broadcasts."""

from functools import partial

from shapelint.ops.array.fill import broadcast_to
from shapelint.ops.array.gather import gather
from shapelint.ops.array.join import concat
from shapelint.ops.array.pad import pad
from shapelint.ops.array.permute import reverse_v2, transpose
from shapelint.ops.array.queries import shape_of
from shapelint.ops.array.reshape import reshape, squeeze
from shapelint.ops.array.scatter import scatter_nd
from shapelint.ops.array.split import slice_
from shapelint.ops.common.patterns import patterned
from shapelint.ops.math.elementwise import same_shapes
from shapelint.ops.math.matmul import matmul
from shapelint.registry import Outputs, opaque, shape_fn
from shapelint.registry.rules import ShapeFunction
from shapelint.rules import InferenceContext, RuleFailure


def _risc(names: str) -> list[str]:
    return [f"Risc{name}" for name in names.split()]


def _unchecked(function: ShapeFunction, c: InferenceContext) -> Outputs:
    """What ``function`` infers, without its errors and constraints."""
    try:
        return function(c)
    except RuleFailure:
        return None
    finally:
        c.constraints = ()


# The importer checks these as it does their ordinary counterparts.
_CHECKED: dict[str, ShapeFunction] = {
    "Add BinaryArithmetic BinaryComparison Div Max Min Mul Pow Rem Sub": same_shapes,
    "Concat": concat,
    "Dot": matmul,
    "Shape": shape_of,
    "Slice": slice_,
}
# The importer takes any inputs for these, and there is no kernel to refuse them.
_UNCHECKED: dict[str, ShapeFunction] = {
    "Broadcast": broadcast_to,
    "Gather": gather,
    "LogicalAnd LogicalOr": same_shapes,
    "Pad": pad,
    "RandomUniform": lambda c: c.shape_from("shape"),
    "Reshape": reshape,
    "Reverse": reverse_v2,
    "Scatter": scatter_nd,
    "Squeeze": squeeze,
    "Transpose": transpose,
}
for _names, _function in _CHECKED.items():
    shape_fn(*_risc(_names))(_function)
for _names, _function in _UNCHECKED.items():
    shape_fn(*_risc(_names))(partial(_unchecked, _function))

patterned({
    " ".join(_risc("Abs Cast Ceil Cos Exp Floor IsFinite Log LogicalNot Neg Sign Unary")): "-> x",
    " ".join(_risc("Cholesky Fft Imag Real Sort")): "-> input",
    "RiscTriangularSolve": "-> rhs",
})  # fmt: skip


# No kernel defines what these give: the windows name no padding, and the others leave the result's rank open.
opaque(*_risc("Bitcast Conv Pool Reduce"))
