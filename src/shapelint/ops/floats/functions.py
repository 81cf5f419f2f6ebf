"""Elementary and special functions, as kernels compute them at the edges of their domains."""

import math
from collections.abc import Callable
from math import inf, nan

from shapelint.ops.floats.pointwise import Pointwise, Row, pointwise
from shapelint.ops.floats.relations import is_overflowing_sum
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types.float_ranges import FloatRange

_POSITIVE = "keep the argument above 0: add an epsilon that {dtype} can hold, such as {epsilon}, or clip by one"
_NOT_NEGATIVE = "keep the argument from going below 0, with tf.maximum or tf.abs"
_INSIDE = (
    "clip the argument to the inside of the domain, by an epsilon that {dtype} can hold beside 1, such as {epsilon}"
)
_STABLE_FORM = "use tf.nn.softplus, tf.reduce_logsumexp or tf.nn.softmax, or subtract the maximum first, or clip"
_NATURAL = (0.0, inf)
_UNIT = (-1.0, 1.0)

# Roots, exponentials and logarithms


def logarithm(x: float) -> float:
    return math.log(x) if x > 0 else -inf if x == 0 else nan


def _log1p(x: float) -> float:
    return math.log1p(x) if x > -1 else logarithm(1 + x)


def _reciprocal_root(x: float) -> float:
    return 1 / math.sqrt(x) if x > 0 else math.copysign(inf, x) if x == 0 else nan


def _undoes_overflow(row: Row, result: float | None) -> bool:
    """Whether the operand has overflowed, in which case the exact logarithm would have been finite."""
    return any(each and each.faults for each in row)


_LOG = Pointwise(logarithm, turns=(), cure=_POSITIVE)
_LOG_OF_SUM = Pointwise(logarithm, turns=(), cure=_POSITIVE, is_ordinary=_undoes_overflow)


def _log(node: FloatNode) -> FloatRange:
    """Overflow is a fault in ``log(1 + exp(x))`` and ``log(sum(exp(x)))``, which are meant for large ``x``."""
    return (_LOG_OF_SUM if is_overflowing_sum(node, 0) else _LOG).apply(node)


def _logarithm_times(log: Callable[[float], float]) -> FloatRule:
    return pointwise(lambda x, y: 0.0 if x == 0 else x * log(y), sees_nan=True, cure=_POSITIVE, culprit=1)


SQRT = pointwise(lambda x: math.sqrt(x) if x >= 0 else nan, turns=(), within=_NATURAL, cure=_NOT_NEGATIVE)
RSQRT = pointwise(_reciprocal_root, turns=(), cure=_POSITIVE)
EXP = pointwise(math.exp, turns=(), within=_NATURAL, cure=_STABLE_FORM, grows=True)
EXPM1 = pointwise(math.expm1, turns=(), within=(-1.0, inf), cure=_STABLE_FORM, grows=True)
LOG = _LOG.rule(_log)
LOG1P = pointwise(_log1p, turns=(-1.0,), cure=_INSIDE, is_ordinary=_undoes_overflow)
XLOGY = _logarithm_times(logarithm)
XLOG1PY = _logarithm_times(_log1p)

# Circular and hyperbolic functions


def _periodic(function: Callable[[float], float]) -> Callable[[float], float]:
    return lambda x: function(x) if math.isfinite(x) else nan


def _on_unit_interval(function: Callable[[float], float]) -> FloatRule:
    return pointwise(lambda x: function(x) if abs(x) <= 1 else nan, turns=_UNIT, cure=_INSIDE)


def _sinh(x: float) -> float:
    return math.sinh(x) if abs(x) < 710 else math.copysign(inf, x)


SIN = pointwise(_periodic(math.sin), within=_UNIT)
COS = pointwise(_periodic(math.cos), within=_UNIT)
TAN = pointwise(_periodic(math.tan))
ASIN = _on_unit_interval(math.asin)
ACOS = _on_unit_interval(math.acos)
ATAN = pointwise(math.atan, turns=())
ATAN2 = pointwise(math.atan2, within=(-3.2, 3.2))
SINH = pointwise(_sinh, turns=(), cure=_STABLE_FORM, grows=True)
COSH = pointwise(math.cosh, turns=(), cure=_STABLE_FORM, grows=True)
TANH = pointwise(math.tanh, turns=(), within=_UNIT, levels=_UNIT)
ASINH = pointwise(math.asinh, turns=())
ACOSH = pointwise(lambda x: math.acosh(x) if x >= 1 else nan, turns=(1.0,), cure=_INSIDE)
ATANH = _on_unit_interval(lambda x: math.atanh(x) if abs(x) < 1 else x * inf)

# Special functions. Of most, only the poles and the domain are stated. Kernels differ on which bad value they give.


def _with_poles_at(low: float, high: float) -> FloatRule:
    return pointwise(
        lambda x: None if low < x < high else -inf if x == low else inf if x == high else nan, cure=_INSIDE
    )


def _for_positive(at_zero: float | None) -> FloatRule:
    return pointwise(lambda x: None if x > 0 else at_zero if x == 0 else nan, cure=_POSITIVE)


def _is_pole_of_gamma(x: float) -> bool:
    return x <= 0 and x.is_integer()


ERF = pointwise(math.erf, turns=(), within=_UNIT, levels=_UNIT)
ERFC = pointwise(math.erfc, within=(0.0, 2.0))
ERFINV = _with_poles_at(-1, 1)
NDTRI = _with_poles_at(0, 1)
LGAMMA = pointwise(lambda x: inf if _is_pole_of_gamma(x) else math.lgamma(x), cure=_POSITIVE)
DIGAMMA = pointwise(lambda x: (nan if x else -inf) if _is_pole_of_gamma(x) else None, cure=_POSITIVE)
INCOMPLETE_GAMMA = pointwise(lambda a, x: nan if x < 0 or (a <= 0 and x > 0) else None, cure=_POSITIVE)
POLYGAMMA = pointwise(lambda n, x: inf if n == 1 and _is_pole_of_gamma(x) else None, cure=_POSITIVE, culprit=1)
ZETA = pointwise(lambda x, q: nan if x < 1 else inf if x == 1 else None, cure="keep the first argument above 1")
BETAINC = pointwise(lambda a, b, x: nan if a < 0 or b < 0 or not 0 <= x <= 1 else None, cure=_POSITIVE)
BESSEL_K = _for_positive(inf)
BESSEL_Y = EXPINT = _for_positive(-inf)
SPENCE = _for_positive(None)

# The representation of floats

IS_FINITE = pointwise(math.isfinite, within=(0.0, 1.0), sees_nan=True)
IS_INF = pointwise(math.isinf, within=(0.0, 1.0), sees_nan=True)
IS_NAN = pointwise(math.isnan, within=(0.0, 1.0), sees_nan=True)
