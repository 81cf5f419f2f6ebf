"""Large numbers, bytes and sizes in the sentences of messages."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from itertools import islice

_PREFIXES = ("", "k", "M", "G", "T", "P", "E")
_SIZES_SHOWN = 6


def in_round_numbers(number: int, unit: str = "") -> str:
    """``3.86 G``: three digits, and a decimal prefix."""
    rounded = Decimal(f"{Decimal(number):.2e}")
    power = rounded.adjusted() // 3 if number else 0
    if power >= len(_PREFIXES):
        return f"{rounded:.2e} {unit}".rstrip()
    digits = f"{rounded.scaleb(-3 * power):f}" if power else number
    return f"{digits} {_PREFIXES[power]}{unit}".rstrip()


def in_bytes(number: int) -> str:
    return in_round_numbers(number, "B")


def spell_sizes(sizes: Mapping[str, int]) -> str:
    """``batch=1, seq=128``."""
    shown = [f"{name}={size}" for name, size in islice(sizes.items(), _SIZES_SHOWN)]
    return ", ".join(shown if len(sizes) <= _SIZES_SHOWN else [*shown, "..."])
