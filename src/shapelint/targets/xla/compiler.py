"""Going through a cluster as XLA's compiler does: with its calls inlined, and each other body entered once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from shapelint.graph import CONTROL
from shapelint.passes import Activation, Execution, ForwardAnalysis, Solution, Step
from shapelint.refiner import ARGUMENTS, Call, Inference, NodeInstance, Port, Reach, ResolvedNode, Specialization
from shapelint.registry import Trait
from shapelint.targets.nodes import is_well_formed, returned_tensor
from shapelint.targets.xla.binding_times import (
    BindingTime,
    RunTimeCause,
    argument,
    chosen,
    data_sizes_in,
    join,
    may_be_folded,
    transfer,
)
from shapelint.targets.xla.compiled import CONDITIONALS, LOOPS, SWITCHES, Cluster, CompiledNode, size_differs
from shapelint.targets.xla.liveness import Folding, Vertex, needed_vertices
from shapelint.targets.xla.padding import PaddedSizes
from shapelint.targets.xla.views import (
    Types,
    compiled_result,
    have_static_shapes,
    is_answered_statically,
    static_outputs,
)
from shapelint.types import Symbol, TensorType

_SLICES = ("Slice", "StridedSlice")


class _Tensor(NamedTuple):
    type: TensorType
    """The type as XLA's compiler sees it."""
    static_type: TensorType
    """The type as TensorFlow's own inference sees it, which decides what is folded beforehand."""
    time: BindingTime
    producer: Vertex = Vertex()


_Tensors: TypeAlias = tuple[_Tensor, ...]


class _Result(NamedTuple):
    """What compiling a node or a function gives."""

    outputs: _Tensors
    vertex: Vertex
    """What must run for its effects."""


class _Compiled(NamedTuple):
    """What XLA makes of a node that is neither inlined nor folded."""

    types: Sequence[TensorType]
    times: Sequence[BindingTime]
    vertex: Vertex


def compile_graph(inference: Inference, fetches: Sequence[Port], supplied: Collection[Port]) -> Cluster:
    """All that ``fetches`` need, as one program whose arguments are the ``supplied`` tensors."""
    compiler = _Compiler(Execution(inference, fetched=[*inference.settings.fetches, *fetches]))
    top = compiler.solve({port: _argument(inference.main.tensor(port), port) for port in supplied})
    targets = {name for name, port in fetches if port == CONTROL} - {name for name, _ in supplied}
    fetched = set(fetches)
    roots = [tensor.producer for port, tensor in top.facts.items() if port in fetched or port[0] in targets]
    return compiler.cluster(None, Vertex([*roots, *compiler.effects(top, targets)]))


def compile_call(inference: Inference, launch: NodeInstance) -> Cluster:
    """The function that ``launch`` has XLA compile."""
    compiler = _Compiler(Execution(inference))
    arguments = tuple(_argument(tensor, (ARGUMENTS, port)) for port, tensor in enumerate(launch.result.inputs))
    outside: Solution[_Tensor] = Solution(Activation(launch.specialization), launch.reach, launch.caller, {})
    result = compiler.function(Step(launch, arguments, outside), launch.result.calls[0], arguments)
    return compiler.cluster(launch, _whole(result))


