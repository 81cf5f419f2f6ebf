"""The functions that a test hands to an op, each stated by its arguments and results: ``[n,3]; int32[] -> [n]``."""

from __future__ import annotations

from shapelint.graph import Function, FunctionRef, Node
from shapelint.proto import message_class
from shapelint.registry import ArgDef, OpDef, Registry
from shapelint.rules import InferenceContext
from shapelint.testing.notation import as_written, parse_tensors, show
from shapelint.types import DType, TensorType, dtypes


class StatedFunctions:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        """The test's own, and an op for the body of each function."""
        self.library: list[Function] = []
        self.misfits: list[str] = []
        """The calls whose arguments were not as stated."""

    def add(self, text: str) -> FunctionRef:
        before, _, after = text.partition("->")
        arguments, results = parse_tensors(before), parse_tensors(after)
        name, op = f"stated_{len(self.library)}", f"_Stated{len(self.library)}"
        inputs = tuple(ArgDef(f"argument{index}", _dtype(each)) for index, each in enumerate(arguments))
        outputs = tuple(ArgDef(f"result{index}", _dtype(each)) for index, each in enumerate(results))
        self.registry = self.registry.extended(OpDef(op, inputs, outputs))

        @self.registry.shape_fn(op)
        def body(c: InferenceContext) -> list[TensorType]:
            if not all(map(_fits, c.arguments, arguments)):
                self.misfits.append(f"calls '{text}' with {show(c.arguments)}")
            return results

        signature = message_class("OpDef")(name=name)
        for declared, listed in ((inputs, signature.input_arg), (outputs, signature.output_arg)):
            for argument in declared:
                listed.add(name=argument.name, type=argument.dtype and argument.dtype.number)
        node = Node("body", op, tuple(argument.name for argument in inputs))
        returns = {output.name: f"body:{output.name}:0" for output in outputs}
        self.library.append(Function(name, signature, [node], returns, {}, ()))
        return FunctionRef(name)


def _dtype(tensor: TensorType) -> DType:
    return tensor.dtype or dtypes.FLOAT32


def _fits(given: TensorType, stated: TensorType) -> bool:
    """A ``?`` stands for any size, since a loop calls its body with several."""
    return as_written(given._replace(shape=given.shape.relax(stated.shape)), stated) == stated
