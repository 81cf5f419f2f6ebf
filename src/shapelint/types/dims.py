"""Sizes as exact integer expressions.

A `Dim` is a plain ``int`` wherever it can be. Otherwise it is an `Expr`: a polynomial with integer coefficients
over *atoms*, which are symbols, floor divisions, minima, maxima and broadcasts.
Expressions are canonical and interned, so ``==`` means "written alike". To ask whether two dims have the same
*value*, use `shapelint.types.conditions`.

`UNKNOWN` absorbs every operation. It has no identity: two unknown dims need not be equal.
"""

from __future__ import annotations

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from operator import attrgetter, itemgetter
from typing import Any, Literal, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from shapelint.types.symbols import Symbol

MAX_WEIGHT = 256
"""An expression with more atoms than this, counting nested ones, becomes `UNKNOWN`."""
MAX_INT = 2**63 - 1
_MAX_CASE_SPLITS = 3
_LENGTHS_TO_FACTOR = range(60, 400)
"""A shorter formula reads well enough as a sum of products, and a longer one in no form."""

Substitution: TypeAlias = Mapping[Any, "Dim"]
"""What to put in the place of some symbols. A key is a `Symbol`, or just its name."""
Bounds: TypeAlias = tuple[float, float]
"""The least and greatest value: integers, or infinite."""
_Operator: TypeAlias = Literal["symbol", "//", "min", "max", "broadcast"]
_Monomial: TypeAlias = "tuple[Atom, ...]"
_Terms: TypeAlias = "dict[_Monomial, int]"


def united(sets: Sequence[frozenset[Symbol]]) -> frozenset[Symbol]:
    """The union. If one of the sets has it all, it is that very set, so formulas over the same sizes share one."""
    if len(sets) < 2:
        return sets[0] if sets else frozenset()
    largest, *others = sorted(sets, key=len, reverse=True)
    return largest if all(map(largest.issuperset, others)) else largest.union(*others)


class Atom:
    """A factor that polynomial arithmetic cannot take apart."""

    __slots__ = ("__weakref__", "args", "bounds", "operator", "splits", "symbol", "symbols", "text", "weight")

    def __init__(self, operator: _Operator, args: tuple[Dim, ...], symbol: Symbol | None = None) -> None:
        inner = [arg for arg in args if isinstance(arg, Expr)]
        self.operator = operator
        self.args = args
        self.symbol = symbol
        self.text: str = _spell_application(operator, args) if symbol is None else str(symbol)
        self.weight: int = 1 + sum(arg.weight for arg in inner)
        self.splits: int = (len(args) - 1 if operator in ("min", "max") else 0) + sum(arg.splits for arg in inner)
        self.symbols = frozenset([symbol] if symbol else []).union(*(arg.symbols for arg in inner))
        self.bounds: Bounds | None = (symbol.least, symbol.greatest) if symbol else None
        """Worked out when first asked for."""

    def __reduce__(self) -> tuple[object, ...]:
        return _atom, (self.operator, self.args, self.symbol)


class _Broadcast(Atom):
    """A broadcast that is put together from narrower ones.

    A model may broadcast hundreds of inputs, one after another. So no step here runs Python code for each operand.
    """

    __slots__ = ()

    def __init__(self, args: tuple[Expr, ...], parts: Sequence[Expr]) -> None:
        """``args`` are the operands of ``parts``. They have been spelt, in order to sort them."""
        lows, highs = zip(*map(bounds, parts))
        self.operator = "broadcast"
        self.args = args
        self.symbol = None
        self.text = f"broadcast({', '.join(map(_spelling_of, args))})"
        self.weight = 1 + sum(map(_weight_of, args))
        self.splits = sum(map(_splits_of, args)) if any(map(_splits_of, parts)) else 0
        self.symbols = united([part.symbols for part in parts])
        self.bounds = max(min(lows), 0), max(highs)

    def __reduce__(self) -> tuple[object, ...]:
        return _broadcast_atom, (self.args,)


