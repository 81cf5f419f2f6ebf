"""Confirming what a shape function can only suspect, from where the sizes of its node come from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.inferred import is_failure
from shapelint.diagnostics import Code
from shapelint.refiner import GraphValue, Inference, NodeInstance, frame_of
from shapelint.registry import Operator, Trait
from shapelint.rules.matching import behind, match, op
from shapelint.tracing.origins import DimRef, Tracer
from shapelint.tracing.probe import TypePath
from shapelint.tracing.values import upstream
from shapelint.types import Shape


def confirmed(context: CheckContext, findings: Iterable[Finding]) -> Iterator[Finding]:
    """``findings``, less the warnings about what is likely meant."""
    findings = list(findings)
    suspicions = _Suspicions(context.inference)
    kept = [found for found in findings if suspicions.holds(found)]
    overflows = [found for found in kept if found.diagnostic.code is Code.SIZE_OVERFLOW]
    causes = {id(found): suspicions.cause_among(overflows, found) for found in kept if overflows and is_failure(found)}
    explaining = set(map(id, causes.values()))
    for found in kept:
        if (cause := causes.get(id(found))) and cause.instance:
            hint = f"at '{cause.instance.node.name}', {cause.diagnostic.message}: {cause.diagnostic.hints[0]}"
            yield found._replace(diagnostic=found.diagnostic.with_hint(hint))
        elif id(found) not in explaining:
            yield found


class _Suspicions:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._tracer = Tracer(inference)

    def holds(self, finding: Finding) -> bool:
        tests: dict[Code, Callable[[NodeInstance], bool]] = {
            Code.SINGLE_CLASS: self._has_one_unit,
            Code.ACCIDENTAL_BROADCAST: self._column_was_not_made_for_it,
            Code.BATCH_RESHAPED: self._reshapes_the_batch,
            Code.SIZE_OVERFLOW: self._computes_a_size,
        }
        test = tests.get(finding.diagnostic.code)
        return test is None or finding.instance is None or test(finding.instance)

    def cause_among(self, overflows: list[Finding], failure: Finding) -> Finding | None:
        """The overflow whose wrong number a failing node is given."""
        if failure.instance is None:
            return None
        nodes = {value.node for value in self._arithmetic_behind(failure.instance)}
        return next((each for each in overflows if each.instance and each.instance.node in nodes), None)

    def _has_one_unit(self, instance: NodeInstance) -> bool:
        """The single class is a layer's width or a label's. A sequence of one step, in attention, is not."""
        shape = instance.result.inputs[0].shape
        axis = instance.result.inputs[1].value if Operator.POSITION_OF_EXTREME in instance.node.traits else None
        origin = self._origin(instance, 0, (axis[0] if axis else -1) % (shape.rank or 1))
        return origin is not None and self._is_declared_width(origin)

    def _column_was_not_made_for_it(self, instance: NodeInstance) -> bool:
        """The column is a layer's output or a label, and the vector has an element for each example."""
        column = 0 if instance.result.inputs[0].shape.rank == 2 else 1
        if self._is_positions(frame_of(instance).value(instance.node.sources[1 - column])):
            return False
        one, length = self._origin(instance, column, 1), self._origin(instance, 1 - column, 0)
        if one is None or length is None or not self._is_declared_width(one):
            return False
        shape = instance.result.inputs[column].shape
        is_literal = not _is_data(one) and _holder(one) == shape
        return not is_literal and (length.size == shape[0] or self._is_batch(length))

    @staticmethod
    def _is_positions(vector: GraphValue) -> bool:
        """A column is held against a range to make a mask, as in ``tf.range(n) < lengths``."""
        return match(vector, behind([Operator.CAST], op(Operator.RANGE))) is not None

    def _reshapes_the_batch(self, instance: NodeInstance) -> bool:
        origin = self._origin(instance, 0, 0)
        return origin is not None and self._is_batch(origin)

    def _computes_a_size(self, instance: NodeInstance) -> bool:
        """Hashes and random generators wrap around on purpose."""
        return any(Trait.MEASURE in value.traits for value in self._arithmetic_behind(instance))

    def _arithmetic_behind(self, instance: NodeInstance) -> Iterator[GraphValue]:
        operands = frame_of(instance).operands(instance.node)
        return upstream(operands, lambda value: value.type.value is not None and Trait.MEASURE not in value.traits)

    def _origin(self, instance: NodeInstance, port: int, axis: int) -> DimRef | None:
        frame = frame_of(instance)
        return self._tracer.origin(DimRef(frame, instance.node.sources[port], TypePath("dim", axis)))

    def _is_declared_width(self, origin: DimRef) -> bool:
        """Whether a size is the last of a weight's or of the data's, as opposed to an axis that a node added."""
        if origin.node is None or origin.path.kind != "dim" or origin.path.at != len(_holder(origin)) - 1:
            return False
        if _is_data(origin):
            return not any(feed.shape.rank for feed in self._inference.feeds if feed.node == origin.node.name)
        dtype = origin.frame.tensor(origin.port).dtype
        return not origin.node.sources and not (dtype and dtype.is_integer)

    def _is_batch(self, origin: DimRef) -> bool:
        is_leading = origin.path.kind == "dim" and origin.path.at == 0
        is_batched = origin.node is not None and Trait.BATCHING in origin.node.traits
        return is_batched or (is_leading and (_is_data(origin) or self._tracer.is_fed(origin)))


def _is_data(origin: DimRef) -> bool:
    node = origin.node
    return node is not None and (Trait.INPUT in node.op.traits or Trait.DATA_SOURCE in node.traits)


def _holder(origin: DimRef) -> Shape:
    """The shape that has the dim at ``origin``: the tensor's own, or that of what it holds."""
    tensor = origin.frame.tensor(origin.port)
    if tensor.handle and origin.path.part is not None:
        return tensor.handle.parts[origin.path.part].shape
    return tensor.shape
