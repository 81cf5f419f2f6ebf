"""Learning how a node treats its inputs, by running its shape function on modified inputs.

Sizes carry no record of where they came from, which keeps inference fast. Afterwards, each size in a node's inputs is
replaced by a symbol of its own, and the symbols that show up in an output or a requirement tell what depends on what.
This works for every op, a user's own included.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import evolve

from shapelint.refiner import Inference, NodeResult, ResolvedNode
from shapelint.types import UNKNOWN, Condition, Dim, Expr, Shape, Symbol, TensorType, symbol

_MAX_ELEMENTS = 16
"""Longer integer tensors are data rather than sizes."""
_MAX_INPUTS = 128
"""A node with more is not probed: sums of that many symbols take quadratic time."""
_MAX_INPUTS_VARIED = 8


class TypePath(NamedTuple):
    """A place for one number in a tensor's type."""

    kind: Literal["dim", "element", "rank"]
    at: int = 0
    part: int | None = None
    """The part of the tensor's handle that is meant, in place of the tensor itself."""

    def read(self, tensor: TensorType) -> Dim:
        if self.part is not None:
            parts = tensor.handle.parts if tensor.handle else ()
            tensor = parts[self.part] if self.part < len(parts) else TensorType()
        if self.kind == "element":
            numbers: Sequence[Dim] = tensor.value or ()
        elif (rank := tensor.shape.rank) is None:
            return UNKNOWN
        else:
            numbers = tensor.shape if self.kind == "dim" else (rank,)
        return numbers[self.at] if self.at < len(numbers) else UNKNOWN

    def __str__(self) -> str:
        text = "rank" if self.kind == "rank" else f"{self.kind} {self.at}"
        return text if self.part is None else f"{text} of the content"


class InputPath(NamedTuple):
    port: int
    path: TypePath

    def read(self, inputs: Sequence[TensorType]) -> Dim:
        return self.path.read(inputs[self.port])


def shape_paths(tensor: TensorType) -> list[TypePath]:
    """The dims of a tensor and of what it holds; where those are not known, the rank."""
    holds = tensor.handle.parts if tensor.handle and not (tensor.dtype and tensor.dtype.is_ref) else ()
    paths = []
    for part, each in [(None, tensor), *enumerate(holds)]:
        rank = each.shape.rank
        paths += [TypePath("rank", 0, part)] if rank is None else [TypePath("dim", axis, part) for axis in range(rank)]
    return paths


def element_paths(tensor: TensorType) -> list[TypePath]:
    """The elements of a tensor that may hold sizes."""
    count = tensor.shape.size
    if tensor.dtype and tensor.dtype.is_integer and isinstance(count, int) and count <= _MAX_ELEMENTS:
        return [TypePath("element", index) for index in range(count)]
    return []


def input_paths(inputs: Sequence[TensorType]) -> list[InputPath]:
    return [
        InputPath(port, path) for port, each in enumerate(inputs) for path in shape_paths(each) + element_paths(each)
    ]


class Trial(NamedTuple):
    """A node's result with some of its input sizes replaced by symbols."""

    result: NodeResult
    replaced: dict[str, InputPath]

    def paths_in(self, symbols: frozenset[Symbol]) -> list[InputPath]:
        return [path for name, path in self.replaced.items() if name in symbols]


