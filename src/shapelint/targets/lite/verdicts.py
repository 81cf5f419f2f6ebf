"""Checking each node against the recorded table: what is refused and how surely, and what is not known to run."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.checks.locating import group_duplicates
from shapelint.diagnostics import Code, Diagnostic, warning
from shapelint.registry import Trait, catalogue
from shapelint.targets.lite import messages, table
from shapelint.targets.lite.facets import Facets, facets_of
from shapelint.targets.lite.preconditions import unmet_precondition
from shapelint.targets.lite.program import Conversion, ConvertedNode
from shapelint.targets.lite.table import Fate, FateRule, OpRecord

_NOT_JUDGED = ("XlaCallModule", "_Retval")
"""A JAX module is converted from its StableHLO, and the converter does not treat ``_Retval`` as an op."""


def refusals(conversion: Conversion) -> Iterator[Finding]:
    judged = ((node, _refusal(node)) for node in conversion.nodes)
    return group_duplicates(Finding.at(node.instance, diagnostic) for node, diagnostic in judged if diagnostic)


def doubts(conversion: Conversion) -> Iterator[Finding]:
    """The unproved nodes. A node is proved only if the interpreter ran probes with each of its facets."""
    for node in conversion.nodes:
        if reason := _doubt(node):
            yield Finding.at(node.instance, warning(Code.NOT_CONVERTIBLE, reason))
    for node in conversion.spare:
        if diagnostic := _refusal(node):
            yield Finding.at(node.instance, diagnostic)
    for instance in conversion.unseen:
        yield Finding.at(instance, warning(Code.NOT_CONVERTIBLE, "what it calls was not held against TensorFlow Lite"))


def _refusal(node: ConvertedNode) -> Diagnostic | None:
    op = node.op
    if op.role or op.name in _NOT_JUDGED:
        return None
    if op.name not in catalogue.lines():
        return messages.custom_op(node)
    if (record := table.lookup(op.name)) is None:
        return messages.unrecorded_op(node)
    facets = facets_of(node)
    if (rule := _refusing_rule(record, facets)) is None:
        return None
    diagnostic = messages.refusal(node, facets, record, rule)
    return diagnostic if _is_certain(node, facets, record, rule) else messages.as_likely(diagnostic)


def _refusing_rule(record: OpRecord, facets: Facets) -> FateRule | None:
    return next((rule for rule in record.rules if rule.fate.is_refusal and rule.applies_to(facets)), None)


def _is_certain(node: ConvertedNode, facets: Facets, record: OpRecord, rule: FateRule) -> bool:
    if not rule.is_consistent or node.may_be_replaced:
        return False
    if not rule.conditions:
        return True
    if table.outside(record.tried, facets) or _may_do_nothing(node):
        return False
    return _refusing_rule(record, facets_of(node.at_best())) is not None


def _may_do_nothing(node: ConvertedNode) -> bool:
    """Whether the node may be a no-op, such as adding 0. The converter drops many of those."""
    computed = [each.type for each in node.operands if not each.is_constant]
    if len(computed) != 1 or len(node.outputs) != 1 or computed[0][:2] != node.outputs[0][:2]:
        return False
    constants = [each.type.value for each in node.operands if each.is_constant]
    if Trait.ELEMENTWISE in node.op.traits:
        return node.op.name == "Cast" or any(value is None or set(value) in ({0}, {1}) for value in constants)
    return bool(constants) or Trait.COPY in node.op.traits


def _doubt(node: ConvertedNode) -> str | None:
    name, record = node.op.name, table.lookup(node.op.name)
    if record is None:
        return f"TensorFlow Lite is not known to run '{name}'"
    facets = facets_of(node)
    if unseen := table.outside(record.ran, facets):
        return f"TensorFlow Lite is not known to run '{name}' {messages.circumstances(unseen)}"
    for rule in record.rules:
        if rule.fate is Fate.STOPS and rule.applies_to(facets):
            met = {facet: facets[facet] for facet in rule.conditions}
            return f"TensorFlow Lite's interpreter was seen to fail on '{name}' {messages.circumstances(met)}".rstrip()
    if needed := unmet_precondition(node):
        return f"TensorFlow Lite is known to run '{name}' only with {needed}"
    return None
