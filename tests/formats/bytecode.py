"""Modules that JAX exported, and a writer of MLIR bytecode for those that it would not."""

from pathlib import Path

EXPORTED = {path.stem: path.read_bytes() for path in sorted(Path(__file__).with_name("modules").glob("*.bin"))}
"""From ``tools/export_modules.py``."""

DIALECTS = ("builtin", "vhlo", "other")
ATTRIBUTES, RESULTS, OPERANDS, REGIONS, PROPERTIES = 1, 2, 4, 16, 64


def varints(*numbers):
    return b"".join(bytes([n << 1 | 1]) if n < 128 else b"\0" + n.to_bytes(8, "little") for n in numbers)


def section(section_id, content):
    return bytes([section_id]) + varints(len(content)) + content


def op(parts=0, *numbers, name=1, location=0):
    return varints(name) + bytes([parts]) + varints(location, *numbers)


def holding(*ops, values=0, name=1):
    """An op with one region of one block."""
    return op(REGIONS, 1 << 1, 1, values, len(ops) << 1, name=name) + b"".join(ops)


def module(*ops, name="other.op", values=0, attributes=(), types=(), properties=(), version=6):
    """Attributes and types are pairs of a dialect and an encoding. Attribute 0 is the unknown location, attribute 1
    the string "op", and the given ones follow. Op name 1 is ``name``."""
    dialect, _, op_name = name.partition(".")
    strings = [f"{text}\0".encode() for text in (*DIALECTS, "module", op_name, "op")]
    attributes = [("builtin", varints(15)), ("builtin", varints(2, 5)), *attributes]
    entries = [*attributes, *types]
    sizes = b"".join(varints(DIALECTS.index(owner), 1, len(data) << 1 | 1) for owner, data in entries)
    op_names = varints(2, 0, 1, 3 << 1 | 1, DIALECTS.index(dialect), 1, 4 << 1 | 1)
    sections = {
        0: varints(len(strings), *map(len, reversed(strings))) + b"".join(strings),
        1: varints(3, 0 << 1, 1 << 1, 2 << 1) + op_names,
        2: b"".join(data for _, data in entries),
        3: varints(len(attributes), len(types)) + sizes,
        4: varints(1 << 1) + holding(*ops, values=values, name=0),
        8: varints(len(properties)) + b"".join(varints(len(data)) + data for data in properties),
    }
    return b"ML\xefR" + varints(version) + b"test\0" + b"".join(section(*item) for item in sections.items())


def with_attribute(*attributes, types=()):
    """A module whose one op has the last of ``attributes`` under the name "op". The first has the index 2."""
    last = len(attributes) + 1
    return module(op(ATTRIBUTES, last + 1), attributes=[*attributes, ("builtin", varints(1, 1, 1, last))], types=types)
