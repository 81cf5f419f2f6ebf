"""Going through a region as XLA's compiler does: with its calls inlined, and each other body entered once."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from shapelint.checks.xla.binding_times import (
    BindingTime,
    Cause,
    argument,
    data_sizes_in,
    is_well_formed,
    join,
    may_be_folded,
    transfer,
)
from shapelint.checks.xla.compiled import CONDITIONALS, LOOPS, SWITCHES, CompiledNode, Region, size_differs
from shapelint.checks.xla.liveness import Folding, Vertex, live_vertices
from shapelint.checks.xla.views import (
    Types,
    compiled_result,
    have_static_shapes,
    is_answered_statically,
    static_outputs,
)
from shapelint.graph import CONTROL
from shapelint.refiner import ARGUMENTS, Inference, NodeInstance, Port, Reach, ResolvedNode, Specialization
from shapelint.registry import Trait
from shapelint.types import Shape, Symbol, SymbolKind, TensorType, symbol

MAX_INLINED_NODES = 200_000
"""Inlining can make a graph exponentially larger. Past this many nodes, no further body is entered."""


class _Operand(NamedTuple):
    type: TensorType
    """As XLA's compiler sees it."""
    static_type: TensorType
    """As TensorFlow's own inference does, which decides what is folded beforehand."""
    time: BindingTime
    producer: Vertex = Vertex()


_Operands: TypeAlias = tuple[_Operand, ...]
_Frame: TypeAlias = dict[Port, _Operand]


class _Result(NamedTuple):
    """What walking a node or a function gives."""

    outputs: _Operands
    vertex: Vertex
    """What must run for its effects."""


class _Compiled(NamedTuple):
    """What XLA makes of a node that is neither inlined nor folded."""

    types: Sequence[TensorType]
    times: Sequence[BindingTime]
    vertex: Vertex


