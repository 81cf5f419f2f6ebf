"""Changes to what a signature costs. None is breaking."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.inventory import Amounts
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.requests import Requests, Translation
from shapelint.diagnostics.units import in_bytes, in_round_numbers, spell_sizes
from shapelint.errors import UsageError
from shapelint.types import Dim, symbol
from shapelint.types.parsing import parse_dim

_AMOUNTS = ("parameters", "parameter_bytes", "multiply_adds")
_EXAMPLE_SIZE = 128
_LARGEST_AMOUNT = 10**60
_LONGEST_FORMULA = 200_000


@compares(Amounts, *_AMOUNTS)
def compare_costs(common: Requests, before: Amounts, after: Amounts, translation: Translation) -> Iterator[Outcome]:
    """Formulas are compared by their values at one request that both versions take."""
    if any(len(str(getattr(side, key))) > _LONGEST_FORMULA for side in (before, after) for key in _AMOUNTS):
        yield NotCompared("the costs", f"a formula is longer than {_LONGEST_FORMULA:,} characters")
        return
    point = common.region.point_near({name: _EXAMPLE_SIZE for name in common.region.names if name != "batch"}) or {}

    def old_size(name: str) -> Dim | None:
        return point.get(name)

    def new_size(name: str) -> Dim | None:
        dim = translation.dim(symbol(name))
        return dim if dim is None or isinstance(dim, int) else point.get(str(dim))

    amounts = {key: (_value(getattr(before, key), old_size), _value(getattr(after, key), new_size)) for key in _AMOUNTS}
    is_formula = any(isinstance(cost.multiply_adds, str) for cost in (before, after))
    given = f" at {spell_sizes(point)}" if is_formula else ""
    yield from _change("the number of parameters", *amounts["parameters"], "{:,}".format)
    if len(set(amounts["parameters"])) == 1:
        yield from _change("the size of the parameters", *amounts["parameter_bytes"], in_bytes)
    yield from _change(f"the number of multiply-adds{given}", *amounts["multiply_adds"], in_round_numbers)


def _change(subject: str, had: int | None, has: int | None, spell: Callable[[int], str]) -> Iterator[Change]:
    if had is not None and has is not None and had != has:
        percent = f" ({has / had - 1:+.1%})" if had else ""
        yield Change(Impact.COMPATIBLE, f"{subject} was {spell(had)}, and is now {spell(has)}{percent}")


def _value(amount: int | str | None, size_of: Callable[[str], Dim | None]) -> int | None:
    """Evaluate an amount.

    Names are replaced with numbers before parsing, since the formula may be too long for a dim.
    """

    def number(name: re.Match[str]) -> str:
        size = size_of(name[0])
        return name[0] if size is None else str(size)

    try:
        value = parse_dim(re.sub(r"[^\W\d]\w*", number, amount)) if isinstance(amount, str) else amount
    except UsageError:
        return None
    return value if isinstance(value, int) and 0 <= value <= _LARGEST_AMOUNT else None
