"""Having Keras trace a step of training or of validation, as ``fit`` would."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.ops.resource_variable_ops import default_variable_creator_v2
from tensorflow.python.util import nest

from shapelint.fit.batches import Batches, leaves, static_sizes
from shapelint.fit.dialects import Dialect
from shapelint.fit.parts import Part, PartTracker, is_users
from shapelint.fit.refusals import TraceFailure
from shapelint.formats.live.assembler import Assembler
from shapelint.graph import Model
from shapelint.types import Shape

_GRADIENTS = "gradient_tape/"


class LossCall(NamedTuple):
    part: Part
    labels: str
    predictions: str
    """``labels`` and ``predictions`` are names of the step's outputs."""
    last_layer: Part | None


class TracedStep(NamedTuple):
    model: Model
    """The forward pass, the losses and the metrics; in training, the gradients and the update too."""
    parts: Mapping[str, Part]
    """What made each top-level node."""
    losses: Sequence[LossCall]

    def is_backward(self, node: str) -> bool:
        return node.startswith(_GRADIENTS) or (node in self.parts and self.parts[node].kind == "optimizer")

    def describe(self, node: str) -> str | None:
        """What a node belongs to, in the user's terms. The node of a gradient is in the scope of its forward node."""
        if not node.startswith(_GRADIENTS):
            return str(self.parts[node]) if node in self.parts else None
        scope = node.removeprefix(_GRADIENTS)
        while scope := scope.rpartition("/")[0]:
            if part := next((part for name, part in self.parts.items() if name.startswith(f"{scope}/")), None):
                return f"the gradient of {part}"
        return "the gradients"


def trace_step(dialect: Dialect, batches: Batches, shapes: Sequence[Shape]) -> TracedStep:
    """The step for batches whose components have ``shapes``. It raises `TraceFailure` where ``fit`` would raise."""
    specs = {
        each.name: tf.TensorSpec(static_sizes(shape), each.spec.dtype) if each.is_dense else each.spec
        for each, shape in zip(batches.components, shapes)
    }
    tracer = _StepTracer(dialect, batches)
    step = tf.function(
        tracer.step, autograph=dialect.converts_control_flow, jit_compile=bool(dialect.model.jit_compile) or None
    )
    try:
        dialect.prepare(tracer.packed(specs))
        function = step.get_concrete_function(specs)
    except Exception as error:
        raise TraceFailure(error) from None
    assembler = Assembler()
    assembler.add_signature("validation" if batches.data.is_validation else "train", function.graph)
    return TracedStep(assembler.model(), tracer.makers, tracer.losses)


class _StepTracer:
    def __init__(self, dialect: Dialect, batches: Batches) -> None:
        self._model = dialect.model
        self._batches = batches
        self.makers: dict[str, Part] = {}
        self.losses: list[LossCall] = []

    def packed(self, inputs: Mapping[str, Any]) -> Any:
        """A batch in the structure that Keras gives to a step."""
        by_path = {each.path: inputs[each.name] for each in self._batches.components}
        structure = self._batches.structure
        return nest.pack_sequence_as(structure, [by_path.get(path) for path, _ in leaves(structure)])

    def step(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        model, parts, graph = self._model, PartTracker(), tf.compat.v1.get_default_graph()
        method = model.test_step if self._batches.data.is_validation else model.train_step
        strategy = model.distribute_strategy
        with self._noting_makers(graph, parts), tf.variable_creator_scope(_create_variable):
            logs = strategy.run(method, args=(self.packed(inputs),))
        return {"logs": strategy.experimental_local_results(logs)[0], **self._loss_operands(graph, parts)}

    vars(step)["autograph_info__"] = None  # AutoGraph is for the user's code

    @contextmanager
    def _noting_makers(self, graph: Any, parts: PartTracker) -> Iterator[None]:
        create = graph._create_op_internal
        self.makers = {}

        def create_and_note(*args: Any, **kwargs: Any) -> Any:
            operation = create(*args, **kwargs)
            if part := parts.at_work(_stack_within_step()):
                self.makers[operation.name] = part
            return operation

        graph._create_op_internal = create_and_note
        try:
            yield
        finally:
            del graph._create_op_internal

    def _loss_operands(self, graph: Any, parts: PartTracker) -> dict[str, Any]:
        """Each loss's labels and predictions, to be returned as outputs.

        A Keras cross-entropy bypasses the last activation, which would otherwise be pruned.
        """
        outputs: dict[str, Any] = {}
        self.losses = []
        for part, (labels, predictions) in parts.operands.items():
            if all(tf.is_symbolic_tensor(each) and each.graph is graph for each in (labels, predictions)):
                names = [f"loss_{len(self.losses)}/{operand}" for operand in ("labels", "predictions")]
                outputs.update(zip(names, (labels, predictions)))
                self.losses.append(LossCall(part, names[0], names[1], self.makers.get(predictions.op.name)))
        return outputs


def _stack_within_step() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame and frame.f_code is not _StepTracer.step.__code__:
        yield frame
        frame = frame.f_back


def _create_variable(create: Callable[..., Any], **options: Any) -> Any:
    """Create a variable.

    TensorFlow traces a function twice if it creates variables, to check that it does so only once.

    Keras's own variables, such as an optimizer's slots, need no such check. Creating them outside the function halves
    the time.
    """
    is_lifted = not tf.is_symbolic_tensor(options["initial_value"]) and not any(map(is_users, _stack_within_step()))
    if not is_lifted or tf.distribute.has_strategy():
        return create(**options)
    with tf.init_scope():
        return default_variable_creator_v2(**options)
