"""A notation for the many ops whose shapes need no arithmetic.

    "points[n,d] centers[?,d] seed[] -> [n,@k] [_found]"

Before the arrow stand the inputs that are constrained, by name; ``*`` stands for all those that are not named.
``x[n,3]`` gives an input's dims, ``x[n,...]`` its leading dims, and ``x(n)`` its number of elements at any rank.

After the arrow stands a pattern for each declared output, or one for all. It is dims in brackets, or the name of an
input whose shape the output has. The pattern of a list holds for each of its tensors.

A dim is a number, ``?`` for any size, ``@k`` for the value of attr ``k``, or a name. A name is the same size wherever
it stands. One that ends in ``_i`` is a different size for each position in a list. One that starts with ``_`` depends
on the data, and any other must be given by an input.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from shapelint.errors import DeclarationError
from shapelint.ops.common.operands import by_name
from shapelint.ops.common.sizes import exactly
from shapelint.registry import define, derived
from shapelint.registry.built_in import declared_names
from shapelint.registry.definition import Parts
from shapelint.registry.parameters import Rule
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Dim, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OTHERS = "*"


class ShapePattern(NamedTuple):
    name: str
    dims: tuple[str, ...]
    counts_elements: bool
    is_open: bool
    """More dims may follow."""


def _parse(patterns: str) -> tuple[ShapePattern, ...]:
    parsed = []
    for pattern in patterns.split():
        name, *dims = re.findall(r"^[\w*]*|[\w?@]+", pattern)
        parsed.append(ShapePattern(name, tuple(dims), pattern.endswith(")"), pattern.endswith("...]")))
    return tuple(parsed)


def _inputs_in(patterns: Sequence[ShapePattern]) -> list[str]:
    return [pattern.name for pattern in patterns if pattern.name not in ("", _OTHERS)]


def _attrs_in(patterns: Sequence[ShapePattern]) -> list[str]:
    return [dim[1:] for pattern in patterns for dim in pattern.dims if dim.startswith("@")]


class Sizes:
    """The sizes that the names in patterns stand for, once a node's inputs have been checked against them."""

    def __init__(self, c: InferenceContext, patterns: Sequence[ShapePattern], named: Mapping[str, Any]) -> None:
        """``named`` has the inputs and the attrs that the patterns name."""
        self._c = c
        self._named = named
        self._bound: dict[str, tuple[Dim, str]] = {}
        taken = {tensor.port for name in _inputs_in(patterns) for tensor in self._tensors(name)}
        others = tuple(tensor for tensor in c.operands if tensor.port not in taken)
        for pattern in patterns:
            for position, tensor in enumerate(others if pattern.name == _OTHERS else self._tensors(pattern.name)):
                self._match(pattern, tensor, position)

    def __getitem__(self, name: str) -> Dim:
        return self._bound[name][0]

    def shape(self, pattern: ShapePattern, position: int) -> Shape:
        """The shape that the pattern of an output gives the tensor at ``position`` in that output."""
        if pattern.name:
            return self._tensors(pattern.name)[position].shape
        return Shape.of([self._size(dim, position) for dim in pattern.dims])

    def _tensors(self, name: str) -> Inputs:
        found: Input | Inputs = self._named[name]
        return (found,) if isinstance(found, Input) else found

    def _match(self, pattern: ShapePattern, tensor: Input, position: int) -> None:
        c = self._c
        for dim, (size, place) in zip(pattern.dims, _places(pattern, tensor)):
            if dim.isdigit():
                exactly(c, size, int(dim), place)
            elif dim.startswith("@"):
                c.same(size, self._named[dim[1:]], f"{place} and attr '{dim[1:]}'")
            elif (key := _key(dim, position)) in self._bound:
                known, first_place = self._bound[key]
                self._bound[key] = c.same(known, size, f"{first_place} and {place}"), first_place
            elif dim != "?":
                self._bound[key] = size, place

    def _size(self, dim: str, position: int) -> Dim:
        if dim == "?" or dim.isdigit():
            return UNKNOWN if dim == "?" else int(dim)
        if dim.startswith("@"):
            return int(self._named[dim[1:]])
        if (key := _key(dim, position)) not in self._bound:
            self._bound[key] = self._c.fresh(), ""
        return self[key]


def _places(pattern: ShapePattern, tensor: Input) -> list[tuple[Dim, str]]:
    """The sizes of an input that a pattern is about, each with what a message calls it."""
    if pattern.counts_elements:
        return [(tensor.shape.size, f"the number of elements of {tensor}")]
    rank = len(pattern.dims)
    shape = tensor.ranked(min_rank=rank) if pattern.is_open else tensor.ranked(rank)
    return [(shape[axis], f"axis {axis} of {tensor}") for axis in range(rank)]


def _key(name: str, position: int) -> str:
    return f"{name}{position}" if name.endswith("_i") else name


def matching(inputs: str) -> Sizes:
    """A parameter's default that checks the inputs against patterns: ``sizes: Sizes = matching("points[n,d]")``."""
    return _matching(_parse(inputs), ())


def _matching(inputs: Sequence[ShapePattern], outputs: Sequence[ShapePattern]) -> Sizes:
    patterns = (*inputs, *outputs)

    def match(
        c: InferenceContext, named: dict[str, Any] = by_name(_inputs_in(patterns) + _attrs_in(patterns))
    ) -> Sizes:
        return Sizes(c, inputs, named)

    return derived(match)


def _rule(inputs: Sequence[ShapePattern], outputs: Sequence[ShapePattern]) -> Rule:
    def follow_patterns(c: InferenceContext, sizes: Sizes = _matching(inputs, outputs)) -> list[Shape]:
        assert c.op.outputs is not None
        spans = c.op.outputs.spans.values()
        pairs = zip([*outputs] * len(spans), spans)
        return [sizes.shape(pattern, position) for pattern, (start, stop) in pairs for position in range(stop - start)]

    return follow_patterns


def _faults(op: str, inputs: Sequence[ShapePattern], outputs: Sequence[ShapePattern]) -> Iterator[str]:
    """What is wrong with an op's patterns."""
    declared, patterns = declared_names(op), (*inputs, *outputs)
    given = {dim for pattern in inputs for dim in pattern.dims}
    wanted = [dim for pattern in outputs for dim in pattern.dims if dim[0].isalpha()]
    yield from (f"it has no input '{name}'" for name in _inputs_in(patterns) if name not in declared.inputs)
    yield from (f"it has no attr '{name}'" for name in _attrs_in(patterns) if name not in declared.attrs)
    yield from (f"no input gives the size '{dim}'" for dim in wanted if dim not in given)
    if len(outputs) not in (1, len(declared.outputs)):
        yield f"it has {len(declared.outputs)} outputs, but there are patterns for {len(outputs)}"


def patterned(signatures: Mapping[str, str], **parts: Unpack[Parts]) -> None:
    """Define ops by their signatures, each with these other ``parts``. A key names the ops, separated by spaces."""
    for ops, signature in signatures.items():
        before, _, after = signature.partition("->")
        inputs, outputs = _parse(before), _parse(after)
        for op in ops.split():
            for fault in _faults(op, inputs, outputs):
                raise DeclarationError(f"the patterns of op {op} do not fit it: {fault}")
        define(ops, _rule(inputs, outputs), **parts)
