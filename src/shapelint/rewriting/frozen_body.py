"""Putting constants in the place of variables, in one body."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from shapelint.checks.recorded import RECORD
from shapelint.checks.restores import slice_extents
from shapelint.errors import UsageError
from shapelint.formats.slices import part_name
from shapelint.graph import Constant
from shapelint.proto import Message
from shapelint.refiner import ARGUMENTS, Port, ResolvedGraph, ResolvedNode
from shapelint.registry import Role, Trait
from shapelint.rewriting.body_edits import BodyEdits, argument_name, delete_at
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.shapes import write_shape
from shapelint.rewriting.variables import Reading, reading
from shapelint.types import MAX_INT, SCALAR, DType, Shape, dtypes

_READ_ONLY = "_read_only_resource_inputs"
_OWN_OUTPUTS = "_num_original_outputs"
_LISTS = ("tensor_names", "shape_and_slices")
"""The inputs in which a node that saves or restores has an element for each tensor."""


class Variant(NamedTuple):
    function: str
    arguments: tuple[tuple[int, str], ...] = ()
    """The position of each argument that goes, and the key of its variable."""
    is_saver: bool = False
    """It saves or restores, and has no more to do for the frozen variables."""


class FrozenBody:
    def __init__(
        self, edition: Edition, graph: ResolvedGraph, frozen: Mapping[str, DType], name: Callable[[Variant], str]
    ) -> None:
        """``frozen`` has the dtype of each frozen variable by its key, and ``name`` tells what a variant is called."""
        self.edits = BodyEdits(edition, graph)
        self.constants: dict[str, str] = {}
        """The key of each new constant, which still lacks its attr ``value``."""
        self.restores_nothing = False
        self._edition = edition
        self._graph = graph
        self._frozen = frozen
        self._name = name
        self._variables: dict[Port, str] = {}
        """The tensors that were a frozen variable, with its key."""
        self._references: set[Port] = set()
        self._gone: dict[Port, str] = {}
        """The tensors that only the housekeeping of a frozen variable needed."""
        self._copies: dict[str, ResolvedNode] = {}

    def is_variable(self, port: Port) -> bool:
        return port in self._variables

    def freeze_top_level(self, variables: Mapping[str, str], idle: Container[str], saver: Container[str]) -> None:
        for name, key in variables.items():
            outputs = self._graph.nodes[name].op.outputs
            if outputs and outputs.dtypes[0] is not dtypes.RESOURCE:
                self._references.add((name, 0))
            self._variables[name, 0] = key
            self._declare(self.edits.become(name, "Const", []), key)
        self._rewrite(idle, saver)
        readers = [node for node in self._graph.nodes.values() if Trait.RESTORE in node.traits and node.name in saver]
        self.restores_nothing = bool(readers) and all(node.name in self.edits.erased for node in readers)

    def freeze_function(self, variant: Variant) -> None:
        for position, key in variant.arguments:
            name = argument_name(self._graph, position)
            self._variables[ARGUMENTS, position] = key
            self._declare(self.edits.add(name, "Const"), key)
            self.edits.move((ARGUMENTS, position), (name, 0))
        housekeeping = self._graph.nodes if variant.is_saver else ()
        self._rewrite(housekeeping, housekeeping)
        if variant.is_saver and any(port in self._gone or port in self._variables for port in self._graph.returns):
            raise self._unusual_saver()

    def _declare(self, constant: Message, key: str) -> None:
        constant.attr["dtype"].type = self._frozen[key].number
        self.constants[constant.name] = key

    def _rewrite(self, idle: Container[str], saver: Container[str]) -> None:
        for node in self._graph.in_order():
            keys = {at: key for at, port in enumerate(node.sources) if (key := self._variables.get(port))}
            gone = {at: key for at, port in enumerate(node.sources) if (key := self._gone.get(port))}
            if node.name in saver and Trait.CHECKPOINTING in node.traits:
                self._shorten_lists(node, keys | gone)
            elif node.name in saver and node.name in idle and Trait.INLINED in node.traits:
                self._call(node, keys | gone, is_saver=True)
            elif gone or (keys and node.name in idle):
                if node.name in saver and self._serves_others(node):
                    raise self._unusual_saver()
                self._erase(node, next(iter((keys | gone).values())))
            else:
                self._read(node, keys)
        self._erase_unused()

    def _serves_others(self, node: ResolvedNode) -> bool:
        """Whether a part of the saver may also look after a variable that stays."""
        operands = zip(node.sources, node.op.inputs.dtypes if node.op.inputs else ())
        resources = (port for port, dtype in operands if dtype and (dtype is dtypes.RESOURCE or dtype.is_ref))
        return any(port not in self._variables and port not in self._gone for port in resources)

    def _erase(self, node: ResolvedNode, key: str) -> None:
        self.edits.erased.add(node.name)
        self._gone |= {(node.name, index): key for index in range(node.output_count)}

    def _erase_unused(self) -> None:
        """A body that only hands a variable on needs no copy of its value."""
        edits, returned = self.edits, [port for port in self._graph.returns if port not in self._variables]
        set_aside = edits.erased.union(self._copies)
        others = (node for node in self._graph.nodes.values() if node.name not in set_aside)
        read = {name for node in others for name, _ in edits.operands(node)} | {name for name, _ in returned}
        for node in reversed(self._copies.values()):
            if node.name in read:
                read.update(name for name, _ in edits.operands(node))
            else:
                edits.erased.add(node.name)
        for name in self.constants.keys() - read:
            edits.erased.add(name)
            del self.constants[name]

    # Readers

    def _read(self, node: ResolvedNode, keys: dict[int, str]) -> None:
        kinds = {at: reading(node, at, is_reference=node.sources[at] in self._references) for at in keys}
        if self._edition.functions_named_by(node.definition):
            self._call(node, {at: key for at, key in keys.items() if kinds[at] is Reading.CALL}, is_saver=False)
        if 0 not in keys:
            return
        edits, name, dtype, attrs = self.edits, node.name, self._frozen[keys[0]].number, node.op.attrs
        match kinds[0]:
            case Reading.WHOLE:
                edits.become(name, "Identity", list(node.sources), keeps=[RECORD]).attr["T"].type = dtype
            case Reading.SHAPE:
                edits.become(name, "Shape", list(node.sources), keeps=[RECORD, "out_type"]).attr["T"].type = dtype
            case Reading.TEST:
                _scalar(edits.become(name, "Const", []), dtypes.BOOL).bool_val.append(True)
            case Reading.GATHER if "batch_dims" in attrs:
                axis = edits.add(edits.unused_name(f"{name}/axis"), "Const")
                _scalar(axis, dtypes.INT32).int_val.append(attrs["batch_dims"])
                axis.input.extend(self._pivots(node))
                gather = edits.become(
                    name, "GatherV2", [*node.sources, (axis.name, 0)], [RECORD, "Tindices", "batch_dims"]
                )
                gather.attr["Tparams"].type, gather.attr["Taxis"].type = dtype, dtypes.INT32.number
            case Reading.GATHER:
                edits.become(name, "GatherNd", list(node.sources), [RECORD, "Tindices"]).attr["Tparams"].type = dtype
            case Reading.FORWARD:
                self._forward(node, keys[0])

    def _pivots(self, node: ResolvedNode) -> list[str]:
        """The control inputs that put a new constant into the same dataflow loop as a node that reads a variable."""
        return [f"^{self._entry_of(node.sources[0])}"] if node.name in self._graph.looped else []

    def _entry_of(self, variable: Port) -> str:
        node = self._graph.nodes[variable[0]]
        while Role.ENTER not in node.traits:
            node = self._graph.nodes[node.sources[0][0]]
        return node.name

    def _forward(self, node: ResolvedNode, key: str) -> None:
        outputs = [(node.name, index) for index in range(node.output_count)]
        self._variables |= dict.fromkeys(outputs, key)
        op, keeps = ("Identity", []) if node.op.role is None else (node.op.name, list(node.op.attrs))
        if node.sources[0] in self._references:
            self._references.update(outputs)
            op = {Role.SWITCH: "Switch", Role.ENTER: "Enter"}.get(node.op.role, op) if node.op.role else op
        self.edits.become(node.name, op, list(node.sources), keeps).attr["T"].type = self._frozen[key].number
        if node.op.role is None:
            self._copies[node.name] = node

    # Calls

    def _call(self, node: ResolvedNode, keys: dict[int, str], *, is_saver: bool) -> None:
        first = node.traits.first_operand or 0
        arguments = tuple(sorted((position - first, key) for position, key in keys.items()))
        called = self._edition.functions_named_by(node.definition)
        names = {name: self._name(Variant(name, arguments, is_saver)) for name in called}
        if any(old != new for old, new in names.items()):
            _rename_functions(self.edits.edit(node.name), names)
        if not keys:
            return
        message = self.edits.edit(node.name)
        self.edits.drop_operands(node, keys)
        for position in keys:
            if (source := node.sources[position][0]) in self._copies:
                self.edits.wait_for(node.name, source)  # and so for its control inputs
        assert node.op.op_def is not None
        if types := node.op.op_def.inputs[-1].type_list_attr:
            delete_at(message.attr[types].list.type, [position for position, _ in arguments])
        if _READ_ONLY in message.attr:
            positions, gone = message.attr[_READ_ONLY].list.i, sorted(keys)
            positions[:] = [at - bisect_left(gone, at) for at in positions if at not in keys]
        if Trait.LOOP in node.traits:
            self._drop_loop_variables(node, keys)

    def _drop_loop_variables(self, node: ResolvedNode, keys: dict[int, str]) -> None:
        self.edits.drop_outputs(node, keys)
        for position, key in keys.items():
            self._variables[node.name, position] = key
            self.edits.move((node.name, position), node.sources[position])
        if _OWN_OUTPUTS in (attrs := self.edits.edit(node.name).attr):
            attrs[_OWN_OUTPUTS].i -= sum(position < attrs[_OWN_OUTPUTS].i for position in keys)

    # Saving and restoring

    def _shorten_lists(self, node: ResolvedNode, operands: dict[int, str]) -> None:
        """Leave the frozen variables out of a node that saves or restores."""
        lists = self._lists_of(node)
        texts = ([each.decode(errors="replace") for each in strings] for _, strings in lists)
        keys = [part_name(key, slice_extents(spec)) for key, spec in zip(*texts)]
        dropped = {index: key for index, key in enumerate(keys) if key in self._frozen}
        first = len(node.sources) - len(keys)
        positions = set() if Trait.RESTORE in node.traits else {first + index for index in dropped}
        if operands.keys() - positions:
            raise self._unusual_saver()
        if not dropped:
            return
        self._gone |= {(node.name, index): key for index, key in dropped.items()}
        if len(dropped) == len(keys):
            self.edits.erased.add(node.name)
            return
        for name, strings in lists:
            attrs = self.edits.edit(name).attr
            attrs.pop(RECORD, None)
            tensor = attrs["value"].tensor
            tensor.ClearField("tensor_content")
            tensor.string_val[:] = [each for index, each in enumerate(strings) if index not in dropped]
            write_shape(tensor.tensor_shape, Shape(len(tensor.string_val)))
        delete_at(self.edits.edit(node.name).attr["dtypes"].list.type, dropped)
        if Trait.RESTORE in node.traits:
            self.edits.drop_outputs(node, dropped)
        else:
            self.edits.drop_operands(node, positions)

    def _lists_of(self, node: ResolvedNode) -> list[tuple[str, tuple[bytes, ...]]]:
        """The constants that list a node's keys and slices, if both are there and are its own."""
        assert node.op.inputs is not None
        if "dtypes" not in node.op.attrs or not node.op.inputs.spans.keys() >= set(_LISTS):
            return []
        lists = []
        for port in map(node.source_named, _LISTS):
            source = self._graph.nodes.get(port[0])
            value = source.op.attrs["value"] if source and Trait.CONSTANT in source.traits else None
            strings = value.elements(MAX_INT) if isinstance(value, Constant) else None
            if strings is None or len(strings) != len(node.op.attrs["dtypes"]) or len(self.edits.uses[port]) > 1:
                return []
            lists.append((port[0], strings))
        return lists

    def _unusual_saver(self) -> UsageError:
        where = f"function '{self._graph.function_name}'" if self._graph.function else "the graph"
        return UsageError(
            f"{where} saves or restores variables in a way from which the frozen ones cannot be taken out"
        )


def _scalar(constant: Message, dtype: DType) -> Message:
    """Fill in a constant, and give its tensor, which still lacks its element."""
    tensor = constant.attr["value"].tensor
    constant.attr["dtype"].type = tensor.dtype = dtype.number
    write_shape(tensor.tensor_shape, SCALAR)
    return tensor


def _rename_functions(owner: Message, names: Mapping[str, str]) -> None:
    """In a node, or in a reference to a function, which has attrs too."""
    if hasattr(owner, "op"):
        owner.op = names.get(owner.op, owner.op)
    for attr in owner.attr.values():
        for function in (*attr.list.func, *([attr.func] if attr.HasField("func") else [])):
            function.name = names.get(function.name, function.name)
            _rename_functions(function, names)
        if attr.HasField("s") and (name := names.get(attr.s.decode(errors="replace"))):
            attr.s = name.encode()
