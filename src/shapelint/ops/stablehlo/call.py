"""The node that runs a module."""

from __future__ import annotations

import zlib

from shapelint.diagnostics import Code
from shapelint.formats.stablehlo import DamagedModuleError, UnsupportedModuleError, read_module
from shapelint.formats.stablehlo.types import TOKEN
from shapelint.graph import FunctionRef
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.stablehlo.encoding import tensors_of
from shapelint.ops.stablehlo.lowering import Lowering
from shapelint.ops.stablehlo.signatures import ELEMENTS
from shapelint.registry import ALL, Outputs, Proof, Trait, any_value, defines, named
from shapelint.rules import Concern, InferenceContext, Inputs
from shapelint.types import SCALAR, DType, Shape, TensorType, valued

_VERSIONS = range(5, 11)
"""Those whose calling convention is known."""


@defines(
    "XlaCallModule",
    traits=[Trait.OPAQUE_MODULE],
    proof=Proof(
        data=ALL,
        any_shape="output",
        covers={
            **dict.fromkeys(["module", "Sout", "platforms", "disabled_checks", "function_list"], any_value),
            **dict.fromkeys(["Tin", "Tout"], ELEMENTS),
            "version": _VERSIONS,
            "use_shardy_partitioner": BOOLEANS,
        },
    ),
)
def call_module(
    c: InferenceContext,
    args: Inputs,
    module: str,
    platforms: tuple[str, ...],
    disabled_checks: tuple[str, ...],
    declared: tuple[Shape, ...] = named("Sout"),
    result_types: tuple[DType, ...] = named("Tout"),
) -> Outputs:
    if len(declared) != len(result_types):
        c.fail(
            "attr 'Sout' must have {} elements, but has {}", len(result_types), len(declared), code=Code.INVALID_ATTR
        )
    source = module, "shape_assertions" not in disabled_checks
    try:
        lowering = c.effects.link(source, lambda: _lowered(*source))
    except UnsupportedModuleError as error:
        c.cannot_prove("its StableHLO module is not understood: {}", error, concern=Concern.OPAQUE)
        return declared
    except DamagedModuleError as error:
        c.fail("its StableHLO module is damaged: {}", error, code=Code.INVALID_ATTR)
    main = lowering.module.functions.get("main")
    if main is None or main.body is None:
        c.fail("its StableHLO module has no function 'main'", code=Code.INVALID_ATTR)
    supplied = [valued(SCALAR, [platforms.index("CPU") if "CPU" in platforms else 0])] if len(platforms) > 1 else []
    supplied += [TensorType(None, SCALAR) for each in main.type.inputs if each == TOKEN]
    parameters = [tensor for each in main.type.inputs[len(supplied) :] for tensor in tensors_of(each)]
    c.require(
        len(parameters) == len(args), "the module takes {} arguments, but is given {}", len(parameters), len(args)
    )
    what = "the shapes of an argument and of what the module takes"
    given = [
        each.type._replace(shape=c.merge(each.shape, wanted.shape, what)) for each, wanted in zip(args, parameters)
    ]
    results = c.effects.call(FunctionRef(lowering.name_of("main")), [*supplied, *given])
    results = results[sum(each == TOKEN for each in main.type.outputs) :]
    c.require(
        len(results) == len(declared), "the module gives {} results, but the node has {}", len(results), len(declared)
    )
    return results


def _lowered(module: str, checks_shapes: bool) -> Lowering:
    encoded = module.encode(errors="surrogateescape")
    return Lowering(read_module(encoded), f"module_{zlib.crc32(encoded):08x}", checks_shapes=checks_shapes)
