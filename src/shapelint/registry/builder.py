"""Declaring an op, one spec string at a time."""

from __future__ import annotations

import re
from collections import Counter

from shapelint.errors import DeclarationError
from shapelint.registry.op_def import AttrDef, OpDef
from shapelint.registry.spec import check_default, parse_arg, parse_attr
from shapelint.types import dtypes

_OP_NAME = re.compile(r"_\w+|[A-Z][\w>]*", re.ASCII)


class OpBuilder:
    """An op's declaration. Each method returns the builder, and the parts may come in any order.

    A malformed attr is refused at once. Inputs and outputs may name attrs that come later, so they are checked by
    `build`, which runs before any analysis that uses the registry.
    """

    def __init__(self, name: str) -> None:
        if not _OP_NAME.fullmatch(name):
            raise DeclarationError(f"{name!r} is not an op name: those are in CamelCase, or begin with '_'")
        self._op = OpDef(name)
        self._inputs: list[str] = []
        self._outputs: list[str] = []
        self._attrs: list[AttrDef] = []

    def input(self, spec: str) -> OpBuilder:
        """Add an input, such as ``x: float``, ``x: T``, ``x: N * T`` or ``x: Ref(T)``."""
        self._inputs.append(spec)
        return self

    def output(self, spec: str) -> OpBuilder:
        self._outputs.append(spec)
        return self

    def attr(self, spec: str) -> OpBuilder:
        """Add an attr, such as ``N: int >= 2`` or ``T: {float, int32} = DT_FLOAT``."""
        try:
            attr = parse_attr(spec)
            check_default(attr)
        except DeclarationError as error:
            raise DeclarationError(f"op {self._op.name}: {error}") from None
        self._attrs.append(attr)
        return self

    def stateful(self) -> OpBuilder:
        self._op = self._op._replace(is_stateful=True)
        return self

    def removed_in(self, version: int) -> OpBuilder:
        """Refuse the op in graphs whose producer version is ``version`` or later."""
        self._op = self._op._replace(removed_in=version)
        return self

    def doc(self, text: str) -> OpBuilder:
        self._op = self._op._replace(doc=text.strip())
        return self

    def build(self) -> OpDef:
        try:
            return self._build()
        except DeclarationError as error:
            raise DeclarationError(f"op {self._op.name}: {error}") from None

    def _build(self) -> OpDef:
        attrs = {attr.name: attr for attr in self._attrs}
        inputs = tuple(parse_arg(spec, attrs) for spec in self._inputs)
        outputs = tuple(parse_arg(spec, attrs) for spec in self._outputs)
        parameters = [arg.name for arg in inputs] + [attr.name for attr in self._attrs]
        for names in (parameters, [arg.name for arg in outputs]):
            for name, count in Counter(names).items():
                if count > 1:
                    raise DeclarationError(f"{name!r} is declared {count} times")
        # A list of tensors has at least one, unless the attr that gives its length says otherwise.
        for arg in (*inputs, *outputs):
            if length := attrs.get(arg.number_attr or arg.type_list_attr):
                if length.minimum is None:
                    attrs[length.name] = length._replace(minimum=1)
                    check_default(attrs[length.name])
                elif length.minimum < 0:
                    raise DeclarationError(f"attr {length.name!r} is a length, so its minimum cannot be negative")
        stateful = self._op.is_stateful or any(arg.dtype is dtypes.RESOURCE for arg in (*inputs, *outputs))
        return self._op._replace(inputs=inputs, outputs=outputs, attrs=tuple(attrs.values()), is_stateful=stateful)
