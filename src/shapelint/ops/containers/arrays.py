"""TensorArray ops, in all their versions. A slot must be written once, and before it is read."""

from attrs import evolve

from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import fits_declaration, handle_tensor, held_to, is_known, prove_known_handle
from shapelint.ops.common.inputs import check_sizes, scalar_at_least
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.resources import given_its_handle
from shapelint.ops.containers.array_state import (
    KIND,
    Written,
    as_grown,
    checked_flow,
    content_at,
    declared,
    element_at,
    every_index,
    record,
    write_at,
    written_shape,
)
from shapelint.ops.containers.list_state import counts_from_zero
from shapelint.registry import (
    ALL,
    Makes,
    Output,
    Outputs,
    Proof,
    Results,
    SlotAccess,
    Unprovable,
    any_value,
    define,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAYBE,
    SCALAR,
    UNKNOWN,
    ArrayHandle,
    Dim,
    DType,
    Shape,
    TensorType,
    Truth,
    range_of,
    total,
    valued,
)
from shapelint.types.conditions import all_of, any_of, eq, ge, lt

_ELEMENTS = dict.fromkeys(("dtype", "element_shape"), any_value)
_SLOT_REUSE = "a slot may be written twice, or read again after a read has cleared it"


def _versions(name: str) -> list[str]:
    return [f"TensorArray{name}{version}" for version in ("", "V2", "V3")]


def _check_indices(c: InferenceContext, array: ArrayHandle, indices: Input, is_bounded: bool) -> None:
    known = indices.value()
    if is_bounded and (known is None or UNKNOWN in known):
        check_range(c, indices, [array.length])
    for index in known or ():
        in_range = all_of(ge(index, 0), not is_bounded or lt(index, array.length))
        c.require(in_range, "index {} is out of range for an array of size {}", index, array.length)


def _prove_elements_are_alike(c: InferenceContext, array: ArrayHandle) -> None:
    c.prove(is_known(written_shape(c, array)), "the array's elements may differ in shape", concern=Concern.SIZES)


def _prove_distinct(c: InferenceContext, indices: Input) -> None:
    if indices.shape.rank and not counts_from_zero(c, indices):
        c.cannot_prove("an index may be repeated", concern=Concern.VALUES)


# Making arrays


def _made(c: InferenceContext, array: ArrayHandle) -> Outputs:
    return (handle_tensor(c, array), Written(0, 0).as_flow(c, array))[: c.output_count]


_OPTIONS = dict.fromkeys(("dynamic_size", "clear_after_read", "identical_element_shapes"), BOOLEANS)


@defines(
    _versions(""),
    traits=[Makes.ARRAY],
    proof=Proof(data="size", covers={**_ELEMENTS, **_OPTIONS, "tensor_array_name": any_value}),
)
def tensor_array(
    c: InferenceContext,
    size: Input,
    dtype: DType,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    identical_element_shapes: bool = False,
) -> Outputs:
    length = scalar_at_least(c, size, 0)
    array = ArrayHandle(
        KIND,
        (TensorType(dtype, element_shape),),
        length=UNKNOWN if dynamic_size else length,
        resources=c.effects.resource(),
        is_mixed=not identical_element_shapes and element_shape.static is None,
        clears_on_read=clear_after_read,
        grows_from_empty=dynamic_size and length == 0,
        is_forward=True,
    )
    return _made(c, array)


@defines(
    [*_versions("Grad"), "TensorArrayGradWithShape"],
    proof=Unprovable("a slot of the gradient may be read before all that adds to it is written"),
)
def gradient_array(
    c: InferenceContext, source: str, shape_to_prepend: Input | None = None, forward: ArrayHandle = derived(declared)
) -> Outputs:
    """An array of its own for each ``source``, which starts as zeros shaped like the forward array's elements."""
    prefix = shape_to_prepend.as_shape() if shape_to_prepend else SCALAR
    gradient = evolve(
        forward,
        parts=(forward.parts[0]._replace(shape=prefix + forward.parts[0].shape),),
        is_forward=False,
        clears_on_read=False,
        resources=frozenset(f"{resource}@{source}" for resource in forward.resources),
    )
    for index in every_index(forward):
        if content_at(c, forward, index):
            write_at(c, gradient, prefix + element_at(c, forward, index), index)
    return _made(c, gradient)


