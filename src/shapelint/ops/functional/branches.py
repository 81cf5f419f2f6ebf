"""Ops that run one of several functions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code, Restriction
from shapelint.graph import FunctionRef
from shapelint.ops.functional.results import Types, returned, with_recorded_shapes
from shapelint.ops.math.select import either
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import Callee, InferenceContext, Reach
from shapelint.rules.effects import guard_with
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Condition,
    Expr,
    Shape,
    TensorType,
    Truth,
    any_of,
    eq,
    ne,
    negation,
    valued,
)


def truth_of(tensor: TensorType) -> Truth:
    """A tensor as a condition: a scalar is true unless it is zero or empty, anything else unless it has no elements."""
    if tensor.shape != SCALAR:
        return ne(tensor.shape.size, 0)
    element = tensor.value[0] if tensor.value else UNKNOWN
    if isinstance(element, Condition):
        return element
    return ne(element, 0) if isinstance(element, Expr) else bool(element)


def check_predicate(c: InferenceContext, predicate: TensorType) -> None:
    """A node that asks to be rewritten with Switch nodes takes only the predicates that those do."""
    if predicate.shape.rank and c.op.extra("_lower_using_switch_merge", "bool"):
        message = "the condition must be a scalar, but has shape {}"
        hint = "reduce it with tf.reduce_all or tf.reduce_any"
        c.error_under(Restriction.SCALAR_PREDICATE, message, predicate.shape, code=Code.RANK_MISMATCH, hint=hint)


@shape_fn("ToBool")
def to_bool(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [truth_of(c.tensor("input"))])


class _Branch(NamedTuple):
    function: FunctionRef
    arguments: Types
    is_taken: Truth


def _run_branches(c: InferenceContext, branches: Sequence[_Branch]) -> Outputs:
    """The results of the branch that is taken, or what covers those of each that may be. The rest are dead code."""
    possible: list[tuple[Truth, Callee, Types]] = []
    for function, arguments, is_taken in branches:
        body, results = c.effects.try_call(function, arguments)
        reach = Reach.ALWAYS if is_taken is True else Reach.NEVER if is_taken is False else Reach.MAYBE
        c.effects.attach(body, reach, guard_with((), is_taken))
        returned(c, function, results)
        if is_taken is not False:
            possible.append((is_taken, body, results))
    working = [each for each in possible if not each[1].certain_failure]
    if len(possible) > 1 and not working and (first := possible[0][1].certain_failure):
        c.error("every branch fails, and the first because {}", first.message, code=first.code)
    if c.effects.is_proving:  # the contract keeps clear of a branch that fails
        possible = working or possible
    outputs = possible[-1][2]
    for is_taken, _, results in reversed(possible[:-1]):
        outputs = tuple(map(partial(either, is_taken), results, outputs))
    return with_recorded_shapes(c, outputs, [results for _, _, results in possible])


@shape_fn("If", "StatelessIf", "_If", "XlaIf")
def if_(c: InferenceContext) -> Outputs:
    condition, arguments = c.arguments[0], c.arguments[1:]
    check_predicate(c, condition)
    truth = truth_of(condition)
    then, otherwise = c.attr("then_branch"), c.attr("else_branch")
    return _run_branches(c, [_Branch(then, arguments, truth), _Branch(otherwise, arguments, negation(truth))])


@shape_fn("RiscCondition")
def risc_condition(c: InferenceContext) -> Outputs:
    truth = truth_of(c.tensor("pred"))
    sides = (("true", truth), ("false", negation(truth)))
    return _run_branches(
        c, [_Branch(c.attr(f"func_{side}"), (c.tensor(f"input_{side}"),), is_taken) for side, is_taken in sides]
    )


@shape_fn("Case", "StatelessCase")
def case(c: InferenceContext) -> Outputs:
    """An index out of range selects the last branch."""
    functions, index = c.attr("branches"), c.scalar("branch_index")
    chosen = [eq(index, position) for position in range(len(functions) - 1)]
    chosen.append(negation(any_of(*chosen)))
    return _run_branches(c, [_Branch(each, c.tensors("input"), is_taken) for each, is_taken in zip(functions, chosen)])


@shape_fn("DeviceIndex")
def device_index(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("FakeParam")
def fake_param(c: InferenceContext) -> Shape:
    """What one branch returns in place of an intermediate of the other. Its kernel leaves unknown sizes at 0."""
    shape: Shape = c.attr("shape")
    return shape
