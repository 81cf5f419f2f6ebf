"""Keeping arithmetic on sizes and on fed integers within its dtypes.

Each `Ceiling` that the proof relies on must follow from the size of some tensor. If it does not, it becomes a limit
on a product of input sizes, or on an input's range. Such limits are short, but a little stricter than necessary.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from shapelint.contracts.conditions import Conditions
from shapelint.contracts.magnitudes import Bounder, Monomial, Polynomial, Variable
from shapelint.contracts.obligations import Obligation
from shapelint.contracts.reliance import Reliance
from shapelint.contracts.tensor_sizes import MAX_ELEMENTS, SizesInRun, TensorSizes
from shapelint.contracts.value_limits import ValueLimits
from shapelint.errors import Undetermined
from shapelint.refiner import Inference
from shapelint.rules import Ceiling, Guard
from shapelint.types import (
    UNKNOWN,
    Dim,
    DType,
    Shape,
    Symbol,
    SymbolKind,
    Truth,
    bounds,
    is_data_dependent,
    le,
    product,
    symbol,
)
from shapelint.types.conditions import Comparison

_Demands = dict[Monomial, int]
"""An upper limit for each product of variables."""


class OverflowGuard:
    """Adds to ``conditions`` and ``limits``. ``dtypes`` gives the dtype of each symbol for an input's elements."""

    def __init__(
        self, inference: Inference, sizes: SizesInRun, conditions: Conditions, limits: ValueLimits,
        dtypes: Mapping[Symbol, DType],
    ) -> None:  # fmt: skip
        assert inference.settings.goal is not None
        self._facts = inference.settings.goal.assumptions
        self._extents = inference.extents
        self._conditions = conditions
        self._limits = limits
        self._dtypes = dtypes
        self._size_limits = conditions.limits()
        self._sizes = sizes
        self._reliance = Reliance(inference)
        self._found: dict[object, _Demands | None] = {}
        self._proved: dict[object, bool] = {}

    def discharge(self, obligations: Iterable[Obligation]) -> list[Obligation]:
        """Add limits that discharge the obligations, and return those that stay open."""
        doubtful = [each for each in obligations if self._demands_of(each) != {}]
        used = [each for each in doubtful if self._reliance.is_used(each.instance)]
        wanted = [(each, self._demands_of(each)) for each in used if not self._is_provably_covered(each)]
        strictest = _together(*(demands for _, demands in wanted if demands))
        asked = _without_repeats(strictest)
        unmet = {term for term, most in asked.items() if not self._ask(term, most)}
        if unmet:  # a limit that was dropped as redundant may have depended on an unmet one
            unmet |= strictest.keys() - asked.keys()
        return [each for each, demands in wanted if demands is None or not unmet.isdisjoint(demands)]

    def _is_provably_covered(self, obligation: Obligation) -> bool:
        ceiling, sizes = _ceiling_of(obligation), self._sizes.around(obligation.instance)
        if (ceiling, sizes) not in self._proved:
            self._proved[ceiling, sizes] = ceiling.most >= MAX_ELEMENTS and sizes.provably_cover(
                ceiling.formula, self._facts
            )
        return self._proved[ceiling, sizes]

    def _demands_of(self, obligation: Obligation) -> _Demands | None:
        """The limits on the request that discharge the obligation; ``None`` if none can."""
        ceiling, guard = _ceiling_of(obligation), obligation.instance.guard
        sizes = self._sizes.around(obligation.instance)
        if (key := (ceiling, guard, sizes)) not in self._found:
            ways = (self._demands(formula, ceiling.most, sizes) for formula in _no_less_than(ceiling.formula, guard))
            self._found[key] = min((way for way in ways if way is not None), key=_severity, default=None)
        return self._found[key]

    def _demands(self, formula: Dim, most: int, sizes: TensorSizes) -> _Demands | None:
        """The limits that keep ``formula`` at or below ``most``.

        A data-dependent size is first kept as it is, since a tensor's size may bound it, and then replaced by its
        bounds.
        """
        if most >= MAX_ELEMENTS and sizes.cover(formula):
            return {}
        for stand_in in (self._end_of_range, self._end_of_extent):
            try:
                bound = Bounder(stand_in).above(formula)
            except Undetermined:
                return None
            parts = [self._shares(polynomial, most, sizes) for polynomial in bound]
            if all(part is not None and all(map(_can_be_asked, part)) for part in parts):
                return _together(*filter(None, parts))
        return None

    def _end_of_range(self, variable: Variable) -> Dim | None:
        """The end of an input's range that bounds ``variable``, if that end is a formula in the sizes."""
        if variable.name not in self._dtypes:
            return None
        floor, ceiling = self._limits.range_of(variable.name)
        end = -floor if variable.is_negated else ceiling
        return None if end is UNKNOWN or isinstance(end, int) else end

    def _end_of_extent(self, variable: Variable) -> Dim | None:
        if variable.name not in self._extents:
            return self._end_of_range(variable)
        extent = self._extents[variable.name]
        end = -extent.least if variable.is_negated else extent.most
        return None if end is UNKNOWN else end

    def _shares(self, polynomial: Polynomial, most: int, sizes: TensorSizes) -> _Demands | None:
        """Divide ``most`` among the terms.

        Those that are already small get what they need, and the rest share equally.
        """
        terms = {term: factor for term, factor in polynomial.items() if term and factor}
        if most >= MAX_ELEMENTS and sizes.cover(_rounded_up(polynomial)):
            return {}
        greatest = {term: self._greatest(term, sizes) for term in terms}
        room, demands = most + 1 - polynomial[()], {}  # an integer is at most `most` if it is below `most + 1`
        ordered = sorted(terms, key=lambda term: terms[term] * greatest[term])
        for done, term in enumerate(ordered):
            limit = math.ceil(room / (len(ordered) - done) / terms[term]) - 1
            if greatest[term] > limit and not _is_implied(term, limit, sizes):
                demands[term] = limit
            room -= terms[term] * int(min(greatest[term], limit))
        return demands if room > 0 and all(limit >= 1 for limit in demands.values()) else None

    def _greatest(self, term: Monomial, sizes: TensorSizes) -> float:
        """An upper bound on a product, from all that is known or assumed so far."""
        if len(term) > 1:
            known = [self._greatest((variable,), sizes) for variable in term]
            own = 0 if 0 in known else math.prod(known)
        else:
            own = self._greatest_alone(term[0])
        if any(variable.is_negated for variable in term):
            return own
        return min(own, sizes.greatest_product(tuple(variable.name for variable in term)))

    def _greatest_alone(self, variable: Variable) -> float:
        name = variable.name
        least, greatest = name.least, name.greatest
        if dtype := self._dtypes.get(name):
            floor, ceiling = self._limits.range_of(name)
            least = max(least, dtype.limits[0], bounds(floor)[0])
            greatest = min(greatest, dtype.limits[1], bounds(ceiling)[1])
        elif name in self._size_limits:
            greatest = min(greatest, self._size_limits[name][1])
        return max(-least if variable.is_negated else greatest, 0)

    def _ask(self, term: Monomial, most: int) -> bool:
        """Add to the contract that the product is at most ``most``. Returns False if that is not possible."""
        values = [variable for variable in term if variable.name.kind is SymbolKind.VALUE]
        sizes = product(_plain(variable.name) for variable in term if variable not in values)
        if not values and len(set(term)) == 1:
            return self._add(le(_plain(term[0].name), _root(most, len(term))))
        if not values:
            return self._add(le(sizes, most))
        each = most // sizes if len(values) == 1 else _root(most, len(values))
        return all(self._limits.confine(name, each, is_floor=is_negated) for name, is_negated in values)

    def _add(self, limit: Truth) -> bool:
        """Add ``limit``, unless it follows from the conditions and from the limit on a tensor's size."""
        if isinstance(limit, bool):
            return limit
        related = {
            name for each in self._conditions if not each.symbols.isdisjoint(limit.symbols) for name in each.symbols
        }
        assumed = [le(_plain(name), MAX_ELEMENTS) for name in sorted(related)]
        return self._conditions.facts_about(limit.symbols).assuming(*assumed).proves(limit) or self._conditions.add(
            limit
        )


