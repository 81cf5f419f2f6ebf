"""Arithmetic on sizes that overflows an int32 for a few seconds of sound, or for one 4K image."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.lints.first_nodes import first_to_give
from shapelint.diagnostics import Code, join_words, warning
from shapelint.refiner import Inference
from shapelint.registry import Trait
from shapelint.types import UNKNOWN_SHAPE, Dim, Expr, Symbol, TensorType, dtypes, substitute

_SAMPLES = 4 * 48_000
_IMAGE = (2160, 3840, 3)
_STEPS = 512
"""The length of a text, or of a sequence of feature vectors."""
_AUDIO_CHANNELS = (1, 2)
_IMAGE_CHANNELS = (1, 3, 4)
_LIMIT = 2**31
_HINT = "compute sizes in int64, as with tf.shape(x, out_type=tf.int64)"


def check_ordinary_sizes(context: CheckContext) -> Iterator[Finding]:
    """Where a tensor would be too large for an int32 as well, the sizes are not ordinary for this model."""
    inference = context.inference
    formulas = [tensor for tensor in inference.distinct_types if tensor.dtype is dtypes.INT32 and tensor.value]
    if not any(isinstance(element, Expr) for tensor in formulas for element in tensor.value or ()):
        return
    sizes = _ordinary_sizes(inference)
    wrong = {tensor: formula for tensor in formulas if (formula := _overflowing(tensor, sizes))}
    if not wrong or any(_is_beyond_int32(tensor.shape.size, sizes) for tensor in inference.distinct_types):
        return
    for body, node, tensor in first_to_give(context, wrong.keys()):
        where = join_words([f"{name} is {sizes[name]}" for name in sorted(wrong[tensor].symbols)])
        message = f"the size {wrong[tensor]} overflows int32 if {where}"
        yield Finding(warning(Code.SIZE_OVERFLOW, message, hint=_HINT), node.definition, body.graph.function_name)


def _overflowing(tensor: TensorType, sizes: dict[Symbol, int]) -> Expr | None:
    formulas = (element for element in tensor.value or () if isinstance(element, Expr))
    return next((formula for formula in formulas if _is_beyond_int32(formula, sizes)), None)


def _is_beyond_int32(dim: Dim, sizes: dict[Symbol, int]) -> bool:
    number = substitute(dim, sizes)
    return isinstance(number, int) and not -_LIMIT <= number < _LIMIT


def _ordinary_sizes(inference: Inference) -> dict[Symbol, int]:
    """A size that several inputs have is the least that any of them suggests."""
    sources = inference.graph.nodes_with(inference.program.ops_with(Trait.INPUT))
    fed = [(node.name, 0) for node in sources if node.is_sound]
    sizes: dict[Symbol, int] = {}
    for port in filter(inference.has_tensor, (*fed, *inference.fed)):
        tensor = inference.main.tensor(port)
        if tensor.shape is UNKNOWN_SHAPE:
            continue
        for dim, size in zip(tensor.shape, _ordinary_shape(tensor)):
            if isinstance(dim, Expr) and dim.atom and (name := dim.atom.symbol):
                sizes[name] = min(size, sizes.get(name, size))
    return sizes


def _ordinary_shape(tensor: TensorType) -> tuple[int, ...]:
    """A large example of what an input looks like. A batch, and any axis past those that tell, has the size 1."""
    shape = tensor.shape
    is_float = tensor.dtype is not None and tensor.dtype.kind == "float"
    if len(shape) == 1:
        return (_SAMPLES if is_float else _STEPS,)
    if is_float and (len(shape) == 2 or (len(shape) == 3 and shape[2] in _AUDIO_CHANNELS)):
        return 1, _SAMPLES, 1
    if len(shape) == 3 and shape[2] in _IMAGE_CHANNELS:
        return _IMAGE
    if len(shape) == 4 and (shape[3] in _IMAGE_CHANNELS or not isinstance(shape[3], int)):
        return 1, *_IMAGE
    return 1, _STEPS, *(1,) * len(shape)
