"""Turning a module into functions that the refiner walks like any others.

Each op becomes a node, a region becomes a function that takes what it captures as further arguments, and a tuple
becomes its members. An op that has no definition here becomes a node that says so.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any, NamedTuple

from shapelint.formats.stablehlo import DamagedModuleError, UnsupportedModuleError, ir
from shapelint.formats.stablehlo.constants import Dense
from shapelint.formats.stablehlo.locations import Location
from shapelint.formats.stablehlo.types import TOKEN, Type
from shapelint.graph import Function, Node, SourceLine
from shapelint.ops.stablehlo import algebra, control, elementwise, indexing, lapack, moves, reductions, windows
from shapelint.ops.stablehlo.allowance import Allowance
from shapelint.ops.stablehlo.encoding import StoredTensor, encoded_attr, tensors_of
from shapelint.ops.stablehlo.signatures import SIGNATURES
from shapelint.proto import message_class
from shapelint.registry import REQUIRED, AttrDef, OpDef
from shapelint.types import SCALAR, DType, Shape, TensorType, dtypes

_DEFINING = (algebra, control, elementwise, indexing, lapack, moves, reductions, windows)
"""The modules whose import fills `SIGNATURES`."""
_CUSTOM_CALLS = {
    "shape_assertion": "shape_assertion",
    "mhlo.topk": "top_k",
    "stablehlo.dynamic_top_k": "dynamic_top_k",
    "stablehlo.dynamic_reduce_window": "dynamic_reduce_window",
    "stablehlo.dynamic_rng_bit_generator": "dynamic_rng_bit_generator",
    "Sharding": "optimization_barrier",
    "xla.sdy.FuncResultSharding": "optimization_barrier",
}
"""The op that each known custom call is, by its target."""
_SETTINGS_OF_CUSTOM_CALLS = ("backend_config", "mhlo.backend_config", "mhlo.attributes")
_LAPACK = re.compile(r"lapack_[sdcz](\w+)_ffi")


class Tensor(NamedTuple):
    reference: str
    """As a node's input spells it."""
    dtype: DType


class Lowering:
    """The functions of one module. Their names begin with ``prefix``, which keeps them apart from the graph's.

    ``platform`` is the index that a module for several platforms takes as its first argument.
    """

    def __init__(
        self, module: ir.Module, prefix: str, platform: int | None, checks_shapes: bool, allowance: Allowance
    ) -> None:
        self.prefix = prefix
        self.allowance = allowance
        self.checks_shapes = checks_shapes
        self.functions: list[Function] = []
        self.locations: dict[tuple[str, str], Location] = {}
        """By function and node."""
        self.module = module
        self.encoded_attr = cache(encoded_attr)
        for function in module.functions.values():
            if function.body:
                Builder(self, self.name_of(function.name)).build(function.body)
        main = module.functions.get("main")
        if main is None and not any(op.since for op in module.operation.walk()):  # TensorFlow runs plain StableHLO too
            raise UnsupportedModuleError("its ops are not in the versioned dialect, VHLO")
        if main is None or main.body is None:
            raise DamagedModuleError("it has no function 'main'")
        self.parameters = Builder(self, self.entry).build_entry(main, platform)
        """The types that the module declares for the node's arguments."""

    @property
    def entry(self) -> str:
        return self.name_of("")

    @cached_property
    def versioned_ops(self) -> set[str]:
        return {op.name for op in self.module.operation.walk() if op.since}

    @cached_property
    def foreign_routines(self) -> set[str]:
        calls = (op for op in self.module.operation.walk() if op.base_name == "custom_call")
        targets = (op.attributes.get("call_target_name") for op in calls)
        return set(filter(_LAPACK.fullmatch, {target for target in targets if isinstance(target, str)}))

    @property
    def ops(self) -> Iterable[OpDef]:
        return SIGNATURES.values()

    def stack(self, function: str, node: str) -> list[SourceLine]:
        frames = self.locations[function, node].frames()
        return [SourceLine(frame.file, frame.line) for frame in reversed(frames)]

    def name_of(self, function: str) -> str:
        self.allowance.spend_on_name(function)
        return f"{self.prefix}/{function}" if function else self.prefix


