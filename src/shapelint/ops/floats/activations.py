"""Activation functions, softmax and its losses, and the ops that give gradients."""

import math
from collections.abc import Callable, Iterator
from math import inf, nan

from shapelint.ops.floats.arithmetic import quotient
from shapelint.ops.floats.moves import carried, spread_faults
from shapelint.ops.floats.pointwise import Pointwise, pointwise
from shapelint.ops.floats.relations import below_greatest
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import ALL_AXES, LAST_AXIS, Cause, Fault, FloatOrigin, FloatRange, Witness

_NATURAL = (0.0, inf)
_SELU_SCALE, _SELU_LIMIT = 1.0507009873554805, 1.7580993408473768
_FROM_SIGMOID = "use tf.math.log_sigmoid, or give the loss the logits"
_FROM_SOFTMAX = "use tf.nn.log_softmax, or give the loss the logits"
_ALL_MASKED = "a whole row may be masked: mask with a finite number that leaves room in {dtype}, such as -1e4"
_ROOT_AT_ZERO = "a root has no gradient at 0: add an epsilon that {dtype} can hold under it, such as {epsilon}"


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x)) if x > -700 else 0.0


def _leaky(node: FloatNode) -> FloatRange:
    return _LEAKY.over(node, node.operands[0], FloatRange.exactly(node.attrs["alpha"]))


_LEAKY = Pointwise(lambda x, alpha: x if x > 0 else alpha * x, turns=())

RELU = pointwise(lambda x: max(x, 0.0), turns=(), is_exact=True, levels=(0.0,))
RELU6 = pointwise(lambda x: min(max(x, 0.0), 6.0), turns=(), is_exact=True, levels=(0.0, 6.0))
LEAKY_RELU = FloatRule(_leaky)
ELU = pointwise(lambda x: x if x > 0 else math.expm1(x), within=(-1.0, inf))
SELU = pointwise(lambda x: _SELU_SCALE * x if x > 0 else _SELU_LIMIT * math.expm1(x), within=(-1.8, inf))
SIGMOID = pointwise(_sigmoid, turns=(), within=(0.0, 1.0), levels=(0.0, 1.0), level_cure=_FROM_SIGMOID)
SOFTPLUS = pointwise(lambda x: max(x, 0) + math.log1p(math.exp(-abs(x))), turns=(), within=_NATURAL)
SOFTSIGN = pointwise(lambda x: x / (1 + abs(x)), within=(-1.0, 1.0))

# Softmax


def _bad_rows(node: FloatNode) -> Iterator[Witness]:
    """A row gives NaNs if it has a NaN or +inf, or nothing but -inf."""
    for each in node.operands[0].witnesses:
        if each.is_finite or each.value is None or (each.value == -inf and each.varies_along & LAST_AXIS):
            continue
        if each.faults or math.isnan(each.value):
            yield each._replace(value=nan)
        elif each.cause is Cause.ORDINARY:
            yield each._replace(value=nan, faults=frozenset([Fault((each.value,), nan, each.origin, _ALL_MASKED)]))


def _masked(logits: FloatRange) -> list[Witness]:
    """The logits that are -inf, in a row where others are not."""
    return [each for each in logits.witnesses if each.value == -inf and each.varies_along & LAST_AXIS]


def _softmax(node: FloatNode) -> FloatRange:
    """A logit far below another gives 0, and one far above the others gives 1."""
    (logits,), form = node.operands, FORMATS.get(node.dtype)
    finite = [each for each in logits.witnesses if each.is_finite and each.scenario]
    found = []
    if form and node.result.shape[-1:] != (1,):
        values = [each.candidates[0] for each in finite]
        found = [(each, 0.0) for each in _masked(logits)]
        found += [(w, 0.0) for w, x in zip(finite, values) if form.rounded(math.exp(x - max(values))) == 0]
        found += [(w, 1.0) for w, x in zip(finite, values) if x == max(values) and x - min(values) > 50]
    origin = FloatOrigin(node.op, _FROM_SOFTMAX)
    witnesses = (Witness(value, each.scenario, ALL_AXES, origin=origin) for each, value in found)
    return FloatRange(0.0, 1.0).reaching(witnesses).spoilt_by(_bad_rows(node))


def _log_softmax(node: FloatNode) -> FloatRange:
    (logits,) = node.operands
    shifted = below_greatest(logits, node)
    far_below = (each for each in shifted.witnesses if each.candidates[0] < -50)
    kept = (each._replace(cause=max(each.cause, Cause.OUTLIER)) for each in far_below)
    return shifted.reaching([*kept, *_masked(logits)]).spoilt_by(_bad_rows(node))


SOFTMAX = FloatRule(_softmax)
LOG_SOFTMAX = FloatRule(_log_softmax)
CROSS_ENTROPY = FloatRule(lambda node: FloatRange().spoilt_by(spread_faults(_bad_rows(node))))

# Gradients


def _gated(is_open: Callable[[float], bool]) -> FloatRule:
    """The rule of a gradient whose kernel multiplies by 0 or 1. A factor of 0 does not remove a NaN or an infinity."""
    return pointwise(lambda dy, x: dy * is_open(x), sees_nan=True)


def _scaled(factor: Callable[[float], float]) -> FloatRule:
    return pointwise(lambda y, dy: dy * factor(y))


def _unless_unused(gradient: Callable[[float, float], float], cure: str = "") -> FloatRule:
    """These kernels give 0 for a gradient of 0, whatever the output was."""
    return pointwise(lambda y, dy: 0.0 if dy == 0 else gradient(y, dy), sees_nan=True, cure=cure)


def _sloped(node: FloatNode) -> FloatRange:
    """The rule of an activation's gradient with a finite slope: 0 stays 0, and a bad value stays bad."""
    zeros = (each for each in node.operands[0].witnesses if each.value == 0)
    return FloatRange().reaching(zeros).spoilt_by(carried(node.operands[:1]).witnesses)


RELU_GRADIENT = _gated(lambda x: x > 0)
RELU6_GRADIENT = _gated(lambda x: 0 < x < 6)
SLOPED_GRADIENT = FloatRule(_sloped)
SIGMOID_GRADIENT = _scaled(lambda y: y * (1 - y))
TANH_GRADIENT = _scaled(lambda y: 1 - y * y)
RECIPROCAL_GRADIENT = _unless_unused(lambda y, dy: -dy * y * y)
RSQRT_GRADIENT = _unless_unused(lambda y, dy: -0.5 * dy * y * y * y)
SQRT_GRADIENT = _unless_unused(lambda y, dy: quotient(0.5 * dy, y), cure=_ROOT_AT_ZERO)
