"""Binding-time analysis: whether XLA knows a tensor's value when it compiles, or only a run does.

XLA knows the value of any argument that it needs, since it compiles anew for each.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shapelint.refiner import NodeResult, Port, ResolvedNode
from shapelint.registry import Operator, Trait
from shapelint.registry.xla import Need, constant_inputs
from shapelint.rules import BoundOp
from shapelint.targets.nodes import is_well_formed
from shapelint.targets.xla.views import SIZED_BY_VALUES
from shapelint.types import UNKNOWN, Element, Expr, Symbol, dtypes, is_data_dependent

_METADATA = frozenset(["OnesLike", "Rank", "Shape", "ShapeN", "Size", "VariableShape", "ZerosLike"])
"""Ops whose outputs depend on the shapes of their inputs alone."""
_RANDOM = frozenset([
    "Multinomial", "ParameterizedTruncatedNormal", "RandomStandardNormal", "RandomUniform", "RandomUniformInt",
    "RngReadAndSkip", "StatelessRandomNormalV2", "StatelessRandomUniformFullIntV2", "StatelessRandomUniformIntV2",
    "StatelessRandomUniformV2", "StatelessTruncatedNormalV2", "TruncatedNormal",
])  # fmt: skip
_NEVER_FOLDED = frozenset(["StatelessRandomGetKeyCounter"])
"""Ops that are never folded, because their result depends on the device."""
LIST_WRITES = frozenset(["TensorListPushBack", "TensorListSetItem"])
"""After one of these ops, XLA treats no element of the list as a constant."""
LIST_READS = {"TensorListGather": 0, "TensorListGetItem": 0, "TensorListPopBack": 1, "TensorListStack": 0}
"""The ops that read a list, each with the index of the output that has the elements."""
_JOINING = frozenset(["Concat", "ConcatV2", "Pack"])
_KEEPING = frozenset(["Cast", "ExpandDims", "Identity", "Reshape", "Squeeze", "Transpose"])
"""Ops whose output has an element for each one of their first input's."""
_SPLITTING = frozenset(["Split", "SplitV", "TopKV2", "Unpack"])
_PLACING = r"Pad|Scatter|Stitch|Diag|BandPart|Update|Grad|ToDense|Segment|Bincount|Tensor(List|Array)|Stack|Xla"
"""Matches the ops that may leave some of their output untouched by an input."""


class RunTimeCause(NamedTuple):
    """Why only a run gives a value: a loop changes it, it is drawn or put in a list, or it comes from a size."""

    node: ResolvedNode
    sizes: frozenset[Symbol] = frozenset()
    """The sizes that it depends on. The cause applies only if one of them turns out to be dynamic."""
    may_keep_bound: bool = False
    """XLA may still know the greatest value, which is enough for some inputs."""


class BindingTime(NamedTuple):
    arguments: frozenset[Port] = frozenset()
    """The inputs of the compiled cluster whose values it may depend on."""
    may_be_folded: bool = True
    """TensorFlow may compute it with its own kernels, before XLA sees the graph."""
    cause: RunTimeCause | None = None
    """Why some element is certainly not a constant."""
    is_pervasive: bool = False
    """`cause` holds for every element."""
    is_evaluable: bool = True
    """XLA is sure to be able to work it out: pure ops compute it from constants, shapes and arguments."""


def argument(port: Port) -> BindingTime:
    return BindingTime(frozenset([port]), may_be_folded=False)


def join(times: Sequence[BindingTime]) -> BindingTime:
    """What can be said of anything that is computed from all of ``times``."""
    arguments = frozenset[Port]().union(*[time.arguments for time in times])
    is_evaluable = all(time.is_evaluable for time in times)
    return BindingTime(arguments, all(time.may_be_folded for time in times), is_evaluable=is_evaluable)


def wanted_constants(op: BoundOp) -> Iterator[tuple[int, Need]]:
    """The positions of the inputs that XLA wants to know when it compiles ``op``."""
    for name, need in constant_inputs(op.name).items():
        if op.inputs and name in op.inputs.spans:
            yield from ((port, need) for port in range(*op.inputs.spans[name]))


def may_be_folded(node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]) -> bool:
    """Constant folding takes the pure ops on constants, but for loops and those that give a list or another variant."""
    if Trait.LOOP in node.op.traits or (node.op.op_def and node.op.op_def.is_stateful):
        return False
    if node.op.name in _NEVER_FOLDED:
        return False
    if not result.calls and any(output.dtype is dtypes.VARIANT for output in result.outputs):
        return False
    return all(time.may_be_folded for time in inputs)


