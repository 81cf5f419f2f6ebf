"""Relations between the elements of tensors, which neither bounds nor scenarios show."""

import math

from shapelint.registry import Operator, Trait
from shapelint.rules.float_node import FloatNode
from shapelint.rules.matching import behind, capture, either, equal_to, match, matches, op
from shapelint.rules.upstream import Upstream
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import ALL_AXES, FloatRange

_GREATEST = capture("greatest", op(Operator.GREATEST, capture("x"), capture("axes")))
_GUARDED = op(Operator.SELECT, op(Operator.IS_FINITE), _GREATEST)
"""How ``reduce_logsumexp`` deals with a maximum that is infinite."""
_WITH_INITIAL = op(Operator.MAXIMUM, behind([Trait.REPEAT], equal_to(-math.inf)), _GREATEST)
"""How JAX's softmax deals with an empty axis."""
_LESS_GREATEST = op(Operator.SUBTRACT, capture("x"), behind([Trait.REPEAT], either(_GREATEST, _GUARDED, _WITH_INITIAL)))
"""``x - max(x)``, if the maximum goes back to the axes that it came from."""
_SUM_OF_SHIFTED = op(Operator.SUM, op(Operator.EXPONENTIAL, capture("shifted", _LESS_GREATEST)), capture("summed"))
_VIEWS = (Trait.RESHAPE, Operator.STRIDED_SLICE)
_PICKED = op(Operator.SUM, op(Operator.MULTIPLY, behind([Operator.CAST], op(Operator.ONE_HOT))))


def is_less_its_greatest(value: Upstream) -> bool:
    """Whether each element has the maximum of its own row taken from it."""
    found = match(value, _LESS_GREATEST)
    if found is None:
        return False
    greatest, axes = found["greatest"], found["axes"].type.value
    if greatest.type.shape.rank == 0:
        return True
    placed = _axes_in_repeat(value.operands[1])
    if placed is None:
        return bool(greatest.attrs.get("keep_dims"))
    rank = value.type.shape.rank
    return axes is not None and rank is not None and placed == [axis for axis in range(rank) if axis not in axes]


def _axes_in_repeat(value: Upstream) -> list[int] | None:
    """Where the axes of a tensor lie in ``value``, if explicit broadcasts make that of it."""
    if Trait.REPEAT not in value.traits:
        return None
    outer, inner = value.attrs["broadcast_dimensions"], _axes_in_repeat(value.operands[0])
    if inner is None:
        return list(outer)
    return [outer[axis] for axis in inner if 0 <= axis < len(outer)]  # any other axis is reported by the shape rule


def below_greatest(x: FloatRange, node: FloatNode) -> FloatRange:
    """The range of ``x - max(x)``, in a row that also has the greatest value which ``x`` is known to take."""
    form = FORMATS.get(node.dtype)
    top = max((each.candidates[0] for each in x.witnesses if each.is_finite), default=None)
    if form is None or top is None:
        return FloatRange(greatest=0.0)
    shifted = ((each, form.rounded(each.candidates[0] - top)) for each in x.witnesses if each.is_finite)
    kept = (each._replace(value=value, varies_along=ALL_AXES) for each, value in shifted if math.isfinite(value))
    return FloatRange(greatest=0.0).reaching(kept)


def holds_a_one(total: Upstream) -> bool:
    """Whether it is ``sum(exp(x - max(x)))`` along the axes of the maximum, so that one of its terms is 1."""
    found = match(total, _SUM_OF_SHIFTED)
    if found is None or found["axes"].type.value is None:
        return False
    return found["axes"].type.value == found["summed"].type.value and is_less_its_greatest(found["shifted"])


def is_overflowing_sum(node: FloatNode, position: int) -> bool:
    """Whether an operand is a sum, other than with an epsilon, of which a term overflows for an outlier."""
    operand = node.operands[position]
    if 0 < operand.least < 0.5 or not any(w.faults and not w.is_alarming for w in operand.witnesses):
        return False
    return not node.upstream().operands[position].traits.isdisjoint([Operator.ADD, Operator.SUM, Operator.MEAN])


def picks_one_term(total: Upstream) -> bool:
    """Whether it is ``sum(one_hot * x)``, and so an element of ``x`` if it goes along the classes."""
    return match(total, _PICKED) is not None


def is_pairwise(difference: Upstream) -> bool:
    """Whether it subtracts every row of a tensor from every row, as ``x[:, None] - x[None]`` does, and so gives 0."""
    x, y = difference.operands
    if not x.type.shape.rank or not y.type.shape.rank or x.type.shape[-1] != y.type.shape[-1]:
        return False
    return not _viewed(x).isdisjoint(_viewed(y))


def _viewed(value: Upstream) -> set[Upstream]:
    """The tensors that ``value`` is a view of, with only axes of size 1 added."""
    sizes = [size for size in value.type.shape if size != 1]
    sources = (found["source"] for found in matches(value, behind(_VIEWS, capture("source"))))
    return {each for each in sources if each.type.shape.rank and [n for n in each.type.shape if n != 1] == sizes}
