"""Checking a node's attrs against its op's signature, once for all the nodes that have the same of both."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any

from shapelint.diagnostics import Code, Diagnostic, import_error, pluralize
from shapelint.graph import Attr
from shapelint.graph.attrs import EMPTY_LIST, PLACEHOLDER
from shapelint.registry import REQUIRED, ArgDef, AttrDef, Definition, OpDef
from shapelint.registry.built_in import BUILT_IN
from shapelint.registry.traits import NO_TRAITS
from shapelint.types import DType, Shape, TensorType
from shapelint.types.dtypes import BY_NUMBER

MAX_ARITY = 65_536
"""The most tensors in one list of inputs or outputs."""
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The shared name by which TensorFlow asks for a resource that no other node has."""
PER_NODE = "\0per node"
"""Stands for a string attr that each node has a value of its own for, so that the nodes can share the rest."""
PER_NODE_ATTRS = ("shared_name", "debug_name")
"""The attrs that it may stand for."""
_MAX_LAYOUTS = 64
DISCRETE = frozenset(dtype for dtype in BY_NUMBER.values() if dtype.kind in ("int", "uint", "bool"))
_VALUE_DTYPES = frozenset(dtype.base for dtype in BY_NUMBER.values())


class Ports:
    """A node's inputs or its outputs, with lists laid out flat."""

    __slots__ = ("dtypes", "first_name", "has_discrete", "spans")

    def __init__(self, dtypes: tuple[DType | None, ...], spans: dict[str, tuple[int, int]]) -> None:
        self.dtypes = dtypes
        self.spans = spans
        self.first_name = self._span_of(0)[0] if dtypes else ""
        self.has_discrete = not DISCRETE.isdisjoint(dtypes)
        """Some port is an integer or a boolean, and so may have a range."""

    def name(self, port: int) -> str:
        """How a message refers to one port: ``bias``, or ``values[2]``."""
        name, start, stop = self._span_of(port)
        return name if stop - start == 1 else f"{name}[{port - start}]"

    def spell(self, port: int) -> str:
        """How an input in a function names one output, after the name of the node: ``output:2``."""
        name, start, _ = self._span_of(port)
        return f"{name}:{port - start}"

    def _span_of(self, port: int) -> tuple[str, int, int]:
        for name, (start, stop) in self.spans.items():
            if port < stop:
                return name, start, stop
        raise IndexError(f"there is no port {port}")


def lay_out(args: tuple[ArgDef, ...], attrs: Mapping[str, Any]) -> Ports | None:
    """The ports of ``args``, unless an attr that counts them is missing."""
    dtypes: list[DType | None] = []
    spans = {}
    for name, dtype, type_attr, number_attr, type_list_attr, is_ref in args:
        start = len(dtypes)
        if length_attr := number_attr or type_list_attr:
            if (length := attrs.get(length_attr)) is None:
                return None
            dtypes += [dtype or attrs.get(type_attr)] * length if number_attr else length
        else:
            dtypes.append(dtype or attrs.get(type_attr))
        if is_ref:
            dtypes[start:] = [each and each.ref for each in dtypes[start:]]
        spans[name] = (start, len(dtypes))
    return Ports(tuple(dtypes), spans)


class Template:
    """What binding needs of a signature, worked out once for all its nodes."""

    def __init__(self, op_def: OpDef) -> None:
        args = (*op_def.inputs, *op_def.outputs)
        self.op_def = op_def
        self.inputs = {arg.name: arg for arg in op_def.inputs}
        self.declared = {attr.name: attr for attr in op_def.attrs}
        self.defaults = {attr.name: attr.default for attr in op_def.attrs if attr.default is not REQUIRED}
        self.lengths = {arg.number_attr for arg in args}
        self.plain = {attr.name: _plain_values(attr) for attr in op_def.attrs if attr.name not in self.lengths}
        """For most attrs, the type and the values that are valid without further ado."""
        self._deciding = tuple(
            {name for arg in args for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)} - {""}
        )
        self._layouts: dict[tuple[Any, ...], tuple[Ports | None, Ports | None]] = {}

    def lay_out(self, attrs: dict[str, Any]) -> tuple[Ports | None, Ports | None]:
        key = tuple(map(attrs.get, self._deciding))
        layout = self._layouts.get(key)
        if layout is None:
            layout = lay_out(self.op_def.inputs, attrs), lay_out(self.op_def.outputs, attrs)
            if len(self._layouts) < _MAX_LAYOUTS:
                self._layouts[key] = layout
        return layout


_template_of = lru_cache(maxsize=2048)(Template)


def _plain_values(attr: AttrDef) -> tuple[str, Container[Any] | None] | None:
    if attr.minimum is not None or attr.type == "list(type)" or (attr.allowed and attr.type.startswith("list")):
        return None
    return attr.type, frozenset(attr.allowed) or (_VALUE_DTYPES if attr.type == "type" else None)


class Op:
    """An op as one graph knows it."""

    __slots__ = ("definition", "is_built_in", "name", "op_def", "problem", "role", "template", "traits")

    def __init__(
        self, name: str, op_def: OpDef | None, definition: Definition | None = None, problem: Diagnostic | None = None
    ) -> None:
        self.name = name
        self.op_def = op_def
        self.definition = definition
        self.is_built_in = definition is BUILT_IN.get(name)
        """Its definition is shapelint's own."""
        self.traits = definition.traits if definition else NO_TRAITS
        self.role = self.traits.role
        self.problem = problem
        """Why no node may use it."""
        self.template = op_def and _template_of(op_def)


