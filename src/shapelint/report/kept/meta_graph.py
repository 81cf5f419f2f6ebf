"""The parts of a MetaGraph's inventory, in the plain form that ``docs/diff.md`` describes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from shapelint.checks import CheckContext
from shapelint.compatibility.inventory import ABOUT_THIS_MACHINE, is_about_files
from shapelint.contracts import GRAPH, Derivation
from shapelint.diagnostics import Code, Diagnostic, Severity
from shapelint.diagnostics.plain import plain_type
from shapelint.graph import Model, split_tensor_name
from shapelint.graph.objects import object_graph
from shapelint.graph.signatures import loading_nodes
from shapelint.refiner import Reach
from shapelint.registry import Trait
from shapelint.report.kept.computation import Digester, Library, digest_for_python
from shapelint.report.kept.files import survey_files
from shapelint.report.kept.precautions import precautions
from shapelint.report.kept.sizes import broadcast_axes, declared_shapes, needs_of
from shapelint.report.report import Report, context_of, findings_of, proof_of
from shapelint.types import UNKNOWN, TensorType
from shapelint.types.shape import numbers_only

_UNSAVED = "unsaved"
_PREDICT = "tensorflow/serving/predict"


class Mentioned(NamedTuple):
    """The tensors that clients of an earlier version use. Without signatures, each only has to still exist."""

    fed: Collection[str] = ()
    fetched: Collection[str] = ()


def format_of(model: Model) -> str:
    """A live object is read as a MetaGraph, and may yet be saved in any format."""
    return _UNSAVED if model.format == "meta_graph" and model.path is None else model.format


def plain_meta_graph(report: Report, mentioned: Mentioned) -> dict[str, Any]:
    context = context_of(report)
    model, files = context.model, survey_files(context, report.diagnostics)
    failures = {
        each.diagnostic.message
        for each in findings_of(report)
        if each.diagnostic.severity is Severity.ERROR and each.diagnostic.code not in ABOUT_THIS_MACHINE
    }
    declared, library = declared_shapes(context), Library(model)
    contracts, costs, errors = {}, {}, {}
    for key, contract in report.contracts.items():
        proof = proof_of(report, key)
        contracts[key] = plain = _plain_contract(context, proof, library)
        for label, port in proof.entry.inputs.items():
            if port in declared:
                plain["inputs"][label]["declared"] = plain_type(declared[port])
        if key == GRAPH:
            _add_what_a_graph_allows(plain, context, proof, mentioned)
        costs[key] = report.cost(key).exact_amounts()
        errors[key] = [each.reason for each in contract.unproved if each.reason in failures]
    loading = context.inference.needed_by(loading_nodes(model).values(), ()) if model.format == "saved_model" else set()
    findings = [each for each in report.diagnostics if each.severity is not Severity.NOTE]
    unchecked = ["the nodes that the setting 'output' leaves out"] if context.options.outputs else []
    return {
        "tags": sorted(model.tags) if model.format == "saved_model" else [],
        "contracts": contracts,
        "costs": costs,
        "errors": errors,
        "oldest_release": report.oldest_release,
        "files": files.states,
        "findings": [_plain_finding(each, loading, files.names) for each in findings],
        "unchecked": [*report.unchecked, *unchecked],
        "callables": _callables(model),
        "callables_computation": digest_for_python(model),
    }


def _plain_contract(context: CheckContext, proof: Derivation, library: Library) -> dict[str, Any]:
    plain = proof.contract.to_dict()
    plain |= {"options": {}, "broadcasts": broadcast_axes(context, proof), "method": _method(context.model, proof)}
    plain["precautions"] = precautions(context, proof)
    if plain["unproved"] or any(map(_is_open, proof.contract.outputs.values())):
        computation = Digester(library, proof.entry)
        plain["computation"] = computation.whole()
        _describe_unproved(plain["unproved"], proof, computation)
    return plain


def _is_open(tensor: TensorType) -> bool:
    return tensor.dtype is None or tensor.shape.rank is None or UNKNOWN in tensor.shape


def _describe_unproved(unproved: list[dict[str, Any]], proof: Derivation, computation: Digester) -> None:
    """Add the keys by which unproved nodes are compared. Their reasons cannot be used, since wording may change."""
    instances = defaultdict(list)
    for instance in proof.inference.instances:
        if instance.reach is not Reach.NEVER:
            instances[instance.node.name, instance.function_name].append(instance)
    for each in unproved:
        reached = instances[each["node"], each["function"]]
        each["op"] = reached[0].node.op.name if reached else None
        each["needs"] = needs_of(reached)
        each["computation"] = computation.up_to(reached) if reached else computation.whole()


def _method(model: Model, proof: Derivation) -> str:
    if proof.entry.key not in model.meta.signature_def:
        return ""
    named: str = model.meta.signature_def[proof.entry.key].method_name
    return named or (_PREDICT if format_of(model) == _UNSAVED else "")


def _add_what_a_graph_allows(
    plain: dict[str, Any], context: CheckContext, proof: Derivation, mentioned: Mentioned
) -> None:
    inference = proof.inference
    for name, node in inference.graph.nodes.items():
        label = f"{name}:0"
        is_used = name in proof.nodes or label in mentioned.fed
        if (
            Trait.INPUT in node.op.traits
            and is_used
            and label not in plain["inputs"]
            and inference.has_tensor((name, 0))
        ):
            dtype, shape = inference.main.tensor((name, 0))[:2]
            plain["options"][label] = {**plain_type(TensorType(dtype, numbers_only(shape))), "optional": True}
    for name in mentioned.fetched:
        port = split_tensor_name(name)
        if name in plain["outputs"] or not context.inference.has_tensor(port):
            continue
        if port[0] in proof.nodes:
            dtype, shape = inference.main.tensor(port)[:2]
        else:  # only the general view has it, under other names than the contract's
            dtype, general = context.inference.main.tensor(port)[:2]
            shape = numbers_only(general)
        plain["outputs"][name] = plain_type(TensorType(dtype, shape))


def _plain_finding(diagnostic: Diagnostic, loading: Collection[str], files: Collection[str]) -> dict[str, Any]:
    """``loading`` has the top-level nodes that a loader runs."""
    severity, code = diagnostic.severity, diagnostic.code
    plain: dict[str, Any] = {
        "severity": severity.value,
        "code": code.value,
        "message": diagnostic.message,
        "node": diagnostic.node,
    }
    outermost = diagnostic.call_path[0] if diagnostic.call_path else diagnostic
    is_run_by_loader = outermost.function is None and outermost.node in loading and code not in ABOUT_THIS_MACHINE
    if is_about_files(severity, code) or (severity is Severity.ERROR and is_run_by_loader):
        plain["stops_loading"] = True
    if code is Code.MISSING_FILE and diagnostic.subject in files:
        plain["in_files"] = True
    return plain


def _callables(model: Model) -> list[str]:
    """The traced functions that are attributes of the saved object itself. A damaged object graph has a finding."""
    objects = object_graph(model)
    functions = {
        index
        for index, each in enumerate(objects.nodes)
        if each.function.concrete_functions or each.HasField("bare_concrete_function")
    }
    children = objects.nodes[0].children if objects.nodes else ()
    return sorted(child.local_name for child in children if child.node_id in functions)
