"""What the ops share that compute each element of their result from the corresponding elements of their inputs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby, zip_longest

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.math.folding import NOT_FOLLOWED, Computation, constant_fold
from shapelint.ops.math.intervals import computed
from shapelint.registry import ALL, Output, Proof, Results, Storage, Trait, define
from shapelint.registry.float_rule import FloatRule
from shapelint.registry.parameters import Rule
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Expr, Shape

_MAX_BROADCAST_RANK = 5
_ON_NUMBERS: Mapping[str, Coverage] = {"T": NUMBERS}
ELEMENTWISE = (Trait.ELEMENTWISE, Storage.IN_PLACE)

# Shapes and values


def unary(c: InferenceContext, x: Input, /, *, computes: Computation = NOT_FOLLOWED) -> Output:
    return x.shape if x.type.value is None else constant_fold(c, computes, x.shape, x.type)


def binary(c: InferenceContext, x: Input, y: Input, /, *, computes: Computation = NOT_FOLLOWED) -> Output:
    shape = c.broadcast(x.shape, y.shape)
    rank = shape.rank or 0
    if rank > _MAX_BROADCAST_RANK and shape.static and shape.size:
        _check_broadcast_rank(c, x.shape, y.shape)
    if rank == 2:
        _check_column_against_vector(c, x.shape, y.shape)
    if x.type.value is None and y.type.value is None:
        return shape
    return constant_fold(c, computes, shape, x.type, y.type)


def same_shapes(c: InferenceContext, x: Input, y: Input, /) -> Shape:
    return c.merge(x.shape, y.shape, "the inputs' shapes")


def _check_column_against_vector(c: InferenceContext, a: Shape, b: Shape) -> None:
    """Warn if a column and a vector of the same length broadcast. A later check drops the warning if that is meant."""
    column, vector = (a, b) if a.rank == 2 else (b, a)
    if column.rank != 2 or vector.rank != 1 or column[1] != 1 or UNKNOWN in (column[0], vector[0]):
        return
    rows, length = column[0], vector[0]
    both_vary = isinstance(rows, Expr) and isinstance(length, Expr)
    if rows != 1 and (rows == length or both_vary):
        message = "the column {} and the vector {} broadcast to a matrix {}, instead of being paired one to one"
        hint = "squeeze the column, or give the vector a last axis of 1"
        c.warn(message, column, vector, Shape(rows, length), code=Code.ACCIDENTAL_BROADCAST, hint=hint)


def _check_broadcast_rank(c: InferenceContext, a: Shape, b: Shape) -> None:
    """The kernels join neighbouring axes that broadcast alike, and handle only so many of what is left."""
    if a.static is not None and b.static is not None:
        pairs = zip_longest(a.static[::-1], b.static[::-1], fillvalue=1)
        if len(list(groupby((x == 1, y == 1) for x, y in pairs if (x, y) != (1, 1)))) > _MAX_BROADCAST_RANK:
            message = "only XLA can broadcast {} and {}, which takes more than {} separate axes"
            c.error_under(Restriction.BROADCAST_RANK, message, a, b, _MAX_BROADCAST_RANK)


# Proofs


def prove_broadcast(c: InferenceContext, results: Results) -> None:
    """Prove that the operands broadcast. If all but one are scalars, that one may have any shape."""
    shaped = [operand for operand in c.operands if operand.shape.rank != 0]
    if len(shaped) < 2:
        return
    for operand in shaped:
        if operand.shape.rank is None or UNKNOWN in operand.shape:
            c.cannot_prove("the shape of {} is not known", str(operand), concern=Concern.UNKNOWN_SHAPE)
            return
    prove_broadcast_rank(c, [operand.shape for operand in c.operands])


def prove_broadcast_rank(c: InferenceContext, shapes: Sequence[Shape]) -> None:
    if _separate_axes(shapes) > _MAX_BROADCAST_RANK:
        c.cannot_prove("its broadcast may take more than {} separate axes", _MAX_BROADCAST_RANK, concern=Concern.SIZES)


def _separate_axes(shapes: Sequence[Shape]) -> int:
    """The most axes that may be left once the neighbours that broadcast alike are joined."""
    axes = [sizes for sizes in zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1) if set(sizes) != {1}]
    patterns = [
        tuple(size == 1 for size in sizes) if len(set(sizes) - {1}) == 1 else index for index, sizes in enumerate(axes)
    ]
    return len(list(groupby(patterns)))


def on_any_data(covers: Mapping[str, Coverage] = _ON_NUMBERS, check: Rule | None = None) -> Proof:
    """The proof of a kernel that takes inputs of any shape and content, unless ``check`` says otherwise."""
    return Proof(data=ALL, any_shape=ALL, covers=covers, check=check)


_UNARY_PROOF = on_any_data()
_BINARY_PROOF = on_any_data(check=prove_broadcast)

# Definitions


def define_unary(
    ops: str,
    computes: Computation = NOT_FOLLOWED,
    *,
    traits: Iterable[object] = (),
    ranges: Rule = computed,
    proof: Proof | None = _UNARY_PROOF,
    floats: FloatRule | None = None,
) -> None:
    """Define ops of one operand. Unless ``proof`` says otherwise, they cannot fail on numbers."""
    rule = partial(unary, computes=computes)
    define(ops, rule, traits=[*ELEMENTWISE, *traits], ranges=ranges, proof=proof, floats=floats)


def define_binary(
    ops: str,
    computes: Computation = NOT_FOLLOWED,
    *,
    shape: Rule = binary,
    traits: Iterable[object] = (),
    ranges: Rule = computed,
    proof: Proof = _BINARY_PROOF,
    floats: FloatRule | None = None,
) -> None:
    """Define ops of two operands that broadcast. Unless ``proof`` says otherwise, they cannot fail on numbers."""
    rule = partial(shape, computes=computes)
    define(ops, rule, traits=[*ELEMENTWISE, *traits], ranges=ranges, proof=proof, floats=floats)
