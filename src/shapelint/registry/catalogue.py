"""The signatures of TensorFlow's own ops, as recorded by ``tools/record_ops.py``.

The file has a line for each op: its name, then tab-separated fields that each start with ``in``, ``out``, ``attr``,
``stateful`` or ``removed``. A line is parsed when its op is first used.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from shapelint.registry.op_def import OpDef
from shapelint.registry.spec import parse_arg, parse_attr, spell_arg, spell_attr

DATA: Path = Path(__file__).with_name("data")

GRAPH_DEF_VERSION = 2474
"""The GraphDef version of the release that the catalogue was recorded from."""


def format_line(op: OpDef) -> str:
    fields = [
        op.name,
        *(f"in {spell_arg(arg)}" for arg in op.inputs),
        *(f"out {spell_arg(arg)}" for arg in op.outputs),
        *(f"attr {spell_attr(attr)}" for attr in op.attrs),
    ]
    if op.is_stateful:
        fields.append("stateful")
    if op.removed_in is not None:
        fields.append(f"removed {op.removed_in}")
    return "\t".join(fields)


@cache
def parse_line(line: str) -> OpDef:
    name, *fields = line.split("\t")
    specs: dict[str, list[str]] = {"in": [], "out": [], "attr": [], "stateful": [], "removed": []}
    for field in fields:
        kind, _, spec = field.partition(" ")
        specs[kind].append(spec)
    attrs = {attr.name: attr for attr in map(parse_attr, specs["attr"])}
    return OpDef(
        name,
        tuple(parse_arg(spec, attrs) for spec in specs["in"]),
        tuple(parse_arg(spec, attrs) for spec in specs["out"]),
        tuple(attrs.values()),
        bool(specs["stateful"]),
        int(specs["removed"][0]) if specs["removed"] else None,
    )


@cache
def read_text(file: str) -> str:
    return (DATA / file).read_text("utf-8")


def read_lines(file: str) -> list[str]:
    return read_text(file).splitlines()


def write_lines(file: str, lines: Iterable[str]) -> None:
    (DATA / file).write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
    read_text.cache_clear()


@cache
def lines() -> dict[str, str]:
    """Each op's line, by name."""
    return {line.partition("\t")[0]: line for line in read_lines("ops.tsv")}


def lookup(name: str) -> OpDef | None:
    line = lines().get(name)
    return parse_line(line) if line else None
