"""The nodes that take the place of a call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from shapelint.checks.recorded import RECORD
from shapelint.formats.archive import Archive
from shapelint.graph import decode_attrs
from shapelint.graph.debug_info import record_origins
from shapelint.proto import Message, message_class
from shapelint.refiner import ARGUMENTS, Port, ResolvedGraph, ResolvedNode, is_inlined
from shapelint.rewriting.variables import FIXED_INTERFACE, is_linked

_DEVICE_PARTS = ("job", "replica", "task", "device")


def obstacle(call: ResolvedNode, callee: ResolvedGraph) -> str | None:
    """Why a function's body would not do the same in the place of a call."""
    function = callee.function
    assert function is not None and callee.arguments is not None
    if not is_inlined(call, callee):
        return "it is compiled by XLA, or is marked not to be inlined"
    if not decode_attrs(function.encoded_attrs).keys().isdisjoint(FIXED_INTERFACE):
        return "optimizers and converters know it as a whole, and may put another in its place"
    if function.signature.attr:
        return "it has attrs of its own"
    if callee.control_flow_nodes:
        return "it has dataflow control flow"
    if not is_linked(callee) or (len(call.sources), call.output_count) != (
        len(callee.arguments.dtypes),
        len(callee.returns),
    ):
        return "it has a missing input, or does not fit the call"
    for node in callee.nodes.values():
        if node.op.outputs is None:
            return f"the outputs of {node.op.name} are not known"
        if "shared_name" in node.op.attrs and not getattr(node.definition.attrs.get("shared_name"), "value", ""):
            return f"the resource of '{node.name}' goes by the name of that node"
    return None


class Expansion:
    """The callee's nodes under the name of the call, and around them those that keep the order of effects.

    ``inputs_ready`` holds the body back until the call's control inputs are done. ``done`` waits for the body's
    effects, and each ``output_N`` for that too. A result that nothing uses is still not computed.
    """

    def __init__(
        self, call: Message, caller: str | None, callee: ResolvedGraph, archive: Archive, taken: set[str]
    ) -> None:
        assert callee.function is not None
        self._call = call
        self._caller = caller
        self._callee = callee
        self._function = callee.function
        self._archive = archive
        self._taken = taken
        self._names = {name: self._unused(name) for name in callee.nodes}
        self._operands: list[str] = []
        self._gate: list[str] = []
        self._helpers: list[Message] = []
        self.done = ""
        self.outputs: list[str] = []
        """The node that gives each result."""

    def expand(self, operands: Sequence[str], *, is_in_dataflow: bool) -> None:
        """In dataflow control only its inputs put a node in a branch or a loop, so all wait for the operands."""
        function = self._function
        self._operands = list(operands)
        controls = [text for text in self._call.input if text[:1] == "^"]
        awaited = {text[1:] for node in function.nodes for text in node.inputs if text[:1] == "^"}
        for position, argument in enumerate(function.signature.input_arg):
            if is_in_dataflow or argument.name in awaited:
                copy = self._copy(f"input_{position}", operands[position], argument.type, [])
                self._operands[position], self._names[argument.name] = self._spell(copy), copy
                controls += [f"^{copy}"] if is_in_dataflow else []
        self._gate = [f"^{self._group('inputs_ready', controls)}"] if controls else []

        stateful = (node.name for node in self._callee.nodes.values() if node.op.op_def and node.op.op_def.is_stateful)
        effects = dict.fromkeys([*function.control_returns.values(), *stateful])
        waits = [*self._gate, *(f"^{self._names[name]}" for name in effects)]
        self.done = self._group("done", waits)
        for index, (port, output) in enumerate(zip(self._callee.returns, function.signature.output_arg)):
            after = [f"^{self.done}"] if waits else []
            self.outputs.append(self._copy(f"output_{index}", self._input(port), output.type, after))
            if RECORD in self._call.attr and (shapes := self._call.attr[RECORD].list.shape[index : index + 1]):
                self._helpers[-1].attr[RECORD].list.shape.extend(shapes)

    def nodes(self) -> Iterator[Message]:
        """One at a time, since they have their weights."""
        yield from map(self._inlined, self._callee.in_order())
        yield from self._helpers

    def remainder(self, *, is_fetchable: bool) -> Message:
        """What keeps the name of the call: a copy of all its results, or else a node to wait for."""
        node = message_class("NodeDef")(name=self._call.name, op="NoOp", device=self._call.device)
        if is_fetchable and self.outputs:
            node.op = "IdentityN"
            node.input.extend(map(self._spell, self.outputs))
            node.attr["T"].list.type.extend(output.type for output in self._function.signature.output_arg)
        node.input.append(f"^{self.done}")
        return node

    def _spell(self, copy: str) -> str:
        return copy if self._caller is None else f"{copy}:output:0"

    def _inlined(self, node: ResolvedNode) -> Message:
        message = message_class("NodeDef").FromString(self._archive.node(node.definition))
        controls = [f"^{self._names[text[1:]]}" for text in node.definition.inputs if text[:1] == "^"]
        is_first = not node.controls and all(name == ARGUMENTS for name, _ in node.sources)
        message.name = self._names[node.name]
        message.input[:] = [*map(self._input, node.sources), *controls, *(self._gate if is_first else [])]
        message.device = _merged_device(message.device, self._call.device)
        record_origins(message, [node.definition], self._function.name)
        if "_class" in message.attr:
            groups = (each.decode(errors="replace").removeprefix("loc:@") for each in message.attr["_class"].list.s)
            message.attr["_class"].list.s[:] = [f"loc:@{self._names[n]}".encode() for n in groups if n in self._names]
        return message

    def _input(self, port: Port) -> str:
        name, index = port
        if name == ARGUMENTS:
            return self._operands[index]
        if self._caller is None:
            return f"{self._names[name]}:{index}" if index else self._names[name]
        outputs = self._callee.nodes[name].op.outputs
        assert outputs is not None
        return f"{self._names[name]}:{outputs.spell(index)}"

    def _group(self, name: str, controls: Iterable[str]) -> str:
        return str(self._add(name, "NoOp", controls).name)

    def _copy(self, name: str, tensor: str, dtype: int, controls: Iterable[str]) -> str:
        node = self._add(name, "Identity", [tensor, *controls])
        node.attr["T"].type = dtype
        return str(node.name)

    def _add(self, name: str, op: str, inputs: Iterable[str]) -> Message:
        node = message_class("NodeDef")(name=self._unused(name), op=op, input=inputs)
        self._helpers.append(node)
        return node

    def _unused(self, name: str) -> str:
        candidates = (f"{self._call.name}/{name}" + (f"_{number}" if number else "") for number in count())
        unused = next(each for each in candidates if each not in self._taken)
        self._taken.add(unused)
        return unused


def _merged_device(own: str, inherited: str) -> str:
    """A node's own device, with the parts that it leaves open taken from the call's."""
    if not own or not inherited:
        return own or inherited

    def parts(device: str) -> dict[str, str]:
        kinds = ((part.partition(":")[0], part) for part in device.split("/") if part)
        return {kind if kind in _DEVICE_PARTS else "device": part for kind, part in kinds}

    merged = parts(inherited) | parts(own)
    return "".join(f"/{merged[kind]}" for kind in _DEVICE_PARTS if kind in merged)
