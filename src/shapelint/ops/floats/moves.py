"""Ops that move, repeat or make elements, and compute none."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from shapelint.ops.floats.pointwise import rows
from shapelint.ops.floats.samples import POSITION, TYPICAL, activations
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import ALL_AXES, LAST_AXIS, Cause, FloatOrigin, FloatRange, Witness, chosen, together

_MAX_READ = 4096
"""The most elements of a constant that are read."""
_MAX_PARTS = 4
"""Of a tensor that is joined from more, only the values that all parts share are kept."""
_ABSENT_CLASS = "a class may be absent: add a smoothing term, or use tf.math.divide_no_nan"
_DRAWS_ZERO = "a uniform draw may be 0: give it a minval above 0"


def of_elements(elements: Sequence[float]) -> FloatRange:
    """The range of a tensor whose elements are known."""
    if not elements or any(map(math.isnan, elements)):
        return FloatRange()
    least, greatest = float(min(elements)), float(max(elements))
    if least == greatest:
        return FloatRange.exactly(least)
    table = hash(tuple(elements))
    notable = dict.fromkeys([least, greatest, *([0.0] if 0 in elements else [])])
    return FloatRange(least, greatest, tuple(Witness(x, chosen(POSITION, (table, x)), ALL_AXES) for x in notable))


def _constant(node: FloatNode) -> FloatRange:
    elements = node.attrs["value"].elements(_MAX_READ)
    return of_elements(elements) if elements else FloatRange()


def spread_faults(witnesses: Iterable[Witness]) -> Iterator[Witness]:
    """The witnesses that have faults, moved to unknown positions in another tensor."""
    return (each._replace(varies_along=ALL_AXES) for each in witnesses if each.faults)


def _anywhere(witness: Witness) -> Witness:
    return witness._replace(varies_along=ALL_AXES) if witness.varies_along else witness


def _reshaped(node: FloatNode) -> FloatRange:
    x, before, after = node.operands[0], node.inputs[0].shape, node.result.shape
    keeps_rows = bool(before.rank and after.rank) and before[-1] == after[-1]
    return x.reaching(w if keeps_rows and w.varies_along == LAST_AXIS else _anywhere(w) for w in x.witnesses)


def _permuted(x: FloatRange, view: object) -> FloatRange:
    """The range of a rearranged tensor.

    An outlying element is at a different position in each view, so its witness gets a scenario for this ``view``.
    """
    moved = []
    for each in x.witnesses:
        if not each.varies_along:
            moved.append(each)
        elif POSITION not in dict(each.scenario) or each.faults:
            scenario = each.scenario if each.faults else together(each.scenario, chosen("view", view))
            moved += [] if scenario is None else [each._replace(scenario=scenario, varies_along=ALL_AXES)]
    return x.reaching(moved)


def _part(node: FloatNode, position: int = 0) -> FloatRange:
    """The range of a part of a tensor. A witness at a fixed position is dropped, since the part may leave it out."""
    x = node.operands[position]
    if node.inputs[position].shape.size != node.result.shape.size:
        x = x.reaching(each for each in x.witnesses if POSITION not in dict(each.scenario))
    return _permuted(x, (node.op, *[each.value for each in node.inputs]))


def _gathered(node: FloatNode) -> FloatRange:
    """The range of gathered elements. Rows of a weight matrix are embeddings, and are treated like a layer's output."""
    table = node.operands[0]
    is_embedding = table.is_parameter and table.is_open and node.dtype in FORMATS and node.inputs[0].shape.rank == 2
    found = activations(node.op, Cause.GIVEN) if is_embedding else _part(node)
    return found._replace(empty_in=node.operands[1].empty_in)


def _pieces(node: FloatNode, position: int) -> FloatRange:
    """Each piece has the values that fill the whole tensor, and its faults."""
    x = _part(node, position)
    return x.reaching(each for each in x.witnesses if not each.varies_along or each.faults)


def _both(x: FloatRange, y: FloatRange) -> FloatRange:
    """The range of a tensor that has the elements of two."""
    filling = [
        a._replace(scenario=scenario, cause=max(a.cause, b.cause))
        for (a, b), scenario in rows([x, y])
        if a and b and a.value == b.value and not a.varies_along and not b.varies_along
    ]
    hull = FloatRange(min(x.least, y.least), max(x.greatest, y.greatest), (), x.is_parameter and y.is_parameter)
    return hull.reaching(filling).spoilt_by(spread_faults([*x.witnesses, *y.witnesses]))


