"""Elementary and special functions. Kernels round them differently, so their values are not followed.

Outside its domain each gives a NaN or an infinity, and does not fail.
"""

from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.common.sizes import merge_unless_scalar
from shapelint.ops.math.elementwise import define_binary, define_unary
from shapelint.registry import ALL, Operator, Proof, Trait, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

# Roots, exponentials and logarithms

define_unary("Sqrt", traits=[Operator.SQUARE_ROOT])
define_unary("Rsqrt")
define_unary("Exp Expm1")
define_unary("Log", traits=[Operator.LOGARITHM])
define_unary("Log1p")
define_binary("Xlogy Xlog1py")

# Circular and hyperbolic functions

define_unary("Sin Cos Tan Asin Acos Atan")
define_binary("Atan2")
define_unary("Sinh Cosh Tanh Asinh Acosh Atanh")

# Special functions

define_unary("Erf Erfc Erfinv Ndtri")
define_unary("Lgamma Digamma")
define_binary("Igamma Igammac IgammaGradA RandomGammaGrad Polygamma Zeta")
define_unary("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1")
define_unary("BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1")
define_unary("Dawsn Expint FresnelCos FresnelSin Spence")


@defines("Betainc", traits=[Trait.ELEMENTWISE], proof=Proof(data=ALL, covers={"T": FLOATS}))
def betainc(c: InferenceContext, a: Input, b: Input, x: Input) -> Shape:
    return merge_unless_scalar(c, [a.shape, b.shape, x.shape], "the shapes of the inputs that have axes")


# The representation of floats

define_unary("IsFinite IsInf IsNan", traits=[Trait.FINITENESS_TEST])
define_binary("NextAfter")

# Grappler makes this of a chain of functions.
define_unary("_UnaryOpsComposition", proof=None)
