"""Sums, means and extremes along axes, and the products that layers are made of."""

import math
from collections.abc import Iterator
from functools import partial
from math import inf

from shapelint.ops.floats.moves import carried, spread_faults
from shapelint.ops.floats.relations import holds_a_one, picks_one_term
from shapelint.ops.floats.samples import LARGE, OPEN_SIZE, activations, is_free
from shapelint.registry import Trait
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.rules.matching import behind, match, op
from shapelint.types import is_data_dependent
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import ALL_AXES, LAST_AXIS, Cause, Fault, FloatRange, Witness

_NOTHING_SELECTED = "a mask may select nothing: divide the sum by the count with tf.math.divide_no_nan"
_MODEST_SUM = 8
"""The terms of a real sum differ in sign and size, so a greater total of equal ones is an outlier."""
_FEWEST_WEIGHTS = 16
"""A smaller constant is more likely a formula, such as a change of colour space."""


def _reduced(node: FloatNode) -> tuple[int, int | None]:
    """The axes that go, as bits, and how many elements make one of the result."""
    shape, axes = node.inputs[0].shape, node.inputs[1].value
    if not shape.rank or axes is None or not all(isinstance(axis, int) for axis in axes):
        return ALL_AXES, None
    positions = {axis % shape.rank for axis in axes}
    sizes = [size if isinstance(size := shape[position], int) else OPEN_SIZE for position in positions]
    return sum(1 << (shape.rank - 1 - position) for position in positions), math.prod(sizes)


def _after(witness: Witness, node: FloatNode) -> Witness:
    is_in_place = not witness.varies_along or node.attrs.get("keep_dims")
    return witness if is_in_place else witness._replace(varies_along=ALL_AXES)


def _is_dominant(witness: Witness) -> bool:
    return witness.cause is not Cause.ORDINARY and abs(witness.candidates[0]) >= LARGE


def _signs(x: FloatRange) -> FloatRange:
    return FloatRange(0.0 if x.least >= 0 else -inf, 0.0 if x.greatest <= 0 else inf)


def _totals(node: FloatNode, is_mean: bool) -> Iterator[Witness]:
    axes, count = _reduced(node)
    form = FORMATS.get(node.dtype)
    for each in node.operands[0].witnesses if count != 0 else ():
        fills_axes = not each.varies_along & axes
        if not each.is_finite or (fills_axes and (is_mean or each.value == 0)):
            yield _after(each, node)
        elif fills_axes and count:
            total = form.rounded(each.candidates[0] * count) if form else each.candidates[0] * count
            cause = max(each.cause, Cause.OUTLIER) if abs(total) > _MODEST_SUM and count > 1 else each.cause
            if math.isfinite(total):
                yield _after(each._replace(value=total, cause=cause), node)
        elif _is_dominant(each):
            yield _after(each, node)


def _sum(node: FloatNode) -> FloatRange:
    x = node.operands[0]
    has_labels = any(("label", True) in each.scenario for each in x.witnesses)
    if has_labels and _reduced(node)[0] == LAST_AXIS and picks_one_term(node.upstream()):
        picked = (w for w in x.witnesses if ("label", True) in w.scenario or not w.is_finite)
        return _signs(x).reaching(_after(each, node) for each in picked)
    bounds = FloatRange(1.0, inf) if 0 <= x.least <= x.greatest < 2 and holds_a_one(node.upstream()) else _signs(x)
    if any(map(is_data_dependent, node.result.shape.symbols)):
        bounds = bounds._replace(empty_in=x.empty_in)
    return bounds.reaching(_totals(node, is_mean=False))


def _averages_a_selection(node: FloatNode) -> bool:
    """Whether it goes along an axis whose size depends on data."""
    shape = node.inputs[0].shape
    if node.dtype not in FORMATS or not any(map(is_data_dependent, shape.symbols)):
        return False
    return node.inputs[1].value is not None and not any(map(is_data_dependent, node.result.shape.symbols))


