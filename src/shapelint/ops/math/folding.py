"""The values that element-wise ops compute, for each kind of dtype."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import is_small, spread
from shapelint.ops.math import floats
from shapelint.ops.math.overflow import hold_element
from shapelint.ops.math.precision import as_float, as_integer
from shapelint.rules import InferenceContext
from shapelint.types import MAYBE, UNKNOWN, Dim, DType, Element, Shape, TensorType, Truth, dtypes, valued

ElementOperation: TypeAlias = Callable[..., Element]


def always(*operands: Dim) -> bool:
    return True


def never(*operands: Dim) -> bool:
    return False


class Computation(NamedTuple):
    """What an op makes of single elements. A kind of dtype that it leaves out is not followed."""

    on_integers: Callable[..., Dim] | None = None
    """The exact result, which is then wrapped to the dtype."""
    on_floats: floats.FloatOperation | None = None
    on_booleans: Callable[..., Truth] | None = None
    on_strings: Callable[[bytes, bytes], bool] | None = None
    compares: Callable[[Dim, Dim], Truth] | None = None
    """Of a comparison, the relation between two numbers, be they integers or floats."""
    may_wrap: Callable[..., bool] = always
    """Whether the result for these integers may lie outside their dtype."""
    combines_sizes: bool = False
    """It is how one size is made of several, so a result that wraps around is likely a mistake."""

    def on(self, dtype: DType | None) -> ElementOperation | None:
        if dtype is None:
            return None
        dtype = dtype.base
        if dtype.is_integer:
            return partial(_of_integers, self.on_integers, dtype) if self.on_integers else self.compares
        if dtype.kind == "float" and self.compares:
            return partial(_compare_floats, self.compares, dtype)
        if dtype.kind == "float" and self.on_floats:
            return partial(self.on_floats.apply, dtype)
        if dtype.kind == "bool" and self.on_booleans:
            return partial(_of_booleans, self.on_booleans)
        if dtype.kind == "string" and self.on_strings:
            return partial(_of_strings, self.on_strings)
        return None


NOT_FOLLOWED = Computation()


def _of_integers(compute: Callable[..., Dim], dtype: DType, *operands: Dim) -> Dim:
    return as_integer(compute(*operands), dtype)


def _of_booleans(compute: Callable[..., Truth], *operands: Element) -> Truth:
    return compute(*(MAYBE if operand is UNKNOWN else operand for operand in operands))


def _of_strings(compute: Callable[[bytes, bytes], bool], x: Element, y: Element) -> Element:
    return UNKNOWN if UNKNOWN in (x, y) else compute(x, y)


def _compare_floats(compare: Callable[[Dim, Dim], Truth], dtype: DType, *operands: Element) -> Element:
    x, y = (floats.exact(as_float(each, dtype) if isinstance(each, float) else each) for each in operands)
    return compare(*floats.aligned(x, y)[:2])


def check_result(
    c: InferenceContext, computes: Computation, dtype: DType | None, operands: Sequence[Element], result: Element
) -> None:
    """Check that ``result``, computed from ``operands`` in one or more steps, neither wraps nor rounds."""
    if type(result) is int:
        _check_overflow(c, computes, dtype, operands)
    elif c.effects.is_proving and dtype and (dtype.kind == "float" or computes.may_wrap(*operands)):
        hold_element(c, result, dtype, operands)


def _check_overflow(c: InferenceContext, computes: Computation, dtype: DType | None, sizes: Sequence[Element]) -> None:
    """Warn of a sum or a product that wraps around. A later check keeps the warning only if the operands are sizes."""
    if computes.combines_sizes and dtype is dtypes.INT32 and all(type(each) is int and each >= 0 for each in sizes):
        assert computes.on_integers is not None
        report_overflow(c, reduce(computes.on_integers, sizes), dtypes.INT32)


def report_overflow(c: InferenceContext, exact: int, dtype: DType) -> None:
    if (wrapped := dtype.wrap(exact)) != exact and not c.diagnostics:
        hint = "compute sizes in int64, as with tf.shape(x, out_type=tf.int64)"
        c.warn("the size {} overflows {}, and becomes {}", exact, dtype, wrapped, code=Code.SIZE_OVERFLOW, hint=hint)


def constant_fold(
    c: InferenceContext, computes: Computation, shape: Shape, *operands: TensorType
) -> Shape | TensorType:
    """The result of an element-wise op of which some operand has a value."""
    dtype = operands[0].dtype
    if dtype and dtype.kind == "float" and None in [operand.value for operand in operands]:
        return shape
    if not is_small(shape) or (compute := computes.on(dtype)) is None:
        return shape
    columns = [spread(operand, shape) for operand in operands]
    elements = list(map(compute, *columns))
    if c.effects.is_proving or (computes.combines_sizes and dtype is dtypes.INT32):
        for row, element in zip(zip(*columns), elements):
            check_result(c, computes, dtype, row, element)
    return valued(shape, elements)