class BoundOp:
    """An op together with one set of attr values."""

    __slots__ = (
        "arity", "attrs", "definition", "diagnostics", "first_output", "inputs", "is_built_in", "is_complete", "name",
        "op_def", "outputs", "role", "stated", "template", "traits",
    )  # fmt: skip

    def __init__(self, op: Op, stated: dict[str, Attr]) -> None:
        self.name = op.name
        self.op_def = op.op_def
        self.definition = op.definition
        self.template = op.template
        self.is_built_in = op.is_built_in
        self.traits = op.traits
        self.role = op.role
        self.diagnostics: tuple[Diagnostic, ...] = (op.problem,) if op.problem else ()
        self.stated = stated
        """The attrs that the node itself gives, declared or not."""
        self.attrs: dict[str, Any] = self._check_attrs(op.template) if op.template else {}
        """The valid values of the declared attrs, defaults included."""
        self.is_complete = op.op_def is not None and len(self.attrs) == len(op.op_def.attrs)
        """Every attr has a valid value, so the shape function can run."""
        self.inputs, self.outputs = op.template.lay_out(self.attrs) if op.template else (None, None)
        self.arity = len(self.inputs.dtypes) if self.inputs and self.is_complete else None
        """The number of inputs of a sound node. Without all its attrs, no node is sound."""
        self.first_output = self.outputs.first_name if self.outputs else ""
        """The name of the output that port 0 belongs to, if there is such a port."""

    @property
    def is_opaque(self) -> bool:
        """It has no shape rule."""
        return self.definition is None or self.definition.shape is None

    @property
    def recorded_shapes(self) -> tuple[Shape, ...] | None:
        """What the node's ``_output_shapes`` says of its outputs, if it has that attr."""
        attr = self.stated.get("_output_shapes")
        return attr.value if attr and attr.type in ("list(shape)", EMPTY_LIST) else None

    def extra(self, name: str, type: str) -> Any:
        """The value of an undeclared attr such as ``_handle_shapes``, if the node has one of that type."""
        attr = self.stated.get(name)
        return attr.value if attr and attr.type == type else None

    def functions(self) -> list[str]:
        """The names that this op may call: its own, and those in its attrs."""
        singles = [attr.value for attr in self.stated.values() if attr.type == "func"]
        listed = [ref for attr in self.stated.values() if attr.type == "list(func)" for ref in attr.value]
        return [self.name, *(ref.name for ref in singles + listed)]

    def loose_inputs(self) -> Ports:
        """One port for each input, for a function whose lists have no known length."""
        names = [arg.name for arg in self.op_def.inputs] if self.op_def else []
        return Ports((None,) * len(names), {name: (port, port + 1) for port, name in enumerate(names)})

    def _check_attrs(self, template: Template) -> dict[str, Any]:
        attrs, plain = template.defaults.copy(), template.plain
        for name, type_name, value in self.stated.values():
            quick = plain.get(name)
            if quick and type_name == quick[0] and (quick[1] is None or value in quick[1]):
                attrs[name] = value
            elif name in template.declared:
                attrs.pop(name, None)
                if type_name != PLACEHOLDER and self._is_valid(self.stated[name], template):
                    attrs[name] = () if value is None else value
        if len(attrs) < len(template.declared):
            for name, declared in template.declared.items():
                if name not in attrs and name not in self.stated:
                    message = f"attr '{name}' ({declared.type}) is missing, and {self.name} has no default for it"
                    self.diagnostics += (import_error(Code.MISSING_ATTR, message, subject=name),)
        return attrs

    def _is_valid(self, attr: Attr, template: Template) -> bool:
        if problem := template.declared[attr.name].problem_with(attr):
            self.diagnostics += (import_error(Code.INVALID_ATTR, f"attr '{attr.name}' {problem}", subject=attr.name),)
        elif attr.name in template.lengths and not (attr.type == "int" and 0 <= attr.value <= MAX_ARITY):
            message = f"attr '{attr.name}' asks for {attr.value} tensors, outside the limit of 0 to {MAX_ARITY}"
            self.diagnostics += (import_error(Code.LIMIT_EXCEEDED, message, subject=attr.name),)
        else:
            return True
        return False

    def input_diagnostics(self, inputs: tuple[TensorType, ...]) -> tuple[Diagnostic, ...]:
        """How ``inputs`` fail to fit the signature, in number or in dtype."""
        ports = self.inputs
        if ports is None:
            return ()
        if len(inputs) != len(ports.dtypes):
            names = f" ({', '.join(ports.spans)})" if ports.spans else ""
            message = f"{self.name} takes {pluralize(len(ports.dtypes), 'input')}{names}, but has {len(inputs)}"
            return (import_error(Code.INPUT_COUNT, message),)
        for port, wanted in enumerate(ports.dtypes):
            given = inputs[port].dtype
            if given is not wanted and given and wanted and given.base is not wanted:
                name = ports.name(port)
                return (
                    import_error(Code.DTYPE_MISMATCH, f"input '{name}' must be {wanted}, but is {given}", subject=name),
                )
        return ()
