"""Ops that run one of several functions."""

from collections.abc import Sequence
from functools import partial, reduce

from shapelint.diagnostics import Code, Runtime
from shapelint.graph import FunctionRef
from shapelint.ops.functional.results import Types, returned, with_recorded_shapes
from shapelint.ops.math.select import choose
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext, Reach
from shapelint.types import SCALAR, UNKNOWN, Condition, Expr, Shape, TensorType, Truth, ne, relax_all, valued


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
        c.error_unless(Runtime.XLA, message, predicate.shape, code=Code.RANK_MISMATCH, hint=hint)


@shape_fn("ToBool")
def to_bool(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [truth_of(c.tensor("input"))])


def _run_branches(
    c: InferenceContext, branches: Sequence[tuple[FunctionRef, Types]], chosen: int | None
) -> list[Types]:
    """The results of the chosen branch, or of each if that is undecided. The others are checked as dead code."""
    taken, bodies = [], []
    for index, (function, arguments) in enumerate(branches):
        reach = Reach.MAYBE if chosen is None else Reach.ALWAYS if index == chosen else Reach.NEVER
        body, results = c.effects.try_call(function, arguments)
        c.effects.attach(body, reach)
        bodies.append(body)
        returned(c, function, results)
        if reach is not Reach.NEVER:
            taken.append(results)
    if chosen is None and (first := bodies[0].certain_failure) and all(body.certain_failure for body in bodies):
        c.error("every branch fails, and the first because {}", first.message, code=first.code)
    return taken


def _either(truth: Truth, then: TensorType, otherwise: TensorType) -> TensorType:
    """Where the input sizes decide the branch, a dim on which the two differ still has a formula."""
    both = then.relax(otherwise)
    if not both.shape.rank or then.dead or otherwise.dead:
        return both
    return both._replace(shape=Shape.of([choose(truth, a, b) for a, b in zip(then.shape, otherwise.shape)]))


def _two_way(c: InferenceContext, condition: TensorType, branches: Sequence[tuple[FunctionRef, Types]]) -> Outputs:
    truth = truth_of(condition)
    taken = _run_branches(c, branches, int(not truth) if isinstance(truth, bool) else None)
    return with_recorded_shapes(c, tuple(map(partial(_either, truth), taken[0], taken[-1])), taken)


@shape_fn("If", "StatelessIf", "_If", "XlaIf")
def if_(c: InferenceContext) -> Outputs:
    condition, arguments = c.arguments[0], c.arguments[1:]
    check_predicate(c, condition)
    return _two_way(c, condition, [(c.attr(name), arguments) for name in ("then_branch", "else_branch")])


@shape_fn("RiscCondition")
def risc_condition(c: InferenceContext) -> Outputs:
    branches = [(c.attr(f"func_{side}"), (c.tensor(f"input_{side}"),)) for side in ("true", "false")]
    return _two_way(c, c.tensor("pred"), branches)


@shape_fn("Case", "StatelessCase")
def case(c: InferenceContext) -> Outputs:
    """An index out of range selects the last branch."""
    c.scalars("branch_index")
    branches, index = c.attr("branches"), c.constant("branch_index")
    if len(branches) == 1 or (index is not None and not 0 <= index < len(branches)):
        index = len(branches) - 1
    taken = _run_branches(c, [(function, c.tensors("input")) for function in branches], index)
    return with_recorded_shapes(c, reduce(relax_all, taken), taken)


@shape_fn("DeviceIndex")
def device_index(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("FakeParam")
def fake_param(c: InferenceContext) -> Shape:
    """What one branch returns in place of an intermediate of the other. Its kernel leaves unknown sizes at 0."""
    shape: Shape = c.attr("shape")
    return shape
