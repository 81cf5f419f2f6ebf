"""Writing StableHLO modules that JAX would not export. Nothing is checked, so a module may be as wrong as is wanted."""

import struct
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from tests.formats.bytecode import ATTRIBUTES, OPERANDS, REGIONS, RESULTS, section, varints

_DIALECTS = ("builtin", "vhlo")
_IR_SECTION = 4
_FLOAT32, _INT64 = 4, 14
_DYNAMIC = -(2**63)


def _number(table: dict[object, int], entry: object) -> int:
    return table.setdefault(entry, len(table))


def _zigzag(number: int) -> int:
    return (number << 1) ^ (number >> 63)


class ModuleWriter:
    """Types and attributes go by their indexes, and values by their numbers within a function."""

    def __init__(self) -> None:
        self._strings: dict = {name: index for index, name in enumerate(_DIALECTS)}
        self._op_names: dict = {}
        self._types: dict = {}
        self._attributes: dict = {(0, varints(15)): 0}  # the unknown location
        self._functions: list[bytes] = []

    def tensor(self, *sizes: int, element: int = _FLOAT32) -> int:
        """A size of -1 is open. The element is one of VHLO's codes."""
        stored = [_zigzag(_DYNAMIC if size < 0 else size) for size in sizes]
        return self._type(20, len(sizes), *stored, self._type(element))

    def tuple(self, *members: int) -> int:
        return self._type(23, len(members), *members)

    def _type(self, *numbers: int) -> int:
        return _number(self._types, (1, varints(*numbers)))

    def text(self, text: str) -> int:
        return self.attribute(varints(14, _number(self._strings, text)))

    def integer(self, value: int) -> int:
        return self.attribute(varints(9, self._type(_INT64), _zigzag(value)))

    def filled(self, count: int, value: int) -> int:
        """A vector of int64 whose elements are all alike, and are stored once."""
        return self.attribute(varints(15, self.tensor(count, element=_INT64), 8) + struct.pack("<q", value))

    def attribute(self, encoded: bytes, dialect: str = "vhlo") -> int:
        return _number(self._attributes, (_DIALECTS.index(dialect), encoded))

    def op(
        self, name: str, operands: Sequence[int] = (), results: Sequence[int] = (), body: bytes = b"",
        attrs: Mapping[str, int] = MappingProxyType({}),
    ) -> bytes:  # fmt: skip
        """``name`` is without its dialect, and ``body`` is a `region`."""
        pairs = [index for key, value in attrs.items() for index in (self.text(key), value)]
        dictionary = self.attribute(varints(1, len(attrs), *pairs), "builtin")
        parts = ATTRIBUTES | RESULTS | OPERANDS | (REGIONS if body else 0)
        op_name = _number(self._op_names, (int(name != "module"), _number(self._strings, name)))
        head = varints(op_name) + bytes([parts]) + varints(0, dictionary, len(results), *results, len(operands))
        return head + varints(*operands) + (varints(1 << 1 | 1) + section(_IR_SECTION, body) if body else b"")

    def region(self, arguments: Sequence[int], ops: Sequence[bytes], result_count: int) -> bytes:
        """One block, whose ops have so many results between them."""
        head = varints(1, len(arguments) + result_count, len(ops) << 1 | 1, len(arguments))
        return head + varints(*(argument << 1 for argument in arguments)) + b"\0" + b"".join(ops)

    def function(self, name: str, type: int, ops: Sequence[bytes]) -> None:
        """From one ``type`` to the same. Each op has one result, and the last is returned."""
        signature = self.attribute(varints(17, self._type(8, 1, type, 1, type)))
        body = self.region([type], [*ops, self.op("return_v1", [len(ops)])], len(ops))
        attrs = {"sym_name": self.text(name), "function_type": signature}
        self._functions.append(self.op("func_v1", body=body, attrs=attrs))

    def encoded(self) -> bytes:
        module = self.op("module", body=self.region([], self._functions, 0))
        strings = [f"{text}\0".encode() for text in self._strings]
        entries = [*self._attributes, *self._types]
        op_names = b"".join(varints(dialect, 1, name << 1 | 1) for dialect, name in self._op_names)
        sizes = b"".join(varints(dialect, 1, len(data) << 1 | 1) for dialect, data in entries)
        sections = {
            0: varints(len(strings), *map(len, reversed(strings))) + b"".join(strings),
            1: varints(2, 0 << 1, 1 << 1, len(self._op_names)) + op_names,
            2: b"".join(data for _, data in entries),
            3: varints(len(self._attributes), len(self._types)) + sizes,
            _IR_SECTION: varints(1 << 1) + module,
            8: varints(0),
        }
        return b"ML\xefR" + varints(6) + b"StableHLO_v1.0.0\0" + b"".join(section(*each) for each in sections.items())
