"""Holding each of a rule's checks against the kernel.

A random case that shapelint refuses usually has several faults, so its failure in TensorFlow confirms none of the
checks. A probe differs in one respect from a case that ran.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from math import prod
from typing import Any

from shapelint.registry import AttrDef
from tools.differential.cases import Array, Case, build, with_defaults
from tools.differential.generation import is_modest, with_input
from tools.differential.judging import plain

_PROBED_ELEMENTS = 4
_LARGE = 9
"""Greater than most sizes and every rank that the generator makes."""


def wording(message: str) -> str:
    """A message without its shapes and numbers, which tells one check from another."""
    return re.sub(r"\[.*?\]|(?<![\w'])-?\d\S*", "", message)


def probes(case: Case) -> Iterator[Case]:
    """The neighbours of ``case`` that shapelint refuses."""
    for neighbour in (*_other_inputs(case), *_other_attrs(case)):
        if is_modest(neighbour):
            graph, _ = build(neighbour, plain(neighbour))
            if not graph.analyze().ok:
                yield neighbour


def _other_inputs(case: Case) -> Iterator[Case]:
    for port, (array, dtype) in enumerate(zip(case.inputs, case.dtypes)):
        for shape in _other_shapes(array.shape):
            elements = tuple(islice(cycle(array.elements), prod(shape)))
            yield with_input(case, port, Array(shape, elements))
        if dtype.kind == "int":
            for elements in _other_numbers(array.elements):
                yield with_input(case, port, Array(array.shape, elements))


def _other_shapes(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Shapes of another rank, and shapes with one other size."""
    others = {(), (prod(shape),), (1, *shape), (*shape, 1), (*shape, 2)}
    for axis, size in enumerate(shape):
        others |= {(*shape[:axis], other, *shape[axis + 1 :]) for other in (0, 1, max(size - 1, 0), size + 1)}
    return sorted(others - {shape})


def _other_numbers(numbers: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for index, number in enumerate(numbers[:_PROBED_ELEMENTS]):
        for other in sorted({-1, 0, number - 1, number + 1, _LARGE} - {number}):
            yield (*numbers[:index], other, *numbers[index + 1 :])


def _other_attrs(case: Case) -> Iterator[Case]:
    lengths = {arg.number_attr for arg in (*case.op.inputs, *case.op.outputs)}
    attrs = with_defaults(case.op, case.attrs)
    for attr in case.op.attrs:
        if attr.name not in lengths:
            for other in _other_values(attr, attrs[attr.name]):
                yield case._replace(attrs=case.attrs | {attr.name: other})


def _other_values(attr: AttrDef, value: Any) -> Sequence[Any]:
    match attr.type:
        case "int":
            return [number for (number,) in _other_numbers((value,))]
        case "list(int)":
            return [*_other_numbers(value), value[:-1], (*value, 1)]
        case "float":
            return [-1.0, 0.0, 2.0]
        case "bool":
            return [not value]
        case "string":
            return attr.allowed or ["", "other"]
    return []
