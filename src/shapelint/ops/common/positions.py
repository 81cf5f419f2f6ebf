"""Inputs whose elements are positions along an axis of another tensor.

What comes of an end of their range that lies outside the axis depends on how surely it is attained:

=========  =========================  ================================
Attained   Outside for all sizes      Outside for some
=========  =========================  ================================
always     an error                   a requirement
sometimes  a warning                  a condition of the contract
unknown    unproved in the contract   unproved in the contract
=========  =========================  ================================
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from shapelint.diagnostics import Code, Restriction, run_error, warning
from shapelint.ops.common.ranges import columns_of, is_empty
from shapelint.rules import Concern, InferenceContext, Input, RuleFailure
from shapelint.types import (
    UNKNOWN,
    Attained,
    Condition,
    Dim,
    End,
    Shape,
    Truth,
    all_of,
    any_of,
    eq,
    ge,
    lt,
    symbol,
)
from shapelint.types.conditions import Junction

_OUT_OF_RANGE = "input '{}' holds {}, which is out of range for size {}"
_MAY_BE_OUT_OF_RANGE = "input '{}' can hold {}, which is out of range for size {}"
_MUST_BE_IN_RANGE = "its {} must be from 0 to {}"
_ONLY_ON_CPU = "the node fails on a CPU, and passes over the index on a GPU"


def check_positions(c: InferenceContext, operand: Input, size: Dim) -> None:
    """Check that each element of an input is a position along an axis of ``size``."""
    for position in operand.type.value or ():
        if all_of(ge(position, 0), lt(position, size)) is False:
            c.fail(_OUT_OF_RANGE, operand.name, position, size)
    check_range(c, operand, [size])


def check_positions_on_cpu(
    c: InferenceContext,
    operand: Input,
    limits: Sequence[Dim],
    *,
    used_for: Shape | None = None,
    may_be_negative: bool = False,
) -> None:
    """Check indices that only the CPU kernels refuse: others read zeros there, and skip writes.

    The elements of the input address the axes of ``limits`` in turn. If ``used_for`` is empty, none is looked at.
    """
    if used_for is not None and used_for.size == 0:
        return
    for index, limit in zip(operand.type.value or (), cycle(limits)):
        if (ge(index, 0) is False and not may_be_negative) or ge(index, limit) is True:
            c.error_under(Restriction.INDEX_BOUNDS, _OUT_OF_RANGE, operand.name, index, limit, hint=_ONLY_ON_CPU)
            return
    check_range(c, operand, limits, Restriction.INDEX_BOUNDS, used_for, may_be_negative)


def unaddressed(shape: Shape, coordinates: Shape) -> Shape:
    """The axes that ``coordinates`` do not index. The indexed ones cannot be empty if any row is in range."""
    depth = coordinates[-1]
    return shape[depth:] if isinstance(depth, int) else shape


def check_range(
    c: InferenceContext, operand: Input, limits: Sequence[Dim], restriction: Restriction | None = None,
    used_for: Shape | None = None, may_be_negative: bool = False,
) -> None:  # fmt: skip
    """Check the ends of an input's range against ``limits``, one for each of its columns."""
    indices = operand.type
    is_unused = any_of(is_empty(indices.shape), used_for is not None and is_empty(used_for))
    if is_unused is True or not limits:
        return
    for elements, limit in zip(columns_of(indices, len(limits)), limits):
        ends = [(elements.high, lt(elements.high.value, limit))]
        if not may_be_negative:
            ends.append((elements.low, ge(elements.low.value, 0)))
        for end, is_inside in ends:
            if is_inside is not True and not _check_end(c, operand, end, limit, is_inside, is_unused, restriction):
                return


def _check_end(
    c: InferenceContext,
    operand: Input,
    end: End,
    limit: Dim,
    is_inside: Truth,
    is_unused: Truth,
    restriction: Restriction | None,
) -> bool:
    """Check one end of a range against its limit. Returns False if it reported a fault."""
    arguments, holds = (operand.name, end.value, limit), _unless(is_unused, is_inside)
    about: dict[str, Any] = {"subject": operand.name, "sizes": (end.value, limit)}
    if end.value is UNKNOWN:
        c.prove(is_unused, _MUST_BE_IN_RANGE, operand.name, limit - 1, concern=Concern.VALUES)
    elif end.attained is Attained.UNKNOWN:
        c.prove(holds, _MUST_BE_IN_RANGE, operand.name, limit - 1, concern=Concern.VALUES)
    elif end.attained is Attained.ALWAYS and holds is False:
        message, hint = _OUT_OF_RANGE.format(*arguments), _ONLY_ON_CPU if restriction else ""
        error = run_error(Code.INDEX_OUT_OF_RANGE, message, hint=hint, restriction=restriction, **about)
        if restriction is None:
            raise RuleFailure(error)
        c.diagnostics += (error,)
        return False
    elif is_inside is False:
        template = _OUT_OF_RANGE if end.attained is Attained.ALWAYS else _MAY_BE_OUT_OF_RANGE
        c.diagnostics += (warning(Code.INDEX_OUT_OF_RANGE, template.format(*arguments), **about),)
        c.prove(holds, template, *arguments, concern=Concern.VALUES)
        return False
    elif end.attained is Attained.ALWAYS:
        c.constrain(holds, _OUT_OF_RANGE, *arguments, restriction=restriction)
    else:
        c.assume(holds, _MUST_BE_IN_RANGE, operand.name, limit - 1, concern=Concern.VALUES)
    return True


def _unless(is_unused: Truth, is_inside: Truth) -> Truth:
    """``is_unused or is_inside``, without the empty sizes at which the positions are inside anyway."""
    ways = is_unused.parts if isinstance(is_unused, Junction) and is_unused.word == "or" else (is_unused,)
    return any_of(is_inside, *(way for way in ways if not _implies(way, is_inside)))


def _implies(is_zero: Truth, other: Truth) -> bool:
    if not isinstance(is_zero, Condition) or not isinstance(other, Condition) or len(is_zero.symbols) != 1:
        return False
    (name,) = is_zero.symbols
    return is_zero == eq(symbol(name), 0) and other.substitute({name: 0}) is True
