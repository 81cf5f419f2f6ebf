"""The float ranges of one node's outputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from shapelint.diagnostics import Severity
from shapelint.ops.floats.moves import of_elements
from shapelint.ops.floats.samples import OPEN_SIZE, sent
from shapelint.refiner import Frame, NodeResult, ResolvedNode
from shapelint.registry import Access, Makes, Trait
from shapelint.rules.float_node import FloatNode
from shapelint.types import MAYBE, UNKNOWN, TensorType, bounds, dtypes, is_data_dependent, range_of
from shapelint.types.dims import Bounds
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import ANY_FLOAT, PARAMETER, Cause, FloatRange, Witness, chosen

if TYPE_CHECKING:
    from shapelint.registry.float_rule import FloatRule


def rule_of(node: ResolvedNode) -> FloatRule | None:
    """A malformed node has none."""
    definition = node.op.definition
    return definition.floats if definition and node.is_sound else None


def is_followed(tensor: TensorType) -> bool:
    """Whether it holds real numbers or booleans."""
    dtype = tensor.dtype
    return dtype is not None and (dtype.base in FORMATS or dtype.is_integer or dtype.kind == "bool")


def _range_by_type(tensor: TensorType) -> FloatRange:
    if not is_followed(tensor):
        return ANY_FLOAT
    if is_settled(tensor) and all(type(each) in (float, int, bool) for each in tensor.value or ()):
        return of_elements(tensor.value or ())
    least, greatest = _bounds_of_elements(tensor)
    if is_settled(tensor):
        return FloatRange(float(least), float(greatest), _at_sample_sizes(tensor), is_parameter=True)
    return FloatRange(float(least), float(greatest))


def _bounds_of_elements(tensor: TensorType) -> Bounds:
    """Sizes are bounded one by one, which is far quicker than to work out a formula for their minimum."""
    if tensor.dtype and tensor.dtype.is_integer and tensor.value and is_settled(tensor):
        lows, highs = zip(*map(bounds, tensor.value))
        return min(lows), max(highs)
    elements = range_of(tensor)
    return bounds(elements.low.value)[0], bounds(elements.high.value)[1]


range_by_type: Callable[[TensorType], FloatRange] = lru_cache(maxsize=1024)(_range_by_type)  # type: ignore[assignment]
"""What the walk has found out."""


def _at_sample_sizes(tensor: TensorType) -> tuple[Witness, ...]:
    """The value of a formula of the inputs' sizes, such as the count that a mean's gradient is divided by."""
    if len(tensor.value or ()) != 1 or any(map(is_data_dependent, tensor.symbols)):
        return ()
    match tensor.substitute(dict.fromkeys(tensor.symbols, OPEN_SIZE)).value:
        case (int(number) | float(number),):
            return (Witness(float(number), chosen("sizes", OPEN_SIZE), cause=Cause.GIVEN),)
    return ()


def is_settled(tensor: TensorType) -> bool:
    """Whether the walk knows its elements, as numbers or by the sizes."""
    return tensor.value is not None and UNKNOWN not in tensor.value and MAYBE not in tensor.value


def reads_weights(node: ResolvedNode, result: NodeResult) -> bool:
    is_read = Access.READ in node.traits and len(result.inputs) == 1
    return Makes.VARIABLE in node.traits or (is_read and is_followed(result.outputs[0]))


def float_node(
    node: ResolvedNode, result: NodeResult, operands: Sequence[FloatRange], frame: Callable[[], Frame]
) -> FloatNode:
    first = result.outputs[0]
    return FloatNode(
        node.op.name, node.op.attrs, operands, result.inputs, first, lambda: frame().tensor_at((node.name, 0))
    )


def output_ranges(
    node: ResolvedNode, result: NodeResult, operands: Sequence[FloatRange], frame: Callable[[], Frame]
) -> Sequence[FloatRange]:
    outputs, traits = result.outputs, node.traits
    if not outputs or all(map(is_settled, outputs)):
        return list(map(range_by_type, outputs))
    if Trait.COPY in traits and len(operands) == len(outputs):
        return operands
    if Trait.INPUT in traits or Trait.DATA_SOURCE in traits:
        return [range_sent((node.name, port), node.op.name, each) for port, each in enumerate(outputs)]
    if reads_weights(node, result):
        return [PARAMETER]
    rule = rule_of(node)
    is_faulty = result.diagnostics and any(each.severity is Severity.ERROR for each in result.diagnostics)
    if rule is None or is_faulty or not (is_followed(outputs[0]) or outputs[0].dtype is dtypes.VARIANT):
        return list(map(range_by_type, outputs))
    found = rule.apply(float_node(node, result, operands, frame))
    ranges = found if isinstance(found, list) else [found] * len(outputs)
    return [_fitted(elements, tensor) for elements, tensor in zip_longest(ranges[: len(outputs)], outputs)]


def range_sent(name: object, op: str, tensor: TensorType) -> FloatRange:
    return sent(name, op, tensor.dtype) if tensor.dtype and is_followed(tensor) else ANY_FLOAT


def _fitted(elements: FloatRange | None, tensor: TensorType) -> FloatRange:
    """The walk has the better bounds for integers, and an empty tensor takes no value."""
    if elements is None or 0 in (tensor.shape.static or ()):
        return range_by_type(tensor)
    if tensor.dtype and tensor.dtype.is_integer:
        known = range_by_type(tensor)._replace(empty_in=elements.empty_in)
        return known.reaching(w for w in elements.witnesses if known.least <= w.candidates[0] <= known.greatest)
    return elements
