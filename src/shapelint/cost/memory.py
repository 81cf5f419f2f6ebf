"""Estimating the memory that a run's tensors take at their peak.

Nodes run one at a time, in the order of the file. A buffer is allocated when its node runs, and is freed after the last
node that reads it, through any alias. The inputs and the fetched tensors stay to the end.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from attrs import define

from shapelint.cost.formula import ZERO, Formula
from shapelint.cost.peak import Candidate, Peak
from shapelint.cost.weights import element_bytes
from shapelint.cost.workload import NOT_FOLLOWED, NodeKey, Workload, storage_of
from shapelint.errors import Undetermined
from shapelint.passes import Activation, SummaryAnalysis
from shapelint.refiner import ARGUMENTS, NodeResult, Port, ResolvedNode
from shapelint.registry import Storage, Trait
from shapelint.types import UNKNOWN, Dim, ListHandle, Shape, TensorType, substitute

_MAX_BOUND_DEPTH = 8
"""The bound of a data-dependent size may be another such size."""


class Usage(NamedTuple):
    candidates: list[Candidate]
    hidden: dict[NodeKey, str]
    """Why each node's outputs could not be counted."""


@define(eq=False)
class _Buffer:
    size: Formula = ZERO
    """0 if it is counted elsewhere, as a weight or by a caller."""
    argument: int | None = None
    """Which of the function's arguments it is, if any."""
    reads_left: int = 0


class _Summary(NamedTuple):
    """What a caller needs to know of a body."""

    candidates: list[Candidate]
    results: list[_Buffer]


def measure_tensors(run: Workload) -> Usage:
    measuring = _Measuring(run)
    return Usage(measuring.solve().candidates, measuring.hidden)


class _Measuring(SummaryAnalysis[_Summary]):
    def __init__(self, run: Workload) -> None:
        super().__init__(run)
        self.run = run
        self.hidden: dict[NodeKey, str] = {}
        self._sizes: dict[TensorType, Formula] = {}

    def summarize(self, activation: Activation) -> _Summary:
        return _Simulation(self, activation).simulate()

    def size_of(self, tensor: TensorType) -> Formula:
        """Its bytes. Raises `Undetermined` if they have no bound in the input sizes."""
        if tensor not in self._sizes:
            self._sizes[tensor] = self._bytes(tensor)
        return self._sizes[tensor]

    def _bytes(self, tensor: TensorType) -> Formula:
        dtype, handle = tensor.dtype, tensor.handle
        if isinstance(handle, ListHandle):
            if handle.empty or not handle.parts:
                return ZERO
            return Formula.product(self._bound(handle.length)) * self.size_of(handle.parts[0])
        if dtype is not None and (dtype.kind == "handle" or dtype.is_ref):
            return ZERO
        if dtype is None or tensor.shape.rank is None:
            raise Undetermined("the shape of an output is not known")
        return Formula.product(element_bytes(dtype), *map(self._bound, tensor.shape))

    def _bound(self, dim: Dim) -> Dim:
        """``dim`` with each data-dependent size at its upper bound, and each loop counter at its last value."""
        extents = self.run.inference.extents
        for _ in range(_MAX_BOUND_DEPTH):
            decided = Shape(dim).symbols - self.run.sizes
            if not decided:
                return dim
            greatest = {name: extents[name].most if name in extents else UNKNOWN for name in decided}
            dim = substitute(dim, {name: most - self.run.is_counter(name) for name, most in greatest.items()})
            if dim is UNKNOWN:
                break
        raise Undetermined("the size of an output depends on the data")


