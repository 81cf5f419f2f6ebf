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
from shapelint.ops.common.costs import unseen_code
from shapelint.ops.math.elementwise import same_shapes
from shapelint.ops.math.matmul import matmul
from shapelint.registry import Outputs, define
from shapelint.registry.parameters import Rule
from shapelint.rules import InferenceContext, RuleFailure
from shapelint.rules.arguments import apply_rule
from shapelint.types import Shape


def _risc(names: str) -> list[str]:
    return [f"Risc{name}" for name in names.split()]


def _unchecked(rule: Rule, c: InferenceContext) -> Outputs:
    """What ``rule`` infers, without its errors and constraints."""
    try:
        outputs: Outputs = apply_rule(rule, c, {})
    except RuleFailure:
        outputs = None
    c.constraints = ()
    return outputs


# The importer checks these as it does their ordinary counterparts.
_CHECKED: dict[str, Rule] = {
    "Add BinaryArithmetic BinaryComparison Div Max Min Mul Pow Rem Sub": same_shapes,
    "Concat": concat,
    "Shape": shape_of,
    "Slice": slice_,
}
# The importer takes any inputs for these, and there is no kernel to refuse them.
_UNCHECKED: dict[str, Rule] = {
    "Broadcast": broadcast_to,
    "Gather": gather,
    "LogicalAnd LogicalOr": same_shapes,
    "Pad": pad,
    "RandomUniform": lambda c, shape: shape.as_shape(),
    "Reshape": reshape,
    "Reverse": reverse_v2,
    "Scatter": scatter_nd,
    "Squeeze": squeeze,
    "Transpose": transpose,
}
for _names, _rule in _CHECKED.items():
    define(_risc(_names), _rule)
for _names, _rule in _UNCHECKED.items():
    define(_risc(_names), partial(_unchecked, _rule))

define(_risc("Abs Cast Ceil Cos Exp Floor IsFinite Log LogicalNot Neg Sign Unary"), lambda c, x: x.shape)
define(_risc("Cholesky Fft Imag Real Sort"), lambda c, operand, /: operand.shape)
define("RiscTriangularSolve", lambda c, rhs: rhs.shape)

# No kernel defines what these give: the windows name no padding, and the others leave the result's rank open.
define(_risc("Bitcast Pool Reduce"), None)
define("RiscDot", matmul, cost=lambda c, results, a, transpose_a: results[0].shape + Shape(a.shape[not transpose_a]))
define("RiscConv", None, cost=unseen_code)