# Writing


def _prove_write(
    c: InferenceContext,
    results: Results,
    handle: Input,
    indices: Input = named("index", "indices"),
    array: ArrayHandle = derived(declared),
) -> None:
    prove_known_handle(c, handle)
    _prove_elements_are_alike(c, array)
    _prove_distinct(c, indices)
    if array.grows_from_empty:
        c.prove(ge(indices.least(), 0), "an index may be negative")
    c.cannot_prove(_SLOT_REUSE, concern=Concern.SLOT_REUSE)


_WRITE = Proof(data=ALL, covers={"T": any_value}, check=_prove_write)


@defines(_versions("Write"), traits=[SlotAccess.WRITE], proof=_WRITE)
def write(
    c: InferenceContext,
    index: Input,
    value: Input,
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(declared),
) -> Output:
    slot, (first, last) = index.scalar(), written
    _check_indices(c, array, index, is_bounded=not array.grows_from_empty)
    write_at(c, array, value.shape, slot)
    if slot == first:
        return Written(first + 1, last).as_flow(c, array)
    if array.grows_from_empty:  # it may now be longer than the slots that are known to be written
        return Written().as_flow(c, array)
    extends_tail = slot is not UNKNOWN and slot == array.length - 1 - last
    return Written(first, last + 1 if extends_tail else last).as_flow(c, array)


def _write_rows(c: InferenceContext, array: ArrayHandle, rows: Dim, row: Shape) -> None:
    if ge(rows, 1) is True:
        write_at(c, array, row)
    elif rows != 0:  # no rows, no check
        fits = fits_declaration(row, array.parts[0].shape)
        c.assume(any_of(eq(rows, 0), fits), "rows of shape {} may not fit the array's elements", row)
        if (fitting := array.parts[0].shape.merge(row)) is not None:
            record(c, array, fitting)


@defines(_versions("Scatter"), traits=[SlotAccess.WRITE], proof=_WRITE)
def scatter(
    c: InferenceContext,
    indices: Input,
    value: Input,
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(declared),
) -> Output:
    shape = value.ranked(min_rank=1)
    rows = c.same(indices.ranked(1)[0], shape[0], "the numbers of indices and of rows")
    _check_indices(c, array, indices, is_bounded=not array.grows_from_empty)
    _write_rows(c, array, rows, shape[1:])
    fills = c.effects.is_proving and written.first == 0 and counts_from_zero(c, indices)
    return Written(rows if fills else UNKNOWN, written.last).as_flow(c, array)


@defines("TensorArrayUnpack")
def unpack(
    c: InferenceContext, value: Input, written: Written = derived(checked_flow), array: ArrayHandle = derived(declared)
) -> Shape:
    shape = value.ranked(min_rank=1)
    _write_rows(c, array, c.same(array.length, shape[0], "the array's size and the number of rows"), shape[1:])
    return SCALAR


@defines(_versions("Split"), proof=Unprovable("the lengths may not fit the rows, or a slot may be written twice"))
def split(
    c: InferenceContext,
    value: Input,
    lengths: Input,
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(declared),
) -> Shape:
    shape, sizes = value.ranked(min_rank=1), lengths.value()
    c.same(lengths.ranked(1)[0], array.length, "the number of lengths and the array's size")
    if sizes is not None:
        check_sizes(c, lengths, sizes)
        c.same(total(sizes), shape[0], "the sum of the lengths and the number of rows")
    for index, size in [(UNKNOWN, UNKNOWN)] if sizes is None else enumerate(sizes):
        write_at(c, array, shape.replaced(0, size), index)
    return SCALAR


# Reading