class Walk:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._nodes: dict[Vertex, CompiledNode] = {}
        self._branch_sizes: dict[Symbol, ResolvedNode] = {}
        self._nodes_left = MAX_INLINED_NODES

    def top_level(self, fetches: Sequence[Port], supplied: Collection[Port]) -> Region:
        """All that ``fetches`` need, as one program whose arguments are the ``supplied`` tensors."""
        main = self._inference.main
        frame = {port: _argument(main.tensor(port), port) for port in supplied}
        vertices = self._body(main, frame, Reach.ALWAYS, None)
        targets = {name for name, port in fetches if port == CONTROL} - {name for name, _ in supplied}
        fetched = set(fetches)
        roots = [operand.producer for port, operand in frame.items() if port in fetched or port[0] in targets]
        roots += [vertices[name] for name in targets if name in vertices]
        return self._region(None, Vertex(roots))

    def launched(self, launch: NodeInstance) -> Region:
        """The function that ``launch`` has XLA compile."""
        arguments = tuple(_argument(tensor, (ARGUMENTS, port)) for port, tensor in enumerate(launch.result.inputs))
        result = self._function(launch.result.calls[0].callee, arguments, launch)
        return self._region(launch, _whole(result))

    def _region(self, launch: NodeInstance | None, root: Vertex) -> Region:
        live = live_vertices(root)
        return Region(launch, [node for vertex, node in self._nodes.items() if vertex in live], self._branch_sizes)

    def _function(
        self, body: Specialization, arguments: _Operands, caller: NodeInstance, reach: Reach = Reach.ALWAYS
    ) -> _Result:
        graph = body.graph
        assert graph.function is not None
        if not body.results:  # the refiner did not follow the call
            return _Result((), Vertex())
        frame = {(ARGUMENTS, port): operand for port, operand in enumerate(arguments)}
        vertices = self._body(body, frame, max(reach, caller.reach), caller)
        effects = [name for name, node in graph.nodes.items() if node.op.op_def and node.op.op_def.is_stateful]
        effects += graph.function.control_returns.values()
        results = tuple(_operand(body, frame, port) for port in graph.returns)
        return _Result(results, Vertex([vertices[name] for name in effects if name in vertices]))

    def _body(
        self, body: Specialization, frame: _Frame, reach: Reach, caller: NodeInstance | None
    ) -> dict[str, Vertex]:
        """Add the outputs of the body's nodes to ``frame``, and give each node's vertex."""
        vertices: dict[str, Vertex] = {}
        self._nodes_left -= len(body.graph.nodes)
        for node in body.graph.in_order():
            result = body.results[node.name]
            is_supplied = len(result.outputs) == 1 and (node.name, 0) in frame
            if not result.dead and not is_supplied:
                inputs = tuple(_operand(body, frame, port) for port in node.sources)
                outputs, vertex = self._node(NodeInstance(body, node, result, reach, caller), inputs)
                controls = [vertices[name] for name in node.controls if name in vertices]
                vertex = Vertex([vertex, *controls])
                vertices[node.name] = vertex
                for port, output in enumerate(outputs):
                    frame.setdefault((node.name, port), output._replace(producer=Vertex([output.producer, vertex])))
        return vertices

    def _node(self, instance: NodeInstance, inputs: _Operands) -> _Result:
        node, result = instance.node, instance.result
        has_bodies = bool(result.calls) and all(call.callee.results for call in result.calls)
        enters = has_bodies and is_well_formed(node, result) and self._nodes_left > 0
        if enters and node.op.traits.first_operand == 0 and Trait.LOOP not in node.op.traits:
            return self._function(result.calls[0].callee, inputs, instance)

        static_inputs = tuple(each.static_type for each in inputs)
        static_types = static_outputs(self._inference, instance, static_inputs)
        is_foldable = may_be_folded(node, result, [each.time for each in inputs])
        if is_foldable and have_static_shapes(static_types):  # TensorFlow replaces only what it knows the shape of
            return self._constants(instance, inputs, static_types, Folding.CONSTANT)
        if is_answered_statically(instance, static_inputs):
            return self._constants(instance, inputs, static_types, Folding.SHAPE)

        if enters and node.op.name in LOOPS:
            types, times, vertex = self._loop(instance, inputs)
        elif enters and node.op.name in CONDITIONALS | SWITCHES:
            types, times, vertex = self._branches(instance, inputs)
        else:
            types, times, vertex = self._plain(instance, inputs)
        times = [time._replace(may_be_folded=is_foldable) for time in times]
        return _Result(tuple(map(_Operand, types, static_types, times)), vertex)

    def _constants(self, instance: NodeInstance, inputs: _Operands, static_types: Types, folding: Folding) -> _Result:
        types = compiled_result(self._inference, instance, tuple(each.type for each in inputs)).outputs
        outputs = tuple(_Operand(tensor, static, BindingTime()) for tensor, static in zip(types, static_types))
        return _Result(outputs, Vertex([each.producer for each in inputs], folding))

    def _plain(self, instance: NodeInstance, inputs: _Operands) -> _Compiled:
        result = compiled_result(self._inference, instance, tuple(each.type for each in inputs))
        times = transfer(instance.node, result, [each.time for each in inputs])
        return _Compiled(result.outputs, times, self._vertex(instance._replace(result=result), inputs))

    def _vertex(self, instance: NodeInstance, inputs: _Operands, bodies: Sequence[_Result] = ()) -> Vertex:
        vertex = Vertex([*(each.producer for each in inputs), *map(_whole, bodies)])
        if is_well_formed(instance.node, instance.result):
            result = instance.result._replace(inputs=tuple(each.type for each in inputs))
            returned = tuple(tuple(each.type for each in body.outputs) for body in bodies)
            times = tuple(each.time for each in inputs)
            self._nodes[vertex] = CompiledNode(instance._replace(result=result), times, returned)
        return vertex

    def _loop(self, loop: NodeInstance, inputs: _Operands) -> _Compiled:
        """XLA compiles the body and the condition for the shapes on entry, even if the body never runs."""
        condition, body = (call.callee for call in loop.result.calls[:2])
        varying = join([each.time for each in inputs])._replace(may_be_folded=False)
        state = tuple(_loop_variable(loop.node, body, port, entry, varying) for port, entry in enumerate(inputs))
        bodies = [self._function(function, state, loop) for function in (body, condition)]
        types = []
        for before, after, first, last in zip(state, bodies[0].outputs, body.outputs, loop.result.outputs):
            # What the refiner found of a list after the loop holds if XLA sees the same elements in it.
            keeps_list = first.handle and after.type.handle and first.handle.parts == after.type.handle.parts
            types.append(last if keeps_list else before.type.relax(after.type))
        return _Compiled(types, [each.time for each in state], self._vertex(loop, inputs, bodies))

    def _branches(self, conditional: NodeInstance, inputs: _Operands) -> _Compiled:
        """XLA compiles both branches of an If, whatever its condition. A Case with a constant index keeps only one."""
        selector, arguments, calls = inputs[0], inputs[1:], conditional.result.calls
        keeps_all = conditional.node.op.name in CONDITIONALS or self._is_dynamic(selector)
        if keeps_all:
            calls = tuple(call._replace(reach=Reach.ALWAYS) for call in calls)
        elif any(isinstance(index, int) for index in selector.type.value or ()):
            calls = tuple(call for call in calls if call.reach is not Reach.NEVER)
        bodies = [self._function(call.callee, arguments, conditional, call.reach) for call in calls]
        types, times = [], []
        for results in zip(*[body.outputs for body in bodies]):
            given = [each.type for each in results]
            types.append(self._padded(conditional.node, given) if keeps_all else reduce(TensorType.relax, given))
            times.append(join([selector.time, *[each.time for each in results]]))
        vertex = self._vertex(conditional, inputs, bodies) if keeps_all else Vertex([*map(_whole, bodies)])
        return _Compiled(types, times, Vertex([vertex, *(each.producer for each in inputs)]))

    def _is_dynamic(self, operand: _Operand) -> bool:
        cause = operand.time.cause
        sizes = data_sizes_in(operand.type.value or ()) | (cause.sizes if cause else frozenset())
        return (cause is not None and not cause.sizes) or not sizes.isdisjoint(self._branch_sizes)

    def _padded(self, conditional: ResolvedNode, types: list[TensorType]) -> TensorType:
        """What covers one result of all branches, with a new symbol for each size on which they are sure to differ."""
        merged = reduce(TensorType.relax, types)
        if merged.shape.rank is None:
            return merged
        dims = list(merged.shape)
        for axis, (first, *others) in enumerate(zip(*[tensor.shape for tensor in types])):
            if any(size_differs(first, other) for other in others):
                size = Symbol(f"_padded{len(self._branch_sizes) + 1}", SymbolKind.DATA)
                self._branch_sizes[size] = conditional
                dims[axis] = symbol(size)
        return merged._replace(shape=Shape.of(dims))