def _mean(node: FloatNode) -> FloatRange:
    x = node.operands[0]
    found = _signs(x).reaching(_totals(node, is_mean=True))
    if not x.empty_in or not _averages_a_selection(node):
        return found._replace(empty_in=x.empty_in)
    faults = frozenset([Fault((), math.nan, None, _NOTHING_SELECTED)])
    return found.spoilt_by(Witness(math.nan, each, faults=faults) for each in x.empty_in)


def _extreme(node: FloatNode, sign: int) -> FloatRange:
    """The range of a maximum or a minimum.

    A witness survives if no element can exceed it. Axes are assumed nonempty.
    """
    x, (axes, count) = node.operands[0], _reduced(node)
    end = x.greatest if sign > 0 else x.least

    def decides(each: Witness) -> bool:
        return each.value in (end, math.nan) or (_is_dominant(each) and sign * each.candidates[0] > 0)

    kept = (_after(each, node) for each in x.witnesses if not each.varies_along & axes or decides(each))
    return FloatRange() if count == 0 else FloatRange(x.least, x.greatest).reaching(kept)


def _zero_if_all_are(node: FloatNode, axes: int, bounds: FloatRange) -> FloatRange:
    zeros = (_after(w, node) for w in node.operands[0].witnesses if w.value == 0 and not w.varies_along & axes)
    return bounds.reaching(zeros).spoilt_by(carried(node.operands).witnesses)


def _product(node: FloatNode) -> FloatRange:
    return _zero_if_all_are(node, 0, FloatRange(0.0 if node.operands[0].least >= 0 else -inf))


def _pooled(node: FloatNode) -> FloatRange:
    x = node.operands[0]
    return _signs(x).reaching(w for w in x.witnesses if not w.varies_along or _is_dominant(w) or w.value is math.nan)


SUM = FloatRule(_sum)
MEAN = FloatRule(_mean, _averages_a_selection)
GREATEST = FloatRule(partial(_extreme, sign=1))
LEAST = FloatRule(partial(_extreme, sign=-1))
PRODUCT = FloatRule(_product)
NORM = FloatRule(lambda node: _zero_if_all_are(node, _reduced(node)[0], FloatRange(0.0)))
SUM_OF_SQUARES = FloatRule(lambda node: _zero_if_all_are(node, ALL_AXES, FloatRange(0.0)))
POOLED = FloatRule(_pooled)

# Layers


def _layer(node: FloatNode) -> FloatRange:
    """The range of a matrix product or a convolution.

    With weights of both signs, the output can be anything. Without weights, little is known.
    """
    if len(node.operands) != 2 or node.dtype not in FORMATS:
        return carried(node.operands)
    x, y = node.operands
    cause = min((c for position in (0, 1) if (c := _as_weights(node, position)) is not None), default=None)
    if cause is None and is_free(x) and is_free(y):
        cause = Cause.GIVEN
    if cause is None:
        signs = FloatRange(0.0) if x.least >= 0 and y.least >= 0 else FloatRange()
        return signs.spoilt_by(carried(node.operands).witnesses)
    faulty = spread_faults([*x.witnesses, *y.witnesses])
    return activations(node.op, cause).spoilt_by(w if w.value is math.nan else w._replace(value=inf) for w in faulty)


def _as_weights(node: FloatNode, position: int) -> Cause | None:
    """The cause to give the output's values if this operand holds weights; else ``None``.

    An unread constant may be a fixed filter, so its output is not blamed.
    """
    operand, size = node.operands[position], node.inputs[position].shape.size
    if not operand.least < 0 < operand.greatest or not isinstance(size, int):
        return None
    if operand.is_parameter:
        return Cause.ORDINARY if operand.is_open else None
    if match(node.upstream().operands[position], _CONSTANT) is None:
        return None
    return Cause.GIVEN if operand.is_open or size < _FEWEST_WEIGHTS else Cause.ORDINARY


def _normalized(node: FloatNode) -> list[FloatRange]:
    x = node.operands[0]
    return [x if is_free(x) and node.operands[1].is_parameter else carried(node.operands)]


_CONSTANT = behind([Trait.RESHAPE], op(Trait.CONSTANT))
LAYER = FloatRule(_layer, weights=1)
NORMALIZED = FloatRule(_normalized)
