"""What Lite asks of a node's values and sizes, beyond what TensorFlow does. The recorded facets do not show these.

A precondition says what a node needs, unless it is sure to have that. It only withholds a proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from shapelint.refiner import NodeInstance
from shapelint.rules import Constraint, Strength
from shapelint.targets.lite.facets import MAX_RANK
from shapelint.targets.lite.program import ConvertedNode, ConvertedTensor
from shapelint.types import UNKNOWN, Dim, Expr, TensorType, ge, is_data_dependent

_MAX_QUANTIZED_BITS = 8


def nonempty_outputs(instance: NodeInstance) -> Iterator[Constraint]:
    """Lite was not tried on empty tensors. Where the input sizes decide that, a contract rules it out."""
    shapes = [output.shape for output in instance.result.outputs if output.shape.rank]
    for size in dict.fromkeys(size for shape in shapes for size in shape):
        if _is_the_clients(size) and (is_nonempty := ge(size, 1)) is not True:
            yield Constraint(is_nonempty, Strength.SUFFICIENT, "TensorFlow Lite may fail on an empty tensor")


def unmet_precondition(node: ConvertedNode) -> str | None:
    result = node.instance.result
    computed = [known for operand, known in zip(node.operands, result.inputs) if not operand.is_constant]
    shapes = [tensor.shape for tensor in (*computed, *result.outputs) if tensor.shape.rank]
    if any(len(shape) > MAX_RANK for shape in shapes):
        return f"a rank of at most {MAX_RANK}"
    if not all(_is_the_clients(size) or ge(size, 1) is True for shape in shapes for size in shape):
        return "tensors that are not empty"
    precondition = _PRECONDITIONS.get(node.op.name)
    return precondition(node) if precondition else None


def _is_the_clients(size: Dim) -> bool:
    return isinstance(size, Expr) and size is not UNKNOWN and not any(map(is_data_dependent, size.symbols))


def _integers(tensor: TensorType) -> list[int] | None:
    """The elements, if they are all known."""
    numbers = [element for element in tensor.value or () if isinstance(element, int)]
    return numbers if len(numbers) == tensor.shape.size else None


# The interpreter's kernels


def _adjacent_axes(node: ConvertedNode) -> str | None:
    tensor, axis = node.instance.result.inputs
    if axis.shape.size == 1:
        return None
    rank = tensor.shape.rank
    axes = sorted(each % rank for each in _integers(axis) or ()) if rank else []
    return None if axes and axes[-1] - axes[0] == len(axes) - 1 else "one axis, or adjacent ones"


def _powers_of_two(node: ConvertedNode) -> str | None:
    lengths = _integers(node.instance.result.inputs[1])
    return None if lengths and all(length.bit_count() == 1 for length in lengths) else "lengths that are powers of 2"


def _gapless_segments(node: ConvertedNode) -> str | None:
    ids = _integers(node.instance.result.inputs[1])
    is_gapless = ids and ids[0] == 0 and all(after - before <= 1 for before, after in pairwise(ids))
    return None if is_gapless else "segment ids that start at 0 and skip none"


def _nonzero_divisor(node: ConvertedNode) -> str | None:
    """TensorFlow asks this only of integers, and the contract has seen to those."""
    divisor = node.instance.result.inputs[1]
    if divisor.dtype and divisor.dtype.is_integer:
        return None
    is_nonzero = [each != 0 if isinstance(each, int | float) else _is_positive(each) for each in divisor.value or ()]
    return None if is_nonzero and all(is_nonzero) else "a divisor that is not 0"


def _is_positive(element: object) -> bool:
    return isinstance(element, Expr) and ge(element, 1) is True


def _whole_blocks(node: ConvertedNode) -> str | None:
    image, block = (tensor.shape for tensor in node.instance.result.inputs[:2])
    is_whole = image.rank is not None and block.size == image.rank - 2
    return None if is_whole else "a block size for each axis between the batch and the channels"


def _plain_quantization(node: ConvertedNode) -> str | None:
    attrs = node.op.attrs
    is_plain = attrs["num_bits"] <= _MAX_QUANTIZED_BITS and attrs.get("axis", -1) == -1
    return None if is_plain else f"at most {_MAX_QUANTIZED_BITS} bits, and one range for the whole tensor"


# The converter's rewrites


def _gapless_stitch(node: ConvertedNode) -> str | None:
    parts = [_integers(tensor) for tensor in node.instance.result.inputs[: node.op.attrs["N"]]]
    indices = {index for part in parts for index in part or ()}
    return None if None not in parts and indices == set(range(len(indices))) else "indices that skip no row"


def _constant_and_computed(node: ConvertedNode) -> tuple[ConvertedTensor, ConvertedTensor] | None:
    constant, computed = sorted(node.operands, key=lambda operand: not operand.is_constant)
    return (constant, computed) if constant.is_constant and not computed.is_constant else None


def _narrow_constant(node: ConvertedNode) -> str | None:
    """A maximum with 0 becomes a ReLU, and a power of 2 a square. Either then loses the broadcast."""
    operands = _constant_and_computed(node)
    if operands is None or operands[0].type.shape.rank == 0 or operands[1].type.shape == node.outputs[0].shape:
        return None
    return "a constant that is no larger than the other operand"


def _fusable_constant(node: ConvertedNode) -> str | None:
    """Arithmetic with a constant is fused into the convolution before it, which cannot give another rank."""
    if (operands := _constant_and_computed(node)) is None:
        return None
    computed = operands[1]
    follows_convolution = computed.producer is not None and "Conv" in computed.producer.op.name
    if follows_convolution and computed.type.shape.rank != node.outputs[0].shape.rank:
        return "a constant of no higher rank than the convolution before it"
    return None


# A product with constant zeros becomes a constant, in which each open size is 0. Other ops are lowered to products.


def _is_open(node: ConvertedNode) -> bool:
    """The walk is asked too, since the shape that TensorFlow recorded for a cross-entropy may be wrongly fixed."""
    return node.outputs[0].shape.static is None or node.instance.result.outputs[0].shape.static is None


def _may_lose_sizes(node: ConvertedNode, position: int, *numbers: float) -> bool:
    """Whether the result has an open size, and an operand may be a constant that is one of ``numbers`` throughout."""
    sample = node.operands[position].sample
    return _is_open(node) and sample is not None and any(map(sample.may_be_all, numbers))


def _nonzero_factors(node: ConvertedNode) -> str | None:
    if _may_lose_sizes(node, 0, 0) or _may_lose_sizes(node, 1, 0):
        return _fixed_or("factor", "0")
    return _fusable_constant(node)


def _finite_divisor(node: ConvertedNode) -> str | None:
    """A division by a constant becomes a product with its reciprocal."""
    dtype = node.operands[1].type.dtype
    if not (dtype and dtype.is_integer) and _may_lose_sizes(node, 1, math.inf, -math.inf):
        return _fixed_or("divisor", "infinite")
    return _fusable_constant(node)


def _guarded_divisor(node: ConvertedNode) -> str | None:
    return _fixed_or("divisor", "0") if _may_lose_sizes(node, 1, 0) else _finite_divisor(node)


def _nonzero_logarithm(node: ConvertedNode) -> str | None:
    root = 0 if node.op.name == "Xlog1py" else 1  # where the logarithm is 0
    if _may_lose_sizes(node, 0, 0):
        return _fixed_or("factor", "0")
    return _fixed_or("operand of the logarithm", str(root)) if _may_lose_sizes(node, 1, root) else None


def _nonzero_scale(node: ConvertedNode) -> str | None:
    """The input is multiplied by the scale over the root of the variance."""
    if _may_lose_sizes(node, 1, 0):
        return _fixed_or("scale", "0")
    uses_variance = not node.op.attrs["is_training"]
    return _fixed_or("variance", "infinite") if uses_variance and _may_lose_sizes(node, 4, math.inf) else None


def _nonzero_labels(node: ConvertedNode) -> str | None:
    """The labels are multiplied by the logarithms of the probabilities, and those are 0 for a single class."""
    if _is_open(node) and node.operands[0].sample:
        return "fixed sizes, if the logits are a constant"
    return _fixed_or("label", "0") if _may_lose_sizes(node, 1, 0) else None


def _fixed_or(operand: str, value: str) -> str:
    return f"fixed sizes, or a constant {operand} that is known not to be {value} throughout"


_PRECONDITIONS: dict[str, Callable[[ConvertedNode], str | None]] = {
    op: precondition
    for ops, precondition in {
        "ReverseV2": _adjacent_axes,
        "RFFT RFFT2D": _powers_of_two,
        "SegmentSum": _gapless_segments,
        "FloorDiv": _nonzero_divisor,
        "BatchToSpaceND SpaceToBatchND": _whole_blocks,
        "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars": _plain_quantization,
        "QuantizeAndDequantizeV2 QuantizeAndDequantizeV4": _plain_quantization,
        "DynamicStitch ParallelDynamicStitch": _gapless_stitch,
        "Maximum Minimum Pow": _narrow_constant,
        "Add AddV2 Sub": _fusable_constant,
        "Mul MulNoNan": _nonzero_factors,
        "Div RealDiv TruncateDiv Xdivy": _finite_divisor,
        "DivNoNan": _guarded_divisor,
        "SoftmaxCrossEntropyWithLogits": _nonzero_labels,
        "Xlogy Xlog1py": _nonzero_logarithm,
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3": _nonzero_scale,
    }.items()
    for op in ops.split()
}