class _Simulation:
    """Simulates the allocations of one body, node by node."""

    def __init__(self, measuring: _Measuring, body: Activation) -> None:
        self._measuring = measuring
        self._run = measuring.run
        self._body = body
        self._graph = body.specialization.graph
        self._nodes = list(self._run.nodes(body))
        self._fed = {} if self._graph.function else self._run.fed
        self._kept = self._graph.returns if self._graph.function else self._run.fetched
        self._reads = Counter(port for node, _ in self._nodes for port in node.sources) + Counter(self._kept)
        self._buffers: dict[Port, _Buffer] = {}
        self._peak = Peak()

    def simulate(self) -> _Summary:
        for index in range(len(self._body.specialization.arguments)):
            self._buffers[ARGUMENTS, index] = _Buffer(argument=index)
        for name, port in self._fed:
            self._peak.add(self._size(self._graph.nodes[name], self._body.specialization.results[name], port))
        self._peak.mark(None)
        for node, result in self._nodes:
            self._step(node, result)
        return _Summary(self._peak.candidates, [self._buffer(port) for port in self._kept])

    def _buffer(self, port: Port) -> _Buffer:
        return self._buffers.get(port) or _Buffer()

    def _step(self, node: ResolvedNode, result: NodeResult) -> None:
        place = NodeKey.of(node, self._graph)
        operands = list(map(self._buffer, node.sources))
        for operand in operands:
            operand.reads_left -= 1
        shared = self._run_calls(node, result, operands, place) | self._shared_outputs(node, result, operands)
        outputs = []
        for port in range(len(result.outputs)):
            buffer = _Buffer() if (node.name, port) in self._fed else shared.get(port)
            if buffer is None:
                buffer = _Buffer(self._size(node, result, port))
                self._peak.add(buffer.size)
            buffer.reads_left += self._reads[node.name, port]
            self._buffers[node.name, port] = buffer
            outputs.append(buffer)
        self._peak.mark(place)
        for buffer in (*operands, *outputs):
            self._free_if_unread(buffer)

    def _free_if_unread(self, buffer: _Buffer) -> None:
        if buffer.reads_left <= 0:
            self._peak.remove(buffer.size)
            buffer.size = ZERO

    def _size(self, node: ResolvedNode, result: NodeResult, port: int) -> Formula:
        """The bytes of one output.

        An unknown size is ignored for a later output that is unread or belongs to an in-place op, since that is usually
        a kernel's workspace.
        """
        try:
            return ZERO if result.outputs[port].dead else self._measuring.size_of(result.outputs[port])
        except Undetermined as reason:
            is_workspace = port > 0 and (storage_of(node) is Storage.IN_PLACE or not self._reads[node.name, port])
            if not is_workspace:
                self._measuring.hidden.setdefault(NodeKey.of(node, self._graph), str(reason))
            return ZERO

    def _shared_outputs(self, node: ResolvedNode, result: NodeResult, operands: list[_Buffer]) -> dict[int, _Buffer]:
        """The outputs that reuse an existing buffer, by port."""
        storage = storage_of(node)
        if storage is Storage.CONSTANT:
            return {0: _Buffer()}
        if not operands or not result.outputs:
            return {}
        if storage is Storage.ALIAS:
            is_pairwise = len(operands) == len(result.outputs)
            return {port: operands[port if is_pairwise else 0] for port in range(len(result.outputs))}
        if storage is Storage.UPDATE:
            self._free_if_unread(operands[0])
        elif storage is Storage.IN_PLACE:
            size = self._size(node, result, 0)
            for operand in operands:
                if size and not operand.reads_left and operand.size == size:
                    return {0: operand}
        return {}

    def _run_calls(
        self, node: ResolvedNode, result: NodeResult, operands: list[_Buffer], place: NodeKey
    ) -> dict[int, _Buffer]:
        """Add the peak of each function that the node calls. Returns the outputs that need no new buffer."""
        summaries = []
        for _, callee in self._measuring.callees(node, result, self._body):
            if callee:
                summaries.append(callee)
            else:
                self._measuring.hidden[place] = NOT_FOLLOWED
        for summary in summaries:
            for amount, inner in summary.candidates:
                self._peak.mark(inner or place, amount)
        traits = node.op.traits
        if traits.first_operand is None or not summaries or (len(summaries) > 1 and Trait.LOOP not in traits):
            return {}
        passed = {}
        for port, returned in enumerate(summaries[-1].results):  # a loop's body comes after its condition
            if returned.argument is not None and traits.first_operand + returned.argument < len(operands):
                passed[port] = operands[traits.first_operand + returned.argument]
            elif not returned.size and Trait.LOOP not in traits:
                passed[port] = _Buffer()
        return passed
