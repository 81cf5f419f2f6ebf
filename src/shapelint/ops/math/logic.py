"""Logic on booleans."""

from shapelint.ops.floats import choices
from shapelint.ops.math.elementwise import define_binary, define_unary, on_any_data, prove_broadcast
from shapelint.ops.math.folding import Computation
from shapelint.registry import Operator, Ranges, Results, Trait
from shapelint.rules import InferenceContext, Input
from shapelint.types import MAYBE, UNKNOWN, TensorType, all_of, any_of, eq, negation, range_of
from shapelint.types.ranges import Truths


def truths_of(tensor: TensorType) -> Truths:
    if tensor.value:
        known = [MAYBE if element is UNKNOWN else element for element in tensor.value]
        return Truths(all_of(*known), all_of(*map(negation, known)))
    if isinstance(tensor.range, Truths):
        return tensor.range
    only = range_of(tensor).only_value
    return Truths(eq(only, 1), eq(only, 0))


def _negation_range(c: InferenceContext, results: Results, x: Input) -> Ranges:
    all_true, all_false = truths_of(x.type)
    return Truths(all_false, all_true)


def _conjunction_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    a, b = truths_of(x.type), truths_of(y.type)
    return Truths(all_of(a.all_true, b.all_true), any_of(a.all_false, b.all_false) is True or MAYBE)


def _disjunction_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    a, b = truths_of(x.type), truths_of(y.type)
    return Truths(any_of(a.all_true, b.all_true) is True or MAYBE, all_of(a.all_false, b.all_false))


NEGATION = Computation(on_booleans=negation)
define_unary(
    "LogicalNot", NEGATION, traits=[Operator.NOT], ranges=_negation_range, proof=on_any_data({}), floats=choices.NOT
)

_PROOF = on_any_data({}, prove_broadcast)

CONJUNCTION = Computation(on_booleans=all_of)
define_binary(
    "LogicalAnd",
    CONJUNCTION,
    traits=[Operator.AND, Trait.COMMUTATIVE],
    ranges=_conjunction_range,
    proof=_PROOF,
    floats=choices.AND,
)

DISJUNCTION = Computation(on_booleans=any_of)
define_binary(
    "LogicalOr",
    DISJUNCTION,
    traits=[Operator.OR, Trait.COMMUTATIVE],
    ranges=_disjunction_range,
    proof=_PROOF,
    floats=choices.OR,
)
