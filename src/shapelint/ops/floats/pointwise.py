"""The float rule of an op that works element by element, from the function that it computes on numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import TypeAlias

from shapelint.ops.floats.samples import LARGE, LOW, TYPICAL
from shapelint.registry.float_rule import FloatRule
from shapelint.rules.float_node import FloatNode
from shapelint.types import DType
from shapelint.types.float_formats import FORMATS, HUGE_IN_HALF, FloatFormat
from shapelint.types.float_ranges import ALL_AXES, Cause, Fault, FloatOrigin, FloatRange, Scenario, Witness, together

Row: TypeAlias = Sequence[Witness | None]
"""A witness of each operand, all in one scenario. ``None`` is for an operand of which only the bounds are known."""
Test: TypeAlias = Callable[[Row, float | None], bool]
"""A question about a row and its result."""

_KERNEL_ERROR = 8
"""The units in the last place by which a kernel may miss a function that is not plain arithmetic."""
_EXACT_INTEGERS = 2.0**24
_OVERFLOW = "use a constant that leaves room in {dtype}, whose greatest number is {greatest:.5g}, or a wider dtype"
_INFINITE_OPERAND = "mask with tf.where, or with a large finite number, and not by arithmetic on an infinity"


def _never(row: Row, result: float | None) -> bool:
    return False


class Pointwise:
    """A function on numbers, with what it takes to bound it and to tell which of its faults matter.

    ``function`` gives a NaN or an infinity where the kernel does, and ``None`` for a value that it cannot tell.

    - ``turns``: it is monotonic in each operand between these points and 0. ``None`` if there are no such points.
    - ``within``: bounds on all that it gives.
    - ``is_exact``: kernels round it correctly.
    - ``cure``, ``culprit``: for a restricted domain, how to stay in it, and the position of the operand that must.
    - ``levels``, ``level_cure``: the values at which it saturates, and what to do if one of those leads to a fault.
    - ``sees_nan``: a NaN among the operands does not always give a NaN.
    - ``grows``: it overflows for an outlier, which is a fault only if a later step was to bring it back.
    - ``is_ordinary``: whether a result is the graph's own doing, although an operand is an outlier or is given.
    - ``is_chance``: whether a result is due only to the samples' being alike.
    """

    def __init__(
        self,
        function: Callable[..., float | None],
        *,
        turns: Sequence[float] | None = None,
        within: tuple[float, float] = (-math.inf, math.inf),
        is_exact: bool = False,
        cure: str = "",
        culprit: int = 0,
        levels: Sequence[float] = (),
        level_cure: str = "",
        sees_nan: bool = False,
        grows: bool = False,
        is_ordinary: Test = _never,
        is_chance: Test = _never,
    ) -> None:
        self.function = function
        self.turns = turns
        self.within = within
        self.is_exact = is_exact
        self.cure = cure
        self.culprit = culprit
        self.levels = levels
        self.level_cure = level_cure
        self.sees_nan = sees_nan
        self.grows = grows
        self.is_ordinary = is_ordinary
        self.is_chance = is_chance

    def rule(self, apply: Callable[[FloatNode], FloatRange] | None = None) -> FloatRule:
        """The rule of an op that computes this function. ``apply`` is for one that knows more of some nodes."""
        return FloatRule(apply or self.apply, self.may_fault if self.cure else None)

    def apply(self, node: FloatNode) -> FloatRange:
        return self.over(node, *node.operands)

    def over(self, node: FloatNode, *operands: FloatRange) -> FloatRange:
        return _range(self, node.op, node.dtype, operands)

    def at(self, numbers: Sequence[float], dtype: DType | None) -> float | None:
        """The result as ``dtype`` holds it. Every NaN is the same object, so that equal ranges compare equal."""
        if not self.sees_nan and any(map(math.isnan, numbers)):
            return math.nan if dtype in FORMATS else None
        try:
            result = self.function(*numbers)
        except OverflowError:
            result = math.inf
        if result is None:
            return None
        if form := FORMATS.get(dtype):
            return math.nan if math.isnan(result) else form.rounded(float(result))
        return float(result) if abs(result) < _EXACT_INTEGERS and result == int(result) else None

    # Bounds

    def bounds(self, operands: Sequence[FloatRange], dtype: DType | None) -> tuple[float, float]:
        form = FORMATS.get(dtype)
        if self.turns is None or (form is None and not (dtype and dtype.kind == "bool")):
            return self.within
        limit = form.greatest if form else math.inf
        points = [_points(each, (*self.turns, -limit, limit)) for each in operands]
        results = [self.at(numbers, dtype) for numbers in product(*points)]
        numbers = [each for each in results if each is not None and not math.isnan(each)]
        if None in results or not numbers:
            return self.within
        least, greatest = min(numbers), max(numbers)
        if form:
            error = 0 if self.is_exact else _KERNEL_ERROR * form.epsilon
            least, greatest = _lowered(least, error, form), -_lowered(-greatest, error, form)
        return max(least, self.within[0]), min(greatest, self.within[1])

    def may_fault(self, node: FloatNode) -> bool:
        if node.dtype not in FORMATS or node.operands[self.culprit].is_parameter:
            return False
        return _may_fault(self, node.dtype, tuple(node.operands))

    # Witnesses

    def witness(
        self, op: str, dtype: DType | None, operands: Sequence[FloatRange], row: Row, scenario: Scenario
    ) -> Witness | None:
        known = [each for each in row if each]
        nearby = [number for each in known for number in each.candidates]
        tried = list(product(*[w.candidates if w else _probes(each, nearby) for w, each in zip(row, operands)]))
        results = [self.at(numbers, dtype) for numbers in tried]
        if not results or None in results:
            return None
        value = results[0] if len(set(results)) == 1 else None
        if value is None and any(each is not None and math.isfinite(each) for each in results):
            return None
        if self.is_chance(row, value):
            return None
        axes = 0
        for each in known:
            axes |= each.varies_along
        cause = Cause.ORDINARY if self.is_ordinary(row, value) else max(each.cause for each in known)
        found = Witness(value, scenario, axes, cause, _origin(known, value))
        if found.is_finite:
            return self._settled(found, known, op)
        if faulty := [each for each in known if each.is_alarming] or [each for each in known if each.faults]:
            faults = frozenset[Fault]().union(*[each.faults for each in faulty])
            return found._replace(cause=min(cause, *[each.cause for each in faulty]), faults=faults)
        if all(map(_is_made_here, tried, results)):
            return self._faulted(found, row, dtype)
        return found._replace(cause=min((each.cause for each in known if not each.is_finite), default=cause))

    def _settled(self, found: Witness, operands: Sequence[Witness], op: str) -> Witness:
        """Mark a result as ordinary once it no longer depends on an outlier's size, as after saturation."""
        if found.value in self.levels:
            found = found._replace(origin=FloatOrigin(op, self.level_cure))
        elif found.cause is not Cause.OUTLIER or found.value not in (-1, 1, *_ordinary_values(operands)):
            return found
        is_rare = any(w.cause is not Cause.ORDINARY and abs(w.candidates[0]) >= -LOW for w in operands)
        return found._replace(cause=Cause.ORDINARY, varies_along=ALL_AXES if is_rare else found.varies_along)

    def _faulted(self, found: Witness, row: Row, dtype: DType | None) -> Witness | None:
        """``found`` with this step recorded as a fault; ``None`` if the graph is not to blame."""
        numbers = tuple(each and each.value for each in row)
        culprit = row[self.culprit]
        if found.cause is not Cause.ORDINARY and not self.grows:
            if not self._is_bad_alone(row, dtype):
                return None
            found = found._replace(cause=Cause.ORDINARY)
        if any(each and not each.is_finite for each in row):
            cure = _INFINITE_OPERAND
        elif self.cure:
            cure = self.cure
        elif any(each and abs(each) > HUGE_IN_HALF for each in numbers):
            cure = _OVERFLOW
        else:
            return None
        origin = culprit.origin if self.cure and culprit else found.origin
        return found._replace(faults=frozenset([Fault(numbers, found.value, origin, cure)]))

    def _is_bad_alone(self, row: Row, dtype: DType | None) -> bool:
        """Whether the culprit is to blame whatever the others are, as a divisor of 0 is."""
        culprit = row[self.culprit]
        if not self.cure or culprit is None or culprit.cause is not Cause.ORDINARY:
            return False
        result = self.at([w.candidates[0] if w and w.cause is Cause.ORDINARY else 1.0 for w in row], dtype)
        return result is not None and not math.isfinite(result)


