"""A notation for the many ops whose shapes need no arithmetic.

    "points[n,d] centers[?,d] k[] -> [n,_k] [n,_k]"

Before the arrow stand the inputs that are constrained, by name; ``*`` stands for all those that are not named.
``x[n,3]`` gives an input's dims, ``x[n,...]`` its leading dims, and ``x(n)`` its number of elements at any rank.

After the arrow stands a pattern for each declared output, or one for all. It is dims in brackets, or the name of an
input whose shape the output has. The pattern of a list holds for each of its tensors.

A dim is a number, ``?`` for any size, or a name. A name is the same size wherever it stands, and is the value of the
attr of that name if there is one. One that ends in ``_i`` is a different size for each position in a list. One that no
input gives depends on the data, and by convention starts with ``_``.
"""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from shapelint.ops.common.sizes import exactly
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape


class Pattern(NamedTuple):
    name: str
    dims: tuple[str, ...]
    counts_elements: bool
    is_open: bool
    """More dims may follow."""


@cache
def parse(patterns: str) -> tuple[Pattern, ...]:
    parsed = []
    for pattern in patterns.split():
        name, *dims = re.findall(r"^[\w*]*|[\w?]+", pattern)
        parsed.append(Pattern(name, tuple(dims), pattern.endswith(")"), pattern.endswith("...]")))
    return tuple(parsed)


class Sizes:
    """The sizes that the names in patterns stand for, once a node's inputs have been checked against them."""

    def __init__(self, c: InferenceContext, inputs: str) -> None:
        self._c = c
        self._bound: dict[str, tuple[Dim, str]] = {}
        named = {pattern.name for pattern in parse(inputs)}
        assert c.op.inputs is not None
        for pattern in parse(inputs):
            names = [name for name in c.op.inputs.spans if name not in named] if pattern.name == "*" else [pattern.name]
            for name in names:
                for position, port in enumerate(c.ports(name)):
                    self._match(pattern, port, position)

    def _match(self, pattern: Pattern, port: int, position: int) -> None:
        c, rank = self._c, len(pattern.dims)
        if pattern.counts_elements:
            places = [(c.input(port).size, f"the number of elements of input '{c.label(port)}'")]
        else:
            shape = c.input(port, min_rank=rank) if pattern.is_open else c.input(port, rank)
            places = [(shape[axis], f"axis {axis} of input '{c.label(port)}'") for axis in range(rank)]
        for dim, (size, place) in zip(pattern.dims, places):
            if dim.isdigit():
                exactly(c, size, int(dim), place)
            elif dim in c.op.attrs:
                c.same(size, c.attr(dim), f"{place} and attr '{dim}'")
            elif dim != "?":
                known, first_place = self._bound.get(_key(dim, position), (UNKNOWN, place))
                self._bound[_key(dim, position)] = c.same(known, size, f"{first_place} and {place}"), first_place

    def __getitem__(self, name: str) -> Dim:
        return self._size(name, 0)

    def _size(self, dim: str, position: int) -> Dim:
        if dim == "?" or dim.isdigit():
            return UNKNOWN if dim == "?" else int(dim)
        if dim in self._c.op.attrs:
            return int(self._c.attr(dim))
        if (key := _key(dim, position)) not in self._bound:
            self._bound[key] = self._c.fresh(), ""
        return self._bound[key][0]

    def outputs(self, outputs: str, **computed: Dim) -> list[Shape]:
        """The shapes that output patterns describe. ``computed`` gives further names their sizes."""
        c, patterns = self._c, parse(outputs)
        self._bound.update((name, (size, "")) for name, size in computed.items())
        assert c.op.outputs is not None
        spans = c.op.outputs.spans.values()
        return [
            c.input(c.ports(name)[position]) if name else Shape.of([self._size(dim, position) for dim in dims])
            for (name, dims, *_), (start, stop) in zip(patterns * len(spans), spans)
            for position in range(stop - start)
        ]


def _key(name: str, position: int) -> str:
    return f"{name}{position}" if name.endswith("_i") else name


def apply(signature: str, c: InferenceContext) -> list[Shape]:
    inputs, _, outputs = signature.partition("->")
    return Sizes(c, inputs).outputs(outputs)


def patterned(signatures: Mapping[str, str]) -> None:
    """Register a shape function for each signature. Its key names the ops, separated by spaces."""
    for ops, signature in signatures.items():
        shape_fn(*ops.split())(partial(apply, signature))
