"""Checking a node's attrs against its op's signature, once for all the nodes that have the same of both."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapelint.diagnostics import Code, Fault, counted, refusal
from shapelint.graph import Attr
from shapelint.graph.attrs import PLACEHOLDER
from shapelint.registry import REQUIRED, ArgDef, OpDef, Rule
from shapelint.types import DType, TensorType

if TYPE_CHECKING:
    from shapelint.refiner.outcome import Outcome

MAX_ARITY = 65_536
"""The most tensors in one list of inputs or outputs."""


class Ports:
    """A node's inputs or its outputs, with lists laid out flat."""

    __slots__ = ("dtypes", "spans")

    def __init__(self, dtypes: tuple[DType | None, ...], spans: dict[str, tuple[int, int]]) -> None:
        self.dtypes = dtypes
        self.spans = spans

    def name(self, port: int) -> str:
        """How a message refers to one port: ``bias``, or ``values[2]``."""
        name, (start, stop) = next(item for item in self.spans.items() if port < item[1][1])
        return name if stop - start == 1 else f"{name}[{port - start}]"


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


class BoundOp:
    """An op together with one set of attr values."""

    __slots__ = ("attrs", "faults", "inputs", "memo", "name", "op_def", "outputs", "role", "rule", "stated")

    def __init__(self, name: str, op_def: OpDef | None, rule: Rule | None, stated: dict[str, Attr]) -> None:
        self.name = name
        self.op_def = op_def
        self.rule = rule
        self.role = rule.role if rule else None
        self.stated = stated
        """The attrs that the node itself gives, declared or not."""
        self.attrs: dict[str, Any] = {}
        """The valid values of the declared attrs, defaults included."""
        self.faults: tuple[Fault, ...] = ()
        self.inputs: Ports | None = None
        self.outputs: Ports | None = None
        self.memo: dict[tuple[TensorType, ...], Outcome] = {}
        if op_def is None:
            self.faults = (refusal(Code.UNKNOWN_OP, f"op '{name}' is not registered", name),)
        else:
            self._check_attrs(op_def)
            self.inputs = lay_out(op_def.inputs, self.attrs)
            self.outputs = lay_out(op_def.outputs, self.attrs)

    @property
    def is_complete(self) -> bool:
        """Whether every attr has a valid value, so that the shape function can run."""
        return self.op_def is not None and len(self.attrs) == len(self.op_def.attrs)

    def extra(self, name: str, type: str) -> Any:
        """The value of an undeclared attr such as ``_output_shapes``, if the node has one of that type."""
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

    def _check_attrs(self, op_def: OpDef) -> None:
        for declared in op_def.attrs:
            name, stated = declared.name, self.stated.get(declared.name)
            if stated is None:
                if declared.default is REQUIRED:
                    message = f"attr '{name}' ({declared.type}) is missing, and {self.name} has no default for it"
                    self.faults += (refusal(Code.MISSING_ATTR, message, name),)
                else:
                    self.attrs[name] = declared.default
            elif stated.type == PLACEHOLDER:
                continue
            elif problem := declared.problem_with(stated):
                self.faults += (refusal(Code.INVALID_ATTR, f"attr '{name}' {problem}", name),)
            elif stated.type == "int" and not 0 <= stated.value <= MAX_ARITY and _is_length(name, op_def):
                message = f"attr '{name}' asks for {stated.value} tensors, outside the limit of 0 to {MAX_ARITY}"
                self.faults += (refusal(Code.LIMIT_EXCEEDED, message, name),)
            else:
                self.attrs[name] = () if stated.value is None else stated.value

    def input_faults(self, inputs: tuple[TensorType, ...]) -> tuple[Fault, ...]:
        """How ``inputs`` fail to fit the signature, in number or in dtype."""
        ports = self.inputs
        if ports is None:
            return ()
        if len(inputs) != len(ports.dtypes):
            names = f" ({', '.join(ports.spans)})" if ports.spans else ""
            message = f"{self.name} takes {counted(len(ports.dtypes), 'input')}{names}, but has {len(inputs)}"
            return (refusal(Code.INPUT_COUNT, message),)
        for port, wanted in enumerate(ports.dtypes):
            given = inputs[port].dtype
            if given is not wanted and given and wanted and given.base is not wanted:
                name = ports.name(port)
                return (refusal(Code.DTYPE_MISMATCH, f"input '{name}' must be {wanted}, but is {given}", name),)
        return ()


def _is_length(name: str, op_def: OpDef) -> bool:
    return any(arg.number_attr == name for arg in (*op_def.inputs, *op_def.outputs))
