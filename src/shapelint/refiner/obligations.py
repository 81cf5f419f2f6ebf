"""What is left to prove of a node once its shape rule has run: all that its op's proof does not vouch for.

A shape rule checks what it can see, and passes over what is unknown. In a proof nothing may be passed over.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapelint.registry import ALL, AttrDef, Definition, Proof, Results, Unprovable
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext
from shapelint.rules.arguments import Derived, apply_to_results
from shapelint.rules.binding import Ports
from shapelint.types import UNKNOWN, TensorType, dtypes


def state_obligations(definition: Definition, c: InferenceContext, results: Results, derived: Derived) -> None:
    proof = definition.proof
    if proof is None:
        c.cannot_prove("what {} checks of its data is not modelled", c.op.name, concern=Concern.NOT_MODELLED)
    elif isinstance(proof, Unprovable):
        c.cannot_prove("{}", proof.reason)
    else:
        _hold_attrs(proof, c)
        if proof.check:
            apply_to_results(proof.check, c, results, derived)
        _hold_inputs(proof, c)
        _hold_results(proof, c, results)


def _hold_attrs(proof: Proof, c: InferenceContext) -> None:
    assert c.op.template is not None
    for name, declared in c.op.template.declared.items():
        value = c.op.attrs[name]
        if name not in c.op.template.lengths and not _is_covered(declared, value, proof.covers.get(name)):
            message = "{} is not proved to run with {!r} in attr '{}'"
            c.cannot_prove(message, c.op.name, c.attr(name), name, concern=Concern.ATTR)
    if c.op.extra("_kernel", "string"):
        c.cannot_prove("attr '_kernel' asks for another kernel than the usual one", concern=Concern.ATTR)


def _is_covered(declared: AttrDef, value: Any, coverage: Coverage | None) -> bool:
    if coverage is None:
        return bool(value == declared.default)
    values = value if declared.type == "list(type)" else (value,)
    return all(coverage(each) if callable(coverage) else each in coverage for each in values)


def _hold_inputs(proof: Proof, c: InferenceContext) -> None:
    """A rule's own question about a shape stands whatever the proof says, since the rule had a check to make."""
    assert c.op.inputs is not None
    lacking = [question for question in c.unanswered if question[0] is Concern.UNKNOWN_SHAPE]
    for port in _ports_apart_from(proof.any_shape, c.op.inputs):
        if not _has_known_shape(c.arguments[port]):
            lacking.append((Concern.UNKNOWN_SHAPE, port))
    for port in _ports_apart_from(proof.data, c.op.inputs):
        if not _has_known_content(c.arguments[port]) or (Concern.UNKNOWN_CONTENT, port) in c.unanswered:
            lacking.append((Concern.UNKNOWN_CONTENT, port))
    if lacking:
        concern, port = lacking[0]
        what = "shape" if concern is Concern.UNKNOWN_SHAPE else "content"
        c.cannot_prove("the {} of input '{}' is not known", what, c.label(port), concern=concern)


def _hold_results(proof: Proof, c: InferenceContext, results: Results) -> None:
    """A rule that could not work out a shape has likely left out a check on the way."""
    assert c.op.outputs is not None
    if not all(_has_known_shape(results[port]) for port in _ports_apart_from(proof.any_shape, c.op.outputs)):
        c.cannot_prove("the shape of its result does not follow from its inputs", concern=Concern.UNKNOWN_SHAPE)


def _ports_apart_from(names: frozenset[str], ports: Ports) -> Iterator[int]:
    if ALL not in names:
        for name, span in ports.spans.items():
            if name not in names:
                yield from range(*span)


def _has_known_shape(tensor: TensorType) -> bool:
    return tensor.shape.rank is not None and UNKNOWN not in tensor.shape


def _has_known_content(tensor: TensorType) -> bool:
    """The content of a resource or a variant is known if the shapes of all that it holds are."""
    if tensor.dtype in (dtypes.RESOURCE, dtypes.VARIANT):
        return tensor.handle is not None and all(map(_has_known_shape, tensor.handle.parts))
    return tensor.shape.size == 0 or (tensor.value is not None and UNKNOWN not in tensor.value)
