"""Recognising the usual causes of a fault. Where a remedy can be tried on the node, it is offered only if it works."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from shapelint.checks import Finding
from shapelint.diagnostics import (
    Code,
)
from shapelint.diagnostics.spelling import Spelling
from shapelint.graph import Node
from shapelint.refiner import Frame, Inference, NodeInstance, ResolvedNode
from shapelint.registry import Access, Role, Trait
from shapelint.report.places import input_name, tensor_name
from shapelint.rules.matching import behind, capture, match, op
from shapelint.tracing.origins import DimRef
from shapelint.tracing.probe import InputPath, Probe, TypePath
from shapelint.types import Shape, TensorType, dtypes

_TRANSPOSING_ATTRS = (("transpose_a", "adj_x", "adjoint_a"), ("transpose_b", "adj_y", "adjoint_b"))
"""For each operand of a product, the attrs that transpose it."""
_MAX_SUGGESTIONS = 500
"""Comparing spellings is slow, and this many faults are unlikely to be typos."""


class Conflict(NamedTuple):
    """The input sizes for which a node fails."""

    node: ResolvedNode
    probe: Probe
    origins: dict[InputPath, DimRef | None]
    frame: Frame

    def is_solved_by(self, port: int, tensor: TensorType) -> bool:
        return not self.probe.with_input(port, tensor).diagnostics

    def is_solved_by_order(self, port: int, axes: Sequence[int]) -> bool:
        """Whether permuting one input's axes makes the conflicting sizes agree, and fixes the node."""
        inputs = self.probe.inputs
        moved = TensorType(inputs[port].dtype, Shape.of([inputs[port].shape[axis] for axis in axes]))
        here = [each.path.read(moved) for each in self.origins if each.port == port and each.path.kind == "dim"]
        there = [each.read(inputs) for each in self.origins if each.port != port]
        return any(size in there for size in here) and self.is_solved_by(port, moved)


class Hints:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._spellings: dict[object, Spelling] = {}
        self._suggestions = 0

    def of(self, finding: Finding, conflict: Conflict | None) -> Iterator[str]:
        diagnostic, instance = finding.diagnostic, finding.instance
        if conflict and (cause := next(filter(None, (recognise(conflict) for recognise in _CAUSES)), None)):
            yield cause
        if (
            instance
            and diagnostic.code is Code.DTYPE_MISMATCH
            and (cause := _wrong_dtype(instance, diagnostic.subject))
        ):
            yield cause
        if diagnostic.hints:
            yield from diagnostic.hints
        elif diagnostic.subject and (suggestion := self._suggestion(finding)):
            yield suggestion

    def _suggestion(self, finding: Finding) -> str | None:
        code, word, program = finding.diagnostic.code, finding.diagnostic.subject, self._inference.program
        if code is Code.UNKNOWN_OP:
            return _ask(self._nearest(code, word, lambda: [*program.registry.names(), *program.functions]))
        if code is Code.MISSING_FUNCTION:
            return _ask(self._nearest(code, word, lambda: program.functions))
        if code in (Code.MISSING_INPUT, Code.INVALID_COLOCATION):
            advice = f"if '{word}' was removed or renamed, use the node that took its place"
            return _ask(self._nearest_node(finding)) or advice
        if code is Code.SIGNATURE_MISMATCH and " " not in word:  # the subject is a node, and not an entry
            return _ask(self._nearest_node(finding))
        if isinstance(node := finding.node, Node) and (op_def := program.registry.lookup(node.op)):
            declared, stated = {attr.name for attr in op_def.attrs}, node.attrs.keys()
            if code is Code.UNKNOWN_ATTR:
                return _ask(Spelling(declared - stated).nearest(word))
            if code is Code.MISSING_ATTR and (slip := Spelling(stated - declared).nearest(word)):
                return f"the node has an attr '{slip}': {_ask(word)}"
        return None

    def _nearest_node(self, finding: Finding) -> str | None:
        def names() -> Iterable[str]:
            body = self._inference.program.functions.get(finding.function or "")
            named = (*body.nodes, *body.signature.input_arg) if body else self._inference.program.source.nodes
            return [each.name for each in named]

        meant = self._nearest((Node, finding.function), finding.diagnostic.subject, names)
        return None if isinstance(finding.node, Node) and meant == finding.node.name else meant

    def _nearest(self, kind: object, word: str, names: Callable[[], Iterable[str]]) -> str | None:
        self._suggestions += 1
        if self._suggestions > _MAX_SUGGESTIONS:
            return None
        if kind not in self._spellings:
            self._spellings[kind] = Spelling(names())
        return self._spellings[kind].nearest(word)


def _ask(meant: str | None) -> str | None:
    return meant and f"did you mean '{meant}'?"


