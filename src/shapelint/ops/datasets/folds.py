"""Dataset ops that carry a state from one element to the next, as a loop does."""

from functools import reduce

from shapelint.diagnostics import Code
from shapelint.ops.datasets.calls import arguments_from, mapped_length
from shapelint.ops.datasets.elements import Components, conforming, dataset, declared, recorded, source
from shapelint.ops.datasets.lengths import ENDLESS, never_ends
from shapelint.ops.datasets.local_symbols import erase_local_symbols
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.registry import Outputs
from shapelint.rules import Callee, InferenceContext, Iteration, LoopSolution, Reach, State
from shapelint.types import MAYBE, SCALAR, UNKNOWN, Handle, lt, relax_all, valued

_Call = tuple[Callee, Components]
"""One call of the function, and what it gives besides the next state."""


def fold(c: InferenceContext, data: Handle, initial: State, attr: str, captured: str) -> LoopSolution[_Call]:
    """Follow the state through the function in ``attr``. A count of the elements so far goes before it."""
    function, extra, width = c.attr(attr), c.tensors(captured), len(initial)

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


@dataset_fn("ReduceDataset")
def reduce_(c: InferenceContext) -> Outputs:
    state = fold(c, source(c), c.tensors("initial_state"), "f", "other_arguments").outputs
    return conforming(c, state, declared(c), "the final state")


@dataset_fn(*experimental("ScanDataset"))
def scan(c: InferenceContext) -> Handle:
    data = source(c)
    iterations = [
        each.iteration for each in fold(c, data, c.tensors("initial_state"), "f", "other_arguments").iterations
    ]
    steps = [each.trace for each in iterations if each.proceeds is not False] or [iterations[0].trace]
    outputs = reduce(relax_all, [output for _, output in steps])
    return dataset(c, recorded(c, outputs), mapped_length(c, data, steps[0][0]))
