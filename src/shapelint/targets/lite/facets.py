"""What a node's fate in the converter may depend on, as named values such as ``T=int64`` and ``rank=5``.

The recording describes its probes with these same functions, so a change here needs a new recording.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from shapelint.registry import Trait
from shapelint.targets.lite.program import ConvertedNode, ConvertedTensor
from shapelint.types import UNKNOWN, Shape, dtypes

Facets: TypeAlias = dict[str, str]

MAX_RANK = 7
"""Higher ranks count as this one."""
CONSTANT, COMPUTED = "constant", "computed"
"""The values of the facet that each input has, which is named ``@input``."""

_WINDOWS = ("strides", "dilations", "ksize", "ksizes", "rates")
_COUNTS = ("batch_dims", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
"""The integer attrs for which only zero or nonzero matters."""
_BROADCASTING = ("BatchMatMulV2", "BatchMatMulV3", "ClipByValue", "Select", "SelectV2")
_PLAIN_BAND = {"k": 0, "num_rows": -1, "num_cols": -1, "padding_value": 0}
_UNIMPORTANT = ("grad_a", "grad_b", "grad_x", "grad_y", "use_cudnn_on_gpu", "use_node_name_sharing", "validate_shape")


def facets_of(node: ConvertedNode) -> Facets:
    facets = dict(_attrs(node)) | node.usage
    tensors = [*(each.type for each in node.operands), *node.outputs]
    if node.instance.result.calls:
        return facets
    if any(tensor.dtype in (dtypes.RESOURCE, dtypes.VARIANT) for tensor in tensors):
        return facets | dict(_declared_elements(node))
    facets |= _constness(node)
    facets |= _sizes(node)
    if Trait.ELEMENTWISE in node.op.traits or node.op.name in _BROADCASTING:
        facets |= _broadcast(node)
    if particular := _PARTICULAR.get(node.op.name):
        facets |= particular(node)
    return facets


def _attrs(node: ConvertedNode) -> Iterator[tuple[str, str]]:
    assert node.op.op_def is not None
    for attr in node.op.op_def.attrs:
        value = node.op.attrs[attr.name]
        if attr.name in _UNIMPORTANT:
            continue
        if attr.type == "type":
            yield attr.name, value.name
        elif attr.type == "bool":
            yield attr.name, str(value).lower()
        elif attr.type == "string" and attr.allowed:
            yield attr.name, _text(value) or "none"
        elif attr.type == "int" and attr.name in _COUNTS:
            yield attr.name, "set" if value else "0"
        elif attr.type == "list(int)" and attr.name in _WINDOWS:
            yield attr.name, _window(value, _text(node.op.attrs.get("data_format", "")))


def _text(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _window(sizes: Sequence[int], data_format: str) -> str:
    """Along which axes a window or a stride is more than 1."""
    if all(size == 1 for size in sizes):
        return "1"
    channels = sizes[1 % len(sizes)] if data_format.startswith("NC") else sizes[-1]
    return "spatial" if sizes[0] == channels == 1 else "batch-or-channels"


def _constness(node: ConvertedNode) -> Iterator[tuple[str, str]]:
    assert node.op.inputs is not None
    for name, (start, stop) in node.op.inputs.spans.items():
        yield f"@{name}", CONSTANT if all(each.is_constant for each in node.operands[start:stop]) else COMPUTED


def _sizes(node: ConvertedNode) -> Facets:
    """The highest rank, the most open sizes that one input has, and whether the last size of an input is open."""
    shapes = [each.type.shape for each in node.operands]
    if any(shape.rank is None for shape in shapes):
        return dict.fromkeys(("rank", "open", "last"), "unknown")
    rank = max((shape.rank or 0 for shape in (*shapes, *(each.shape for each in node.outputs[:1]))), default=0)
    count = max((shape.count(UNKNOWN) for shape in shapes), default=0)
    is_last_open = any(shape and shape[-1] is UNKNOWN for shape in shapes)
    return {
        "rank": str(min(rank, MAX_RANK)),
        "open": ("none", "one", "many")[min(count, 2)],
        "last": "open" if is_last_open else "fixed",
    }


def _broadcast(node: ConvertedNode) -> Facets:
    shapes = [each.type.shape for each in node.operands]
    if len(shapes) < 2:
        return {}
    if any(shape.rank is None for shape in shapes):
        return {"broadcast": "axes"}
    if "MatMul" in node.op.name:
        shapes = [shape[:-2] for shape in shapes]
    if len(set(shapes)) == 1:
        return {"broadcast": "none"}
    return {"broadcast": "scalar" if len(set(shapes) - {Shape()}) == 1 else "axes"}


def _declared_elements(node: ConvertedNode) -> Iterator[tuple[str, str]]:
    if "items" in node.usage:
        yield "element_shape", _declaration(node.operand("element_shape"))


def _declaration(shape: ConvertedTensor) -> str:
    if not shape.is_constant:
        return COMPUTED
    if shape.type.shape.rank == 0:
        return "none"
    sizes = shape.type.value or ()
    return "open-first" if -1 in sizes[:1] else "open" if -1 in sizes else "fixed"


def _channels(node: ConvertedNode) -> Facets:
    image, kernel = (each.type.shape for each in node.operands[:2])
    facets = {"filter": "open" if kernel.static is None else "fixed"}
    if (image.rank or 0) < 3 or (kernel.rank or 0) < 3:
        return facets | {"channels": "open", "groups": "1"}
    channels = image[1] if _text(node.op.attrs["data_format"]).startswith("NC") else image[-1]
    is_grouped = UNKNOWN not in (channels, kernel[-2]) and channels != kernel[-2]
    return facets | {"channels": "open" if channels is UNKNOWN else "fixed", "groups": "many" if is_grouped else "1"}


def _equation(node: ConvertedNode) -> Facets:
    """An einsum is rewritten as a product of matrices, for which the labels are gathered into groups."""
    left, _, result = _text(node.op.attrs["equation"]).replace(" ", "").partition("->")
    terms = left.replace("...", "").split(",")
    labels = "".join(terms)
    open_labels = {
        label
        for term, operand in zip(left.split(","), node.operands)
        for label, size in _labelled(term, operand.type.shape)
        if size is UNKNOWN
    }
    summed = sum(label not in result for label in open_labels)
    free = max(sum(label in result and labels.count(label) == 1 for label in open_labels & set(term)) for term in terms)
    return {
        "equation": _form(terms, result),
        "ellipsis": str("..." in left).lower(),
        "weights": CONSTANT if node.operands[-1].is_constant else COMPUTED,
        "open_summed": str(min(summed, 2)),
        "open_free": str(min(free, 2)),
    }


def _form(terms: list[str], result: str) -> str:
    labels = "".join(terms)
    summed = [label for label in labels if label not in result]
    if any(len(set(term)) < len(term) for term in terms):
        return "diagonal"
    if len(terms) == 1:
        return "reduction" if summed else "transpose"
    if any(labels.count(label) == 1 for label in summed):
        return "sum"
    return "scalar" if not result else "product" if summed else "outer"


def _labelled(term: str, shape: Shape) -> list[tuple[str, object]]:
    if shape.rank is None:
        return [(label, UNKNOWN) for label in term.replace("...", "")]
    before, _, after = term.partition("...")
    return [*zip(before, shape), *zip(reversed(after), reversed(tuple(shape)))]


def _slice(node: ConvertedNode) -> Facets:
    """New axes are added by a reshape first. If open sizes prevent that, the index must not be longer than the rank."""
    rank, entries = node.operands[0].type.shape.rank, node.operands[1].type.shape.size
    if rank is None:
        return {}
    return {
        "rank": str(min(rank + node.op.attrs["new_axis_mask"].bit_count(), MAX_RANK)),
        "index": "short" if isinstance(entries, int) and entries <= rank else "long",
    }


def _band(node: ConvertedNode) -> Facets:
    """The built-in ops know only the main diagonal. A matrix that they make is square, and 0 elsewhere."""
    assert node.op.inputs is not None
    stated = {name: node.operand(name) for name in _PLAIN_BAND.keys() & node.op.inputs.spans.keys()}
    is_plain = all(each.type.value == (_PLAIN_BAND[name],) for name, each in stated.items() if each.is_constant)
    return {"band": "plain" if is_plain else "other"}


def _assurance(node: ConvertedNode) -> Facets:
    """The converter drops an ``EnsureShape`` if the known shape already satisfies it."""
    shape = node.operands[0].type.shape
    return {"settled": str(shape.refined(node.op.attrs["shape"]) == shape).lower()}


_PARTICULAR: dict[str, Callable[[ConvertedNode], Facets]] = {
    "Conv2D": _channels,
    "Conv3D": _channels,
    "DepthwiseConv2dNative": _channels,
    "Einsum": _equation,
    "EnsureShape": _assurance,
    "MatrixDiagV2": _band,
    "MatrixDiagV3": _band,
    "MatrixSetDiagV2": _band,
    "MatrixSetDiagV3": _band,
    "StridedSlice": _slice,
}