class Probe:
    """Runs one node's shape function on variations of its inputs."""

    def __init__(self, inference: Inference, node: ResolvedNode, inputs: tuple[TensorType, ...]) -> None:
        self._inference = inference
        self._node = node
        self.inputs = tuple(tensor._replace(dead=False) for tensor in inputs)
        self._trials: dict[int | None, Trial] = {}

    def with_input(self, port: int, tensor: TensorType) -> NodeResult:
        return self._run((*self.inputs[:port], tensor, *self.inputs[port + 1 :]))

    def dependencies(self, port: int, path: TypePath) -> list[InputPath] | None:
        """The input sizes that one output size is computed from; ``None`` if the shape function does not tell."""
        if path.kind == "rank":
            return self._rank_dependencies(port, path)
        found: list[InputPath] = []
        is_constant = False
        for trial in self._each_trial():
            outputs = trial.result.outputs
            size = path.read(outputs[port]) if port < len(outputs) else UNKNOWN
            is_constant |= size is not UNKNOWN and trial is self._trials[None]
            if isinstance(size, Expr):
                found += trial.paths_in(size.symbols)
            if found and trial is self._trials[None]:  # the sizes decide it, and the values only say how
                break
        return found if found or is_constant else None

    def culprits(self) -> list[InputPath]:
        """The input sizes in the first requirement that the real inputs break."""
        found = []
        for trial in self._each_trial():
            actual = {name: path.read(self.inputs) for name, path in trial.replaced.items()}
            conditions = [each.condition for each in trial.result.constraints if not each.is_soft]
            broken = (each for each in conditions if isinstance(each, Condition) and each.substitute(actual) is False)
            found += next((trial.paths_in(condition.symbols) for condition in broken), [])
        return found

    def rank_culprits(self) -> list[InputPath]:
        """The input ranks that cause the fault: with any one of them unknown, the node has no fault."""
        return [each for each, result in self._without_each_rank() if not result.diagnostics]

    def _rank_dependencies(self, port: int, path: TypePath) -> list[InputPath] | None:
        if path.part is not None or path.read(self._run(self.inputs).outputs[port]) is UNKNOWN:
            return None
        return [each for each, result in self._without_each_rank() if path.read(result.outputs[port]) is UNKNOWN]

    def _without_each_rank(self) -> Iterator[tuple[InputPath, NodeResult]]:
        for port, tensor in enumerate(self.inputs[:_MAX_INPUTS_VARIED]):
            yield (
                InputPath(port, TypePath("rank")),
                self.with_input(port, TensorType(tensor.dtype, handle=tensor.handle)),
            )

    def _each_trial(self) -> Iterator[Trial]:
        """All shapes varied at once, then one input's values at a time, since an axis must stay a number."""
        if len(self.inputs) > _MAX_INPUTS:
            return
        valued = [port for port, tensor in enumerate(self.inputs) if element_paths(tensor)]
        for port in [None, *valued[:_MAX_INPUTS_VARIED]]:
            if port not in self._trials:
                self._trials[port] = self._vary_shapes() if port is None else self._vary_values(port)
            yield self._trials[port]

    def _vary_shapes(self) -> Trial:
        replaced: dict[str, InputPath] = {}

        def varied(tensor: TensorType, port: int, part: int | None) -> TensorType:
            if tensor.shape.rank is None or (part is None and element_paths(tensor) and tensor.value):
                return tensor
            dims = [
                _stand_in(InputPath(port, TypePath("dim", axis, part)), replaced) for axis in range(len(tensor.shape))
            ]
            handle = tensor.handle
            if handle and part is None and not (tensor.dtype and tensor.dtype.is_ref):
                parts = tuple(varied(each, port, index) for index, each in enumerate(handle.parts))
                shapes = zip(handle.declared, handle.parts, parts)
                declared = tuple(new.shape if shape == old.shape else shape for shape, old, new in shapes)
                handle = evolve(handle, parts=parts, declared=declared + handle.declared[len(parts) :])
            return TensorType(tensor.dtype, Shape.of(dims), None if dims else tensor.value, handle, range=tensor.range)

        return Trial(self._run(tuple(varied(each, port, None) for port, each in enumerate(self.inputs))), replaced)

    def _vary_values(self, port: int) -> Trial:
        replaced: dict[str, InputPath] = {}
        tensor = self.inputs[port]
        value = tuple(_stand_in(InputPath(port, path), replaced) for path in element_paths(tensor))
        return Trial(self.with_input(port, tensor._replace(value=value)), replaced)

    def _run(self, inputs: tuple[TensorType, ...]) -> NodeResult:
        return self._inference.try_node(self._node, inputs)


def _stand_in(path: InputPath, replaced: dict[str, InputPath]) -> Dim:
    name = f"probe@{len(replaced)}"  # no size of the user's can have this name
    replaced[name] = path
    return symbol(name)
