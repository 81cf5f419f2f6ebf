"""Dataflow (v1) control: tensors that are dead or alive, and loops made of frames."""

from functools import reduce
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.math.select import either
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAYBE, SCALAR, UNKNOWN, Condition, TensorType, all_of, negation, valued

_MAX_SAID = 300


def _route(data: TensorType, chosen: int | None, count: int) -> Outputs:
    return [data if chosen in (None, port) else data._replace(dead=True) for port in range(count)]


@shape_fn("Switch", "RefSwitch")
def switch(c: InferenceContext) -> Outputs:
    predicate = c.scalar("pred")
    return _route(c.tensor("data"), predicate if isinstance(predicate, bool) else None, 2)


@shape_fn("_SwitchN")
def switch_n(c: InferenceContext) -> Outputs:
    """An index out of range selects the last output."""
    c.scalars("output_index")
    index, count = c.constant("output_index"), c.attr("num_outs")
    return _route(c.tensor("data"), index if index is None or 0 <= index < count else count - 1, count)


@shape_fn("Merge", "RefMerge", "_XlaMerge")
def merge(c: InferenceContext) -> Outputs:
    alive = [port for port, tensor in enumerate(c.arguments) if not tensor.dead]
    index = valued(SCALAR, [alive[0] if len(alive) == 1 else UNKNOWN])
    merged = reduce(TensorType.relax, c.arguments)
    if c.effects.is_proving and len(alive) == len(c.arguments) == 2 and c.arguments[0] != c.arguments[1]:
        first, second = (all_of(*guard) for guard in c.effects.guards_of_inputs())
        if isinstance(first, Condition) and first is not MAYBE and negation(first) == second:
            merged = either(first, *c.arguments)
    return [merged, index][: c.output_count]


@shape_fn("Exit", "RefExit", "NextIteration", "RefNextIteration")
def forward(c: InferenceContext) -> TensorType:
    return c.tensor(0)


@shape_fn("Enter", "RefEnter")
def enter(c: InferenceContext) -> TensorType:
    if not c.attr("frame_name"):
        c.error("attr 'frame_name' must name the loop, but is empty", code=Code.INVALID_ATTR)
    if (count := c.attr("parallel_iterations")) < 1:
        c.warn("attr 'parallel_iterations' is {}, so the loop can never repeat", count, code=Code.INVALID_ATTR)
    return c.tensor(0)


@shape_fn("LoopCond")
def loop_condition(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [c.scalar("input")])


@shape_fn("ControlTrigger")
def control_trigger(c: InferenceContext) -> None:
    return None


@shape_fn("RefSelect")
def ref_select(c: InferenceContext) -> TensorType:
    c.scalars("index")
    index, choices = c.constant("index"), c.tensors("inputs")
    if index is None:
        return reduce(TensorType.relax, choices)
    c.require(0 <= index < len(choices), "index {} is out of range for {} inputs", index, len(choices))
    return choices[index]


@shape_fn("Assert")
def assert_(c: InferenceContext) -> None:
    holds = c.element("condition")
    if c.input("condition", max_rank=1).rank == 1:
        c.same(c.input("condition")[0], 1, "the condition's length and that of a single truth value")
    if holds is True:
        return
    if not c.constrain(MAYBE if holds is UNKNOWN else holds, "the assertion is false{}", _Said(c.tensors("data"))):
        c.fail("the assertion is false{}", _Said(c.tensors("data")), code=Code.FAILED_ASSERTION)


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


@shape_fn("Abort")
def abort(c: InferenceContext) -> None:
    return None
