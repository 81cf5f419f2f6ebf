"""Checks and arithmetic on sizes and shapes, wherever they come from."""

from collections.abc import Collection, Sequence

from shapelint.diagnostics import Code
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import MAYBE, SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, Truth, ceil_div, maximum
from shapelint.types.conditions import all_of, any_of, divides, eq, ge
from shapelint.types.shape import numbers_only


def exactly(c: InferenceContext, size: Dim, wanted: Dim, what: str) -> None:
    """Check a size that the op fixes. ``what`` is a singular noun phrase."""
    c.require(eq(size, wanted), "{} must be {}, but is {}", what, wanted, size, code=Code.SHAPE_MISMATCH)


def at_least(c: InferenceContext, size: Dim, least: int, what: str) -> Dim:
    """``size``, which must be ``least`` or more. ``what`` is a singular noun phrase."""
    c.require(ge(size, least), "{} must be at least {}, but is {}", what, least, size)
    return size


def assume_elements(c: InferenceContext, shape: Shape, what: str) -> None:
    """Kernels differ on empty tensors, so a contract excludes them."""
    if shape.rank is not None:
        c.assume(all_of(*(ge(dim, 1) for dim in shape)), "{} of shape {} may be empty", what, shape)


def check_channels(c: InferenceContext, channels: Dim, choices: tuple[int, ...]) -> None:
    *others, last = map(str, choices)
    listed = f"{', '.join(others)} or {last}" if others else last
    allowed = any_of(*[eq(channels, choice) for choice in choices])
    c.require(allowed, "an image must be {} channels deep, but has {}", listed, channels, code=Code.SHAPE_MISMATCH)


def check_several_classes(c: InferenceContext, classes: Dim, consequence: str) -> None:
    """Warn if there is only one class. A later check of the whole graph drops the warning where that is intended."""
    if classes == 1:
        hint = "for two classes, use a sigmoid of one unit with a threshold or a binary loss, or else two units"
        c.warn("{} goes over an axis of size 1, so {}", c.op.name, consequence, code=Code.SINGLE_CLASS, hint=hint)


def is_size(element: Dim, shape: Shape) -> bool:
    """Whether ``element`` is provably not negative, given that no dim of ``shape`` is."""
    if isinstance(element, int):
        return element >= 0
    return ge(element, 0) is True or (shape.rank is not None and any(ge(element, dim) is True for dim in shape))


def may_be_minus_one(c: InferenceContext, element: Dim, shape: Shape) -> bool:
    """Whether an element that should be a size may be the -1 that leaves it to be worked out from ``shape``.

    A formula is -1 only by accident, so a contract rules that out.
    """
    if is_size(element, shape):
        return False
    if eq(element, -1) is False:
        return False
    return isinstance(element, int) or not c.may_assume(ge(element, 0), "the size {} may be negative", element)


def assume_no_hidden_minus_one(c: InferenceContext, sizes: Input, whole: Shape) -> None:
    """Of the sizes in an input, only a literal -1 may be left for the kernel to work out from ``whole``."""
    for size in sizes.value() or ():
        if size != -1 and not is_size(size, whole):
            c.assume(ge(size, 0), "input '{}' may hold a negative size", sizes.name)


def prove_known_shape(c: InferenceContext, shape: Shape, what: str) -> None:
    """For a shape that a proof needs only in some cases, and so lists under ``any_shape``."""
    is_known = shape.rank is not None and UNKNOWN not in shape
    c.prove(is_known, "the shape of {} is not known", what, concern=Concern.UNKNOWN_SHAPE)


def fresh_if_unknown(c: InferenceContext, size: Dim) -> Dim:
    """``size``, with a name if it has none, so that its uses stay related."""
    return c.fresh() if size is UNKNOWN else size


def dilated(size: Dim, rate: Dim) -> Dim:
    """How many cells ``size`` elements span when they stand ``rate`` apart."""
    return maximum((size - 1) * rate + 1, 0)


def range_length(start: Dim, limit: Dim, delta: Dim) -> Dim:
    """The number of integers from ``start`` to before ``limit``, in steps of ``delta``, which is not 0."""
    if not isinstance(delta, int):
        return UNKNOWN
    span = limit - start if delta > 0 else start - limit
    return maximum(ceil_div(span, abs(delta)), 0)


def reduced(shape: Shape, axes: Collection[int], keep_dims: bool) -> Shape:
    """``shape`` after a reduction along ``axes``, which count from the start."""
    if keep_dims:
        return Shape.of([1 if axis in axes else dim for axis, dim in enumerate(shape)])
    return shape.without(*axes)


def equal_shapes(a: Shape, b: Shape) -> Truth:
    if a is UNKNOWN_SHAPE or b is UNKNOWN_SHAPE:
        return MAYBE
    return len(a) == len(b) and all_of(*map(eq, a, b))


def common_rows(c: InferenceContext, shapes: Sequence[Shape], what: str) -> Dim:
    """The first size, which all of ``shapes`` must share. ``what`` is a plural noun phrase."""
    return c.merge_all([Shape(shape[0]) for shape in shapes], what)[0]


def equal_part(c: InferenceContext, shape: Shape, axis: int, parts: Dim) -> Shape:
    """The shape of one of the equal parts that ``shape`` is cut into along ``axis``."""
    message = "axis {} of {} cannot be cut into {} equal parts"
    c.require(divides(parts, shape[axis]), message, axis, shape, parts, code=Code.SHAPE_MISMATCH)
    return shape.replaced(axis, shape[axis] // parts)


def agreed_numbers(c: InferenceContext, shapes: Sequence[Shape], what: str) -> Shape:
    """Merge shapes that only the importer compares. It compares just the sizes that are numbers."""
    ranked = (shape for shape in shapes if shape.rank is not None)
    return c.merge_all([numbers_only(shape) for shape in ranked], what)


def merge_unless_scalar(c: InferenceContext, shapes: Sequence[Shape], what: str) -> Shape:
    """The one shape of inputs of which any may be a scalar instead."""
    if shaped := [shape for shape in shapes if shape.rank]:
        return c.merge_all(shaped, what)
    return UNKNOWN_SHAPE if UNKNOWN_SHAPE in shapes else SCALAR
