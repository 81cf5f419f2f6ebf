"""The type of a dataset's elements.

A dataset is a plain value. Its handle has a part for each component of an element, or none if they are unknown. A size
that may differ from one element to the next is `UNKNOWN` there. A rule works on one `element`, in which such sizes
have names, and hands its result to `dataset`, which forgets the names but remembers which were the same.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common import resources
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.ranges import some_of_them
from shapelint.ops.common.resources import scalar_resource_in
from shapelint.ops.datasets.local_symbols import erase_local_symbols
from shapelint.registry import derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, DatasetHandle, Dim, DType, Expr, Handle, Shape, TensorType, all_of, eq, known_range

KIND = "dataset"
Components = tuple[TensorType, ...]


def source(c: InferenceContext, tensor: Input, /) -> DatasetHandle:
    """The dataset in an input, which for a derived parameter is the first."""
    data = scalar_resource_in(c, tensor, KIND)
    assert isinstance(data, DatasetHandle)
    return data


def element(c: InferenceContext, data: Handle) -> Components:
    """One element of ``data``."""
    assert isinstance(data, DatasetHandle)

    @cache
    def name(mark: int) -> Dim:
        rows = data.batch_sizes[mark] if mark < len(data.batch_sizes) else None
        return c.effects.fresh(*rows, attains_bounds=True) if rows else c.fresh()

    components = list(data.parts)
    for index, (part, marks) in enumerate(zip(data.parts, data.size_classes)):
        if part.shape.rank and marks.rank:
            dims = [name(mark) if isinstance(mark, int) else dim for dim, mark in zip(part.shape, marks)]
            components[index] = part._replace(shape=Shape.of(dims))
    return tuple(resources.with_named_sizes(c, component) for component in components)


def row_of(tensor: TensorType) -> TensorType:
    """Any one slice along the first axis."""
    return TensorType(tensor.dtype, tensor.shape[1:], handle=tensor.handle, range=known_range(some_of_them(tensor)))


def dataset(c: InferenceContext, components: Sequence[TensorType], length: Dim = UNKNOWN) -> DatasetHandle:
    """The dataset of which ``components`` are any one element."""
    parts = erase_local_symbols(c, components)
    numbers: dict[Dim, int] = {}

    def mark(dim: Dim, kept: Dim) -> Dim:
        return numbers.setdefault(dim, len(numbers)) if kept is UNKNOWN and dim is not UNKNOWN else UNKNOWN

    size_classes = [
        Shape.of(map(mark, component.shape, part.shape)) if part.shape.rank else part.shape
        for component, part in zip(components, parts)
    ]
    return DatasetHandle(
        KIND, parts, length=length, size_classes=tuple(size_classes), batch_sizes=tuple(map(_batch_sizes, numbers))
    )


def _batch_sizes(size: Dim) -> tuple[int, int] | None:
    name = size.atom.symbol if isinstance(size, Expr) and size.atom else None
    return (int(name.least), int(name.greatest)) if name and name.attains_bounds else None


def resized(c: InferenceContext, data: Handle, length: Dim, *, keeps_each: bool = False) -> Handle:
    """A dataset of ``length`` elements like those of ``data``.

    Without ``keeps_each``, its batch sizes are forgotten.
    """
    if not data.parts or not isinstance(data, DatasetHandle):
        return dataset(c, (), length)
    if length == data.length:
        return data
    shorter = evolve(data, length=length, is_repeatable=False)
    return shorter if keeps_each else evolve(shorter, batch_sizes=())


def without_last_batch(data: DatasetHandle) -> DatasetHandle:
    """``data`` without the claim that its short last batch comes, for a reader that may stop early."""
    return evolve(data, batch_sizes=tuple(rows and (0, rows[1]) for rows in data.batch_sizes))


def either(c: InferenceContext, choices: Sequence[Handle], length: Dim = UNKNOWN) -> Handle:
    """A dataset whose elements come from any of ``choices``, which must agree in their dtypes."""
    known = [data for data in choices if data.parts]
    for data in known[1:]:
        check_dtypes(c, data.parts, [part.dtype for part in known[0].parts], "one of the datasets")
    if len(known) < len(choices):
        return dataset(c, (), length)
    givers = [data for data in choices if data.length != 0] or choices
    return evolve(reduce(lambda a, b: a.relax(b) or Handle(KIND), givers), length=length)


class Record(NamedTuple):
    """What a node's attrs say of the elements."""

    types: tuple[DType, ...]
    shapes: tuple[Shape, ...]

    def completed(self, c: InferenceContext, inferred: Sequence[TensorType]) -> Components:
        """``inferred``, with unknown sizes filled in from the attrs, which may be the only record of a shape hint."""
        inferred = inferred or [TensorType(dtype) for dtype in self.types]
        if len(self.shapes) != len(inferred) or not c.effects.trusts_records:
            return tuple(inferred)
        return tuple(
            part._replace(shape=_filled(part.shape, certain.shape, record))
            for part, certain, record in zip(inferred, erase_local_symbols(c, inferred), self.shapes)
        )


def record_of(
    c: InferenceContext,
    types: tuple[DType, ...] = named("output_types", "Toutput_types", default=()),
    output_shapes: tuple[Shape, ...] = (),
) -> Record:
    return Record(types, output_shapes)


def declaration_of(c: InferenceContext, record: Record = derived(record_of)) -> Components:
    """The element that the node's attrs declare, for ops whose kernels enforce them."""
    return tuple(map(TensorType, record.types, check_length(c, "output_shapes", record.shapes, len(record.types))))


def _filled(shape: Shape, certain: Shape, record: Shape) -> Shape:
    if shape.rank is None or shape.rank != record.rank:
        return record if shape.rank is None else shape
    return Shape.of(
        [r if known is UNKNOWN and r is not UNKNOWN else dim for dim, known, r in zip(shape, certain, record)]
    )


def conforming(
    c: InferenceContext, components: Components, declaration: Components, what: str, *, carry_on: bool = False
) -> Components:
    """What is known of an element of ``what``, which must fit ``declaration``.

    A rule that read the element from the store must ``carry_on`` after a misfit: a node that fails is taken to write
    to its handles, which would undo the finding.
    """
    check_dtypes(c, components, [part.dtype for part in declaration], what)
    merged = []
    for index, (component, part) in enumerate(zip(components, declaration)):
        if (shape := component.shape.merge(part.shape)) is None:
            message = "component {} of {} has shape {}, but is declared as {}"
            report = c.error if carry_on else c.fail
            report(message, index, what, component.shape, part.shape, code=Code.HANDLE_MISMATCH)
            return tuple(TensorType(each.dtype) for each in declaration)
        merged.append(component._replace(dtype=part.dtype, shape=shape))
    return tuple(merged) or declaration


def prove_conforming(c: InferenceContext, components: Sequence[TensorType], declaration: Components) -> None:
    """Prove what `conforming` does not check: that each declared size is known to match."""
    c.prove(len(components) == len(declaration), "the elements of the dataset are not known")
    for component, part in zip(components, declaration):
        if part.shape.rank is not None:
            are_equal = (eq(size, wanted) for size, wanted in zip(component.shape, part.shape) if wanted is not UNKNOWN)
            fits = component.shape.rank is not None and all_of(*are_equal)
            c.assume(fits, "a component of shape {} may not have the declared shape {}", component.shape, part.shape)