def _earlier_iteration(conflict: Conflict) -> str | None:
    """A hint for a size that comes from an earlier iteration of the loop body that has the fault."""
    caller, loop = conflict.frame.caller, conflict.frame.call
    if caller and loop and Trait.LOOP in loop.op.traits:
        for origin in filter(None, conflict.origins.values()):
            if origin.frame != conflict.frame and origin.frame.call is loop:
                return (
                    f"the {origin.size} comes from an earlier iteration: the body of '{loop.name}' "
                    "gives a loop variable back in another shape than it got it in"
                )
    return None


def _fixed_batch(conflict: Conflict) -> str | None:
    """A hint for a batch size that conflicts with a number hard-coded in the graph."""
    inputs = conflict.probe.inputs
    for port, tensor in enumerate(inputs[:2]):
        if port and tensor.shape.rank == 1 and tensor.value and isinstance(first := tensor.value[0], int) and first > 0:
            data = inputs[0].shape
            if data.rank and data[0] != first and conflict.is_solved_by(port, _starting_with(tensor, data[0])):
                return (
                    f"input '{input_name(conflict.node, port)}' hard-codes a batch of {first}, and the batch is "
                    f"{data[0]}: take it from the input's shape, or use -1 in a reshape"
                )
    origins = [origin for each, origin in conflict.origins.items() if origin and each.path == TypePath("dim", 0)]
    if len(origins) == 2:
        for batch, fixed in (origins, origins[::-1]):
            if _is_input_batch(batch) and fixed.node and Trait.CONSTANT in fixed.node.traits and not fixed.path.at:
                return f"'{fixed.node.name}' hard-codes a batch of {fixed.size}: take it from the input's shape"
    return None


def _starting_with(tensor: TensorType, first: object) -> TensorType:
    return tensor._replace(value=(first, *(tensor.value or ())[1:]))


def _is_input_batch(ref: DimRef) -> bool:
    return ref.path == TypePath("dim", 0) and ref.node is not None and Trait.INPUT in ref.node.op.traits


def _transposed(conflict: Conflict) -> str | None:
    attrs = conflict.node.op.attrs
    for port, tensor in reversed(list(enumerate(conflict.probe.inputs[:2]))):
        rank = tensor.shape.rank or 0
        attr = next((name for name in _TRANSPOSING_ATTRS[port] if name in attrs), None)
        if (rank == 2 or (attr and rank > 2)) and conflict.is_solved_by_order(
            port, [*range(rank - 2), rank - 1, rank - 2]
        ):
            remedy = f": set {attr} to {not attrs[attr]}, or transpose it" if attr else ""
            return f"input '{input_name(conflict.node, port)}' would fit if it were transposed{remedy}"
    return None


def _other_layout(conflict: Conflict) -> str | None:
    stated = conflict.node.op.attrs.get("data_format")
    for port, tensor in enumerate(conflict.probe.inputs[: 1 if stated else 2]):
        if (rank := tensor.shape.rank) not in (4, 5):
            continue
        first, last = ("NCHW", "NHWC") if rank == 4 else ("NCDHW", "NDHWC")
        for has, wanted, axes in (
            (first, last, [0, *range(2, rank), 1]),
            (last, first, [0, rank - 1, *range(1, rank - 1)]),
        ):
            if stated != has and conflict.is_solved_by_order(port, axes):
                remedy = f"transpose it by {axes}" + (f", or set data_format to {has}" if stated else "")
                name = input_name(conflict.node, port)
                return f"input '{name}' looks like {has}, and would fit as {wanted}: {remedy}"
    return None


_CAUSES = (_earlier_iteration, _fixed_batch, _transposed, _other_layout)


def _wrong_dtype(instance: NodeInstance, name: str) -> str | None:
    node = instance.node
    port = next((port for port in range(len(node.sources)) if input_name(node, port) == name), None)
    if port is None or node.op.inputs is None or node.op.op_def is None:
        return None
    wanted, given = node.op.inputs.dtypes[port], instance.result.inputs[port].dtype
    if wanted is None or given is None:
        return None
    if wanted.is_ref or wanted is dtypes.RESOURCE:
        if (constant := _constant_behind(instance, port)) is None:
            return None
        if Access.READ in node.traits:
            remedy = "use the constant in place of the read (Identity for ReadVariableOp, GatherV2 for ResourceGather)"
        else:
            remedy = "export the model in inference mode, or remove the nodes that update it, before freezing"
        return f"'{constant}' looks like a variable that was frozen into a constant: {remedy}"
    if {wanted.kind, given.kind} & {"handle", "string"}:
        return None
    arg = next(arg for arg in node.op.op_def.inputs if arg.name == name.partition("[")[0])
    reason = f"attr '{arg.type_attr}' is {wanted}: " if arg.type_attr else ""
    return f"{reason}cast '{tensor_name(instance.specialization.graph, node.sources[port])}' to {wanted}"


def _constant_behind(instance: NodeInstance, port: int) -> str | None:
    """The constant that reaches an input unchanged, if one does."""
    value = Frame(instance.specialization).value(instance.node.sources[port])
    found = match(value, behind([Role.ENTER, Role.SWITCH], capture("constant", op(Trait.CONSTANT))))
    return found["constant"].port[0] if found else None