class Expr:
    """A dim that is not a known number. Make one with `symbol` and arithmetic."""

    __slots__ = ("__weakref__", "_bounds", "_text", "atom", "constant", "name", "splits", "symbols", "terms", "weight")

    def __init__(self, terms: tuple[tuple[_Monomial, int], ...], constant: int) -> None:
        self.terms = terms
        self.constant = constant
        self.atom: Atom | None = None
        """The atom that this expression consists of, if it is nothing more."""
        self.name: Symbol | None = None
        """The symbol that this expression consists of, if it is nothing more."""
        match terms:
            case (((atom,), 1),) if not constant:
                self.atom, self.name = atom, atom.symbol
        self.weight: int = 0
        self.splits: int = 0
        symbols: list[frozenset[Symbol]] = []
        for monomial, _ in terms:
            for atom in monomial:
                self.weight += atom.weight
                self.splits += atom.splits
                symbols += (atom.symbols,)
        self.symbols: frozenset[Symbol] = united(symbols)
        self._bounds: Bounds | None = None if terms else (-math.inf, math.inf)
        self._text = "" if terms else "?"

    @property
    def operator(self) -> str:
        """What is applied last: ``+``, ``*``, ``//``, ``min``, ``max`` or ``broadcast``; else ``symbol`` or ``?``."""
        if self is UNKNOWN:
            return "?"
        if self.atom:
            return self.atom.operator
        return "+" if self.constant or len(self.terms) > 1 else "*"

    @property
    def operands(self) -> tuple[Dim, ...]:
        """What `operator` is applied to."""
        if self.atom:
            return self.atom.args
        if self.operator == "*":
            ((monomial, coefficient),) = self.terms
            factors = tuple(_polynomial({(atom,): 1}) for atom in monomial)
            return factors if coefficient == 1 else (coefficient, *factors)
        return tuple(_polynomial({monomial: factor}) for monomial, factor in _terms(self).items() if factor)

    def substitute(self, sizes: Substitution) -> Dim:
        """This dim with symbols replaced; an ``int`` if ``sizes`` gives numbers for all of them."""
        return substitute(self, sizes)

    def __add__(self, other: Dim) -> Dim:
        return _add(self, other, 1)

    __radd__ = __add__

    def __sub__(self, other: Dim) -> Dim:
        return _add(self, other, -1)

    def __rsub__(self, other: Dim) -> Dim:
        return _add(other, self, -1)

    def __neg__(self) -> Dim:
        return _add(0, self, -1)

    def __mul__(self, other: Dim) -> Dim:
        return _multiply(self, other)

    __rmul__ = __mul__

    def __floordiv__(self, other: Dim) -> Dim:
        return floor_div(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return floor_div(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - other * floor_div(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return other - self * floor_div(other, self)

    def __reduce__(self) -> str | tuple[object, ...]:
        return "UNKNOWN" if self is UNKNOWN else (_polynomial, (_terms(self),))

    def __repr__(self) -> str:
        self._text = self._text or _spell(self)
        return self._text


Dim: TypeAlias = int | Expr
UNKNOWN = Expr((), 0)


# Construction

_T = TypeVar("_T", Atom, Expr)
_ATOMS: WeakValueDictionary[object, Atom] = WeakValueDictionary()
_EXPRS: WeakValueDictionary[object, Expr] = WeakValueDictionary()
_INTERNING = threading.Lock()
_text_of = attrgetter("text")
_spelling_of = attrgetter("_text")
_name_of = attrgetter("name")
_weight_of = attrgetter("weight")
_splits_of = attrgetter("splits")
_coefficient_of = itemgetter(1)


def _intern(table: WeakValueDictionary[object, _T], key: object, candidate: _T) -> _T:
    with _INTERNING:
        return table.setdefault(key, candidate)


def _term_order(term: tuple[_Monomial, int]) -> tuple[int, list[str]]:
    """Graded lexicographic order, leading term first."""
    return -len(term[0]), [atom.text for atom in term[0]]


def _terms(dim: Dim) -> _Terms:
    return {(): dim} if isinstance(dim, int) else dict((*dim.terms, ((), dim.constant)))


def _nonzero_terms(expr: Expr) -> tuple[tuple[_Monomial, int], ...]:
    return (*expr.terms, ((), expr.constant)) if expr.constant else expr.terms


def _polynomial(terms: _Terms) -> Dim:
    """The canonical dim with these coefficients; the constant's monomial is ``()``."""
    constant = terms.get((), 0)
    varying = [term for term in terms.items() if term[0] and term[1]]
    if not varying:
        return constant
    if len(varying) > 1:
        varying.sort(key=_term_order)
    return _expr(tuple(varying), constant)


def _expr(terms: tuple[tuple[_Monomial, int], ...], constant: int) -> Expr:
    """The one expression with these terms, which are in canonical order."""
    key = (terms, constant)
    if (known := _EXPRS.get(key)) is not None:
        return known
    expr = Expr(terms, constant)
    if expr.weight > MAX_WEIGHT or max(abs(constant), *map(abs, map(_coefficient_of, terms))) > MAX_INT:
        return UNKNOWN
    return _intern(_EXPRS, key, expr)


def _apply(operator: _Operator, args: tuple[Dim, ...]) -> Dim:
    return as_dim(_atom(operator, args))


def _atom(operator: _Operator, args: tuple[Dim, ...], name: Symbol | None = None) -> Atom:
    key = (operator, *args) if name is None else (name, name.kind, name.least, name.greatest, name.attains_bounds)
    return _ATOMS.get(key) or _intern(_ATOMS, key, Atom(operator, args, name))


@lru_cache(maxsize=65536)
def as_dim(atom: Atom) -> Dim:
    """The dim that consists of one atom."""
    return _polynomial({(atom,): 1})


def symbol(name: str) -> Dim:
    """The dim that consists of one `Symbol`. A plain name stands for an input's size, which is at least 0."""
    return as_dim(_atom("symbol", (), name if isinstance(name, Symbol) else Symbol(name)))


# Arithmetic


@lru_cache(maxsize=65536)
def _add(a: Dim, b: Dim, factor: int) -> Dim:
    """``a + factor * b``, for a factor other than 0. Beside a number, the terms keep their order."""
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if isinstance(b, int):
        return a + factor * b if isinstance(a, int) else _expr(a.terms, a.constant + factor * b)
    scaled = [(monomial, factor * coefficient) for monomial, coefficient in b.terms]
    if isinstance(a, int):
        return _expr(tuple(scaled), a + factor * b.constant)
    terms = dict(a.terms)
    for monomial, coefficient in scaled:
        terms[monomial] = terms.get(monomial, 0) + coefficient
    terms[()] = a.constant + factor * b.constant
    return _polynomial(terms)


@lru_cache(maxsize=65536)
def _multiply(a: Expr, b: Dim) -> Dim:
    if isinstance(b, int):
        return _add(0, a, b) if b else 0
    if a is UNKNOWN or b is UNKNOWN or len(a.terms) * len(b.terms) > MAX_WEIGHT:
        return UNKNOWN
    for size, factor in ((a, b), (b, a)):
        if factor.splits > size.splits and bounds(size)[0] >= 0 and factor is minimum(size, 1):
            return size
    terms: _Terms = {}
    for left, x in _nonzero_terms(a):
        for right, y in _nonzero_terms(b):
            monomial = tuple(sorted(left + right, key=_text_of))
            terms[monomial] = terms.get(monomial, 0) + x * y
    return _polynomial(terms)


def product(dims: Iterable[Dim]) -> Dim:
    """The product of ``dims``; 1 if there are none."""
    number, rest = 1, []
    for dim in dims:
        if isinstance(dim, int):
            number *= dim
        else:
            rest.append(dim)
    result: Dim = number
    for dim in rest:
        result = dim * result
    return result


def total(dims: Iterable[Dim]) -> Dim:
    """The sum of ``dims``; 0 if there are none."""
    result: Dim = 0
    for dim in dims:
        result = result + dim
    return result


@lru_cache(maxsize=65536)
def floor_div(a: Dim, b: Dim) -> Dim:
    """``a // b`` wherever ``b`` is not 0. Division by a literal 0 is `UNKNOWN`."""
    if a is UNKNOWN or b is UNKNOWN or b == 0:
        return UNKNOWN
    if isinstance(b, int):
        if isinstance(a, int):
            return a // b
        if b > 2 and _is_negated_size(a):  # -(-n // 8) rounds up, and would otherwise read n - (7 * n) // 8
            return -ceil_div(-a, b)
        return _divide_by_number(a, b) if b > 0 else floor_div(-a, -b)
    if b.splits and bounds(a)[0] >= 0 and b is maximum(a, 1):  # as in the gradient of a sum
        return minimum(a, 1)
    content = math.gcd(*_terms(b).values())
    quotient = _exact_quotient(a, floor_div(b, content) if content > 1 else b)
    if quotient is not None:
        return floor_div(quotient, content)
    common = math.gcd(content, *_terms(a).values())
    return _apply("//", (floor_div(a, common), floor_div(b, common)) if common > 1 else (a, b))


def _is_negated_size(a: Expr) -> bool:
    return isinstance(size := -a, Expr) and size.atom is not None


def ceil_div(a: Dim, b: Dim) -> Dim:
    """``a / b`` rounded up, for a positive ``b``."""
    return floor_div(a + b - 1, b)


def _divide_by_number(a: Expr, k: int) -> Dim:
    """Take whole multiples of ``k`` out, so that what stays under the division has coefficients in ``[0, k)``."""
    terms = _terms(a)
    whole = _polynomial({monomial: coefficient // k for monomial, coefficient in terms.items()})
    common = math.gcd(k, *(coefficient for _, coefficient in a.terms))
    rest = _polynomial({monomial: coefficient % k // common for monomial, coefficient in terms.items()})
    k //= common
    if isinstance(rest, int):
        return whole
    for monomial, coefficient in rest.terms:
        if coefficient == 1 and (inner := as_division(monomial)):  # (x // m + y) // k == (x + m*y) // (m*k)
            x, m = inner
            return whole + floor_div(x + m * (rest - _polynomial({monomial: 1})), m * k)
    low, high = bounds(rest)
    if math.isfinite(low) and math.isfinite(high) and low // k == high // k:
        return whole + int(low // k)
    return whole + _apply("//", (rest, k)) if k <= MAX_INT else UNKNOWN


def as_division(monomial: _Monomial) -> tuple[Dim, int] | None:
    """The numerator and divisor of a monomial that is one division by a number."""
    match monomial:
        case (Atom(operator="//", args=(numerator, int(divisor))),):
            return numerator, divisor
    return None


def _exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """The polynomial ``q`` with ``a == q * b``, by long division."""
    assert isinstance(b, Expr)
    leading, divisor = b.terms[0]
    quotient: Dim = 0
    while isinstance(a, Expr) and a is not UNKNOWN:
        monomial, coefficient = a.terms[0]
        factors = list(monomial)
        for atom in leading:
            if atom not in factors:
                return None
            factors.remove(atom)
        if coefficient % divisor:
            return None
        step = _polynomial({tuple(factors): coefficient // divisor})
        quotient, a = quotient + step, a - step * b
        if monomial in _terms(a):  # the product was simplified, so the term would never cancel
            return None
    return quotient if a == 0 else None


def _operands(operator: _Operator, dims: Iterable[Dim]) -> list[Dim]:
    """The distinct operands of an associative operator, flattened and in canonical order."""
    flat: dict[Dim, None] = {}
    for dim in dims:
        atom = dim.atom if isinstance(dim, Expr) else None
        flat |= dict.fromkeys(atom.args if atom and atom.operator == operator else (dim,))
    return sorted(flat, key=lambda dim: (isinstance(dim, int), str(dim)))


@lru_cache(maxsize=65536)
def _extreme(operator: _Operator, sign: int, dims: tuple[Dim, ...]) -> Dim:
    if UNKNOWN in dims:
        return UNKNOWN
    kept: list[Dim] = []
    for dim in _operands(operator, dims):
        if not any(bounds(sign * (other - dim))[0] >= 0 for other in kept):
            kept = [other for other in kept if bounds(sign * (dim - other))[0] < 0] + [dim]
    return kept[0] if len(kept) == 1 else _apply(operator, tuple(kept))


def minimum(a: Dim, b: Dim) -> Dim:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else _extreme("min", -1, (a, b))


def maximum(a: Dim, b: Dim) -> Dim:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else _extreme("max", 1, (a, b))


def broadcast(a: Dim, b: Dim) -> Dim:
    """The size that ``a`` and ``b`` broadcast to, provided that they do. It is not their maximum: 0 beats 1."""
    if a is b or b == 1:
        return a
    return b if a == 1 else _broadcast_all((a, b))


@lru_cache(maxsize=1024)
def _broadcast_all(dims: tuple[Dim, ...]) -> Dim:
    """A number other than 1 decides the result, and so does a size that cannot be 1."""
    sizes = [dim for dim in dict.fromkeys(dims) if dim != 1]
    if len(sizes) < 2:
        return sizes[0] if sizes else 1
    formulas: list[Expr] = []
    for dim in sizes:
        if isinstance(dim, int):
            return dim
        formulas.append(dim)
    for dim in formulas:
        if bounds(dim)[0] > 1:
            return dim
    return UNKNOWN if UNKNOWN in formulas else as_dim(_broadcast_atom(formulas))


def _broadcast_atom(parts: Sequence[Expr]) -> Atom:
    flat: dict[Any, None] = {}  # it keeps the order of an atom's operands, which leaves little to sort
    for part in parts:
        str(part)  # from now on it is spelt, as the operands of an atom are
        flat |= dict.fromkeys(broadcast_operands(part))
    args = tuple(sorted(flat, key=_spelling_of))
    key = ("broadcast", args)
    return _ATOMS.get(key) or _intern(_ATOMS, key, _Broadcast(args, parts))


def broadcast_operands(dim: Dim) -> tuple[Dim, ...]:
    """The sizes that are broadcast together in ``dim``, or else ``dim`` alone."""
    atom = dim.atom if isinstance(dim, Expr) else None
    return atom.args if atom and atom.operator == "broadcast" else (dim,)


_OPERATORS: dict[str, Callable[[Dim, Dim], Dim]] = {"//": floor_div, "min": minimum, "max": maximum}


def apply_operator(operator: _Operator, operands: Sequence[Dim]) -> Dim:
    """The canonical form of the atom that has these operands, which need not be an atom."""
    return _broadcast_all(tuple(operands)) if operator == "broadcast" else reduce(_OPERATORS[operator], operands)


def substitute(dim: Dim, sizes: Substitution) -> Dim:
    """``dim`` with symbols replaced; an ``int`` if ``sizes`` gives numbers for all of them."""
    if isinstance(dim, int):
        return dim
    if dim.name:
        return sizes.get(dim.name, dim)
    if sizes.keys().isdisjoint(dim.symbols):
        return dim

    result: Dim = dim.constant
    for monomial, coefficient in dim.terms:
        term: Dim = coefficient
        for atom in monomial:
            if sizes.keys().isdisjoint(atom.symbols):
                term *= as_dim(atom)
            elif atom.symbol:
                term *= sizes[atom.symbol]
            else:
                term *= apply_operator(atom.operator, _substituted_operands(atom, sizes))
        result += term
    return result


def _substituted_operands(atom: Atom, sizes: Substitution) -> list[Dim]:
    """Those of a broadcast are mostly bare symbols, which can be looked up all at once."""
    if atom.operator == "broadcast" and all(names := list(map(_name_of, atom.args))):
        return list(map(sizes.get, names, atom.args))
    return [substitute(arg, sizes) for arg in atom.args]


# Bounds


def bounds(dim: Dim) -> Bounds:
    """An interval that holds every value of ``dim``."""
    if isinstance(dim, int):
        return dim, dim
    if dim._bounds is None:
        low, high = _sum_bounds(dim.terms, dim.constant, dim.constant)
        if len(dim.terms) > 1:  # terms may be correlated, which plain intervals cannot see
            for least, most in (_bounds_without_rounding(dim), _bounds_by_cases(dim)):
                low, high = max(low, least), min(high, most)
        dim._bounds = low, high
    return dim._bounds


def _times(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    low, high = min(corners), max(corners)
    return -math.inf if low < -MAX_INT else min(low, MAX_INT), math.inf if high > MAX_INT else max(high, -MAX_INT)


def _sum_bounds(terms: Iterable[tuple[_Monomial, int]], low: float, high: float) -> Bounds:
    for monomial, coefficient in terms:
        least, most = reduce(_times, map(_atom_bounds, monomial), bounds(coefficient))
        low, high = low + least, high + most
    return low, high


def _floor(value: float, divisor: int) -> float:
    return value // divisor if math.isfinite(value) else value


def _atom_bounds(atom: Atom) -> Bounds:
    atom.bounds = atom.bounds or _bounds_of_application(atom)
    return atom.bounds


def _bounds_of_application(atom: Atom) -> Bounds:
    lows, highs = zip(*map(bounds, atom.args))
    if atom.operator == "min":
        return min(lows), min(highs)
    if atom.operator == "max":
        return max(lows), max(highs)
    if isinstance(divisor := atom.args[1], int):
        return _floor(lows[0], divisor), _floor(highs[0], divisor)
    return (0, highs[0]) if min(lows) >= 0 else (-math.inf, math.inf)


def _bounds_without_rounding(expr: Expr) -> Bounds:
    """Read ``x // k`` as ``(x - r) / k`` with ``r`` in ``[0, k)``, so that it can cancel against ``x``."""
    linear: list[tuple[_Monomial, int, int]] = []  # each with its coefficient as a numerator and a denominator
    roundings: list[tuple[int, int]] = []
    pending = [(monomial, coefficient, 1) for monomial, coefficient in _terms(expr).items()]
    while pending:
        monomial, factor, denominator = term = pending.pop()
        if division := as_division(monomial):
            x, k = division
            pending += [(inner, factor * coefficient, denominator * k) for inner, coefficient in _terms(x).items()]
            roundings.append((-factor * (k - 1), denominator * k))
        else:
            linear.append(term)
    if not roundings:  # plain intervals see as much
        return -math.inf, math.inf
    scale = math.lcm(*(denominator for _, _, denominator in linear))
    scaled: _Terms = {}
    for monomial, factor, denominator in linear:
        scaled[monomial] = scaled.get(monomial, 0) + factor * scale // denominator
    errors = [error * scale // denominator for error, denominator in roundings]
    low, high = sum(min(error, 0) for error in errors), sum(max(error, 0) for error in errors)
    least, most = _sum_bounds(scaled.items(), low, high)
    return -_floor(-least, scale), _floor(most, scale)


def _bounds_by_cases(expr: Expr) -> Bounds:
    """A minimum or maximum is one of its operands: bound the whole expression for each."""
    if expr.splits <= _MAX_CASE_SPLITS:
        for monomial, factor in expr.terms:
            if len(monomial) == 1 and monomial[0].operator in ("min", "max"):
                rest = expr - _polynomial({monomial: factor})
                lows, highs = zip(*(bounds(rest + factor * arg) for arg in monomial[0].args))
                pick = max if (monomial[0].operator == "max") == (factor > 0) else min
                return pick(lows), pick(highs)
    return -math.inf, math.inf


# Spelling, as Python


def _operand(dim: Dim) -> str:
    plain = isinstance(dim, int) or (dim.atom is not None and dim.atom.operator != "//")
    return str(dim) if plain else f"({dim})"


def _spell_application(operator: _Operator, args: tuple[Dim, ...]) -> str:
    return " // ".join(map(_operand, args)) if operator == "//" else f"{operator}({', '.join(map(str, args))})"


def _spell(expr: Expr) -> str:
    for monomial, coefficient in expr.terms:
        if (division := as_division(monomial)) and coefficient == -division[1]:
            numerator, k = division
            if isinstance(offset := expr - numerator % k, int):
                return f"{_operand(numerator)} % {k}" + (f" {_sign(offset)} {abs(offset)}" if offset else "")
    text = ""
    for monomial, coefficient in sorted(_terms(expr).items(), key=lambda term: term[1] < 0):
        if not coefficient:
            continue
        scale = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
        bare = len(scale) + len(monomial) == 1 and bool(text or coefficient > 0)
        factors = [atom.text if bare or atom.operator != "//" else f"({atom.text})" for atom in monomial]
        if text:
            text += f" {_sign(coefficient)} "
        elif coefficient < 0:
            text = "-"
        text += " * ".join(scale + factors)
    return min(text, _spell_factored(expr) or text, key=len) if len(text) in _LENGTHS_TO_FACTOR else text


def _spell_factored(expr: Expr) -> str | None:
    """With the atom whose repeats take the most room written once, as in ``a * (b + c) + d``."""
    counts = Counter(atom for monomial, _ in expr.terms for atom in dict.fromkeys(monomial))
    common = max(counts, key=lambda atom: (counts[atom] - 1) * len(atom.text))
    if counts[common] == 1:
        return None
    factor = as_dim(common)
    rest = _polynomial({monomial: each for monomial, each in _terms(expr).items() if common not in monomial})
    cofactor = _exact_quotient(expr - rest, factor)
    if cofactor is None:
        return None
    if (multiple := _exact_quotient(rest, cofactor)) is not None:
        factor, rest = factor + multiple, 0
    text = f"{_operand(factor)} * {_operand(cofactor)}"
    if rest == 0:
        return text
    return f"{text} - {str(rest)[1:]}" if str(rest).startswith("-") else f"{text} + {rest}"


def spell_as_remainder(expr: Expr) -> str | None:
    """``a % b`` if ``expr`` or its negation is that remainder, where ``b`` is not a number."""
    for monomial, _ in expr.terms:
        for atom in monomial:
            if atom.operator == "//" and not isinstance(atom.args[1], int):
                numerator, divisor = atom.args
                if numerator % divisor in (expr, -expr):
                    return f"{_operand(numerator)} % {_operand(divisor)}"
    return None


def _sign(number: int) -> str:
    return "-" if number < 0 else "+"


def positive_part(expr: Expr) -> Dim:
    """The terms of ``expr`` that are added rather than subtracted, without the constant."""
    return _polynomial({monomial: coefficient for monomial, coefficient in expr.terms if coefficient > 0})