def _prove_read(
    c: InferenceContext,
    results: Results,
    indices: Input | None = named("index", "indices", default=None),
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(as_grown),
) -> None:
    """Without ``indices`` the node reads every slot."""
    if not array.is_forward:
        c.cannot_prove("the array is not known", concern=Concern.UNKNOWN_CONTENT)
        return
    _prove_elements_are_alike(c, array)
    if array.clears_on_read:
        c.cannot_prove(_SLOT_REUSE, concern=Concern.SLOT_REUSE)
    if indices:
        _prove_distinct(c, indices)
    else:
        c.assume(ge(array.length, 1), "the array may be empty")
    low, high = (end.value for end in range_of(indices.type)) if indices else (0, array.length - 1)
    ways: list[Truth] = [lt(high, written.first), ge(low, array.length - written.last)]
    if indices and len(array.resources) == 1 and not array.is_mixed:
        # A slot that is not written reads as zeros, of the shape that is declared or else fixed by the first write.
        ways += [array.parts[0].shape.static is not None, ge(written.first, 1), ge(written.last, 1)]
    c.prove(any_of(*(way for way in ways if way is not MAYBE)), "a slot may be read before it is written")


_READ = Proof(
    data=ALL, any_shape="value lengths", covers={**_ELEMENTS, "element_shape_except0": any_value}, check=_prove_read
)


@defines(_versions("Read"), traits=[SlotAccess.READ], proof=_READ)
def read(
    c: InferenceContext, index: Input, written: Written = derived(checked_flow), array: ArrayHandle = derived(as_grown)
) -> Shape:
    slot = index.scalar()
    _check_indices(c, array, index, is_bounded=array.is_forward)
    return element_at(c, array, slot)


@defines(_versions("Gather"), traits=[SlotAccess.READ], proof=_READ)
def gather(
    c: InferenceContext,
    element_shape: Shape,
    indices: Input | None = None,
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(as_grown),
) -> Shape:
    count, first = array.length, UNKNOWN
    if indices:
        count, first = indices.ranked(1)[0], (indices.value() or (UNKNOWN,))[0]
        _check_indices(c, array, indices, is_bounded=array.is_forward)
    if array.parts[0].shape.refined(element_shape).static is None:
        # An array of like elements learns their shape from its first write, so this is not always needed.
        c.assume(ge(count, 1), "it may take no element, and their shape is not declared in full")
    return Shape(count) + element_at(c, array, first, element_shape)


define("TensorArrayPack", gather, traits=[SlotAccess.READ_ALL])


@defines(_versions("Concat"), traits=[SlotAccess.READ_ALL], proof=_READ)
def concat(
    c: InferenceContext,
    inner: Shape = named("element_shape_except0"),
    written: Written = derived(checked_flow),
    array: ArrayHandle = derived(as_grown),
) -> Outputs:
    """An empty array gives the declared inner shape, which need not be that of the elements it never got."""
    has_elements = c.may_assume(ge(array.length, 1), "the array may be empty")
    if array.length == 0 or (inner.static is not None and not has_elements):
        return Shape(0 if array.length == 0 else UNKNOWN) + inner, Shape(array.length)
    elements = [c.ranked(element_at(c, array, index), "each element", min_rank=1) for index in every_index(array)]
    what = "the elements' shapes past the first size and attr 'element_shape_except0'"
    for element in elements:
        inner = held_to(c, element[1:], inner, what)
    lengths = [element[0] for element in elements]
    if len(lengths) != array.length:
        return Shape(array.length * lengths[0]) + inner, Shape(array.length)
    return Shape(total(lengths)) + inner, valued(Shape(array.length), lengths)


@defines(_versions("Size"), traits=[SlotAccess.COUNT], proof=given_its_handle())
def size(c: InferenceContext, array: ArrayHandle = derived(as_grown)) -> TensorType:
    return valued(SCALAR, [array.length])


@defines(_versions("Close"), proof=Unprovable("the array may still be in use"))
def close(c: InferenceContext, array: ArrayHandle = derived(declared)) -> None:
    return None