def _joined(node: FloatNode) -> FloatRange:
    """The inputs that have the result's dtype are its parts. For integers, an axis may count as one, to no harm."""
    parts = [each for each, tensor in zip(node.operands, node.inputs) if tensor.dtype is node.dtype]
    if not parts:
        return FloatRange()
    whole = reduce(_both, dict.fromkeys(parts))
    if len(parts) > _MAX_PARTS or node.dtype not in FORMATS:
        return whole
    layout = tuple(each.shape for each in node.inputs)
    placed = (part.within([chosen(POSITION, (index, layout))]) for index, part in enumerate(parts))
    in_parts = (w._replace(varies_along=ALL_AXES) for part in placed for w in part.witnesses if w.is_finite)
    filling = (each for each in whole.witnesses if not each.faults)
    return whole.reaching([*filling, *in_parts]).spoilt_by(each for each in whole.witnesses if each.faults)


def _padded(node: FloatNode) -> FloatRange:
    filler = node.operands[2] if len(node.operands) > 2 else FloatRange.exactly(0.0)
    return _both(node.operands[0], filler)


def carried(operands: Sequence[FloatRange]) -> FloatRange:
    """The operands' bad values, carried to the result. A NaN stays a NaN, and an infinity may become any bad value."""
    faulty = spread_faults(witness for each in operands for witness in each.witnesses)
    return FloatRange().spoilt_by(w if w.value is math.nan else w._replace(value=None) for w in faulty)


def _stored(node: FloatNode) -> FloatRange:
    return FloatRange().spoilt_by(spread_faults(witness for each in node.operands for witness in each.witnesses))


def _banded(node: FloatNode) -> FloatRange:
    """A triangle of a constant, as in a causal mask."""
    x, limits = node.operands[0], [each.value for each in node.inputs[1:]]
    hull = FloatRange(min(x.least, 0.0), max(x.greatest, 0.0))
    if x.least != x.greatest or (0,) not in limits or 1 in node.result.shape[-2:]:
        return hull
    places = {"inside": x.least, "outside": 0.0}
    origin = FloatOrigin(node.op)
    return hull.reaching(
        Witness(value, chosen(POSITION, (place, *limits)), ALL_AXES, origin=origin) for place, value in places.items()
    )


def _one_hot(node: FloatNode) -> FloatRange:
    on, off = node.operands[2:]
    hull = FloatRange(min(on.least, off.least), max(on.greatest, off.greatest))
    if on.least != on.greatest or off.least != off.greatest or node.inputs[1].value == (1,):
        return hull
    axes = LAST_AXIS if node.attrs["axis"] == -1 else ALL_AXES
    origin = FloatOrigin(node.op, _ABSENT_CLASS)
    sides = {True: on.least, False: off.least}
    return hull.reaching(Witness(x, chosen("label", is_on), axes, origin=origin) for is_on, x in sides.items())


def _drawn(bounds: FloatRange, values: Sequence[float], cure: str = "") -> FloatRule:
    def apply(node: FloatNode) -> FloatRange:
        origin = FloatOrigin(node.op, cure)
        return bounds.reaching(Witness(x, chosen("draw", n), ALL_AXES, origin=origin) for n, x in enumerate(values))

    return FloatRule(apply)


CONSTANT = FloatRule(_constant)
ZEROS = FloatRule(lambda node: FloatRange.exactly(0.0))
ONES = FloatRule(lambda node: FloatRange.exactly(1.0))
FILLED = FloatRule(lambda node: node.operands[1])
REPEATED = FloatRule(lambda node: node.operands[0])
RESHAPED = FloatRule(_reshaped)
PART = FloatRule(_part)
GATHERED = FloatRule(_gathered)
PIECES = FloatRule(lambda node: _pieces(node, 0))
PIECES_OF_SECOND = FloatRule(lambda node: _pieces(node, 1))
JOINED = FloatRule(_joined)
PADDED = FloatRule(_padded)
BANDED = FloatRule(_banded)
ONE_HOT = FloatRule(_one_hot)
CARRIED = FloatRule(lambda node: carried(node.operands))
"""For an op that adds up products of its inputs' elements, as most gradients do."""
STORED = FloatRule(_stored)
"""For an op that puts elements in a container or among others, or takes them out."""
EMBEDDED = FloatRule(lambda node: activations(node.op, Cause.GIVEN))
UNIFORM = _drawn(FloatRange(0.0, 1.0), (0.0, 0.375, 0.9375), _DRAWS_ZERO)
NORMAL = _drawn(FloatRange(), TYPICAL)