class _Compiler(ForwardAnalysis[_Tensor]):
    shares_calls = False
    follows_back_edges = False

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._inference = execution.inference
        self._nodes: dict[Vertex, CompiledNode] = {}
        self._vertices: dict[tuple[Solution[_Tensor], str], Vertex] = {}
        self._padding = PaddedSizes()

    def cluster(self, launch: NodeInstance | None, root: Vertex) -> Cluster:
        parts = needed_vertices(root)
        live, folded = ([node for vertex, node in self._nodes.items() if vertex in part] for part in parts)
        return Cluster(launch, live, folded, self._padding.sizes)

    def effects(self, solution: Solution[_Tensor], nodes: Iterable[str]) -> list[Vertex]:
        """What must run for those of ``nodes`` that are alive."""
        return [self._vertices[solution, name] for name in nodes if (solution, name) in self._vertices]

    def function(self, step: Step[_Tensor], call: Call, arguments: _Tensors) -> _Result:
        graph = call.callee.graph
        assert graph.function is not None
        if (solution := self.enter(step, call, arguments)) is None:
            return _Result(tuple(map(self.unknown, call.callee.outputs)), Vertex())
        effects = [name for name, node in graph.nodes.items() if node.op.op_def and node.op.op_def.is_stateful]
        effects += graph.function.control_returns.values()
        return _Result(self.results(solution), Vertex(self.effects(solution, effects)))

    def unknown(self, tensor: TensorType) -> _Tensor:
        return _Tensor(tensor, tensor, BindingTime(is_evaluable=False))

    def join(self, a: _Tensor, b: _Tensor) -> _Tensor:
        types = a.type.relax(b.type), a.static_type.relax(b.static_type)
        return _Tensor(*types, join([a.time, b.time]), Vertex([a.producer, b.producer]))

    def visit(self, step: Step[_Tensor]) -> Sequence[_Tensor]:
        """TensorFlow may fold a call or a conditional like any other node, so `transfer` handles them all."""
        return self.transfer(step)

    def transfer(self, step: Step[_Tensor]) -> Sequence[_Tensor]:
        node = step.instance.node
        outputs, own = self._node(step)
        vertex = self._vertices[step.solution, node.name] = Vertex([own, *self.effects(step.solution, node.controls)])
        return [output._replace(producer=Vertex([output.producer, vertex])) for output in outputs]

    def _node(self, step: Step[_Tensor]) -> _Result:
        instance, inputs = step.instance, step.inputs
        node, result = instance.node, instance.result
        has_bodies = bool(result.calls) and all(call.callee.results for call in result.calls)
        is_lowered = Trait.MODULE_CALL in node.traits  # a module is in XLA's own ops already
        enters = has_bodies and not is_lowered and is_well_formed(node, result) and not self.is_spent
        if enters and node.op.traits.first_operand == 0 and Trait.LOOP not in node.op.traits:
            return self.function(step, result.calls[0], inputs)

        static_inputs = tuple(each.static_type for each in inputs)
        static_types = static_outputs(self._inference, instance, static_inputs)
        is_foldable = may_be_folded(node, result, [each.time for each in inputs])
        if is_foldable and have_static_shapes(static_types):  # TensorFlow replaces only what it knows the shape of
            return self._constants(instance, inputs, static_types, Folding.CONSTANT)
        if is_answered_statically(instance, static_inputs):
            return self._constants(instance, inputs, static_types, Folding.SHAPE)

        if enters and node.op.name in LOOPS:
            types, times, vertex = self._loop(step)
        elif enters and node.op.name in CONDITIONALS | SWITCHES:
            types, times, vertex = self._branches(step)
        else:
            types, times, vertex = self._plain(instance, inputs)
        times = [time._replace(may_be_folded=is_foldable) for time in times]
        return _Result(tuple(map(_Tensor, types, static_types, times)), vertex)

    def _constants(self, instance: NodeInstance, inputs: _Tensors, static_types: Types, folding: Folding) -> _Result:
        types = compiled_result(self._inference, instance, tuple(each.type for each in inputs)).outputs
        outputs = tuple(_Tensor(tensor, static, BindingTime()) for tensor, static in zip(types, static_types))
        vertex = Vertex([each.producer for each in inputs])
        if folding is Folding.CONSTANT and inputs and is_well_formed(instance.node, instance.result):
            self._nodes[vertex] = CompiledNode(instance, tuple(each.time for each in inputs))
        return _Result(outputs, Vertex([vertex], folding))

    def _plain(self, instance: NodeInstance, inputs: _Tensors) -> _Compiled:
        result = compiled_result(self._inference, instance, tuple(each.type for each in inputs))
        input_times = [each.time for each in inputs]
        if instance.node.op.name in _SLICES and is_well_formed(instance.node, result):
            result = self._padding.of_slice(instance.node, result, input_times)
        self._padding.note_bounds(instance.node, result)
        result = self._padding.without_emptied_axes(result)
        times = transfer(instance.node, result, input_times)
        return _Compiled(result.outputs, times, self._vertex(instance._replace(result=result), inputs))

    def _vertex(self, instance: NodeInstance, inputs: _Tensors, bodies: Sequence[_Result] = ()) -> Vertex:
        vertex = Vertex([*(each.producer for each in inputs), *map(_whole, bodies)])
        if is_well_formed(instance.node, instance.result):
            result = instance.result._replace(inputs=tuple(each.type for each in inputs))
            returned = tuple(tuple(each.type for each in body.outputs) for body in bodies)
            times = tuple(each.time for each in inputs)
            self._nodes[vertex] = CompiledNode(instance._replace(result=result), times, returned)
        return vertex

    def _loop(self, step: Step[_Tensor]) -> _Compiled:
        """XLA compiles the body and the condition for the shapes on entry, even if the body never runs."""
        loop, inputs = step.instance, step.inputs
        tests, runs = (call._replace(reach=Reach.ALWAYS) for call in loop.result.calls[:2])
        body = runs.callee
        varying = join([each.time for each in inputs])._replace(may_be_folded=False, is_evaluable=False)
        state = tuple(_loop_variable(loop.node, body, port, entry, varying) for port, entry in enumerate(inputs))
        bodies = [self.function(step, call, state) for call in (runs, tests)]
        types = []
        for before, after, first, last in zip(state, bodies[0].outputs, body.outputs, loop.result.outputs):
            # What the refiner found of a list after the loop holds if XLA sees the same in it.
            keeps_list = _hold_the_same(first, after.type)
            types.append(last if keeps_list else before.type.relax(after.type))
        times = [each.time._replace(arguments=varying.arguments) if each.time.cause else each.time for each in state]
        return _Compiled(types, times, self._vertex(loop, inputs, bodies))

    def _branches(self, step: Step[_Tensor]) -> _Compiled:
        """XLA compiles both branches of an If, whatever its condition. A Case with a constant index keeps only one."""
        conditional, inputs = step.instance, step.inputs
        selector, arguments, calls = inputs[0], inputs[1:], conditional.result.calls
        keeps_all = conditional.node.op.name in CONDITIONALS or self._is_dynamic(selector)
        if keeps_all:
            calls = tuple(call._replace(reach=Reach.ALWAYS) for call in calls)
        elif any(isinstance(index, int) for index in selector.type.value or ()):
            calls = tuple(call for call in calls if call.reach is not Reach.NEVER)
        bodies = [self.function(step, call, arguments) for call in calls]
        types, times = [], []
        for results in zip(*[body.outputs for body in bodies]):
            joined = reduce(self.join, results)
            types.append(
                self._padding.of_branches(conditional.node, [each.type for each in results])
                if keeps_all
                else joined.type
            )
            times.append(chosen(selector.time, [each.time for each in results], _differ(results)))
        vertex = self._vertex(conditional, inputs, bodies) if keeps_all else Vertex([*map(_whole, bodies)])
        return _Compiled(types, times, Vertex([vertex, *(each.producer for each in inputs)]))

    def _is_padded(self, size: Symbol) -> bool:
        cause = self._padding.sizes.get(size)
        return cause is not None and (not cause.sizes or any(map(self._is_padded, cause.sizes)))

    def _is_dynamic(self, operand: _Tensor) -> bool:
        cause = operand.time.cause
        sizes = data_sizes_in(operand.type.value or ()) | (cause.sizes if cause else frozenset())
        return (cause is not None and not cause.sizes) or any(map(self._is_padded, sizes))


