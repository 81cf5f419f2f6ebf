"""From bytes to a module and its functions."""

from __future__ import annotations

from types import MappingProxyType

from shapelint.formats.stablehlo.container import MAX_NAME, Container
from shapelint.formats.stablehlo.errors import DamagedModuleError, UnsupportedModuleError
from shapelint.formats.stablehlo.ir import Block, Module, ModuleFunction, Operation
from shapelint.formats.stablehlo.operations import MODULE, OperationReader
from shapelint.formats.stablehlo.types import FunctionType


def read_module(data: bytes | memoryview) -> Module:
    """The module's constants are views of ``data``, which must stay as it is while they are in use."""
    container = Container(memoryview(data).toreadonly())
    top = OperationReader(container).read().operations
    if [operation.name for operation in top] != [MODULE]:
        raise UnsupportedModuleError(f"the bytecode holds something other than one {MODULE}")
    body = _body(top[0])
    functions: dict[str, ModuleFunction] = {}
    for operation in body.operations if body else ():
        if operation.base_name == "func":
            function = _function(operation)
            if function.name in functions:
                raise DamagedModuleError(f"two functions are named {function.name!r}")
            functions[function.name] = function
    return Module(container.version, container.producer, MappingProxyType(functions), top[0])


def _function(operation: Operation) -> ModuleFunction:
    name = operation.attribute("sym_name", str)
    if len(name) > MAX_NAME:
        raise UnsupportedModuleError(f"the name of a function is longer than {MAX_NAME:,} bytes")
    signature = operation.attribute("function_type", FunctionType)
    body = _body(operation)
    if body and len(body.arguments) != len(signature.inputs):
        raise DamagedModuleError(f"{name!r} has {len(body.arguments)} arguments, but declares {len(signature.inputs)}")
    return ModuleFunction(name, signature, body, operation)


def _body(operation: Operation) -> Block | None:
    if len(operation.regions) != 1:
        raise DamagedModuleError(f"a {operation.name} has {len(operation.regions)} regions")
    region = operation.regions[0]
    return region.block if region.blocks else None
