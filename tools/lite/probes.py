"""The nodes that are put to the converter: variations of the examples, and a few nodes of each other op."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapelint.registry import REQUIRED, AttrDef, OpDef, Registry, catalogue, kernels
from shapelint.rules.binding import lay_out
from shapelint.types import DType, dtypes
from tools.differential import recording
from tools.differential.cases import with_defaults
from tools.differential.scope import device_for
from tools.lite.examples import Array, Example, data, examples

_ANSWERS = Path(__file__).resolve().parents[2] / "tests" / "tools" / "answers.jsonl"
_NAMES = "float32 int32 int64 bool string float64 float16 bfloat16 complex64 complex128 int8 int16 uint8 uint16 uint32"
_DTYPES = tuple(map(dtypes.named, [*_NAMES.split(), "uint64"]))
_COMMON_DTYPES = _DTYPES[:4]
_GUESSES = (((2, 2), (2, 2)), ((2,), (2,)), ((), ()), ((2,), ()), ((2, 2), (2,)), ((2, 4, 4, 3), (2,)))
"""For an op without an example, the shapes to try for its first input and for the others."""

FIXED, BATCH, UNRANKED = (), (0,), None
_OPENINGS = (BATCH, (-1,), (1,), (0, 1), (0, 1, 2), (0, 1, 2, 3, 4, 5, 6), UNRANKED)
"""The axes that are left open."""
_FEW_OPENINGS = (BATCH, (0, 1))


class Probe(NamedTuple):
    op: OpDef
    attrs: dict[str, Any]
    operands: tuple[Array | tuple[Array, ...], ...]
    open_axes: tuple[int, ...] | None = FIXED

    @property
    def arrays(self) -> list[Array]:
        return [array for operand in self.operands for array in _arrays(operand)]

    def declared_shape(self, array: Array) -> tuple[int | None, ...] | None:
        """A size of 1 stays fixed, since it is there to be broadcast."""
        shape = array.elements.shape
        if not array.is_data or not shape:
            return shape
        if self.open_axes is UNRANKED:
            return None
        is_open = [
            size > 1 and not {axis, axis - len(shape)}.isdisjoint(self.open_axes) for axis, size in enumerate(shape)
        ]
        return tuple(None if opened else size for size, opened in zip(shape, is_open))

    def with_constant(self, position: int, is_constant: bool) -> "Probe":
        operands = list(self.operands)
        changed = tuple(array._replace(is_constant=is_constant) for array in _arrays(operands[position]))
        operands[position] = changed[0] if isinstance(operands[position], Array) else changed
        return self._replace(operands=tuple(operands))

    def all_constant(self) -> "Probe":
        probe = self
        for position in range(len(self.operands)):
            probe = probe.with_constant(position, True)
        return probe


def _arrays(operand: Array | tuple[Array, ...]) -> tuple[Array, ...]:
    return (operand,) if isinstance(operand, Array) else operand


def probed_ops() -> list[str]:
    return sorted(op for op in catalogue.lines() if op in _written() or _is_plain(catalogue.lookup(op)))


def is_written(op: str) -> bool:
    return op in _written()


def _is_plain(op: OpDef) -> bool:
    """Whether the op computes from tensors alone. Those that take a handle are met in the scenarios."""
    args = (*op.inputs, *op.outputs)
    has_handles = any(arg.is_ref or arg.dtype in (dtypes.RESOURCE, dtypes.VARIANT) for arg in args)
    return bool(op.outputs) and not has_handles and not op.name.startswith("_") and device_for(op) is not None


def first_probes(name: str) -> Iterator[Probe]:
    """Each example as it is, and the first with each dtype. If none converts, no more is asked."""
    bases = [_base(example) for example in _written().get(name) or _found(name)]
    yield from bases
    for base in bases[: 1 if name in _written() else None]:
        yield from _other_dtypes(base, _DTYPES if name in _written() else _DTYPES[:2])
        yield base.all_constant()


def further_probes(name: str) -> Iterator[Probe]:
    for position, example in enumerate(_written().get(name) or _found(name)):
        base = _base(example)
        yield from _opened(base, _OPENINGS if example.is_typical or name == "Einsum" else _FEW_OPENINGS)
        if not example.is_typical:
            continue
        for index, operand in enumerate(base.operands):
            flipped = base.with_constant(index, not all(array.is_constant for array in _arrays(operand)))
            yield flipped
            yield from _opened(flipped, (BATCH, (0, 1)))
        for other in _other_dtypes(base, _COMMON_DTYPES):
            if position:
                yield other
            else:
                yield from _opened(other, (BATCH,))
        if position == 0:
            yield from _other_choices(base)


def _opened(base: Probe, openings: tuple[tuple[int, ...] | None, ...]) -> Iterator[Probe]:
    seen = {tuple(map(base.declared_shape, base.arrays))}
    for axes in openings:
        probe = base._replace(open_axes=axes)
        if (shapes := tuple(map(probe.declared_shape, probe.arrays))) not in seen:
            seen.add(shapes)
            yield probe


def _other_dtypes(base: Probe, among: tuple[DType, ...]) -> Iterator[Probe]:
    """One attr at a time. Where an op has two, such as a cast, all pairs."""
    attrs = [attr for attr in base.op.attrs if attr.type == "type"]
    choices = [[(attr.name, dtype) for dtype in _allowed(attr) if dtype in among] for attr in attrs]
    changes = product(*choices) if len(attrs) == 2 else ([change] for each in choices for change in each)
    for change in changes:
        changed = base.attrs | dict(change)
        if changed != base.attrs and _has_kernel(base.op, changed):
            yield base._replace(attrs=changed)


def _other_choices(base: Probe) -> Iterator[Probe]:
    for attr in base.op.attrs:
        if attr.type == "bool":
            yield base._replace(attrs=base.attrs | {attr.name: not base.attrs[attr.name]})


def _has_kernel(op: OpDef, attrs: dict[str, Any]) -> bool:
    return not kernels.groups(op.name, "CPU") or kernels.exists(op.name, attrs, "CPU")


def _allowed(attr: AttrDef) -> list[DType]:
    return [dtype for dtype in _DTYPES if not attr.allowed or dtype in attr.allowed] or list(attr.allowed)


def _base(example: Example) -> Probe:
    """The example, with the most usual of the dtypes that it leaves open."""
    op = catalogue.lookup(example.op)
    attrs = with_defaults(op, example.attrs)
    for attr in op.attrs:
        if attr.type == "type":
            attrs[attr.name] = dtypes.named(str(attrs.get(attr.name) or _allowed(attr)[0]))
    return Probe(op, attrs, example.operands)


@cache
def _written() -> dict[str, list[Example]]:
    by_op = defaultdict(list)
    for example in examples():
        by_op[example.op].append(example)
    return dict(by_op)


def _found(name: str) -> list[Example]:
    """A node that TensorFlow ran, of this op or of one with the same shape rule and inputs. Or else some guesses."""
    op = catalogue.lookup(name)
    own = {attr.name for attr in op.attrs}
    for case in sorted(_answered().get(_kind(op), ()), key=lambda case: case.op.name != name)[:1]:
        attrs = {key: value for key, value in case.attrs.items() if key in own}
        if case.op.name != name:
            attrs = {key: value for key, value in attrs.items() if not isinstance(value, DType)}
        spans = lay_out(case.op.inputs, with_defaults(case.op, case.attrs)).spans.values()
        arrays = [Array(np.reshape(each.elements, each.shape), False, True) for each in case.inputs]
        is_list = [arg.number_attr or arg.type_list_attr for arg in op.inputs]
        operands = [tuple(arrays[a:b]) if listed else arrays[a] for (a, b), listed in zip(spans, is_list)]
        if _is_complete(op, attrs):
            return [Example(name, tuple(operands), attrs)]
    attrs = {attr.name: _guess(attr) for attr in op.attrs if attr.default is REQUIRED and _guess(attr) is not None}
    return [Example(name, _guessed_operands(op, *shapes), attrs) for shapes in _GUESSES if _is_complete(op, attrs)]


def _guess(attr: AttrDef) -> Any:
    if attr.type == "string" and attr.allowed:
        return attr.allowed[0]
    return {"int": attr.minimum or 1, "float": 1.0, "bool": False, "string": "", "list(type)": [dtypes.INT64]}.get(
        attr.type
    )


def _guessed_operands(op: OpDef, first: tuple[int, ...], others: tuple[int, ...]) -> tuple[Any, ...]:
    arrays = [data(*(others if position else first), fill=1) for position in range(len(op.inputs))]
    return tuple((array,) if arg.number_attr or arg.type_list_attr else array for arg, array in zip(op.inputs, arrays))


def _is_complete(op: OpDef, attrs: dict[str, Any]) -> bool:
    return all(attr.name in attrs or attr.default is not REQUIRED or attr.type == "type" for attr in op.attrs)


def _kind(op: OpDef) -> tuple[object, ...]:
    return Registry().definition(op.name).shape, *(bool(arg.number_attr or arg.type_list_attr) for arg in op.inputs)


@cache
def _answered() -> dict[tuple[object, ...], list[Any]]:
    by_kind = defaultdict(list)
    for answer in map(recording.decode, _ANSWERS.read_text().splitlines()):
        if answer.outputs is not None:
            by_kind[_kind(answer.case.op)].append(answer.case)
    return by_kind
