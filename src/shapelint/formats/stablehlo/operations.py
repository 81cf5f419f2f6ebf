"""Decoding the IR section: ops, which hold regions, which hold blocks of ops."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, cast

from attrs import Factory, define

from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.builtin import BUILTIN
from shapelint.formats.stablehlo.container import Container, OpName, Section, Since
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.entries import Entries
from shapelint.formats.stablehlo.errors import UnsupportedModuleError
from shapelint.formats.stablehlo.ir import Block, Operation, Region, SsaValue
from shapelint.formats.stablehlo.locations import NOWHERE, Locations
from shapelint.formats.stablehlo.types import Unknown
from shapelint.formats.stablehlo.versions import versioned_ops
from shapelint.formats.stablehlo.vhlo import VHLO

MODULE = "builtin.module"
MAX_NESTING = 32

# The bits that say which parts an op has.
_ATTRIBUTES, _RESULTS, _OPERANDS, _SUCCESSORS, _REGIONS, _USE_LIST_ORDERS, _PROPERTIES = (1 << bit for bit in range(7))
_NO_ATTRIBUTES: Mapping[str, Attribute] = MappingProxyType({})


@define
class _Scope:
    """A region that is being read. It numbers its values after all those of the regions around it."""

    values: list[SsaValue | None] = Factory(list)
    """By number, shared with the enclosing regions up to one that is isolated; `None` until a value is defined."""
    next_number: int = 0
    block_count: int = 1
    depth: int = 0

    def define(self, cursor: Cursor, values: tuple[SsaValue, ...]) -> None:
        end = self.next_number + len(values)
        if end > len(self.values):
            raise cursor.damage("a region has more values than it declares")
        self.values[self.next_number : end] = values
        self.next_number = end

    def use(self, cursor: Cursor) -> SsaValue:
        value = cursor.entry(self.values, "value")
        if value is None:  # MLIR allows that in some dialects
            raise UnsupportedModuleError(f"a value is used before it is defined, at byte {cursor.offset}")
        return value


class OperationReader:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._entries = Entries(container, {"builtin": BUILTIN, "vhlo": VHLO})
        self._locations = Locations(container, self._entries)

    def read(self) -> Block:
        cursor = self._container.ir.copy()
        block = self._block(cursor, _Scope())
        cursor.expect_end("the last op")
        return block

    def _block(self, cursor: Cursor, scope: _Scope) -> Block:
        op_count, has_arguments = cursor.flagged()
        arguments: tuple[SsaValue, ...] = ()
        if has_arguments:
            arguments = cursor.items(lambda: self._argument(cursor))
            scope.define(cursor, arguments)
            if self._container.version >= Since.USE_LIST_ORDERS and cursor.byte():
                _skip_use_list_orders(cursor, len(arguments))
        return Block(arguments, cursor.repeat(op_count, lambda: self._operation(cursor, scope)))

    def _argument(self, cursor: Cursor) -> SsaValue:
        if self._container.version >= Since.OPTIONAL_ARGUMENT_LOCATIONS:
            index, has_location = cursor.flagged()
        else:
            index, has_location = cursor.varint(), True
        return SsaValue(self._entries.type(cursor, index), self._locations.read(cursor) if has_location else NOWHERE)

    def _operation(self, cursor: Cursor, scope: _Scope) -> Operation:
        op = cursor.entry(self._container.op_names, "op name")
        parts = cursor.byte()
        location = self._locations.read(cursor)
        attributes = self._dictionary(cursor) if parts & _ATTRIBUTES else _NO_ATTRIBUTES
        properties = self._properties(cursor, op) if parts & _PROPERTIES else _NO_ATTRIBUTES
        result_types = self._entries.types(cursor) if parts & _RESULTS else ()
        operands = cursor.items(lambda: scope.use(cursor)) if parts & _OPERANDS else ()
        blocks = range(scope.block_count)
        successors = cursor.items(lambda: cursor.entry(blocks, "block")) if parts & _SUCCESSORS else ()
        if parts & _USE_LIST_ORDERS:
            _skip_use_list_orders(cursor, len(result_types))
        regions = self._regions(cursor, scope) if parts & _REGIONS else ()
        results = tuple(SsaValue(result_type, location) for result_type in result_types)
        scope.define(cursor, results)
        if isinstance(properties, Unknown):
            return Operation(op.name, operands, results, attributes, regions, location, successors, properties)
        return Operation(op.name, operands, results, _merged(properties, attributes), regions, location, successors)

    def _dictionary(self, cursor: Cursor) -> Mapping[str, Attribute]:
        attributes = self._entries.attribute(cursor)
        if not isinstance(attributes, Mapping):
            raise cursor.damage("the attributes of an op are not a dictionary")
        return attributes

    def _properties(self, reference: Cursor, op: OpName) -> Mapping[str, Attribute] | Unknown:
        cursor = reference.entry(self._container.properties, "set of properties").copy()
        if op.is_registered and op.name == MODULE:
            optional = {name: self._entries.optional_attribute(cursor) for name in ("sym_name", "sym_visibility")}
            properties = {name: value for name, value in optional.items() if value is not None}
        elif op.is_registered and op.name in versioned_ops():
            properties = {name: self._entries.attribute(cursor) for name in versioned_ops()[op.name].attributes}
        else:
            return Unknown(op.name.partition(".")[0], cursor.rest())
        cursor.expect_end(f"the properties of {op.name}")
        cursor.admit(len(properties))
        return MappingProxyType(properties)

    def _regions(self, cursor: Cursor, outer: _Scope) -> tuple[Region, ...]:
        if outer.depth >= MAX_NESTING:
            raise UnsupportedModuleError(f"regions nest more than {MAX_NESTING} deep")
        count, is_isolated = cursor.flagged()
        values = [] if is_isolated else outer.values
        if not is_isolated or self._container.version < Since.REGION_SECTIONS:
            return cursor.repeat(count, lambda: self._region(cursor, values, outer.depth + 1))
        section_id, section = cursor.section()
        if section_id != Section.IR:
            raise section.damage(f"section {section_id} stands in the place of an op's regions")
        regions = section.repeat(count, lambda: self._region(section, values, outer.depth + 1))
        section.expect_end("the regions of an op")
        return regions

    def _region(self, cursor: Cursor, values: list[SsaValue | None], depth: int) -> Region:
        block_count = cursor.varint()
        if not block_count:
            return Region(())
        first_number = len(values)
        values += cursor.repeat(cursor.varint(), lambda: None)
        scope = _Scope(values, first_number, block_count, depth)
        blocks = cursor.repeat(block_count, lambda: self._block(cursor, scope))
        if scope.next_number != len(values):
            raise cursor.damage("a region has fewer values than it declares")
        del values[first_number:]
        return Region(blocks)


def _merged(properties: Mapping[str, Attribute], attributes: Mapping[str, Attribute]) -> Mapping[str, Attribute]:
    """A view and no copy, since any number of ops may share one large dictionary."""
    if not properties or not attributes:
        return properties or attributes
    return MappingProxyType(ChainMap(cast(Any, properties), cast(Any, attributes)))


def _skip_use_list_orders(cursor: Cursor, value_count: int) -> None:
    """The order in which MLIR lists the uses of a value has no meaning."""

    def skip_one() -> None:
        if value_count > 1:
            cursor.varint()  # which of the values
        length, _ = cursor.flagged()
        cursor.repeat(length, cursor.varint)

    cursor.repeat(cursor.varint() if value_count > 1 else 1, skip_one)
