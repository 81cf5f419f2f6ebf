"""Dataflow (v1) control: tensors that are dead or alive, and loops made of frames."""

from functools import reduce
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.math.select import either
from shapelint.registry import ALL, Outputs, Proof, Role, Storage, Trait, Unprovable, any_value, define, defines
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import MAYBE, SCALAR, UNKNOWN, Condition, TensorType, all_of, negation, valued

_MAX_SAID = 300
_PASSES_ON = Proof(data=ALL, any_shape=ALL, covers={"T": any_value})


def _route(data: Input, chosen: int | None, count: int) -> Outputs:
    return [data.type if chosen in (None, port) else data.type._replace(dead=True) for port in range(count)]


@defines("Switch RefSwitch", traits=[Role.SWITCH, Storage.ALIAS], proof=_PASSES_ON)
def switch(c: InferenceContext, data: Input, pred: Input) -> Outputs:
    predicate = pred.scalar()
    return _route(data, predicate if isinstance(predicate, bool) else None, 2)


@defines("_SwitchN", traits=[Role.SWITCH, Storage.ALIAS], proof=_PASSES_ON)
def switch_n(c: InferenceContext, data: Input, output_index: Input, num_outs: int) -> Outputs:
    """An index out of range selects the last output."""
    output_index.ranked(0)
    index = output_index.constant()
    return _route(data, index if index is None or 0 <= index < num_outs else num_outs - 1, num_outs)


@defines("Merge RefMerge", traits=[Role.MERGE, Storage.ALIAS], proof=_PASSES_ON)
def merge(c: InferenceContext) -> Outputs:
    alive = [port for port, tensor in enumerate(c.arguments) if not tensor.dead]
    index = valued(SCALAR, [alive[0] if len(alive) == 1 else UNKNOWN])
    merged = reduce(TensorType.relax, c.arguments)
    if c.effects.is_proving and len(alive) == len(c.arguments) == 2 and c.arguments[0] != c.arguments[1]:
        first, second = (all_of(*guard) for guard in c.effects.guards_of_inputs())
        if isinstance(first, Condition) and first is not MAYBE and negation(first) == second:
            merged = either(first, *c.arguments)
    return [merged, index][: c.output_count]


define("_XlaMerge", merge, traits=[Role.MERGE])


def forward(c: InferenceContext, data: Input) -> TensorType:
    return data.type


define("Exit RefExit", forward, traits=[Role.EXIT, Storage.ALIAS], proof=_PASSES_ON)
define("NextIteration RefNextIteration", forward, traits=[Role.NEXT_ITERATION, Storage.ALIAS], proof=_PASSES_ON)


@defines(
    "Enter RefEnter",
    traits=[Role.ENTER, Storage.ALIAS],
    proof=Proof(
        data=ALL,
        any_shape=ALL,
        covers={
            "T": any_value,
            "frame_name": any_value,
            "is_constant": BOOLEANS,
            "parallel_iterations": lambda count: count >= 1,
        },
    ),
)
def enter(c: InferenceContext, data: Input, frame_name: str, parallel_iterations: int) -> TensorType:
    if not frame_name:
        c.error("attr 'frame_name' must name the loop, but is empty", code=Code.INVALID_ATTR)
    if parallel_iterations < 1:
        message = "attr 'parallel_iterations' is {}, so the loop can never repeat"
        c.warn(message, parallel_iterations, code=Code.INVALID_ATTR)
    return data.type


@defines("LoopCond", traits=[Role.LOOP_CONDITION], proof=Proof(data=ALL))
def loop_condition(c: InferenceContext, predicate: Input, /) -> TensorType:
    return valued(SCALAR, [predicate.scalar()])


@defines("ControlTrigger", traits=[Role.TRIGGER], proof=Proof())
def control_trigger(c: InferenceContext) -> None:
    return None


@defines("RefSelect", proof=Proof(data="inputs", any_shape="inputs output", covers={"T": any_value}))
def ref_select(c: InferenceContext, index: Input, inputs: Inputs) -> TensorType:
    index.ranked(0)
    chosen = index.constant()
    if chosen is None:
        return reduce(TensorType.relax, (each.type for each in inputs))
    c.require(0 <= chosen < len(inputs), "index {} is out of range for {} inputs", chosen, len(inputs))
    return inputs[chosen].type


@defines(
    "Assert",
    traits=[Trait.ASSERTION],
    proof=Proof(data=ALL, any_shape="data", covers={"T": any_value, "summarize": any_value}),
)
def assert_(c: InferenceContext, condition: Input, data: Inputs) -> None:
    if condition.ranked(max_rank=1).rank == 1:
        c.same(condition.shape[0], 1, "the condition's length and that of a single truth value")
    holds = condition.element()
    if holds is True:
        return
    said = _Said(tuple(each.type for each in data))
    if not c.constrain(MAYBE if holds is UNKNOWN else holds, "the assertion is false{}", said):
        c.fail("the assertion is false{}", said, code=Code.FAILED_ASSERTION)


class _Said(NamedTuple):
    """What an assertion prints: its texts, and those of its values that are known."""

    data: tuple[TensorType, ...]

    def __str__(self) -> str:
        words = [_spelt(tensor) for tensor in self.data if tensor.value and UNKNOWN not in tensor.value]
        said = " ".join(filter(None, words))[:_MAX_SAID]
        return f": {said}" if said else ""


def _spelt(tensor: TensorType) -> str:
    elements = [x.decode(errors="replace").strip() if isinstance(x, bytes) else str(x) for x in tensor.value or ()]
    return elements[0] if tensor.shape == SCALAR else f"[{', '.join(elements)}]"


@defines("Abort", proof=Unprovable("it ends the process"))
def abort(c: InferenceContext) -> None:
    return None
