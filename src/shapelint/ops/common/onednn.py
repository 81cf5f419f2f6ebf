"""What oneDNN's rewritten ops have in common: their names, and outputs that only their own kernels read."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from shapelint.registry import Output, define
from shapelint.registry.definition import Parts
from shapelint.registry.parameters import Rule
from shapelint.rules import Concern, InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAX_RANK = 5
_Output = TypeVar("_Output", bound=Output)


def onednn_forms(ops: str) -> list[str]:
    """Both forms of each of ``ops``: for oneDNN's own memory layout, and for TensorFlow's."""
    return [prefix + op.lstrip("_") for op in ops.split() for prefix in ("_Mkl", "_MklNative")]


def define_with_onednn(ops: str, shape: Rule, **parts: Unpack[Parts]) -> None:
    """Define ``ops`` and their `onednn_forms` alike. Those have other kernels, so the proof is not theirs."""
    define(ops, shape, **parts)
    parts["proof"] = None
    define(onednn_forms(ops), shape, **parts)


def with_workspace_outputs(c: InferenceContext, *outputs: _Output) -> list[_Output | Shape]:
    """``outputs``, then whatever workspaces and layout records the op adds. Their sizes are the device's business."""
    return [*outputs, *[UNKNOWN_SHAPE] * (c.output_count - len(outputs))]


def prove_onednn_rank(c: InferenceContext, shape: Shape) -> None:
    """For an op whose oneDNN kernel, which is the default on many processors, takes fewer ranks than its other one."""
    is_low = (shape.rank or 0) <= _MAX_RANK
    c.prove(is_low, "oneDNN's kernel takes no rank above {}", _MAX_RANK, concern=Concern.SIZES)