def pointwise(function: Callable[..., float | None], **facts: object) -> FloatRule:
    """The rule of an op that computes ``function``. The ``facts`` are those that `Pointwise` takes."""
    return Pointwise(function, **facts).rule()  # type: ignore[arg-type]


@lru_cache(maxsize=2048)
def _range(function: Pointwise, op: str, dtype: DType | None, operands: tuple[FloatRange, ...]) -> FloatRange:
    fixed = [each.is_parameter or each.least == each.greatest for each in operands]
    is_parameter = all(fixed) and any(each.is_parameter for each in operands)
    empty_in = frozenset[Scenario]().union(*[each.empty_in for each in operands])
    bounds = FloatRange(*function.bounds(operands, dtype), (), is_parameter, empty_in)
    found = (function.witness(op, dtype, operands, row, scenario) for row, scenario in rows(operands))
    return bounds.reaching(filter(None, found))


@lru_cache(maxsize=512)
def _may_fault(function: Pointwise, dtype: DType, operands: tuple[FloatRange, ...]) -> bool:
    """An open end is tried at a large number, and not at infinity: what overflows only beyond that is not reported."""
    points = []
    for position, each in enumerate(operands):
        ends = [end for end in (each.least, each.greatest) if math.isfinite(end)]
        tried = (*TYPICAL, -LARGE, LARGE, -1.0, 0.0, 1.0) if position == function.culprit else (*TYPICAL, 0.0)
        points.append([*ends, *(number for number in tried if each.least <= number <= each.greatest)] or [each.least])
    results = (function.at(numbers, dtype) for numbers in product(*points))
    return any(result is not None and not math.isfinite(result) for result in results)


