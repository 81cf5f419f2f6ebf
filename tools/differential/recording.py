"""TensorFlow's answers as text, so that the default tests can meet them without TensorFlow.

A line is a JSON array: the op, the attrs that are not at their defaults, the inputs, and the outputs, or ``null`` if
TensorFlow refused the node. A tensor is its shape and its elements. An input's elements repeat to fill its shape, and
an output has elements only if they are few and not floats.
"""

import json
from collections.abc import Iterable
from itertools import cycle, islice
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from shapelint import Registry
from shapelint.types import DType, Shape, dtypes
from tools.differential.cases import Array, Case, with_defaults
from tools.differential.oracle import Output

_MAX_DISTINCT_FLOATS = 4


class Answer(NamedTuple):
    case: Case
    outputs: list[Output] | None


def shortened(case: Case) -> Case:
    """``case`` with each large array of floats or strings filled with its first element, which is shorter to write."""
    inputs = []
    for array, dtype in zip(case.inputs, case.dtypes):
        if not dtype.is_integer and len(array.elements) > _MAX_DISTINCT_FLOATS:
            array = Array(array.shape, array.elements[:1] * len(array.elements))
        inputs.append(array)
    return case._replace(inputs=tuple(inputs))


def write(path: Path, answers: Iterable[Answer]) -> None:
    path.write_text("".join(f"{encode(answer)}\n" for answer in answers))


def encode(answer: Answer) -> str:
    op, attrs, inputs = answer.case
    defaults = with_defaults(op, {})
    stated = {name: _to_json(value) for name, value in attrs.items() if value != defaults.get(name)}
    arrays = [(shape, _period(elements)) for shape, elements in inputs]
    return json.dumps([op.name, stated, _to_json(arrays), answer.outputs], separators=(",", ":"))


def decode(line: str) -> Answer:
    name, stated, arrays, outputs = json.loads(line)
    op = Registry().lookup(name)
    attr_types = {attr.name: attr.type for attr in op.attrs}
    attrs = {name: _attr_from_json(attr_types[name], value) for name, value in stated.items()}
    inputs = []
    for shape, period in arrays:
        period = [element.encode("latin-1") if isinstance(element, str) else element for element in period]
        inputs.append(Array(tuple(shape), tuple(islice(cycle(period), prod(shape)))))
    if outputs is not None:
        outputs = [Output(tuple(shape), elements) for shape, elements in outputs]
    return Answer(Case(op, attrs, tuple(inputs)), outputs)


def _period(elements: tuple[Any, ...]) -> tuple[Any, ...]:
    """The shortest start of ``elements`` that gives them all when it is repeated."""
    for length in range(1, len(elements)):
        if elements[length:] == elements[:-length]:
            return elements[:length]
    return elements


def _to_json(value: Any) -> Any:
    match value:
        case DType():
            return value.name
        case Shape():
            return None if value.rank is None else [dim if isinstance(dim, int) else None for dim in value]
        case bytes():
            return value.decode("latin-1")
        case tuple() | list():
            return [_to_json(item) for item in value]
    return value


def _attr_from_json(attr_type: str, value: Any) -> Any:
    """Shapes stay lists, which the graph builder takes as they are."""
    if attr_type.startswith("list("):
        return tuple(_attr_from_json(attr_type[5:-1], item) for item in value)
    return dtypes.named(value) if attr_type == "type" else value
