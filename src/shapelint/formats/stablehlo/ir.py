"""A module as it was stored. Its encoding is checked, but not whether its ops fit their operands and attributes.

Values, operations and blocks are equal only to themselves, so they serve as keys.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TypeVar, cast

from attrs import field, frozen

from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.constants import MAX_ELEMENTS, Dense
from shapelint.formats.stablehlo.errors import DamagedModuleError, UnsupportedModuleError
from shapelint.formats.stablehlo.locations import Location
from shapelint.formats.stablehlo.types import FunctionType, Type, Unknown
from shapelint.formats.stablehlo.versions import Version, versioned_ops

T = TypeVar("T")


@frozen(eq=False)
class SsaValue:
    """A result of an op or an argument of a block. Its uses are this same object, and all come after it."""

    type: Type
    location: Location = field(repr=False)


@frozen(eq=False)
class Operation:
    name: str
    """With its dialect and version, such as ``vhlo.gather_v2``."""
    operands: tuple[SsaValue, ...]
    results: tuple[SsaValue, ...]
    attributes: Mapping[str, Attribute]
    """Whether they were stored as properties or in a dictionary."""
    regions: tuple[Region, ...] = field(repr=False)
    location: Location = field(repr=False)
    successors: tuple[int, ...] = ()
    """The blocks of its region that it may jump to. No op of VHLO has any."""
    unknown_properties: Unknown | None = None
    """Of an op that the reader does not know. They hold attributes that `attributes` lacks."""

    @property
    def since(self) -> Version | None:
        """The first version of StableHLO that has this op; `None` unless it is a known op of VHLO."""
        known = versioned_ops().get(self.name)
        return known.since if known else None

    @property
    def base_name(self) -> str | None:
        """The name without dialect and version, such as ``gather``; `None` unless it is a known op of VHLO."""
        return self.name.removeprefix("vhlo.").rpartition("_v")[0] if self.since else None

    def attribute(self, name: str, kind: type[T]) -> T:
        """An attribute that the op must have."""
        value = self.attributes.get(name)
        if isinstance(value, kind):
            return value
        if isinstance(value, Unknown) or self.unknown_properties:
            raise UnsupportedModuleError(f"the attribute {name!r} of {self.name!r} is of an unknown kind")
        raise DamagedModuleError(f"the attribute {name!r} of {self.name!r} is missing or of the wrong kind")

    def integers(self, name: str) -> tuple[int, ...]:
        """An attribute that must be a tensor of integers or booleans, such as axes or padding, in row-major order."""
        constant = self.attribute(name, Dense)
        if constant.element.kind in ("float", "complex"):
            raise DamagedModuleError(f"the attribute {name!r} of {self.name!r} does not hold integers")
        elements = constant.elements()
        if elements is None:
            raise UnsupportedModuleError(f"the attribute {name!r} of {self.name!r} has over {MAX_ELEMENTS:,} elements")
        return cast("tuple[int, ...]", elements)

    def walk(self) -> Iterator[Operation]:
        """This op and all within it, in the order of the text."""
        yield self
        for region in self.regions:
            for block in region.blocks:
                for operation in block.operations:
                    yield from operation.walk()


@frozen(eq=False)
class Block:
    arguments: tuple[SsaValue, ...]
    operations: tuple[Operation, ...]
    """The terminator is the last. They may use the values of enclosing blocks."""


@frozen(eq=False)
class Region:
    blocks: tuple[Block, ...]

    @property
    def block(self) -> Block:
        """The only block, as every region of a StableHLO op has."""
        if len(self.blocks) != 1:
            raise UnsupportedModuleError(f"a region has {len(self.blocks)} blocks")
        return self.blocks[0]


@frozen(eq=False)
class ModuleFunction:
    name: str
    type: FunctionType
    body: Block | None = field(repr=False)
    """`None` if the function is only declared."""
    operation: Operation = field(repr=False)
    """Has the location, and attributes such as ``sym_visibility``, ``arg_attrs`` and ``res_attrs``."""


@frozen(eq=False)
class Module:
    bytecode_version: int
    producer: str
    functions: Mapping[str, ModuleFunction]
    operation: Operation = field(repr=False)
    """Has the module's attributes, and all that it contains, be it a function or not."""

    @property
    def version(self) -> Version | None:
        """The version of StableHLO that the header names. The ops may all be older."""
        named = re.fullmatch(r"StableHLO_v([0-9]+\.[0-9]+\.[0-9]+)", self.producer)
        return Version.parse(named[1]) if named else None
