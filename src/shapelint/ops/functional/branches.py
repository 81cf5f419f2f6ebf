"""Ops that run one of several functions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code, Restriction
from shapelint.graph import FunctionRef
from shapelint.ops.common.coverage import INDICES
from shapelint.ops.functional.results import Types, returned, types_of, with_recorded_shapes
from shapelint.ops.math.select import either
from shapelint.registry import ALL, Calls, Outputs, Proof, Trait, any_value, define, defines
from shapelint.rules import Callee, Concern, InferenceContext, Input, Inputs, Reach
from shapelint.rules.reach import guard_with
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Condition,
    Expr,
    Shape,
    TensorType,
    Truth,
    any_of,
    dtypes,
    eq,
    ne,
    negation,
    valued,
)

_CONDITIONS = frozenset(
    [dtypes.BOOL, dtypes.STRING, dtypes.FLOAT32, dtypes.FLOAT64, dtypes.UINT8, dtypes.INT8, dtypes.INT16, *INDICES]
)
"""The dtypes of the scalars that the kernels can take for a truth value."""
_BRANCHING = dict.fromkeys(("Tin", "Tout", "output_shapes"), any_value)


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
    if not c.op.extra("_lower_using_switch_merge", "bool"):
        c.prove(predicate.dtype in _CONDITIONS, "a condition may not be {}", predicate.dtype, concern=Concern.ATTR)
    elif predicate.shape.rank:
        message = "the condition must be a scalar, but has shape {}"
        hint = "reduce it with tf.reduce_all or tf.reduce_any"
        c.error_under(Restriction.SCALAR_PREDICATE, message, predicate.shape, code=Code.RANK_MISMATCH, hint=hint)
    else:
        is_flag = predicate.dtype is dtypes.BOOL and predicate.shape == SCALAR
        c.prove(is_flag, "the condition may not be a single boolean", concern=Concern.UNKNOWN_SHAPE)


@defines("ToBool", proof=Proof(data=ALL, any_shape=ALL, covers={"T": _CONDITIONS}))
def to_bool(c: InferenceContext, condition: Input, /) -> TensorType:
    return valued(SCALAR, [truth_of(condition.type)])


class _Branch(NamedTuple):
    function: FunctionRef
    arguments: Types
    is_taken: Truth


def _run_branches(c: InferenceContext, branches: Sequence[_Branch], recorded: Sequence[Shape] = ()) -> Outputs:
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
    return with_recorded_shapes(c, outputs, recorded, [results for _, _, results in possible])


@defines(
    "If StatelessIf _If",
    traits=[Calls(1), Trait.CONDITIONAL],
    proof=Proof(
        data=ALL,
        any_shape=ALL,
        covers={**_BRANCHING, "Tcond": _CONDITIONS, "then_branch": any_value, "else_branch": any_value},
    ),
)
def if_(
    c: InferenceContext,
    condition: Input,
    inputs: Inputs,
    /,
    then_branch: FunctionRef,
    else_branch: FunctionRef,
    output_shapes: Sequence[Shape] = (),
) -> Outputs:
    check_predicate(c, condition.type)
    truth, arguments = truth_of(condition.type), types_of(inputs)
    branches = _Branch(then_branch, arguments, truth), _Branch(else_branch, arguments, negation(truth))
    return _run_branches(c, branches, output_shapes)


define("XlaIf", if_, traits=[Calls(1), Trait.CONDITIONAL])


@defines("RiscCondition")
def risc_condition(
    c: InferenceContext,
    pred: Input,
    input_true: Input,
    input_false: Input,
    func_true: FunctionRef,
    func_false: FunctionRef,
) -> Outputs:
    truth = truth_of(pred.type)
    branches = _Branch(func_true, (input_true.type,), truth), _Branch(func_false, (input_false.type,), negation(truth))
    return _run_branches(c, branches)


@defines(
    "Case StatelessCase",
    traits=[Calls(1)],
    proof=Proof(data=ALL, any_shape=ALL, covers={**_BRANCHING, "branches": any_value}),
)
def case(
    c: InferenceContext,
    branch_index: Input,
    inputs: Inputs,
    /,
    branches: Sequence[FunctionRef],
    output_shapes: Sequence[Shape],
) -> Outputs:
    """An index out of range selects the last branch."""
    index, arguments = branch_index.scalar(), types_of(inputs)
    chosen = [eq(index, position) for position in range(len(branches) - 1)]
    chosen.append(negation(any_of(*chosen)))
    choices = [_Branch(function, arguments, is_taken) for function, is_taken in zip(branches, chosen)]
    return _run_branches(c, choices, output_shapes)


@defines("DeviceIndex", proof=Proof(covers={"device_names": any_value}))
def device_index(c: InferenceContext) -> Shape:
    return SCALAR


@defines("FakeParam", proof=Proof(any_shape=ALL, covers={"dtype": any_value, "shape": any_value}))
def fake_param(c: InferenceContext, shape: Shape) -> Shape:
    """What one branch returns in place of an intermediate of the other. Its kernel leaves unknown sizes at 0."""
    return shape
