"""Whole requests, as a client makes them: a contract's examples, and changes to those that `violations` may pass."""

import math
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

import numpy as np

from shapelint import Contract, ContractInput, UsageError
from shapelint.proto import message_class

_SIZES = [1, 2, 3, 4, 5, 6, 8, 9, 12]
_EXAMPLES, _CHANGES = 4, 8
_INTEGERS = [-7, -2, -1, 0, 1, 2, 3, 4, 5, 9]
_FLOATS = [*_INTEGERS, -0.5, 0.1, 0.5, 2.5, 1e-42, -1e-42, 3e9, -3e9, math.inf, -math.inf, math.nan]
_WORDS = [b"", b"a", b"b", b"c", b"b c", b"7"]
_LARGEST_END = 100
"""An integer may be a size, so an end past this is not sent."""


class Sent(NamedTuple):
    values: dict[str, Any]
    is_example: bool
    passes: bool
    """Whether it has no violations."""


def client_requests(contract: Contract, random: Random) -> Iterator[Sent]:
    names = sorted({str(name) for each in contract.inputs.values() for name in each.shape.symbols})
    for attempt in range(_EXAMPLES):
        sizes = {name: random.choice(_SIZES) for name in names if attempt and random.random() < 0.7}
        with suppress(UsageError):  # no request may have these sizes
            example = contract.example(**sizes)
            yield Sent(example, True, True)
            for _ in range(_CHANGES):
                values = {name: _changed(example[name], each, random) for name, each in contract.inputs.items()}
                yield Sent(values, False, not contract.violations(values))


def _changed(value: Any, wanted: ContractInput, random: Random) -> Any:
    """``value`` with other elements in some places, and now and then another size. It may be an array or lists."""
    assert wanted.dtype is not None
    array = np.array(value, object if wanted.dtype.kind == "string" else wanted.dtype.name)
    if array.ndim and random.random() < 0.1:
        array = np.repeat(array, 2, random.randrange(array.ndim))
    flat = array.reshape(-1)
    for _ in range(random.choice([0, 1, 1, 2, flat.size]) if flat.size else 0):
        place = random.randrange(flat.size)
        flat[place] = _changed_record(flat[place], random) if wanted.features else _element(wanted, random)
    return array if random.random() < 0.5 else array.tolist()


def _element(wanted: ContractInput, random: Random) -> Any:
    """Often one at an end of a range, or just beside it."""
    assert wanted.dtype is not None
    if wanted.dtype.kind == "string":
        return random.choice(_WORDS)
    ranges = wanted.ranges or [wanted.range or ()]
    ends = [end for each in ranges for end in each if isinstance(end, int | float) and abs(end) <= _LARGEST_END]
    if wanted.dtype.kind != "float":
        return random.choice([*_INTEGERS, *(end + step for end in ends for step in (-1, 0, 0, 1))])
    beside = [np.nextafter(np.float32(end), np.float32(way)) for end in ends for way in (-math.inf, math.inf)]
    return random.choice([*_FLOATS, *ends * 3, *beside * 2])


def _changed_record(record: bytes, random: Random) -> bytes:
    example = message_class("Example").FromString(record)
    if features := example.features.feature:
        key = random.choice(sorted(features))
        kind = features[key].WhichOneof("kind")
        choices = {"bytes_list": _WORDS, "float_list": _FLOATS, "int64_list": _INTEGERS}[kind]
        getattr(features[key], kind).value[:] = random.choices(choices, k=random.choice([0, 1, 1, 1, 2]))
        if random.random() < 0.2:
            del features[key]
    return example.SerializeToString()