class Builder:
    """One function, while it is lowered."""

    def __init__(self, lowering: Lowering, name: str) -> None:
        self._lowering = lowering
        self._allowance = lowering.allowance
        self.name = name
        self._signature = message_class("OpDef")(name=name, is_stateful=True)  # so that no assertion in it is pruned
        self._nodes: list[Node] = []
        self._names: Counter[str] = Counter()
        self._tensors: dict[ir.SsaValue, list[Tensor]] = {}
        self._splats: dict[ir.SsaValue, complex | None] = {}
        """The one element that fills each constant, if there is one."""

    def build(self, block: ir.Block, captures: Sequence[ir.SsaValue] = (), *, returns_captures: bool = False) -> str:
        self._allowance.spend_on_types(value.type for value in (*block.arguments, *captures))
        for value in (*block.arguments, *captures):
            self._tensors[value] = [self.argument(tensor) for tensor in tensors_of(value.type)]
        if not block.operations:
            raise DamagedModuleError("a block does not end")
        *operations, terminator = block.operations
        for operation in operations:
            self._lower(operation)
        return self.finish(self._flat([*terminator.operands, *(captures if returns_captures else ())]))

    def build_entry(self, main: ir.ModuleFunction, platform: int | None) -> list[TensorType]:
        """A call of ``main`` with the platform's index and the tokens that the runtime supplies. Gives the rest."""
        location, parameters, operands = main.operation.location, [], []
        for position, type in enumerate(main.type.inputs):
            for tensor in tensors_of(type):
                if position == 0 and platform is not None:
                    operands += self._integers(location, tensor.dtype, SCALAR, [platform])
                elif type == TOKEN:
                    operands += self.node(location, SIGNATURES["create_token"], [], [], [dtypes.BOOL], {})
                else:
                    parameters.append(tensor)
                    operands.append(self.argument(tensor))
        results = self._call(location, main, operands)
        self.finish(results[main.type.outputs.count(TOKEN) :])
        return parameters

    def _integers(self, location: Location, dtype: DType | None, shape: Shape, numbers: Sequence[int]) -> list[Tensor]:
        """Add a constant that the module does not have."""
        assert dtype is not None
        self._allowance.spend(len(numbers))
        width = max(dtype.bits // 8, 1)
        content = b"".join((number % 256**width).to_bytes(width, "little") for number in numbers)
        value = StoredTensor(dtype, shape, content)
        return self.node(location, SIGNATURES["constant"], [], [], [dtype], {"value": value})

    def argument(self, tensor: TensorType) -> Tensor:
        assert tensor.dtype is not None
        name = f"arg{len(self._signature.input_arg)}"
        self._signature.input_arg.add(name=name, type=tensor.dtype.number)
        return Tensor(name, tensor.dtype)

    def finish(self, results: Sequence[Tensor]) -> str:
        returns = {}
        for index, result in enumerate(results):
            self._signature.output_arg.add(name=f"result{index}", type=result.dtype.number)
            returns[f"result{index}"] = result.reference
        self._lowering.functions.append(Function(self.name, self._signature, self._nodes, returns, {}, ()))
        return self.name

    def _flat(self, values: Sequence[ir.SsaValue]) -> list[Tensor]:
        if not all(value in self._tensors for value in values):
            raise DamagedModuleError("a function uses a value of another")
        self._allowance.spend_on_types(value.type for value in values)
        return [tensor for value in values for tensor in self._tensors[value]]

    # Ops

    def _lower(self, op: ir.Operation) -> None:
        self._allowance.spend_on_types(value.type for value in op.results)
        operands = self._flat(op.operands)
        if op.base_name == "tuple":
            results = operands
        elif op.base_name == "get_tuple_element":
            results = _member(op, operands)
        elif op.base_name in ("call", "composite"):
            callee = op.attribute("callee" if op.base_name == "call" else "decomposition", str)
            results = self._call_by_name(op, callee, operands)
        elif op.base_name == "reduce" and (fold := self._fold_of(op, operands)):
            dimensions = op.integers("dimensions")
            axes = self._integers(op.location, dtypes.INT32, Shape(len(dimensions)), dimensions)
            results = self.node(op.location, fold, [operands[0], *axes], [], _result_dtypes(op), {})
        else:
            results = self._node_for(op, operands)
        if op.base_name == "constant" and op.results:
            self._splats[op.results[0]] = op.attribute("value", Dense).splat
        remaining = iter(results)
        for value in op.results:
            self._tensors[value] = list(islice(remaining, len(tensors_of(value.type))))

    def _fold_of(self, reduce: ir.Operation, operands: Sequence[Tensor]) -> OpDef | None:
        """The plain sum or extreme that a reduction is, whose floats can then be followed."""
        if len(operands) != 2 or len(reduce.regions) != 1 or operands[0].dtype.kind != "float":
            return None
        body = reduce.regions[0].block
        match body.operations:
            case [step, end] if set(step.operands) == set(body.arguments) and list(end.operands) == list(step.results):
                name = reductions.FOLDS.get((step.base_name, self._splats.get(reduce.operands[1])))
                return SIGNATURES[f"reduce.{name}"] if name else None
        return None

    def _call_by_name(self, op: ir.Operation, callee: str, operands: Sequence[Tensor]) -> list[Tensor]:
        function = self._lowering.module.functions.get(callee)
        if function is None or function.body is None:
            return self._unknown(op, operands, f"the function '{callee}', which the module only declares")
        return self._call(op.location, function, operands)

    def _call(self, location: Location, callee: ir.ModuleFunction, operands: Sequence[Tensor]) -> list[Tensor]:
        self._allowance.spend_on_types(callee.type.outputs)
        results = _dtypes_of(callee.type.outputs)
        name = self._add(location, callee.name, self._lowering.name_of(callee.name), operands, [])
        self._allowance.spend_on_name(name, len(results))
        return [Tensor(f"{name}:result{index}:0", dtype) for index, dtype in enumerate(results)]

    def _node_for(self, op: ir.Operation, operands: list[Tensor]) -> list[Tensor]:
        name = _defined_name(op, operands)
        if name == "shape_assertion" and not self._lowering.checks_shapes:
            return []
        if name not in SIGNATURES:
            is_custom = op.base_name == "custom_call"
            what = f"the custom call '{op.attributes.get('call_target_name')}'" if is_custom else f"the op '{op.name}'"
            return self._unknown(op, operands, what)
        signature = SIGNATURES[name]
        captures = list(dict.fromkeys(value for region in op.regions for value in _captured(region.block)))
        functions = [
            Builder(self._lowering, self._unique(f"{self.name}/{name}")).build(
                region.block, captures, returns_captures=name == "while" and index == 1
            )
            for index, region in enumerate(op.regions)
        ]
        functions += map(self._lowering.name_of, _called_computations(op))
        self._allowance.spend(len(functions))
        if name == "clamp":  # its counterpart takes the operand first
            operands = [*operands[1:2], *operands[:1], *operands[2:]]
        attrs = {attr.name: _attribute(op, attr, functions) for attr in signature.attrs}
        return self.node(op.location, signature, operands, self._flat(captures), _result_dtypes(op), attrs)

    def _unknown(self, op: ir.Operation, operands: Sequence[Tensor], what: str) -> list[Tensor]:
        shapes = tuple(tensor.shape for value in op.results for tensor in tensors_of(value.type))
        attrs = {"what": what, "result_shapes": shapes}
        return self.node(op.location, SIGNATURES["unknown"], operands, [], _result_dtypes(op), attrs)

    def node(
        self, location: Location, signature: OpDef, operands: Sequence[Tensor], captures: Sequence[Tensor],
        results: Sequence[DType], attrs: Mapping[str, Any],
    ) -> list[Tensor]:  # fmt: skip
        """Add a node. The attrs that only state dtypes come from its operands and results."""
        values = {name: value for name, value in attrs.items() if value is not None}
        (output,) = signature.outputs
        if not output.type_list_attr and len(results) != 1:
            raise DamagedModuleError(f"a {signature.name} has {len(results)} results")
        values[output.type_list_attr or output.type_attr] = tuple(results) if output.type_list_attr else results[0]
        values |= _operand_dtypes(signature, operands, captures)
        encoded = []
        for attr in signature.attrs:
            if attr.name in values:
                self._allowance.spend_on_attr(values[attr.name])
                encoded.append(self._lowering.encoded_attr(attr.name, attr.type, values[attr.name]))
            elif attr.default is REQUIRED:
                raise DamagedModuleError(f"a {signature.name} lacks its '{attr.name}'")
        name = self._add(location, signature.name.split(".")[1], signature.name, [*operands, *captures], encoded)
        return [Tensor(f"{name}:{output.name}:{index}", dtype) for index, dtype in enumerate(results)]

    def _add(self, location: Location, stem: str, op: str, inputs: Sequence[Tensor], attrs: Sequence[bytes]) -> str:
        name = self._unique(re.sub(r"[^\w./]+", "_", stem))
        self._nodes.append(Node(name, op, tuple(tensor.reference for tensor in inputs), "", tuple(attrs)))
        self._lowering.locations[self.name, name] = location
        return name

    def _unique(self, stem: str) -> str:
        self._names[stem] += 1
        return f"{stem}.{self._names[stem]}"


def _defined_name(op: ir.Operation, operands: Sequence[Tensor]) -> str | None:
    name = op.base_name
    if name == "custom_call":
        target = op.attribute("call_target_name", str)
        lapack = _LAPACK.fullmatch(target)
        return f"lapack.{lapack[1]}" if lapack else _CUSTOM_CALLS.get(target)
    if name == "compare":
        return f"compare.{op.attribute('comparison_direction', str)}"
    for_kind = f"{name}.{operands[0].dtype.kind}" if operands else name
    return for_kind if for_kind in SIGNATURES else name


def _result_dtypes(op: ir.Operation) -> list[DType]:
    return _dtypes_of(value.type for value in op.results)


def _dtypes_of(types: Iterable[Type]) -> list[DType]:
    return [tensor.dtype for type in types for tensor in tensors_of(type) if tensor.dtype]


def _member(op: ir.Operation, members: list[Tensor]) -> list[Tensor]:
    if len(op.operands) != 1:
        raise DamagedModuleError(f"a {op.name} has {len(op.operands)} operands")
    types, index = getattr(op.operands[0].type, "members", ()), op.attribute("index", int)
    if not 0 <= index < len(types):
        raise DamagedModuleError(f"a tuple has no member {index}")
    return members[sum(len(tensors_of(each)) for each in types[:index]) :]


def _captured(block: ir.Block) -> Iterator[ir.SsaValue]:
    """The values that a block uses and does not define."""
    defined = set(block.arguments)
    for op in block.operations:
        inner = (value for region in op.regions for value in _captured(region.block))
        yield from (value for value in (*op.operands, *inner) if value not in defined)
        defined.update(op.results)


def _called_computations(op: ir.Operation) -> list[str]:
    names = op.attribute("called_computations", tuple) if op.base_name == "custom_call" else ()
    if not all(isinstance(name, str) for name in names):
        raise UnsupportedModuleError("a custom call names a computation by something other than a string")
    return list(names)


def _attribute(op: ir.Operation, attr: AttrDef, functions: list[str]) -> Any:
    """The value of a declared attr, or ``None`` if the op does not state it. It uses up ``functions`` in order."""
    if attr.type == "func":
        return functions.pop(0) if functions else None
    if attr.type == "list(func)":
        return tuple(functions)
    if attr.name == "shape":
        results = tensors_of(op.results[-1].type) if op.results else []
        return results[0].shape.static if results else None
    for nested in map(op.attributes.get, _SETTINGS_OF_CUSTOM_CALLS):
        if isinstance(nested, Mapping) and isinstance(setting := nested.get(attr.name), int):
            return int(setting)
    if attr.name not in op.attributes:
        return None
    if attr.type == "list(int)":
        return tuple(map(int, op.integers(attr.name)))
    if attr.type == "tensor":
        return StoredTensor.of(op.attribute(attr.name, Dense))
    if attr.type == "string":
        return op.attribute(attr.name, str)
    return (bool if attr.type == "bool" else int)(op.attribute(attr.name, int))


def _operand_dtypes(signature: OpDef, operands: Sequence[Tensor], captures: Sequence[Tensor]) -> dict[str, Any]:
    """Deal the operands to the inputs. A list takes those that the others leave."""
    inputs = list(signature.inputs)
    found: dict[str, Any] = {}
    if inputs and inputs[-1].name == "captures":
        found[inputs.pop().type_list_attr] = tuple(tensor.dtype for tensor in captures)
    else:
        operands = [*operands, *captures]
    surplus = len(operands) - len(inputs)
    if surplus < -1 or (surplus and not any(arg.type_list_attr for arg in inputs)):
        raise DamagedModuleError(f"a {signature.name} has {len(operands)} operands")
    remaining = iter(tensor.dtype for tensor in operands)
    for arg in inputs:
        taken = tuple(next(remaining) for _ in range(surplus + 1 if arg.type_list_attr else 1))
        found.setdefault(arg.type_list_attr or arg.type_attr, taken if arg.type_list_attr else taken[0])
    return found
