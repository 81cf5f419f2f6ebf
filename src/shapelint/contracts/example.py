"""Making a small request that fits a contract."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shapelint.contracts.elements import Sizes, fitting_elements
from shapelint.contracts.given import MAX_LISTED_ELEMENTS
from shapelint.contracts.inputs import ContractInput
from shapelint.contracts.records import fitting_record
from shapelint.contracts.violations import read_condition
from shapelint.diagnostics import format_list, join_words
from shapelint.errors import UsageError
from shapelint.types import Condition, Truth, eq, le, symbol
from shapelint.types.region import FittingSizes


def example_request(inputs: Mapping[str, ContractInput], conditions: Sequence[str], fixed: Sizes) -> dict[str, Any]:
    sizes = _choose_sizes(inputs, conditions, fixed)
    return {name: _fitting_value(name, wanted, sizes) for name, wanted in inputs.items()}


def _choose_sizes(inputs: Mapping[str, ContractInput], conditions: Sequence[str], fixed: Sizes) -> Sizes:
    names = list(dict.fromkeys(str(name) for each in inputs.values() for name in sorted(each.shape.symbols)))
    for name, size in fixed.items():
        if name not in names:
            raise UsageError(f"the contract has no size '{name}'; it has {format_list(names, len(names)) or 'none'}")
        if isinstance(size, bool) or not hasattr(size, "__index__") or size < 1:
            raise UsageError(f"a size is a whole number of 1 or more, and {name} is {size!r}")
    truths = [*map(read_condition, conditions), *_room_for_values(inputs)]
    truths += [eq(symbol(name), operator.index(size)) for name, size in fixed.items()]
    known = [each for each in truths if not isinstance(each, Condition) or each.symbols.issubset(names)]
    point = FittingSizes(sorted(names, key=lambda name: name not in fixed), known).smallest
    if point is None:
        asked = join_words([f"{name}={size}" for name, size in fixed.items()])
        demands = join_words([*conditions, *map(str, _room_for_values(inputs))])
        raise UsageError(f"no example was found{f' with {asked}' if asked else ''} that meets {demands}")
    return point


def _room_for_values(inputs: Mapping[str, ContractInput]) -> Iterator[Truth]:
    """A range whose ends are formulas must not be empty."""
    for wanted in inputs.values():
        for values in (wanted, *(wanted.features or {}).values()):
            for low, high in values.ranges or ([values.range] if values.range else []):
                if not isinstance(low, float) and not isinstance(high, float):
                    room = le(low, high)
                    yield from [room] if isinstance(room, Condition) and room.symbols else []


def _fitting_value(name: str, wanted: ContractInput, sizes: Sizes) -> Any:
    """An input of any rank is given a vector."""
    dims = [1] if wanted.shape.rank is None else wanted.shape.substitute(sizes)
    shape = [dim if isinstance(dim, int) else 1 for dim in dims]
    if (count := math.prod(shape)) > MAX_LISTED_ELEMENTS:
        raise UsageError(f"no example was made: input '{name}' would have the shape {shape}, too large for lists")
    if wanted.features is not None:
        return _nested([fitting_record(wanted.features, sizes)] * count, shape)
    return _nested(fitting_elements(wanted, wanted.dtype, count, sizes), shape)


def _nested(elements: list[Any], shape: Sequence[int]) -> Any:
    """``elements`` as nested lists. No row is shared, so a caller may change any element."""
    for axis in reversed(range(len(shape))):
        size = shape[axis]
        elements = [elements[row * size : (row + 1) * size] for row in range(math.prod(shape[:axis]))]
    return elements[0]
