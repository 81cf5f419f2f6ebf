"""Functions that are entered from where the walk cannot see, and so may get any arguments that they were traced for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce

from shapelint.errors import UsageError
from shapelint.graph import Function, FunctionRef, decode_attrs
from shapelint.graph.exports import Export
from shapelint.refiner.engine import Engine
from shapelint.refiner.program import Program
from shapelint.refiner.resolved import ResolvedGraph
from shapelint.refiner.results import Call, Specialization
from shapelint.refiner.state import Scope
from shapelint.refiner.symbols import Extent, Origin
from shapelint.registry import Trait
from shapelint.rules import Reach
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Expr, Handle, Shape, TensorType, dtypes, relax_all

_Types = tuple[TensorType, ...]


def specialize_uncalled(engine: Engine) -> Iterator[Call]:
    """A function that no node names may be called from outside. One that is named but was not reached is dead."""
    program, calls = engine.walk.program, engine.calls
    waiting = {
        name: program.instantiate(FunctionRef(name)) for name in program.own_functions if name not in calls.called
    }
    if not waiting:
        return
    named = {name for op in program.bound_ops for name in op.functions()}
    for name in sorted(waiting, key=named.__contains__):  # callers first, so that callees get their types
        if name not in calls.called:
            graph, signature = waiting[name]
            arguments = traced_arguments(program.own_functions[name], graph)
            specialization = calls.specialize(graph, signature, arguments, Origin(None, f"@{name}", 0))
            yield Call(specialization, Reach.NEVER if name in named else Reach.MAYBE)


def specialize_exported(engine: Engine, main: Specialization, exports: Iterable[Export]) -> Iterator[Call]:
    """Each exported function as a client may call it, however narrow the graph's own calls of it are.

    A function counts as exported too if it is handed to an op without a shape function, or may replace another.
    """
    program, calls = engine.walk.program, engine.calls
    interchangeable = [name for name, function in program.own_functions.items() if function.implements]
    captures = dict([*map(Export, _handed_to_opaque_ops(program) + interchangeable), *exports])
    inputs = {
        main.results[name].outputs[:1] for name, node in main.graph.nodes.items() if Trait.INPUT in node.op.traits
    }
    for name in filter(captures.__contains__, program.own_functions):
        graph, signature = program.instantiate(FunctionRef(name))
        traced = traced_arguments(program.own_functions[name], graph)
        own = max(0, len(traced) - len(captures[name]))
        earlier = [each.specialization for each in calls.made(graph)]
        specialization = next((each for each in earlier if _is_general(each.arguments, traced[:own], inputs)), None)
        if specialization is None:
            scope, place = Scope(main), f"@{name} arguments"
            given = tuple(_with_named_sizes(tensor, engine, scope, place) for tensor in traced[:own])
            saved = tuple(map(_holding, traced[own:], captures[name]))
            captured = [each.arguments[own:] for each in earlier] or [saved]
            origin = Origin(None, f"@{name}", 0)
            specialization = calls.specialize(graph, signature, given + reduce(relax_all, captured), origin)
            calls.called.add(name)
        yield Call(specialization, Reach.MAYBE)


def traced_arguments(function: Function, graph: ResolvedGraph) -> _Types:
    assert graph.arguments is not None
    argument_dtypes = graph.arguments.dtypes
    shapes = [UNKNOWN_SHAPE] * len(argument_dtypes)
    recorded = decode_attrs(function.encoded_attrs).get("_input_shapes")
    if recorded and recorded.type == "list(shape)" and len(recorded.value) == len(argument_dtypes):
        shapes = recorded.value
    return tuple(map(TensorType, argument_dtypes, shapes))


def given_arguments(graph: ResolvedGraph, given: Mapping[str, TensorType]) -> _Types:
    """The arguments that a user states by name. Of the others, only the dtypes are known."""
    assert graph.arguments is not None
    arguments = list(map(TensorType, graph.arguments.dtypes))
    for name, tensor in given.items():
        for port in range(*graph.arguments.spans[name]):
            declared = arguments[port].dtype
            if declared and tensor.dtype not in (None, declared):
                raise UsageError(f"argument '{name}' of '{graph.function_name}' is {declared}, not {tensor.dtype}")
            arguments[port] = tensor._replace(dtype=declared)
    return tuple(arguments)


def _handed_to_opaque_ops(program: Program) -> list[str]:
    for name in program.own_functions:
        program.instantiate(FunctionRef(name))  # which binds its ops
    opaque = [op for op in program.bound_ops if op.is_opaque]
    return [name for op in opaque for name in op.functions()[1:]]


def _is_general(arguments: _Types, traced: _Types, inputs: set[_Types]) -> bool:
    """Whether a call is the one that a client may make, but for the names of its sizes."""
    names = [name for tensor in arguments[: len(traced)] for name in tensor.symbols]
    return len(set(names)) == len(names) and all(
        _is_as_open(tensor.shape, declared.shape)
        and ((tensor,) in inputs or tensor == declared._replace(shape=tensor.shape))
        for tensor, declared in zip(arguments, traced)
    )


def _is_as_open(shape: Shape, declared: Shape) -> bool:
    if shape.rank is None or shape.rank != declared.rank:
        return shape.rank is None
    names = [dim for dim in shape if isinstance(dim, Expr) and dim is not UNKNOWN]
    if len(set(names)) < len(names) or any(dim.operator != "symbol" for dim in names):
        return False
    return all(isinstance(dim, Expr) or dim == fixed for dim, fixed in zip(shape, declared))


def _with_named_sizes(tensor: TensorType, engine: Engine, scope: Scope, place: str) -> TensorType:
    """Each open size gets a name, so that what the body makes of it stays related to it."""
    if tensor.shape.rank is None:
        return tensor
    walk = engine.walk
    dims = [walk.data_size(scope.next_origin(place), Extent()) if dim is UNKNOWN else dim for dim in tensor.shape]
    return tensor._replace(shape=Shape.of(dims))


def _holding(tensor: TensorType, variable: Handle | None) -> TensorType:
    return TensorType(tensor.dtype, SCALAR, handle=variable) if variable and tensor.dtype is dtypes.RESOURCE else tensor