def _argument(tensor: TensorType, port: Port) -> _Operand:
    return _Operand(tensor, tensor._replace(value=None), argument(port))


def _whole(function: _Result) -> Vertex:
    """A function's effects and all of its results."""
    return Vertex([function.vertex, *(result.producer for result in function.outputs)])


def _operand(body: Specialization, frame: Mapping[Port, _Operand], port: Port) -> _Operand:
    """A dead or broken edge, and the back edge of a dataflow loop, come from nodes that have not been walked."""
    return frame.get(port) or _Operand(body.tensor(port), body.tensor(port), BindingTime())


def _loop_variable(
    loop: ResolvedNode, body: Specialization, port: int, entry: _Operand, varying: BindingTime
) -> _Operand:
    """A loop variable inside the loop. Only one that the body returns untouched is still what it was on entry."""
    source = body.graph.returns[port]
    while (producer := body.graph.nodes.get(source[0])) and producer.op.name == "Identity" and producer.sources:
        source = producer.sources[0]
    if source == (ARGUMENTS, port):
        return entry
    may_pass_through = not producer or producer.op.name == "IdentityN" or producer.op.traits.first_operand is not None
    time = varying if may_pass_through else varying._replace(cause=Cause(loop), is_pervasive=True)
    tensor = entry.type._replace(value=None)
    return _Operand(tensor, tensor, time, entry.producer)