def rows(operands: Sequence[FloatRange]) -> Iterator[tuple[Row, Scenario]]:
    """Each way to take witnesses of the operands in one scenario. Every witness is in some row."""
    used: set[tuple[int, int]] = set()
    for first, operand in enumerate(operands):
        for witness in operand.witnesses:
            if (first, id(witness)) in used:
                continue
            partial: list[tuple[Row, Scenario]] = [((), witness.scenario)]
            for position, other in enumerate(operands):
                choices = (witness,) if position == first else other.witnesses
                partial = [longer for row, scenario in partial for longer in _extended(row, scenario, choices)]
            for row, scenario in partial:
                used.update(enumerate(map(id, row)))
                yield row, scenario


def _extended(row: Row, scenario: Scenario, choices: Sequence[Witness]) -> list[tuple[Row, Scenario]]:
    agreeing = ((each, together(scenario, each.scenario)) for each in choices)
    return [((*row, each), both) for each, both in agreeing if both is not None] or [((*row, None), scenario)]


def _points(elements: FloatRange, turns: Sequence[float]) -> list[float]:
    """The ends, and the turns between them. A zero may have either sign."""
    inside = [turn for turn in (*turns, -0.0, 0.0) if elements.least <= turn <= elements.greatest]
    return [elements.least] if elements.least == elements.greatest != 0 else [*elements[:2], *inside]


def _probes(elements: FloatRange, nearby: Sequence[float]) -> list[float]:
    """Numbers that stand for an operand without a witness. It is taken to be finite. A result must hold for all."""
    ends = (max(elements.least, -1e300), min(elements.greatest, 1e300))
    tried = (*ends, *TYPICAL, -1.0, 0.0, 1.0, *filter(math.isfinite, nearby))
    return [number for number in dict.fromkeys(tried) if elements.least <= number <= elements.greatest]


def _lowered(bound: float, error: float, form: FloatFormat) -> float:
    """A lower bound that allows for a kernel's error, and for its flushing a subnormal number to 0."""
    if error:
        bound = min(bound, form.greatest)
        bound = form.rounded(bound - error * max(abs(bound), form.least_normal))
    return 0.0 if 0 < bound < form.least_normal and form.precision != 11 else bound


def _is_made_here(numbers: Sequence[float], result: float | None) -> bool:
    """Whether a result that is not finite is worse than the operands are."""
    if result is not None and math.isnan(result):
        return not any(map(math.isnan, numbers))
    return all(map(math.isfinite, numbers))


def _ordinary_values(operands: Sequence[Witness]) -> list[float | None]:
    return [each.value for each in operands if each.cause is Cause.ORDINARY]


def _origin(operands: Sequence[Witness], result: float | None) -> FloatOrigin | None:
    """The origin of the operand that contributes most directly to the result."""
    traced = (each for each in operands if each.origin)
    nearest = min(traced, key=lambda each: (each.value != result, each.cause), default=None)
    return nearest and nearest.origin
