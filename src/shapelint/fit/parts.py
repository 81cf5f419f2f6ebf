"""Which layer, loss, metric or optimizer is at work, by the Python stack. The names of nodes do not tell that."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from functools import lru_cache
from types import FrameType
from typing import Any

from attrs import frozen

from shapelint.fit.batches import declared_shape
from shapelint.fit.call import KERAS_PACKAGES, keras_bases
from shapelint.types import UNKNOWN_SHAPE, Shape

_ENTRIES = frozenset(["__call__", "update_state", "apply_gradients"])
_KINDS = {
    "CompileLoss": None, "CompileMetrics": None, "MetricsList": None,
    "Loss": "loss", "Metric": "metric", "Model": "model", "Layer": "layer",
    "BaseOptimizer": "optimizer", "_BaseOptimizer": "optimizer", "OptimizerV2": "optimizer",
}  # fmt: skip
"""The first of these classes that an object has decides. Some only hold the user's losses and metrics."""
_FRAMEWORK = frozenset([*KERAS_PACKAGES, "tensorflow", "optree", "shapelint", *sys.stdlib_module_names]) - {"__main__"}


@frozen(eq=False)
class Part:
    """One call of a part of the job."""

    kind: str
    name: str
    labels: Shape = UNKNOWN_SHAPE
    predictions: Shape = UNKNOWN_SHAPE
    """``labels`` and ``predictions`` are the shapes that a loss or a metric is given."""
    from_logits: bool | None = None
    """The ``from_logits`` argument of a Keras cross-entropy; ``None`` for any other part."""
    is_built_in: bool = False
    is_categorical: bool = False
    """It is a loss of Keras for which each prediction is one of several classes."""
    is_linear: bool = False
    """It is a layer of Keras that ends in a product with its kernel, and has no activation."""

    def __str__(self) -> str:
        return f"the {self.kind} '{self.name}'"


class PartTracker:
    def __init__(self) -> None:
        self._by_frame: dict[FrameType, Part | None] = {}
        self.operands: dict[Part, tuple[Any, Any]] = {}
        """The labels and the predictions of each call of a loss."""

    def at_work(self, stack: Iterable[FrameType]) -> Part | None:
        """The outermost part on ``stack``, which starts with the innermost frame.

        A model counts only if no other part is running inside it.
        """
        found = None
        for frame in stack:
            if frame.f_code.co_name in _ENTRIES:
                if frame not in self._by_frame:
                    self._by_frame[frame] = self._part(frame.f_locals)
                part = self._by_frame[frame]
                if part and (found is None or part.kind != "model"):
                    found = part
        return found

    def _part(self, variables: dict[str, Any]) -> Part | None:
        owner: Any = variables.get("self")
        if (kind := _kind(owner.__class__)) is None:
            return None
        labels, predictions = variables.get("y_true"), variables.get("y_pred")
        function = getattr(owner, "fn", None) if kind == "loss" else None
        is_built_in = _is_of_keras(function or type(owner))
        activation = getattr(owner, "activation", None) if is_built_in and kind == "layer" else None
        part = Part(
            kind=kind,
            name=getattr(owner, "name", None) or getattr(function, "__name__", type(owner).__name__),
            labels=declared_shape(labels),
            predictions=declared_shape(predictions),
            from_logits=_from_logits(owner) if function and is_built_in else None,
            is_built_in=is_built_in,
            is_categorical=is_built_in and "categorical" in getattr(function, "__name__", ""),
            is_linear=getattr(activation, "__name__", "") == "linear" and hasattr(owner, "kernel_initializer"),
        )
        if kind == "loss":
            self.operands[part] = labels, predictions
        return part


def is_users(frame: FrameType) -> bool:
    """Code that AutoGraph has converted keeps its module, though not its file."""
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _FRAMEWORK


@lru_cache(maxsize=256)
def _kind(owner: Any) -> str | None:
    bases = keras_bases(owner)
    return next((kind for name, kind in _KINDS.items() if name in bases), None)


def _is_of_keras(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).partition(".")[0] in KERAS_PACKAGES


def _from_logits(loss: Any) -> bool | None:
    parameter = inspect.signature(loss.fn).parameters.get("from_logits") if inspect.isfunction(loss.fn) else None
    return None if parameter is None else bool(loss._fn_kwargs.get("from_logits", parameter.default))
