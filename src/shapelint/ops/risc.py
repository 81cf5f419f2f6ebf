"""The experimental reduced instruction set. Most of its ops mean what an ordinary op means, but none broadcasts."""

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
from shapelint.registry import opaque, shape_fn
from shapelint.registry.rules import ShapeFunction


def _risc(names: str) -> list[str]:
    return [f"Risc{name}" for name in names.split()]


_LIKE: dict[str, ShapeFunction] = {
    "Add BinaryArithmetic BinaryComparison Div LogicalAnd LogicalOr Max Min Mul Pow Rem Sub": same_shapes,
    "Broadcast": broadcast_to,
    "Concat": concat,
    "Dot": matmul,
    "Gather": gather,
    "Pad": pad,
    "Reshape": reshape,
    "Reverse": reverse_v2,
    "Scatter": scatter_nd,
    "Shape": shape_of,
    "Slice": slice_,
    "Squeeze": squeeze,
    "Transpose": transpose,
}
for _names, _function in _LIKE.items():
    shape_fn(*_risc(_names))(_function)

patterned({
    " ".join(_risc("Abs Cast Ceil Cos Exp Floor IsFinite Log LogicalNot Neg Sign Unary")): "-> x",
    " ".join(_risc("Cholesky Fft Imag Real Sort")): "-> input",
    "RiscTriangularSolve": "-> rhs",
})  # fmt: skip

shape_fn("RiscRandomUniform")(lambda c: c.shape_from("shape"))

# No kernel defines what these give: the windows name no padding, and the others leave the result's rank open.
opaque(*_risc("Bitcast Conv Pool Reduce"))
