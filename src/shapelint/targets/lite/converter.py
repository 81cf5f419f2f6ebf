"""Going through a model as the converter does: it inlines calls, freezes variables, folds constants and prunes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from shapelint.graph import decode_attrs
from shapelint.passes import Execution, ForwardAnalysis, Step
from shapelint.refiner import ARGUMENTS, Call, Inference, NodeInstance, Port, Reach, ResolvedGraph
from shapelint.registry import Trait
from shapelint.registry.traits import Access, Makes
from shapelint.rules import BoundOp
from shapelint.targets.lite import table
from shapelint.targets.lite.folding import sample_of
from shapelint.targets.lite.program import Conversion, ConvertedNode, ConvertedTensor, without_symbols
from shapelint.targets.lite.samples import Sample
from shapelint.targets.lite.usage import note_usage
from shapelint.targets.nodes import is_well_formed, returned_tensor
from shapelint.types import UNKNOWN, TensorType, dtypes

_COPIES = ("Identity", "IdentityN")
_HANDLES = (dtypes.RESOURCE, dtypes.VARIANT)
_IMPLEMENTS = "_implements"


def convert(
    inference: Inference, fetches: Sequence[Port], fed: Collection[Port], weights: Mapping[str, Sample]
) -> Conversion:
    """What is left of the nodes that compute ``fetches``. A variable is frozen unless one of those nodes writes it.

    ``weights`` says what some top-level variables hold. The others may hold anything.
    """
    running = inference.needed_by((name for name, _ in fetches), fed)
    execution = Execution(inference, running, fed, fetches)
    converter = _Converter(execution, weights, frozenset())
    conversion = converter.run()
    return _Converter(execution, weights, frozenset(converter.written)).run() if converter.written else conversion


class _Body(NamedTuple):
    results: tuple[ConvertedTensor, ...]
    effects: list[int]


class _Converter(ForwardAnalysis[ConvertedTensor]):
    shares_calls = False
    follows_back_edges = False

    def __init__(self, execution: Execution, weights: Mapping[str, Sample], mutable: frozenset[int]) -> None:
        super().__init__(execution)
        self.written: set[int] = set()
        """The variables that some node may write."""
        self._weights = weights
        self._mutable = mutable
        self._variables: set[int] = set()
        self._containers = 0
        self._needs: list[list[int]] = []
        """The dependence graph. Its vertices are numbers, since loops make it cyclic."""
        self._may_need: dict[int, list[int]] = {}
        self._nodes: dict[int, ConvertedNode] = {}
        self._effects: list[int] = []
        self._unseen: list[NodeInstance] = []

    def run(self) -> Conversion:
        inference = self.execution.inference
        fed = filter(inference.has_tensor, self.execution.fed)
        top = self.solve({port: self._supplied(inference.main.tensor(port)) for port in fed})
        results = [top.facts[port] for port in self.execution.fetched if port in top.facts]
        root = self._vertex(results, self._effects)
        live, kept = self._reachable(root, {}), self._reachable(root, self._may_need)
        nodes = [node for vertex, node in self._nodes.items() if vertex in live]
        spare = [node for vertex, node in self._nodes.items() if vertex in kept and vertex not in live]
        note_usage([node for vertex, node in self._nodes.items() if vertex in kept])
        return Conversion(nodes, spare, self._unseen)

    # The dependence graph

    def _vertex(self, operands: Iterable[ConvertedTensor], others: Iterable[int] = ()) -> int:
        self._needs.append([*(each.vertex for each in operands if each.vertex is not None), *others])
        return len(self._needs) - 1

    def _reachable(self, root: int, further: dict[int, list[int]]) -> set[int]:
        seen, pending = {root}, [root]
        while pending:
            vertex = pending.pop()
            fresh = {*self._needs[vertex], *further.get(vertex, ())} - seen
            seen |= fresh
            pending += fresh
        return seen

    def _keep(self, step: Step[ConvertedTensor], outputs: tuple[TensorType, ...], vertex: int) -> ConvertedNode:
        node = self._nodes[vertex] = ConvertedNode(step.instance, step.inputs, outputs, _is_in_composite(step.instance))
        return node

    # The lattice

    def unknown(self, tensor: TensorType) -> ConvertedTensor:
        return ConvertedTensor(without_symbols(tensor))

    def join(self, a: ConvertedTensor, b: ConvertedTensor) -> ConvertedTensor:
        container = a.container if a.container == b.container else None
        return ConvertedTensor(a.type.relax(b.type), vertex=self._vertex([a, b]), container=container)

    # Nodes

    def visit(self, step: Step[ConvertedTensor]) -> Sequence[ConvertedTensor]:
        node, result = step.instance.node, step.instance.result
        if not is_well_formed(node, result) or node.op.traits.first_operand is None or not result.calls:
            return self.transfer(step)
        if not all(call.callee.results for call in result.calls) or self.is_spent:
            self._unseen.append(step.instance)
            return self._opaque(step)
        if Trait.LOOP in node.op.traits:
            return self._loop(step) if node.op.traits.first_operand == 0 else self.transfer(step)
        if node.op.traits.first_operand:
            return self._branches(step)
        if Trait.INLINED not in node.op.traits:
            return self.transfer(step)
        body = self._enter(step, result.calls[0], step.inputs)
        self._effects += body.effects
        return body.results

    def transfer(self, step: Step[ConvertedTensor]) -> Sequence[ConvertedTensor]:
        node, result, inputs = step.instance.node, step.instance.result, step.inputs
        op = node.op
        if op.op_def and not is_well_formed(node, result):  # what it lacks is reported elsewhere
            return self._opaque(step)
        if op.name in _COPIES or Trait.ASSERTION in op.traits or Trait.GROUP in op.traits:
            return inputs[: len(result.outputs)]
        if Trait.MUST_BE_FED in op.traits or op.name == "_Arg":
            return list(map(self._supplied, result.outputs))

        outputs = self._infer(step)
        if Makes.VARIABLE in op.traits:
            return [self._variable(step, outputs[0])]
        samples = [sample_of(step.instance, port, [each.sample for each in inputs]) for port in range(len(outputs))]
        if self._is_folded(op, inputs, outputs):
            return [
                ConvertedTensor(output, is_constant=True, sample=sample or Sample())
                for output, sample in zip(outputs, samples)
            ]

        vertex = self._vertex(inputs)
        converted = self._keep(step, outputs, vertex)
        if _has_effect(op, inputs, outputs):
            self._effects.append(vertex)
            self.written.update(self._variables.intersection(each.container for each in inputs))
        results = [
            ConvertedTensor(output, False, vertex, converted, self._container(output, inputs), sample)
            for output, sample in zip(outputs, samples)
        ]
        converted.container = results[0].container if results else None
        return results

    def _opaque(self, step: Step[ConvertedTensor]) -> list[ConvertedTensor]:
        vertex = self._vertex(step.inputs)
        return [ConvertedTensor(without_symbols(output), vertex=vertex) for output in step.instance.result.outputs]

    def _infer(self, step: Step[ConvertedTensor]) -> tuple[TensorType, ...]:
        """The node's rule on what the converter knows of its inputs, together with the shapes that were recorded."""
        node, result = step.instance.node, step.instance.result
        inputs = tuple(each.type for each in step.inputs)
        has_handles = any(_is_handle(tensor) for tensor in (*inputs, *result.outputs))
        if inputs == result.inputs or has_handles or node.op.role or result.calls or node.op.is_opaque:
            return tuple(map(without_symbols, result.outputs))
        outputs = list(map(without_symbols, self.execution.inference.try_node(node, inputs).outputs))
        for port, recorded in enumerate((node.op.recorded_shapes or ())[: len(outputs)]):
            outputs[port] = outputs[port]._replace(shape=outputs[port].shape.refined(recorded))
        return tuple(outputs)

    def _is_folded(self, op: BoundOp, inputs: Sequence[ConvertedTensor], outputs: Sequence[TensorType]) -> bool:
        if not outputs or op.op_def is None or op.role or any(output.dtype in _HANDLES for output in outputs):
            return False
        has_constant_inputs = all(each.is_constant for each in inputs)
        if op.op_def.is_stateful:
            return has_constant_inputs and Access.READ in op.traits
        if has_constant_inputs:
            return table.folds(op.name)
        # These are the sizes that are fixed, even where they are picked from a shape that is partly open.
        return all(output.value is not None and UNKNOWN not in output.value for output in outputs)

    # Variables, tables and lists

    def _supplied(self, tensor: TensorType) -> ConvertedTensor:
        """An input. A live model's variables are inputs too."""
        if tensor.handle and tensor.handle.kind == "variable":
            return self._new_variable(without_symbols(tensor))
        return ConvertedTensor(without_symbols(tensor)._replace(value=None))

    def _new_variable(self, handle: TensorType) -> ConvertedTensor:
        self._containers += 1
        self._variables.add(self._containers)
        if self._containers in self._mutable:
            return ConvertedTensor(handle, container=self._containers)
        return ConvertedTensor(handle, is_constant=True, container=self._containers, sample=Sample())

    def _variable(self, step: Step[ConvertedTensor], handle: TensorType) -> ConvertedTensor:
        variable = self._new_variable(handle)
        if variable.is_constant:
            stored = self._weights.get(step.instance.node.name) if step.instance.function_name is None else None
            return variable._replace(sample=stored or Sample())
        vertex = self._vertex(())
        return variable._replace(vertex=vertex, producer=self._keep(step, (handle,), vertex))

    def _container(self, output: TensorType, inputs: Sequence[ConvertedTensor]) -> int | None:
        if not _is_handle(output):
            return None
        if inputs and inputs[0].container is not None:
            return inputs[0].container
        self._containers += 1
        return self._containers

    # Calls, branches and loops

    def _enter(self, step: Step[ConvertedTensor], call: Call, arguments: Sequence[ConvertedTensor]) -> _Body:
        outer, self._effects = self._effects, []
        solution = self.enter(step, call._replace(reach=Reach.ALWAYS), arguments)
        effects, self._effects = self._effects, outer
        if solution is None:
            self._unseen.append(step.instance)
        return _Body(self.results(solution) if solution else tuple(map(self.unknown, call.callee.outputs)), effects)

    def _control(
        self, step: Step[ConvertedTensor], deciding: Sequence[ConvertedTensor], bodies: Sequence[_Body]
    ) -> int:
        """The vertex of a loop or a conditional, which is left only if one of its results or its effects is."""
        vertex = self._vertex(deciding)
        self._may_need[vertex] = [self._vertex(body.results) for body in bodies]
        self._keep(step, tuple(map(without_symbols, step.instance.result.outputs)), vertex)
        if effects := [effect for body in bodies for effect in body.effects]:
            self._effects += [vertex, *effects]
        return vertex

    def _branches(self, step: Step[ConvertedTensor]) -> Sequence[ConvertedTensor]:
        """All branches are converted, unless a constant selects one."""
        selector, arguments, calls = step.inputs[0], step.inputs[1:], step.instance.result.calls
        taken = [call for call in calls if call.reach is not Reach.NEVER]
        if selector.is_constant and len(taken) == 1:
            body = self._enter(step, taken[0], arguments)
            self._effects += body.effects
            return body.results
        bodies = [self._enter(step, call, arguments) for call in calls]
        vertex = self._control(step, [selector], bodies)
        merged = [reduce(self.join, results) for results in zip(*[body.results for body in bodies])]
        sample = Sample() if selector.sample else None  # the converter may yet find out which branch is taken
        return [
            ConvertedTensor(
                each.type._replace(value=None),
                vertex=self._vertex([each], [vertex]),
                container=each.container,
                sample=sample if each.type.shape.static is not None else None,
            )
            for each in merged
        ]

    def _loop(self, step: Step[ConvertedTensor]) -> Sequence[ConvertedTensor]:
        """The body is converted once, for all iterations.

        A variable that it returns unchanged keeps its entry value.
        """
        result, attrs = step.instance.result, step.instance.node.op.attrs
        last = {call.callee.graph.function_name: call for call in result.calls}
        test, run = last.get(attrs["cond"].name), last.get(attrs["body"].name)
        if not test or not run or not len(run.callee.graph.returns) == len(step.inputs) == len(result.outputs):
            self._unseen.append(step.instance)
            return self._opaque(step)

        state = list(step.inputs)
        varying = {port: self._vertex([state[port]]) for port in _varying_ports(run.callee.graph)}
        for port, head in varying.items():
            tensor = state[port].type.relax(without_symbols(result.outputs[port]))._replace(value=None)
            state[port] = ConvertedTensor(tensor, vertex=head, container=state[port].container)
        condition, body = self._enter(step, test, state), self._enter(step, run, state)
        vertex = self._control(step, condition.results, [condition, body])
        for port, head in varying.items():
            self._needs[head].append(self._vertex([body.results[port]], [vertex]))
        return state


