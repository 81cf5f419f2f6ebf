"""Ops that give the same elements another shape."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import in_whole_rows
from shapelint.ops.common.coverage import INDICES, NUMBERS, PLAIN
from shapelint.ops.common.elements import reshaped
from shapelint.ops.common.kernel_limits import QUANTIZED
from shapelint.ops.common.ranges import (
    is_empty,
    spelt,
)
from shapelint.ops.common.sizes import assume_no_hidden_minus_one, may_be_minus_one, prove_known_shape
from shapelint.ops.floats import moves
from shapelint.registry import (
    Output,
    Proof,
    Results,
    Storage,
    Trait,
    any_value,
    defines,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    MAX_RANK,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    DType,
    Shape,
    all_of,
    any_of,
    divides,
    eq,
    ge,
    gt,
    maximum,
    minimum,
    ne,
    negation,
    product,
)
from shapelint.types.rewriting import atoms_of, divides_by_a_size

_VIEW = (Trait.RESHAPE, Storage.ALIAS)


def _prove_reshape(c: InferenceContext, results: Results, tensor: Input, shape: Input) -> None:
    old, new = tensor.shape, spelt(shape.type)
    if new == (-1,) or new.rank is None:  # anything can be flattened
        return
    prove_known_shape(c, old, str(tensor))
    prove_known_shape(c, results[0].shape, "its result")
    if -1 in new:
        assume_no_hidden_minus_one(c, shape, old)
    elif (agree := eq(old.size, new.size)) is not True or 0 in new:
        assume_no_hidden_minus_one(c, shape, old)
        c.assume(agree, "{} and {} may differ in their numbers of elements", old, new)


@defines(
    "Reshape",
    traits=_VIEW,
    ranges=in_whole_rows,
    proof=Proof(
        data="tensor", any_shape="tensor output", covers={"T": any_value, "Tshape": INDICES}, check=_prove_reshape
    ),
    floats=moves.RESHAPED,
)
def reshape(c: InferenceContext, tensor: Input, shape: Input) -> Output:
    source = tensor.type
    shape.ranked(1)
    sizes = shape.value()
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
    if agree is True and 0 not in new:  # with a 0 in the shape, the counts agree even if a size is -1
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
    """The size at ``axis`` that gives ``new`` as many elements as ``old``.

    Outside a proof, the other sizes are taken not to be 0 unless they are known to be.
    """
    others = new.without(axis)
    if old.rank is None:
        return UNKNOWN
    if 0 in others:
        message = "cannot reshape {} to {}, which has no elements"
        c.require(eq(old.size, 0), message, old, new, code=Code.SHAPE_MISMATCH)
        if old.static is None or others.static is None:
            return UNKNOWN
        return product(filter(None, old)) // product(filter(None, others))  # the kernel leaves out the zeros
    kept, unmatched = _cancelled(old, others)
    count, divisor = kept.size, unmatched.size
    if divisor != 1 and count != 0:
        message = "cannot reshape {} to {}: {} elements are not a multiple of {}"
        c.require(divides(divisor, count), message, old, new, old.size, others.size, code=Code.SHAPE_MISMATCH)
    if c.effects.is_proving and not _is_clear_of_zeros(c, others, kept + unmatched):
        is_solvable = any_of(negation(is_empty(unmatched)), is_empty(kept))
        c.assume(is_solvable, "the new shape {} may have a size of 0, and so no room for the elements", new)
        return _beside_zeros(kept, unmatched, others)
    missing = count if divisor == 1 or count == 0 else count // divisor
    # Otherwise each layer would nest the previous layer's quotient in another one.
    return UNKNOWN if divisor != 1 and _nests_quotients(missing) else missing


def _is_clear_of_zeros(c: InferenceContext, others: Shape, uncancelled: Shape) -> bool:
    """Whether a -1 is simply the quotient of the element counts.

    That holds if no other size is 0, or if each 0 cancels against one in the old shape.
    """
    ways = [all_of(*(ge(size, 1) for size in sizes)) for sizes in (others, uncancelled)]
    return True in ways or any(c.may_assume(way, "a -1 may stand beside a size of 0") for way in ways)


def _beside_zeros(kept: Shape, unmatched: Shape, others: Shape) -> Dim:
    """What a -1 stands for at any sizes. If one of the ``others`` is 0, the kernel leaves all the zeros out."""
    above, below = (product(maximum(size, 1) for size in sizes) for sizes in (kept, unmatched))
    is_positive = maximum(minimum(kept.size, 1), 1 - minimum(others.size, 1))
    return above // below * is_positive


def _nests_quotients(dim: Dim) -> bool:
    quotients = (atom for atom in atoms_of(dim) if atom.operator == "//" and not isinstance(atom.args[1], int))
    return any(divides_by_a_size(atom.args[0]) for atom in quotients)


def _cancelled(above: Sequence[Dim], below: Sequence[Dim]) -> tuple[Shape, Shape]:
    """Two lists of factors, without those that they share."""
    kept, unmatched = list(above), []
    for factor in below:
        if factor is not UNKNOWN and factor in kept:
            kept.remove(factor)
        else:
            unmatched.append(factor)
    return Shape.of(kept), Shape.of(unmatched)


@defines(
    "ExpandDims",
    traits=_VIEW,
    ranges=in_whole_rows,
    proof=Proof(data="input", covers={"T": PLAIN | QUANTIZED, "Tdim": INDICES}),
    floats=moves.RESHAPED,
)
def expand_dims(c: InferenceContext, source: Input, /, dim: Input) -> Output:
    c.require(eq(dim.shape.size, 1), "input 'dim' must hold one element, but has shape {}", dim.shape)
    rank = len(source.shape) + 1
    if (axis := dim.constant()) is None:  # each size stays where it is, moves up by one, or is the new 1
        return Shape.of([1 if a == b == 1 else UNKNOWN for a, b in zip((1, *source.shape), (*source.shape, 1))])
    return reshaped(source.type, source.shape.inserted(c.axis(axis, rank, "input 'dim'"), 1))


@defines(
    "Squeeze",
    traits=_VIEW,
    ranges=in_whole_rows,
    proof=Proof(data="input", covers={"T": any_value, "squeeze_dims": any_value}),
    floats=moves.RESHAPED,
)
def squeeze(c: InferenceContext, source: Input, /, squeeze_dims: tuple[int, ...]) -> Output:
    shape = source.shape
    axes = [c.axis(axis, len(shape), "an axis in attr 'squeeze_dims'") for axis in squeeze_dims]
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
    return reshaped(source.type, shape.without(*axes))


@defines(
    "Bitcast",
    traits=[Storage.ALIAS],
    proof=Proof(data="input", covers=dict.fromkeys(("T", "type"), NUMBERS | QUANTIZED)),
)
def bitcast(
    c: InferenceContext, source: Input, /, old_type: DType = named("T"), new_type: DType = named("type")
) -> Shape:
    """A wider element is spread over a new last axis; narrower ones are gathered from theirs."""
    shape = source.shape
    old, new = _bytes(old_type), _bytes(new_type)
    if old >= new:
        return shape if old == new else shape + Shape(old // new)
    c.same(source.ranked(min_rank=1)[-1], new // old, "the last size and the ratio of the types' widths")
    return shape[:-1]


def _bytes(dtype: DType) -> int:
    return max(dtype.bits // 8, 1)
