"""Dataset ops that carry a state from one element to the next, as a loop does."""

from functools import reduce

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.datasets.calls import Closure, arguments_from, closure, mapped_length
from shapelint.ops.datasets.elements import (
    Components,
    Record,
    conforming,
    dataset,
    declaration_of,
    prove_conforming,
    record_of,
    source,
)
from shapelint.ops.datasets.lengths import ENDLESS, never_ends
from shapelint.ops.datasets.local_symbols import erase_local_symbols
from shapelint.ops.datasets.settings import RECORDED, dataset_op, experimental
from shapelint.registry import ALL, Outputs, Proof, Results, Unprovable, any_value, derived
from shapelint.rules import Callee, Concern, InferenceContext, Inputs, Reach
from shapelint.rules.loops import Iteration, LoopSolution, State
from shapelint.types import MAYBE, SCALAR, UNKNOWN, DatasetHandle, Handle, ge, lt, relax_all, valued

_Call = tuple[Callee, Components]
"""One call of the function, and what it gives besides the next state."""


def fold(c: InferenceContext, data: Handle, initial: State, step: Closure) -> LoopSolution[_Call]:
    """Follow the state through the function ``step``. A count of the elements so far goes before it."""
    (attr, function, extra), width = step, len(initial)

    def iterate(loop_state: State) -> Iteration[_Call]:
        position, state = (loop_state[0].value or [UNKNOWN])[0], loop_state[1:]
        arguments = (*state, *arguments_from(c, data, function, width + len(extra)), *extra)
        body, results = c.effects.try_call(function, arguments)
        if len(results) < width or any(a.dtype and b.dtype and a.dtype is not b.dtype for a, b in zip(state, results)):
            message = "the function in attr '{}' must give a state like {}, but gives {}"
            c.fail(message, attr, list(state), list(results), code=Code.FUNCTION_MISMATCH)
        proceeds = (data.length == ENDLESS or MAYBE) if never_ends(data.length) else lt(position, data.length)
        next_state = (valued(SCALAR, [position + 1]), *erase_local_symbols(c, results[:width]))
        return Iteration(proceeds, next_state, state, (body, results[width:]))

    solution = c.effects.solve_loop((valued(SCALAR, [0]), *initial), iterate)
    for visit in solution.iterations:
        reach = Reach.NEVER if visit.iteration.proceeds is False else max(visit.reach, Reach.LOOP)
        c.effects.attach(visit.iteration.trace[0], reach, visit.body_guard, visit.trips)
    return solution


_STEP = closure("f", "other_arguments")
_COVERS = {**RECORDED, "f": any_value, "Tstate": any_value, "Targuments": any_value}


def _folded(
    c: InferenceContext, initial_state: Inputs, data: DatasetHandle = derived(source), step: Closure = _STEP
) -> LoopSolution[_Call]:
    return fold(c, data, tuple(tensor.type for tensor in initial_state), step)


def _prove_reduction(
    c: InferenceContext,
    results: Results,
    data: DatasetHandle = derived(source),
    solution: LoopSolution[_Call] = derived(_folded),
    declaration: Components = derived(declaration_of),
) -> None:
    c.prove(ge(data.length, 0), "the dataset cannot be shown to end", concern=Concern.TERMINATION)
    prove_conforming(c, solution.outputs, declaration)


@dataset_op(
    "ReduceDataset",
    proof=Proof(
        data=ALL,
        any_shape="components",
        covers={**_COVERS, "use_inter_op_parallelism": BOOLEANS},
        check=_prove_reduction,
    ),
)
def reduce_(
    c: InferenceContext,
    solution: LoopSolution[_Call] = derived(_folded),
    declaration: Components = derived(declaration_of),
) -> Outputs:
    return conforming(c, solution.outputs, declaration, "the final state")


@dataset_op(experimental("ScanDataset"), proof=Unprovable("a state or an element may not have its declared shape"))
def scan(
    c: InferenceContext,
    preserve_cardinality: bool,
    data: DatasetHandle = derived(source),
    solution: LoopSolution[_Call] = derived(_folded),
    record: Record = derived(record_of),
) -> Handle:
    iterations = [each.iteration for each in solution.iterations]
    steps = [each.trace for each in iterations if each.proceeds is not False] or [iterations[0].trace]
    outputs = reduce(relax_all, [output for _, output in steps])
    return dataset(c, record.completed(c, outputs), mapped_length(data, steps[0][0], preserve_cardinality))
