"""What oneDNN's rewritten ops have in common: their names, and outputs that only their own kernels read."""

from typing import TypeVar

from shapelint.registry import Output
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Shape

_Output = TypeVar("_Output", bound=Output)


def with_mkl_variants(*ops: str) -> list[str]:
    """``ops``, each with both of its oneDNN forms: for oneDNN's own memory layout, and for TensorFlow's."""
    return [*ops, *[prefix + op.lstrip("_") for op in ops for prefix in ("_Mkl", "_MklNative")]]


def with_workspace_outputs(c: InferenceContext, *outputs: _Output) -> list[_Output | Shape]:
    """``outputs``, then whatever workspaces and layout records the op adds. Their sizes are the device's business."""
    return [*outputs, *[UNKNOWN_SHAPE] * (c.output_count - len(outputs))]
