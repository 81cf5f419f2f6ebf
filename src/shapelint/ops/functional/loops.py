"""Ops that run a function again and again."""

from collections.abc import Sequence

from attrs import evolve

from shapelint.diagnostics import Code, pluralize
from shapelint.graph import FunctionRef
from shapelint.ops.functional.branches import check_predicate, truth_of
from shapelint.ops.functional.results import Types, returned, types_of, with_recorded_shapes
from shapelint.registry import ALL, Calls, Outputs, Proof, Trait, any_value, define, defines
from shapelint.rules import Callee, InferenceContext, Input, Inputs, Reach
from shapelint.rules.constraint import MAY_NOT_END
from shapelint.rules.loops import Iteration, LoopSolution
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Dim,
    ListHandle,
    Shape,
    TensorType,
    all_of,
    any_of,
    dtypes,
    eq,
    gt,
    known_value,
    lt,
)

_Trace = tuple[Callee | None, Callee]
"""One iteration's condition and body."""
_LOOP = Proof(
    data=ALL,
    any_shape=ALL,
    covers={
        **dict.fromkeys(("T", "cond", "body", "output_shapes"), any_value),
        "parallel_iterations": lambda count: count >= 1,
    },
)


def _report(c: InferenceContext, solution: LoopSolution[_Trace]) -> None:
    """Attach the iterations to the node.

    The first is assumed to run, and a later one's faults are certain only if it provably runs.
    """
    for index, visit in enumerate(solution.iterations):
        (condition, body), proceeds = visit.iteration.trace, visit.iteration.proceeds
        if condition:
            c.effects.attach(condition, visit.reach, visit.guard, visit.trips.of_condition)
        if proceeds is None:
            c.effects.attach(body, Reach.MAYBE if index else Reach.LOOP, visit.body_guard, visit.trips)
        else:
            c.effects.attach(body, visit.reach if proceeds else Reach.NEVER, visit.body_guard, visit.trips)
    if not solution.ends:
        c.cannot_prove(MAY_NOT_END.message, concern=MAY_NOT_END.concern)


@defines("While StatelessWhile _While", traits=[Trait.LOOP, Calls()], proof=_LOOP)
def while_(
    c: InferenceContext, inputs: Inputs, /, cond: FunctionRef, body: FunctionRef, output_shapes: Sequence[Shape] = ()
) -> Outputs:
    def iterate(state: Types) -> Iteration[_Trace]:
        tested, verdict = c.effects.try_call(cond, state)
        if len(verdict) != 1:
            message = "the condition '{}' must return one tensor, but returns {}"
            c.fail(message, cond.name, pluralize(len(verdict), "tensor"), code=Code.FUNCTION_MISMATCH)
        if not c.diagnostics:
            check_predicate(c, verdict[0])
        ran, results = c.effects.try_call(body, state)
        return Iteration(truth_of(verdict[0]), returned(c, body, results), state, (tested, ran))

    solution = c.effects.solve_loop(tuple(map(_dereferenced, types_of(inputs))), iterate)
    _report(c, solution)
    seen = [state for visit in solution.iterations for state in (visit.iteration.outputs, visit.iteration.next_state)]
    return with_recorded_shapes(c, _with_lists_written(solution), output_shapes, seen)


define("XlaWhile RiscWhile", while_, traits=[Trait.LOOP, Calls()])


def _with_lists_written(solution: LoopSolution[_Trace]) -> Types:
    """A list that every iteration leaves with an element has one in the end, if the body is sure to run.

    That is how an RNN keeps only its last output: each step overwrites the one slot of a list.
    """
    iterations, outputs = [visit.iteration for visit in solution.iterations], list(solution.outputs)
    for port, output in enumerate(outputs) if iterations[0].proceeds else ():
        lists = [iteration.next_state[port].handle for iteration in iterations]
        if isinstance(output.handle, ListHandle) and all(
            isinstance(each, ListHandle) and each.has_element for each in lists
        ):
            outputs[port] = output._replace(handle=evolve(output.handle, has_element=True))
    return tuple(outputs)


def _dereferenced(tensor: TensorType) -> TensorType:
    return TensorType(tensor.dtype.base, tensor.shape) if tensor.dtype and tensor.dtype.is_ref else tensor


# The counter is the body's first argument, and stands where the third input does.
@defines("For", traits=[Trait.LOOP, Calls(2)], proof=_LOOP)
def for_(c: InferenceContext, first: Input, end: Input, step: Input, inputs: Inputs, /, body: FunctionRef) -> Outputs:
    """The body takes a counter, which goes from ``start`` to ``limit`` as a range does, and then the state."""
    start, limit, delta = first.scalar(), end.scalar(), step.scalar()
    arrives = any_of(eq(start, limit), all_of(gt(delta, 0), lt(start, limit)), all_of(lt(delta, 0), gt(start, limit)))
    c.require(arrives, "steps of {} do not lead from {} to {}", delta, start, limit)

    def iterate(state: Types) -> Iteration[_Trace]:
        index = state[0].value[0] if state[0].value else UNKNOWN
        ran, results = c.effects.try_call(body, state)
        proceeds = any_of(all_of(gt(delta, 0), lt(index, limit)), all_of(lt(delta, 0), gt(index, limit)))
        next_state = (_counter(index + delta), *returned(c, body, results))
        return Iteration(proceeds, next_state, state[1:], (None, ran))

    entry = (_counter(start), *map(_dereferenced, types_of(inputs)))
    solution = c.effects.solve_loop(entry, iterate)
    _report(c, solution)
    return solution.outputs


def _counter(index: Dim) -> TensorType:
    return TensorType(dtypes.INT32, SCALAR, known_value([index]))
