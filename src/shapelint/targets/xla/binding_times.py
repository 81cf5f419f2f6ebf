"""Binding-time analysis: whether XLA knows a tensor's value when it compiles, or only a run does.

XLA knows the value of any argument that it needs, since it compiles anew for each.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shapelint.refiner import NodeResult, Port, ResolvedNode
from shapelint.registry import Trait
from shapelint.registry.xla import Need, constant_inputs
from shapelint.rules import BoundOp
from shapelint.targets.xla.views import SIZED_BY_VALUES
from shapelint.types import Element, Expr, Symbol, dtypes, is_data_dependent

_METADATA = frozenset(["OnesLike", "Rank", "Shape", "ShapeN", "Size", "VariableShape", "ZerosLike"])
"""Ops whose outputs depend on the shapes of their inputs alone."""
_RANDOM = frozenset([
    "Multinomial", "ParameterizedTruncatedNormal", "RandomStandardNormal", "RandomUniform", "RandomUniformInt",
    "RngReadAndSkip", "TruncatedNormal",
])  # fmt: skip
_JOINING = frozenset(["Concat", "ConcatV2", "Pack"])
_KEEPING = frozenset(["Cast", "ExpandDims", "Identity", "Reshape", "Squeeze", "Transpose"])
"""Ops whose output has an element for each one of their first input's."""
_SPLITTING = frozenset(["Split", "SplitV", "TopKV2", "Unpack"])
_PLACING = r"Select|Pad|Scatter|Stitch|Diag|BandPart|Update|Grad|ToDense|Segment|Bincount|Tensor(List|Array)|Stack|Xla"
"""Matches the ops that may leave some of their output untouched by an input."""


class Cause(NamedTuple):
    """Why only a run gives a value: a loop changes it, an op draws it, or an op divides a size that depends on data."""

    node: ResolvedNode
    sizes: frozenset[Symbol] = frozenset()
    """What is divided. The cause holds only if one of these turns out to be dynamic."""


class BindingTime(NamedTuple):
    arguments: frozenset[Port] = frozenset()
    """The inputs of the compiled cluster whose values it may depend on."""
    may_be_folded: bool = True
    """TensorFlow may compute it with its own kernels, before XLA sees the graph."""
    cause: Cause | None = None
    """Why some element is certain to be no constant."""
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


def is_well_formed(node: ResolvedNode, result: NodeResult) -> bool:
    """Whether the node has the attrs and the inputs of a known op. What it lacks is reported elsewhere."""
    op = node.op
    return op.is_complete and op.inputs is not None and len(op.inputs.dtypes) == len(result.inputs) == len(node.sources)


def wanted_constants(op: BoundOp) -> Iterator[tuple[int, Need]]:
    """The positions of the inputs that XLA wants to know when it compiles ``op``."""
    for name, need in constant_inputs(op.name).items():
        if op.inputs and name in op.inputs.spans:
            yield from ((port, need) for port in range(*op.inputs.spans[name]))


def may_be_folded(node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]) -> bool:
    """Constant folding takes the pure ops on constants, but for loops and those that give a list or another variant."""
    if Trait.LOOP in node.op.traits or (node.op.op_def and node.op.op_def.is_stateful):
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
    if (node.op.op_def and node.op.op_def.is_stateful) or name in SIZED_BY_VALUES or result.calls:
        joined = joined._replace(is_evaluable=False)
    if name == "IdentityN":
        return list(inputs)
    cause, is_pervasive = _own_cause(node, result) or _passed_cause(node, result, inputs)
    caused = joined._replace(cause=cause, is_pervasive=is_pervasive)
    return [caused if port == 0 or name in _SPLITTING else joined for port in range(count)]


def data_sizes_in(elements: Iterable[Element]) -> frozenset[Symbol]:
    symbols = (symbol for element in elements if isinstance(element, Expr) for symbol in element.symbols)
    return frozenset(filter(is_data_dependent, symbols))


def _own_cause(node: ResolvedNode, result: NodeResult) -> tuple[Cause, bool] | None:
    """XLA keeps a bound of a dynamic size through sums and products, but loses it in an integer division."""
    if node.op.name in _RANDOM:
        return Cause(node), True
    if node.op.name in ("FloorDiv", "FloorMod") and node.op.attrs["T"].is_integer:
        dividends = result.inputs[0].value or ()
        if sizes := data_sizes_in(dividends):
            return Cause(node, sizes), len(dividends) == 1
    return None


def _passed_cause(node: ResolvedNode, result: NodeResult, inputs: Sequence[BindingTime]) -> tuple[Cause | None, bool]:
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
