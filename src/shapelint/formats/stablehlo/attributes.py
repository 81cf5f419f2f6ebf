"""What an attribute is in Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from shapelint.formats.stablehlo.constants import Dense
from shapelint.formats.stablehlo.types import SizeBounds, Type

Attribute: TypeAlias = "complex | str | Dense | SizeBounds | Type | tuple[Attribute, ...] | Mapping[str, Attribute]"
"""A number is a `bool`, an `int` or a `float`. A symbol and an enum's case are their names, such as ``"LT"``. An
array is a tuple, and a dictionary or a record is a read-only mapping. Anything else is `Unknown`."""