def _varying_ports(body: ResolvedGraph) -> Iterable[int]:
    return (port for port in range(len(body.returns)) if returned_tensor(body, port) != (ARGUMENTS, port))


def _is_handle(tensor: TensorType) -> bool:
    return tensor.dtype in _HANDLES or (tensor.dtype is not None and tensor.dtype.is_ref)


def _has_effect(op: BoundOp, inputs: Sequence[ConvertedTensor], outputs: Sequence[TensorType]) -> bool:
    """Whether the node stays although nothing reads its outputs. A random draw does not."""
    if op.op_def is None or Access.READ in op.traits or Access.TEST in op.traits or Trait.MEASURE in op.traits:
        return False
    if any(arg.is_ref for arg in op.op_def.inputs):
        return True
    takes_resource = any(each.type.dtype is dtypes.RESOURCE for each in inputs)
    return op.op_def.is_stateful and op.name != "VariableShape" and (takes_resource or not outputs)


def _is_in_composite(instance: NodeInstance) -> bool:
    """Whether a function around the node says which op it implements, as Keras 2's LSTM does."""
    function = instance.specialization.graph.function
    if function is None:
        return False
    entries = [entry for entry in function.encoded_attrs if _IMPLEMENTS.encode() in entry]
    is_marked = any(name.endswith(_IMPLEMENTS) for name in decode_attrs(entries))
    return is_marked or (instance.caller is not None and _is_in_composite(instance.caller))