def _argument(tensor: TensorType, port: Port) -> _Tensor:
    return _Tensor(tensor, tensor._replace(value=None), argument(port))


def _hold_the_same(a: TensorType, b: TensorType) -> bool:
    """Whether two lists have the same elements, and no different lengths."""
    if a.handle is None or b.handle is None:
        return False
    return a.handle.parts == b.handle.parts and not size_differs(a.handle.length, b.handle.length)


def _differ(results: Sequence[_Tensor]) -> bool:
    """Whether the branches give scalars that are known, and are not all the same."""
    values = {each.type.value for each in results}
    return len(values) > 1 and all(value and len(value) == 1 and isinstance(value[0], int) for value in values)


def _whole(function: _Result) -> Vertex:
    """A function's effects and all of its results."""
    return Vertex([function.vertex, *(result.producer for result in function.outputs)])


def _loop_variable(
    loop: ResolvedNode, body: Specialization, port: int, entry: _Tensor, varying: BindingTime
) -> _Tensor:
    """A loop variable as the body sees it. It keeps its entry value only if the body returns it unchanged."""
    source = returned_tensor(body.graph, port)
    if source == (ARGUMENTS, port):
        return entry
    producer = body.graph.nodes.get(source[0])
    may_pass_through = not producer or producer.op.name == "IdentityN" or producer.op.traits.first_operand is not None
    changing = varying._replace(
        arguments=frozenset(), cause=RunTimeCause(loop), is_pervasive=True
    )  # nothing is compiled in
    time = varying if may_pass_through else changing
    tensor = entry.type._replace(value=None)
    return _Tensor(tensor, tensor, time, entry.producer)
