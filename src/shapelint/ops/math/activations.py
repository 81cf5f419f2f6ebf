"""Activation functions, and the ops that give the gradients of functions of one operand."""

from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import FLOATS, NUMBERS
from shapelint.ops.common.kernel_limits import rank_at_most
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.floats import activations
from shapelint.ops.math.elementwise import ELEMENTWISE, define_unary, on_any_data, same_shapes
from shapelint.ops.math.extremes import greater_of, range_to_limit
from shapelint.ops.math.folding import Computation, never
from shapelint.registry import (
    ALL,
    Operator,
    Outputs,
    Proof,
    Ranges,
    Results,
    Storage,
    any_value,
    define,
    defines,
    derived,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import Attained, Shape, ValueRange, eq, maximum

_MAX_GRADIENT_RANK = 8


def _rectified_range(c: InferenceContext, results: Results, features: Input) -> Ranges:
    return greater_of(range_to_limit(features), ValueRange.between(0, 0, Attained.ALWAYS), meet=True)


_LEAKY: dict[str, Coverage] = {"T": FLOATS, "alpha": any_value}

define_unary(
    "Relu",
    Computation(on_integers=lambda x: maximum(x, 0), may_wrap=never),
    ranges=_rectified_range,
    floats=activations.RELU,
)
define_unary("Relu6", floats=activations.RELU6)
define_unary("LeakyRelu", proof=on_any_data(_LEAKY), floats=activations.LEAKY_RELU)
define_unary("Elu", floats=activations.ELU)
define_unary("Selu", floats=activations.SELU)
define_unary("Sigmoid", traits=[Operator.LOGISTIC], floats=activations.SIGMOID)
define_unary("Softplus", floats=activations.SOFTPLUS)
define_unary("Softsign", floats=activations.SOFTSIGN)

# Gradients


define(
    "EluGrad SeluGrad SoftplusGrad SoftsignGrad",
    same_shapes,
    traits=ELEMENTWISE,
    proof=Proof(data=ALL, covers={"T": NUMBERS}, check=rank_at_most(_MAX_GRADIENT_RANK)),
    floats=activations.SLOPED_GRADIENT,
)
define(
    "Relu6Grad",
    same_shapes,
    traits=ELEMENTWISE,
    proof=Proof(data=ALL, covers={"T": NUMBERS}, check=rank_at_most(_MAX_GRADIENT_RANK)),
    floats=activations.RELU6_GRADIENT,
)
define(
    "ReluGrad",
    same_shapes,
    traits=ELEMENTWISE,
    proof=Proof(data=ALL, covers={"T": NUMBERS}, check=rank_at_most(_MAX_GRADIENT_RANK)),
    floats=activations.RELU_GRADIENT,
)
define(
    "LeakyReluGrad",
    same_shapes,
    traits=ELEMENTWISE,
    proof=Proof(data=ALL, covers=_LEAKY, check=rank_at_most(_MAX_GRADIENT_RANK)),
    floats=activations.SLOPED_GRADIENT,
)


def gradient_from_output(c: InferenceContext, y: Input, dy: Input) -> Shape:
    """These kernels see their inputs as flat."""
    if y.shape != dy.shape:
        message = "inputs 'y' and 'dy' must have equally many elements, but have shapes {} and {}"
        c.require(eq(y.shape.size, dy.shape.size), message, y.shape, dy.shape, code=Code.SHAPE_MISMATCH)
    return y.shape


_define_from_output = partial(
    define, shape=gradient_from_output, traits=[Storage.IN_PLACE], proof=Proof(data=ALL, covers={"T": NUMBERS})
)
_define_from_output("InvGrad ReciprocalGrad", floats=activations.RECIPROCAL_GRADIENT)
_define_from_output("RsqrtGrad", floats=activations.RSQRT_GRADIENT)
_define_from_output("SigmoidGrad", floats=activations.SIGMOID_GRADIENT)
_define_from_output("SqrtGrad", floats=activations.SQRT_GRADIENT)
_define_from_output("TanhGrad", floats=activations.TANH_GRADIENT)


# oneDNN's forms

define_unary("_MklFusedMish _MklSwish", proof=None)


@defines("_MklElu _MklLeakyRelu _MklRelu _MklRelu6 _MklTanh")
def activation_with_layout(c: InferenceContext, features: Input) -> Outputs:
    return with_workspace_outputs(c, features.shape)


@defines("_MklEluGrad _MklLeakyReluGrad _MklRelu6Grad _MklReluGrad _MklTanhGrad")
def gradient_with_layout(c: InferenceContext, shape: Shape = derived(same_shapes)) -> Outputs:
    return with_workspace_outputs(c, shape)
