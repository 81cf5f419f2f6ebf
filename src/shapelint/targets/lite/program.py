"""A program as the converter sees it."""

from __future__ import annotations

from typing import NamedTuple

from attrs import define, evolve, field

from shapelint.refiner import NodeInstance
from shapelint.rules import BoundOp
from shapelint.targets.lite.samples import Sample
from shapelint.types import UNKNOWN, Dim, TensorType


class ConvertedTensor(NamedTuple):
    type: TensorType
    """The part of the type that the converter is sure to infer."""
    is_constant: bool = False
    vertex: int | None = None
    """What it depends on, in the dependence graph."""
    producer: ConvertedNode | None = None
    container: int | None = None
    """Identifies the variable, the table or the list that it stands for."""
    sample: Sample | None = None
    """What it holds, if it is a constant or the converter may make it one."""


@define(eq=False)
class ConvertedNode:
    """A node that is neither inlined nor folded."""

    instance: NodeInstance
    operands: tuple[ConvertedTensor, ...]
    outputs: tuple[TensorType, ...]
    may_be_replaced: bool = False
    """It is in a function that the converter may replace, whole, by one op."""
    container: int | None = None
    """The table or the list that it makes."""
    usage: dict[str, str] = field(factory=dict)
    """The facets that depend on other nodes."""

    @property
    def op(self) -> BoundOp:
        return self.instance.node.op

    def operand(self, name: str) -> ConvertedTensor:
        assert self.op.inputs is not None
        return self.operands[self.op.inputs.spans[name][0]]

    def at_best(self) -> ConvertedNode:
        """This node as it would be if the converter inferred as much as the walk did."""
        result = self.instance.result
        operands = [each._replace(type=without_symbols(known)) for each, known in zip(self.operands, result.inputs)]
        outputs = tuple(map(without_symbols, result.outputs))
        return evolve(self, operands=tuple(operands), outputs=outputs)


class Conversion(NamedTuple):
    nodes: list[ConvertedNode]
    """The nodes that the results and the side effects need."""
    spare: list[ConvertedNode]
    """The nodes that only an unused result of a loop or a branch needs. The converter may keep them."""
    unseen: list[NodeInstance]
    """The calls whose bodies were not looked into."""


def without_symbols(tensor: TensorType) -> TensorType:
    """The converter has no names for sizes, and no ranges: a size is a number, or is open."""
    if tensor.range is not None or tensor.dead:
        tensor = tensor._replace(range=None, dead=False)
    forgotten: dict[str, Dim] = dict.fromkeys(tensor.symbols, UNKNOWN)
    return tensor.substitute(forgotten) if forgotten else tensor