def _ceiling_of(obligation: Obligation) -> Ceiling:
    assert obligation.constraint.ceiling is not None
    return obligation.constraint.ceiling


def _severity(demands: _Demands) -> tuple[int, int]:
    return len(demands), -sum(demands.values())


def _without_repeats(demands: _Demands) -> _Demands:
    """Each size is at least 1, so a limit on a product of sizes is a limit on each part of that product too."""

    def follows(term: Monomial) -> bool:
        products = (other for other in demands if all(each.name.kind is SymbolKind.INPUT for each in other))
        return any(Counter(term) < Counter(other) and demands[other] <= demands[term] for other in products)

    return {term: demands[term] for term in sorted(demands, key=len) if not follows(term)}


def _no_less_than(formula: Dim, guard: Guard) -> Iterator[Dim]:
    """Upper bounds on ``formula``: itself, and those that the guard gives, such as ``n`` for ``i + 1`` if ``i < n``."""
    yield formula
    names = Shape(formula).symbols
    slacks = [part.difference for part in guard if isinstance(part, Comparison) and part.relation == ">="]
    totals = [formula + slack for slack in slacks if not names.isdisjoint(slack.symbols)]
    yield from (total for total in totals if total is not UNKNOWN)


def _is_implied(term: Monomial, limit: int, sizes: TensorSizes) -> bool:
    return len(term) == 1 and not term[0].is_negated and limit > 0 and sizes.rule_out(term[0].name, limit + 1)


def _can_be_asked(term: Monomial) -> bool:
    if any(is_data_dependent(variable.name) for variable in term):
        return False
    values = sum(variable.name.kind is SymbolKind.VALUE for variable in term)
    return values in (0, 1, len(term))


def _rounded_up(polynomial: Polynomial) -> Dim:
    """An upper bound with integer coefficients; unknown unless all the variables are sizes."""
    if any(variable.is_negated or variable.name.least < 0 for term in polynomial for variable in term):
        return UNKNOWN
    terms = [math.ceil(factor) * product(symbol(each.name) for each in term) for term, factor in polynomial.items()]
    return sum(terms[1:], terms[0])


def _together(*demands: _Demands) -> _Demands:
    found: _Demands = {}
    for term, most in (item for each in demands for item in each.items()):
        found[term] = min(most, found.get(term, most))
    return found


def _root(number: int, degree: int) -> int:
    """The greatest integer whose power is at most ``number``."""
    if degree == 1:
        return number
    root: int = round(number ** (1 / degree))
    return root if root**degree <= number else root - 1


def _plain(name: Symbol) -> Dim:
    """A size as the conditions have it, without the bounds that a walk gave it."""
    return symbol(Symbol(name, SymbolKind.INPUT, least=1))