def transfer(node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]) -> list[BindingTime]:
    """The binding times of the outputs of a node that calls no function."""
    name, count = node.op.name, len(result.outputs)
    joined = join(inputs)
    if name in _METADATA:
        return [joined._replace(arguments=frozenset(), is_evaluable=True)] * count
    if not is_well_formed(node, result) or node.op.role:
        return [joined._replace(is_evaluable=False)] * count
    if not _is_evaluable(node.op):
        joined = joined._replace(is_evaluable=False)
    if name == "IdentityN":
        return list(inputs)
    if name in LIST_READS or name == "TensorListFromTensor":
        passed = joined._replace(cause=inputs[0].cause, is_pervasive=True) if inputs[0].is_pervasive else joined
        return [passed] * count
    if node.op.traits.get(Operator) is Operator.SELECT:
        return [chosen(inputs[0], inputs[1:], differ=True)._replace(is_evaluable=joined.is_evaluable)]
    cause, is_pervasive = _own_cause(node, result, inputs) or _passed_cause(node, result, inputs)
    if cause is None and (sizes := _lost_sizes(node, result)):
        cause, is_pervasive = RunTimeCause(node, sizes, may_keep_bound=True), True
    caused = joined._replace(cause=cause, is_pervasive=is_pervasive)
    return [caused if port == 0 or name in _SPLITTING else joined for port in range(count)]


def chosen(selector: BindingTime, alternatives: Sequence[BindingTime], differ: bool) -> BindingTime:
    """The binding time of one of ``alternatives``. Unless they ``differ``, XLA may do without the selector."""
    joined = join([selector, *alternatives])._replace(is_evaluable=False)
    if alternatives and all(map(_is_left_to_the_run, alternatives)):
        return joined._replace(cause=alternatives[0].cause, is_pervasive=True)
    if differ and _is_left_to_the_run(selector):
        return joined._replace(cause=selector.cause, is_pervasive=True)
    return joined


def _is_left_to_the_run(time: BindingTime) -> bool:
    return time.cause is not None and not time.cause.sizes and time.is_pervasive


def _is_evaluable(op: BoundOp) -> bool:
    """Whether it is among the plain ops that sizes are computed with."""
    if (
        op.name in _RANDOM
        or op.name in LIST_READS
        or op.name in SIZED_BY_VALUES
        or (op.op_def and op.op_def.is_stateful)
    ):
        return False
    is_plain = not op.traits.isdisjoint([Trait.COPY, Trait.RESHAPE, Trait.ELEMENTWISE])
    return bool(
        is_plain or op.traits.get(Operator) or op.name in _JOINING or op.name in _SPLITTING or constant_inputs(op.name)
    )


def data_sizes_in(elements: Iterable[Element]) -> frozenset[Symbol]:
    symbols = (symbol for element in elements if isinstance(element, Expr) for symbol in element.symbols)
    return frozenset(filter(is_data_dependent, symbols))


def _own_cause(
    node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]
) -> tuple[RunTimeCause, bool] | None:
    """XLA keeps a bound of a dynamic size through sums and products, but loses it in an integer division."""
    if node.op.name in LIST_WRITES or (node.op.name in _RANDOM and not may_be_folded(node, result, inputs)):
        return RunTimeCause(node), True
    if node.op.name in ("FloorDiv", "FloorMod") and node.op.attrs["T"].is_integer:
        dividends = result.inputs[0].value or ()
        if sizes := data_sizes_in(dividends):
            return RunTimeCause(node, sizes), len(dividends) == 1
    return None


def _lost_sizes(node: ResolvedNode, result: NodeResult) -> frozenset[Symbol]:
    """The sizes that a number is computed from, where the walk has no formula for it, as in floating point."""
    if Trait.ELEMENTWISE not in node.op.traits:
        return frozenset()
    output = result.outputs[0]
    if output.shape.size != 1 or output.dtype is dtypes.BOOL or output.value not in (None, (UNKNOWN,)):
        return frozenset()
    return data_sizes_in(element for tensor in result.inputs for element in tensor.value or ())


def _passed_cause(
    node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]
) -> tuple[RunTimeCause | None, bool]:
    """XLA tracks each element on its own, so one that is picked from among constants is still a constant."""
    name = node.op.name
    wanted = {port for port, need in wanted_constants(node.op) if need is not Need.PREFERRED}
    operands = [time for port, time in enumerate(inputs) if port not in wanted and result.inputs[port].shape.size != 0]
    caused = [time for time in operands if time.cause]
    if not caused:
        return None, False
    if name in _KEEPING:
        return caused[0].cause, caused[0].is_pervasive
    if name in _JOINING:
        return caused[0].cause, all(time.is_pervasive for time in operands)
    pervasive = next((time for time in caused if time.is_pervasive), None)
    return (pervasive.cause, True) if pervasive and not re.search(_PLACING, name) else (None, False)
