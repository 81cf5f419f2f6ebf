"""The ways to change a case, grouped by what they change, so that a short run still touches each attr and input."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice, zip_longest
from random import Random
from typing import Any

from shapelint import DType, OpDef
from shapelint.registry import AttrDef
from shapelint.rules.binding import lay_out
from tools.differential.cases import Array, Case, input_dtypes, with_defaults
from tools.differential.generation import with_input
from tools.differential.proofs import extremes

Variation = Callable[[Case], Case]

_MAX_STATED_ELEMENTS = 300
_LIST_LENGTHS = (0, 1, 2, 3, 9)
_RANKS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
_SHAPES = (None, (), (0,), (1,), (None,), (2, 3), (None, 2), (1,) * 9)


def variations(op: OpDef, random: Random) -> list[Variation]:
    """Every variation once. The groups take turns, each in a random order."""
    groups = [list(_of_attr(op, attr, random)) for attr in op.attrs]
    if op.inputs:
        groups.append([partial(_resized, size, random) for size in (0, 0, 0, 0, 1, 1, 1, 2, 7, *extremes.LARGE_SIZES)])
        groups.append([partial(with_rank, rank, random) for rank in _RANKS])
        groups.append([partial(_with_element, random)] * 8 * len(op.inputs))
        groups.append([partial(_with_narrow_indices, name, dtype, random) for name, dtype in _narrow_dtypes(op)])
    for group in groups:
        random.shuffle(group)
    return [variation for turn in zip_longest(*groups) for variation in turn if variation]


# Attrs


def _of_attr(op: OpDef, attr: AttrDef, random: Random) -> Iterator[Variation]:
    is_length = any(arg.number_attr == attr.name for arg in (*op.inputs, *op.outputs))
    values = _LIST_LENGTHS if is_length else _values(attr)
    if not attr.type.startswith("list"):
        yield from (partial(with_attr, attr.name, value) for value in values)
    elif values:
        yield from (partial(_with_item, attr.name, value, random) for value in values)
        yield from (partial(_with_length, attr.name, length, random.choice(values)) for length in _LIST_LENGTHS)
        if attr.type == "list(int)":  # windows and strides matter at every position, the batch and the depth too
            yield from [partial(_with_item, attr.name, 2, random), partial(_with_item, attr.name, 3, random)] * 5


def _values(attr: AttrDef) -> Sequence[Any]:
    """What an attr may hold, or what each of its items may. Some dtypes, such as handles, cannot be fed."""
    by_type = {
        "type": extremes.DTYPES,
        "bool": (False, True),
        "int": extremes.INTS,
        "float": extremes.FLOATS,
        "string": extremes.words(attr.name),
        "shape": _SHAPES,
    }
    allowed = [value for value in attr.allowed if not isinstance(value, DType) or value in extremes.DTYPES]
    return allowed or by_type.get(attr.type.removeprefix("list(").removesuffix(")"), ())


def with_attr(name: str, value: Any, case: Case) -> Case:
    """The inputs follow the attr, in number and in dtype."""
    attrs = case.attrs | {name: value}
    old, new = (lay_out(case.op.inputs, with_defaults(case.op, each)).spans.values() for each in (case.attrs, attrs))
    arrays = []
    for (start, stop), (new_start, new_stop) in zip(old, new):
        arrays += islice(cycle(case.inputs[start:stop] or [Array((), (1,))]), new_stop - new_start)
    inputs = [
        Array(array.shape, tuple(extremes.converted(element, dtype) for element in array.elements))
        for array, dtype in zip(arrays, input_dtypes(case.op, attrs))
    ]
    return Case(case.op, attrs, tuple(inputs))


def _with_item(name: str, item: Any, random: Random, case: Case) -> Case:
    return with_attr(name, _replaced(with_defaults(case.op, case.attrs)[name], item, random), case)


def _with_length(name: str, length: int, filler: Any, case: Case) -> Case:
    items = with_defaults(case.op, case.attrs)[name] or (filler,)
    return with_attr(name, tuple(islice(cycle(items), length)), case)


def _replaced(items: Sequence[Any], item: Any, random: Random) -> tuple[Any, ...]:
    index = random.randrange(len(items) or 1)
    return (*items[:index], item, *items[index + 1 :])


def _narrow_dtypes(op: OpDef) -> Iterator[tuple[str, DType]]:
    """Each dtype of under 32 bits, of each attr that allows only integers."""
    for attr in op.attrs:
        if attr.type == "type" and all(dtype.is_integer for dtype in attr.allowed):
            yield from [(attr.name, dtype) for dtype in attr.allowed if dtype.bits < 32] * 3


def _with_narrow_indices(name: str, dtype: DType, random: Random, case: Case) -> Case:
    return _resized(extremes.limits(dtype)[1] + 2, random, with_attr(name, dtype, case))


# Inputs


def _with_shapes(case: Case, shapes: list[tuple[int, ...]]) -> Case:
    """A large array states only its first elements, which repeat."""
    inputs = []
    for array, shape, dtype in zip(case.inputs, shapes, case.dtypes):
        elements = cycle(array.elements or [extremes.converted(0, dtype)])
        inputs.append(Array(shape, tuple(islice(elements, min(math.prod(shape), _MAX_STATED_ELEMENTS)))))
    return case._replace(inputs=tuple(inputs))


def _resized(size: int, random: Random, case: Case) -> Case:
    """One size changes: in one place, or wherever it stands, so that what had to match still does."""
    shapes = [array.shape for array in case.inputs]
    places = [(port, axis) for port, shape in enumerate(shapes) for axis in range(len(shape))]
    if not places:
        return _with_shapes(case, [(size,)] * len(shapes))
    port, axis = random.choice(places)
    if random.random() < 0.6:
        return _with_shapes(case, [tuple(size if old == shapes[port][axis] else old for old in s) for s in shapes])
    shapes[port] = (*shapes[port][:axis], size, *shapes[port][axis + 1 :])
    return _with_shapes(case, shapes)


def with_rank(rank: int, random: Random, case: Case) -> Case:
    """One input changes its rank. Often those of the same rank do too, and so do the lists with an entry per axis."""
    if not case.inputs:
        return case
    chosen = random.choice((0, random.randrange(len(case.inputs))))
    old_rank, together = len(case.inputs[chosen].shape), random.random() < 0.7
    shapes = []
    for port, (array, dtype) in enumerate(zip(case.inputs, case.dtypes)):
        shape = array.shape
        if port != chosen and together and dtype.is_integer and shape in ((old_rank,), (old_rank, 2)):
            shape = (rank, *shape[1:])
        elif port == chosen or (together and len(shape) == old_rank > 0):
            # Kernels merge neighbouring axes that are alike, so the new ones alternate, and differ between inputs.
            shape = (*shape, *(1 + (axis + port * (rank % 2)) % 2 for axis in range(rank)))[:rank]
        shapes.append(shape)
    return _with_shapes(case, shapes)


def _with_element(random: Random, case: Case) -> Case:
    """Integers come first, since they are the axes, sizes and indices."""
    filled = [port for port, array in enumerate(case.inputs) if array.elements]
    integers = [port for port in filled if case.dtypes[port].is_integer]
    if not filled:
        return case
    port = random.choice(filled + integers * 3)
    array, dtype = case.inputs[port], case.dtypes[port]
    choices = list(extremes.elements(dtype))
    if dtype.is_integer:
        sizes = [size for each in case.inputs for size in (*each.shape, len(each.shape))]
        size = random.choice(sizes)
        choices += [extremes.converted(near, dtype) for near in (-2, 1, 2, size - 1, size, size + 1, -size, -size - 1)]
    return with_input(case, port, Array(array.shape, _replaced(array.elements, random.choice(choices), random)))
