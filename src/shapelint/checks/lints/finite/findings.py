"""From the faults that reach a result or an update to warnings."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Mapping

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.lints.finite.analysis import FloatAnalysis
from shapelint.checks.lints.finite.screening import may_escape
from shapelint.checks.lints.training import GRADIENT_SCOPE
from shapelint.diagnostics import Code, Diagnostic, warning
from shapelint.passes import Execution
from shapelint.refiner import GraphValue, NodeInstance, ResolvedGraph, frame_of
from shapelint.registry import Operator
from shapelint.types import dtypes
from shapelint.types.float_formats import FORMATS
from shapelint.types.float_ranges import Fault, FloatRange

_MAX_SEARCHED = 500
_IN_GRADIENT = "a tf.where around the result does not guard its gradient: guard the argument"


def findings(context: CheckContext, needed: Mapping[ResolvedGraph, Container[str]]) -> Iterator[Finding]:
    """A first pass goes through the ``needed`` nodes. Only if one is at fault does a second follow its value."""
    execution = Execution(context.inference, context.needed)
    trial = FloatAnalysis(execution, needed)
    trial.solved()
    fetched = {name for name, _ in execution.fetched}
    if not any(may_escape(each, fetched) for each in trial.faulty.values()):
        return
    analysis = FloatAnalysis(execution)
    harm: dict[object, list[tuple[Fault, str]]] = {}
    for elements, destination in _destinations(analysis, context):
        for fault in (fault for each in elements.witnesses if each.is_alarming for fault in each.faults):
            harm.setdefault(fault.node, []).append((fault, destination))
    blamed = set()
    for node, instance in analysis.faulty.items():
        if node in harm:
            fault, destination = min(harm[node], key=lambda each: _plainness(each[0]))
            origin = _origin(instance, fault)
            if (cause := origin.node if origin else node) not in blamed:  # a logarithm and its gradient have one cause
                blamed.add(cause)
                yield Finding.at(instance, _diagnostic(instance, fault, origin, destination))


def _destinations(analysis: FloatAnalysis, context: CheckContext) -> Iterator[tuple[FloatRange, str]]:
    """What leaves the graph or goes into a variable, and where to."""
    top, inference = analysis.solved(), context.inference
    for name, index in inference.settings.fetches or inference.unused_tensors(context.needed):
        if inference.has_tensor((name, index)):
            yield analysis.fact(top, (name, index)), f"the output '{name}'"
    for step in analysis.steps(top):
        if _updates_a_variable(step.instance):
            yield from ((each, f"the update '{step.instance.node.name}'") for each in step.inputs[1:])


def _updates_a_variable(instance: NodeInstance) -> bool:
    """It takes a variable first, and gives nothing but perhaps that variable."""
    result = instance.result
    if not result.inputs or result.calls or instance.node.op.role:
        return False
    target = result.inputs[0]
    is_variable = (target.dtype and target.dtype.is_ref) or (target.handle and target.handle.kind == "variable")
    return bool(is_variable) and all(each.dtype and each.dtype.is_ref for each in result.outputs)


def _plainness(fault: Fault) -> tuple[float, str]:
    """Of one node's faults, that with the simplest operands is told."""
    return sum(abs(each) for each in fault.operands if each and math.isfinite(each)), repr(fault[:4])


def _origin(instance: NodeInstance, fault: Fault) -> GraphValue | None:
    """The nearest node upstream with the op at which the bad operand starts."""
    if fault.origin is None:
        return None
    values = frame_of(instance).operands(instance.node)[::-1]
    seen = set(values)
    for value in values:
        if value.node and value.node.op.name == fault.origin.op:
            return value
        if len(values) < _MAX_SEARCHED:
            sources = [each for each in value.sources() if each not in seen]
            values += sources
            seen.update(sources)
    return None


def _diagnostic(instance: NodeInstance, fault: Fault, origin: GraphValue | None, destination: str) -> Diagnostic:
    node, dtype = instance.node, instance.result.outputs[0].dtype or dtypes.FLOAT32
    operands = ", ".join("x" if each is None else _spelt(each) for each in fault.operands)
    step = f"{node.op.name}({operands})" if operands else f"{node.op.name} of no elements"
    message = f"{step} is {_spelt(fault.result)} in {dtype}, and that reaches {destination}"
    if origin and origin.node:
        message += f"; the argument can come from {origin.node.op.name} '{origin.node.name}'"
    form = FORMATS[dtype.base]
    epsilon = f"1e{max(math.ceil(math.log10(form.epsilon)), -12)}"
    cures = [fault.origin.cure if fault.origin else "", fault.cure]
    if GRADIENT_SCOPE.search(node.name) and any(Operator.SELECT in op.traits for op in instance.specialization.ops):
        cures.append(_IN_GRADIENT)
    diagnostic = warning(Code.NOT_FINITE, message)
    for cure in cures:
        diagnostic = diagnostic.with_hint(cure.format(dtype=dtype, epsilon=epsilon, greatest=form.greatest))
    return diagnostic


def _spelt(number: float | None) -> str:
    return "not finite" if number is None else "NaN" if math.isnan(number) else f"{number + 0.0:.5g}"
