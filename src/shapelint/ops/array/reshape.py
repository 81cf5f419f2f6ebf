"""Ops that give the same elements another shape."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import reshaped
from shapelint.ops.common.sizes import may_be_minus_one
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_RANK, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Shape, divides, eq, gt, ne, product
from shapelint.types.rewriting import atoms_of, divides_by_a_size


@shape_fn("Reshape")
def reshape(c: InferenceContext) -> Output:
    source = c.tensor("tensor")
    c.input("shape", 1)
    sizes = c.value("shape")
    if sizes is None or len(sizes) > MAX_RANK:
        return UNKNOWN_SHAPE
    target = Shape.of(sizes)
    for size in sizes:
        if isinstance(size, int) and size < -1:
            c.fail("the new shape {} holds the negative size {}", target, size)
    if sizes.count(-1) > 1:
        c.fail("the new shape {} holds -1 more than once", target)
    if -1 in sizes:
        axis = sizes.index(-1)
        if axis == 0:
            _check_flatten(c, source.shape, target)
        return reshaped(source, target.replaced(axis, _missing_size(c, source.shape, target, axis)))
    return reshaped(source, _as_spelt(c, source.shape, target))


def _check_flatten(c: InferenceContext, old: Shape, new: Shape) -> None:
    """Warn of a -1 that cuts a batch into rows which each mix several examples."""
    if old.rank is None or len(old) < max(len(new), 2):
        return
    example, row = old[1:].size, new[1:].size
    if isinstance(example, int) and isinstance(row, int) and row and example % row:
        message = "each example in {} has {} elements, so rows of {} mix examples and change the batch size"
        hint = f"the new shape should have {example} elements after its -1"
        c.warn(message, old, example, row, code=Code.BATCH_RESHAPED, hint=hint)


def _as_spelt(c: InferenceContext, old: Shape, new: Shape) -> Shape:
    """The result for a new shape without a literal -1, in which an element of unknown sign may yet be -1."""
    agree = eq(old.size, new.size)
    if agree is True and 0 not in new:  # beside a 0, a -1 would not upset the count
        return new
    doubtful = [axis for axis, size in enumerate(new) if may_be_minus_one(c, size, old)]
    if not doubtful:
        message = "cannot reshape {} to {}: {} elements against {}"
        c.require(agree, message, old, new, old.size, new.size, code=Code.SHAPE_MISMATCH)
        return new
    if len(doubtful) == 1 and gt(new.without(*doubtful).size, 0) is True:
        return new.replaced(doubtful[0], _missing_size(c, old, new, doubtful[0]))
    return Shape.of([UNKNOWN if axis in doubtful else size for axis, size in enumerate(new)])


def _missing_size(c: InferenceContext, old: Shape, new: Shape, axis: int) -> Dim:
    """The size at ``axis`` that gives ``new`` as many elements as ``old``, if its symbolic sizes are not 0."""
    others = new.without(axis)
    if old.rank is None:
        return UNKNOWN
    if 0 in others:
        message = "cannot reshape {} to {}, which has no elements"
        c.require(eq(old.size, 0), message, old, new, code=Code.SHAPE_MISMATCH)
        if old.static is None or others.static is None:
            return UNKNOWN
        return product(filter(None, old)) // product(filter(None, others))  # the kernel leaves out the zeros
    count, divisor = _cancelled(old, others)
    if divisor == 1 or count == 0:
        return count
    message = "cannot reshape {} to {}: {} elements are not a multiple of {}"
    c.require(divides(divisor, count), message, old, new, old.size, others.size, code=Code.SHAPE_MISMATCH)
    missing = count // divisor
    # A model's layers would each wrap the quotient of the one before in another, without end.
    return UNKNOWN if _nests_quotients(missing) else missing


def _nests_quotients(dim: Dim) -> bool:
    quotients = (atom for atom in atoms_of(dim) if atom.operator == "//" and not isinstance(atom.args[1], int))
    return any(divides_by_a_size(atom.args[0]) for atom in quotients)


def _cancelled(above: Sequence[Dim], below: Sequence[Dim]) -> tuple[Dim, Dim]:
    """The products of two lists of factors, without those that they share."""
    kept, unmatched = list(above), []
    for factor in below:
        if factor is not UNKNOWN and factor in kept:
            kept.remove(factor)
        else:
            unmatched.append(factor)
    return product(kept), product(unmatched)


@shape_fn("ExpandDims")
def expand_dims(c: InferenceContext) -> Output:
    source, count = c.tensor("input"), c.input("dim").size
    c.require(eq(count, 1), "input 'dim' must hold one element, but has shape {}", c.input("dim"))
    rank = len(source.shape) + 1
    if (axis := c.constant("dim")) is None:  # each size stays where it is, moves up by one, or is the new 1
        return Shape.of([1 if a == b == 1 else UNKNOWN for a, b in zip((1, *source.shape), (*source.shape, 1))])
    return reshaped(source, source.shape.inserted(c.axis(axis, rank, "input 'dim'"), 1))


@shape_fn("Squeeze")
def squeeze(c: InferenceContext) -> Output:
    source = c.tensor("input")
    shape = source.shape
    axes = [c.axis(axis, len(shape), "an axis in attr 'squeeze_dims'") for axis in c.attr("squeeze_dims")]
    for axis in axes:
        message = "cannot squeeze axis {} of {}, whose size is not 1"
        c.require(eq(shape[axis], 1), message, axis, shape, code=Code.SHAPE_MISMATCH)
    if not axes:
        undecided = [dim for dim in shape if not isinstance(eq(dim, 1), bool)]
        if varying := [dim for dim in undecided if dim is not UNKNOWN]:
            message = "no axes are given, so {} also loses the axis of size {} whenever that is 1"
            hint = "name the axes to drop, as in tf.squeeze(x, axis=-1)"
            c.warn(message, shape, varying[0], code=Code.AMBIGUOUS_SQUEEZE, hint=hint)
        if not all(c.may_assume(ne(dim, 1), "the axis of size {} may be squeezed", dim) for dim in undecided):
            return UNKNOWN_SHAPE
        axes = [axis for axis, dim in enumerate(shape) if eq(dim, 1) is True]
    return reshaped(source, shape.without(*axes))


@shape_fn("Bitcast")
def bitcast(c: InferenceContext) -> Shape:
    """A wider element is spread over a new last axis; narrower ones are gathered from theirs."""
    shape = c.input("input")
    old, new = _bytes(c.attr("T")), _bytes(c.attr("type"))
    if old >= new:
        return shape if old == new else shape + Shape(old // new)
    c.same(c.input("input", min_rank=1)[-1], new // old, "the last size and the ratio of the types' widths")
    return shape[:-1]


def _bytes(dtype: DType) -> int:
    return max(dtype.bits // 8, 1)
