"""Elementary and special functions. Kernels round them differently, so their values are not followed.

Outside its domain each gives a NaN or an infinity, and does not fail.
"""

from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.common.sizes import merge_unless_scalar
from shapelint.ops.floats import functions
from shapelint.ops.math.elementwise import define_binary, define_unary
from shapelint.registry import ALL, Operator, Proof, Trait, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

# Roots, exponentials and logarithms

define_unary("Sqrt", traits=[Operator.SQUARE_ROOT], floats=functions.SQRT)
define_unary("Rsqrt", floats=functions.RSQRT)
define_unary("Exp", traits=[Operator.EXPONENTIAL], floats=functions.EXP)
define_unary("Expm1", floats=functions.EXPM1)
define_unary("Log", traits=[Operator.LOGARITHM], floats=functions.LOG)
define_unary("Log1p", floats=functions.LOG1P)
define_binary("Xlogy", floats=functions.XLOGY)
define_binary("Xlog1py", floats=functions.XLOG1PY)

# Circular and hyperbolic functions

define_unary("Sin", floats=functions.SIN)
define_unary("Cos", floats=functions.COS)
define_unary("Tan", floats=functions.TAN)
define_unary("Asin", floats=functions.ASIN)
define_unary("Acos", floats=functions.ACOS)
define_unary("Atan", floats=functions.ATAN)
define_binary("Atan2", floats=functions.ATAN2)
define_unary("Sinh", floats=functions.SINH)
define_unary("Cosh", floats=functions.COSH)
define_unary("Tanh", floats=functions.TANH)
define_unary("Asinh", floats=functions.ASINH)
define_unary("Acosh", floats=functions.ACOSH)
define_unary("Atanh", floats=functions.ATANH)

# Special functions

define_unary("Erf", floats=functions.ERF)
define_unary("Erfc", floats=functions.ERFC)
define_unary("Erfinv", floats=functions.ERFINV)
define_unary("Ndtri", floats=functions.NDTRI)
define_unary("Lgamma", floats=functions.LGAMMA)
define_unary("Digamma", floats=functions.DIGAMMA)
define_binary("Igamma Igammac", floats=functions.INCOMPLETE_GAMMA)
define_binary("IgammaGradA RandomGammaGrad")
define_binary("Polygamma", floats=functions.POLYGAMMA)
define_binary("Zeta", floats=functions.ZETA)
define_unary("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1")
define_unary("BesselK0 BesselK0e BesselK1 BesselK1e", floats=functions.BESSEL_K)
define_unary("BesselY0 BesselY1", floats=functions.BESSEL_Y)
define_unary("Dawsn FresnelCos FresnelSin")
define_unary("Expint", floats=functions.EXPINT)
define_unary("Spence", floats=functions.SPENCE)


@defines("Betainc", traits=[Trait.ELEMENTWISE], proof=Proof(data=ALL, covers={"T": FLOATS}), floats=functions.BETAINC)
def betainc(c: InferenceContext, a: Input, b: Input, x: Input) -> Shape:
    return merge_unless_scalar(c, [a.shape, b.shape, x.shape], "the shapes of the inputs that have axes")


# The representation of floats

define_unary("IsFinite", traits=[Operator.IS_FINITE, Trait.FINITENESS_TEST], floats=functions.IS_FINITE)
define_unary("IsInf", traits=[Trait.FINITENESS_TEST], floats=functions.IS_INF)
define_unary("IsNan", traits=[Trait.FINITENESS_TEST], floats=functions.IS_NAN)
define_binary("NextAfter")

# Grappler makes this of a chain of functions.
define_unary("_UnaryOpsComposition", proof=None)
