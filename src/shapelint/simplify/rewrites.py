"""The rewrites of one body. Each is right for every way in which that body is called.

A rewrite cuts edges, and an edge may be all that makes an effect upstream happen, or happen first. So a rewritten node
waits for the nearest effects that it no longer depends on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shapelint import Body, Edge, Severity, Shape, ShapeRefiner, TensorType, UsageError, eq
from shapelint.definitions import Calls, Operator, Role, Trait
from shapelint.simplify import nodes
from shapelint.simplify.nodes import IDENTITY, RECORD, constant_of

FOLDED = "tensors folded"
BYPASSED = "idle nodes bypassed"
BRANCHES = "branches decided"
WAITS = "idle control edges cut"

_SAME_IF_SAME_SHAPE = (Trait.RESHAPE, Operator.BROADCAST, Operator.TILE, Operator.SLICE)
_MARKS = ("_gradient_op_type", "_tpu_replicate", "_xla_outside_compilation", "_XlaMustCompile")
"""A node with one of these attrs is there for more than its result."""
_MAX_WAITS = 4
"""A node with more effects upstream stands for them all, or a long chain would need a control edge for each pair."""


class Rewrite(NamedTuple):
    kind: str
    apply: Callable[[], bool]
    """Makes it, and says whether that changed anything."""


class Planner:
    def __init__(self, body: Body, kept: set[str]) -> None:
        """``kept`` has the nodes that clients name."""
        self._body = body
        self._is_top_level = isinstance(body, ShapeRefiner)
        self._fetched = kept
        self._kept = kept | body.roots
        self._calls = body.specializations()
        self._roles = {trait for name in body for trait in body.traits(name) if isinstance(trait, Role)}
        self._edges: dict[str, list[Edge]] = {name: [] for name in body}
        """The edges into each node."""
        self._effects: dict[str, frozenset[str]] = {}
        """For each node, what to wait for so that its effects and those of its ancestors have happened."""
        self._inert: set[str] = set()
        """The nodes that it is pointless to wait for."""
        self._records: dict[str, tuple[Shape, ...]] = {}
        """The shapes that some nodes record, since thousands of copies may read one node."""

    def rewrites(self) -> Iterator[Rewrite]:
        body = self._body
        for name in body.topological_order() if self._calls else ():
            self._edges[name] = [edge for edge in body.edges(name) if edge.dst == name]
            self._note(name)
            if idle := {edge.src for edge in self._edges[name] if edge.dst_input < 0} & self._inert:
                yield Rewrite(WAITS, partial(self._stop_waiting, name, idle))
            rewrite = self._decide(name) or self._fold(name) or self._bypass(name)
            if rewrite and self._may_rewrite(name):
                yield rewrite

    def _may_rewrite(self, name: str) -> bool:
        is_faulty = any(each.severity is Severity.ERROR for each in self._body.diagnostics(name))
        return not is_faulty and self._body.attrs(name).keys().isdisjoint(_MARKS)

    # Effects

    def _note(self, name: str) -> None:
        body, traits = self._body, self._body.traits(name)
        self._effects[name] = self._effects_up_to(name)
        does_nothing = Trait.CONSTANT in traits or Trait.GROUP in traits or body.op(name) == IDENTITY
        if (
            does_nothing
            and not self._roles
            and all(e.src in self._inert or e.src not in body for e in self._edges[name])
        ):
            self._inert.add(name)

    def _effects_up_to(self, name: str) -> frozenset[str]:
        upstream, has_effect = self._effects_on(self._edges[name]), nodes.has_effect(self._body, name)
        # To wait for a call is not to wait for its operands. Only in a function do their effects happen regardless.
        if Trait.INLINED in self._body.traits(name) and self._is_top_level:
            return upstream | {name} if has_effect else upstream
        return frozenset([name]) if has_effect or len(upstream) > _MAX_WAITS else upstream

    def _effects_on(self, edges: Iterable[Edge]) -> frozenset[str]:
        return frozenset[str]().union(*(self._effects.get(edge.src, ()) for edge in edges))

    def _waits(self, name: str, kept_operands: range = range(0)) -> list[str] | None:
        """What a node must wait for once it has lost its other operands; ``None`` if no control edges can do that."""
        cut = [edge for edge in self._edges[name] if edge.dst_input >= 0 and edge.dst_input not in kept_operands]
        if not self._roles:
            stay = (edge for edge in self._edges[name] if edge.dst_input < 0 or edge.dst_input in kept_operands)
            return sorted(self._effects_on(cut) - self._effects_on(stay))
        # In dataflow control the edges keep it in its branch or loop, but cannot tell the sides of a Switch apart.
        sources = list(dict.fromkeys(edge.src for edge in cut))
        return (
            sources
            if all(each in self._body and Role.SWITCH not in self._body.traits(each) for each in sources)
            else None
        )

    def _stop_waiting(self, name: str, idle: set[str]) -> bool:
        node = self._body.node(name)
        node.input[:] = [text for text in node.input if text[:1] != "^" or text[1:] not in idle]
        self._body.replace_node(node)
        return True

    # Shape arithmetic

    def _fold(self, name: str) -> Rewrite | None:
        body = self._body
        is_copy = body.op(name) == IDENTITY and (name in self._kept or name in self._inert)
        if is_copy or Trait.CONSTANT in body.traits(name) or not nodes.is_pure(body, name):
            return None
        outputs = body.outputs(name)
        known = {tensor: each for tensor, each in outputs.items() if constant_of(each) is not None}
        if not known or (waits := self._waits(name)) is None:
            return None
        if len(outputs) == 1:
            return Rewrite(FOLDED, partial(self._become_constant, name, body[name], waits))
        read = {edge.src_output for edge in body.consumers(name)}
        used = {tensor: known[tensor] for port, tensor in enumerate(outputs) if tensor in known and port in read}
        return Rewrite(FOLDED, partial(self._add_constants, name, used, waits)) if used else None

    def _become_constant(self, name: str, tensor: TensorType, waits: list[str]) -> bool:
        """A graph's output stays a node with an input, since a constant that nothing reads counts as none."""
        body = self._body
        node = nodes.constant(body, name, tensor, waits)
        if name in self._fetched and tensor.dtype:
            node = nodes.identity(body, name, nodes.add_beside(body, node, "folded"), tensor.dtype, [])
        body.fuse([name], node)
        return True

    def _add_constants(self, name: str, outputs: dict[str, TensorType], waits: list[str]) -> bool:
        body = self._body
        controls = [text[1:] for text in body.node(name).input if text[:1] == "^"]
        for output, tensor in outputs.items():
            folded = nodes.add_beside(body, nodes.constant(body, name, tensor, [*waits, *controls]), "folded")
            with suppress(UsageError):  # it is read as part of a whole list
                body.redirect(output, folded)
        return True

    # Nodes that do nothing

    def _bypass(self, name: str) -> Rewrite | None:
        body = self._body
        if Trait.ASSERTION in body.traits(name):
            waits = self._waits(name) if constant_of(body[body.inputs(name)[0]]) == (True,) else None
            return None if waits is None else Rewrite(BYPASSED, partial(self._become_group, name, waits))
        if not nodes.is_pure(body, name) or not body.inputs(name) or not self._gives_its_operand(name):
            return None
        operand = body[body.inputs(name)[0]]
        if operand.dtype is None or operand.dtype is not body[name].dtype:  # as where it reads a reference
            return None
        waits = self._waits(name, range(1))
        return None if waits is None else Rewrite(BYPASSED, partial(self._become_copy, name, operand, waits))

    def _gives_its_operand(self, name: str) -> bool:
        body, traits = self._body, self._body.traits(name)
        if body.op(name) == IDENTITY:  # converters know dataflow loops by their copies
            source = self._edges[name][0].src
            return not self._roles or (source in body and Trait.CONSTANT in body.traits(source))
        if Operator.TRANSPOSE in traits:
            order = constant_of(body[body.inputs(name)[1]])
            return order is not None and order == tuple(range(len(order)))
        if Trait.COPY in traits and (demanded := body.attrs(name).get("shape")) is not None:
            shape = body[body.inputs(name)[0]].shape
            return bool(shape.merge(demanded) == shape)
        if traits.isdisjoint(_SAME_IF_SAME_SHAPE):
            return Operator.CAST in traits
        return all(_keeps_shape(call, name) for call in self._calls)

    def _become_copy(self, name: str, operand: TensorType, waits: list[str]) -> bool:
        """The copy stays for whatever names it or waits for it, and where it tells TensorFlow a device or a shape."""
        body = self._body
        assert operand.dtype is not None
        source, was_copy = body.inputs(name)[0], body.op(name) == IDENTITY
        if not was_copy:
            body.fuse([name], nodes.identity(body, name, source, operand.dtype, waits))
        node = body.node(name)
        is_read = any(edge.src_output == 0 for edge in body.consumers(name))
        if name in self._kept or len(node.input) > 1 or node.device or not is_read or self._adds_to_record(name):
            return not was_copy
        body.redirect(name, source)
        return True

    def _adds_to_record(self, name: str) -> bool:
        """TensorFlow infers less than is proved here, so a recorded shape may be the only way for it to know."""
        body = self._body
        source = next(edge for edge in body.edges(name) if edge.dst == name)
        own = body.attrs(name).get(RECORD, ())[:1]
        if not own or (source.src in body and Trait.CONSTANT in body.traits(source.src)):
            return False
        if source.src not in body:
            return False
        if source.src not in self._records:
            self._records[source.src] = body.attrs(source.src).get(RECORD, ())
        theirs = self._records[source.src][source.src_output : source.src_output + 1]
        return not theirs or bool(theirs[0].merge(own[0]) != theirs[0])

    def _become_group(self, name: str, waits: list[str]) -> bool:
        self._body.fuse([name], nodes.remade(self._body, name, "NoOp", [], waits))
        return True

    # Dead branches

    def _decide(self, name: str) -> Rewrite | None:
        traits = self._body.traits(name)
        if Calls(1) in traits:
            return self._decide_functional(name)
        if Role.NEXT_ITERATION in self._roles:  # a tensor in a loop may be dead in some iterations only
            return None
        if Role.MERGE in traits:
            return self._decide_merge(name)
        return self._decide_switch(name) if Role.SWITCH in traits else None

    def _decide_functional(self, name: str) -> Rewrite | None:
        body, attrs = self._body, self._body.attrs(name)
        selector, *operands = body.inputs(name)
        value, waits = constant_of(body[selector]), self._waits(name, range(1, len(operands) + 1))
        if value is None or body[selector].shape.rank != 0 or waits is None:
            return None
        if Trait.CONDITIONAL in body.traits(name):
            return Rewrite(
                BRANCHES, partial(self._call, name, "then_branch" if value[0] else "else_branch", None, waits)
            )
        if branches := attrs.get("branches"):
            index = value[0] if 0 <= value[0] < len(branches) else -1
            return Rewrite(BRANCHES, partial(self._call, name, "branches", index, waits))
        return None

    def _call(self, name: str, attr: str, index: int | None, waits: list[str]) -> bool:
        body, old, signature = self._body, self._body.node(name), self._body.signature(name)
        op = "StatefulPartitionedCall" if signature and signature.is_stateful else "PartitionedCall"
        node = nodes.remade(body, name, op, body.inputs(name)[1:], waits)
        node.attr["f"].func.CopyFrom(old.attr[attr].func if index is None else old.attr[attr].list.func[index])
        for types in ("Tin", "Tout"):
            node.attr[types].CopyFrom(old.attr[types])
        body.fuse([name], node)
        return True

    def _decide_merge(self, name: str) -> Rewrite | None:
        body = self._body
        alive = [at for at, tensor in enumerate(body.inputs(name)) if not body[tensor].dead]
        dtype, is_index_read = body[name].dtype, any(edge.src_output > 0 for edge in body.consumers(name))
        has_controls = any(edge.dst_input < 0 for edge in self._edges[name])  # a Merge runs even if those are dead
        if len(alive) != 1 or dtype is None or dtype.is_ref or is_index_read or has_controls:
            return None

        def apply() -> bool:
            body.fuse([name], nodes.identity(body, name, body.inputs(name)[alive[0]], dtype, []))
            return True

        return Rewrite(BRANCHES, apply)

    def _decide_switch(self, name: str) -> Rewrite | None:
        """The side that is taken reads the data itself. The Switch goes once nothing needs the other."""
        body = self._body
        alive = [(port, tensor) for port, (tensor, each) in enumerate(body.outputs(name).items()) if not each.dead]
        dtype, waits = body[body.inputs(name)[0]].dtype, self._waits(name, range(1))
        if len(alive) != 1 or dtype is None or dtype.is_ref or waits is None:
            return None
        if not any(edge.src_output == alive[0][0] for edge in body.consumers(name)):
            return None
        controls = [edge.src for edge in self._edges[name] if edge.dst_input < 0]

        def apply() -> bool:
            copy = nodes.identity(body, name, body.inputs(name)[0], dtype, [*waits, *controls])
            body.redirect(alive[0][1], nodes.add_beside(body, copy, "taken"))
            return True

        return Rewrite(BRANCHES, apply)


def _keeps_shape(call: Body, name: str) -> bool:
    operand, result = call[call.inputs(name)[0]].shape, call[name].shape
    if result.rank is None or operand.rank != result.rank:
        return False
    return all(call.proves(eq(before, after), at=name) for before, after in zip(operand, result))
