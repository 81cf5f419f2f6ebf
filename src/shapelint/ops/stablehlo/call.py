"""The node that runs a module."""

from __future__ import annotations

from shapelint.diagnostics import Code
from shapelint.formats.stablehlo import DamagedModuleError, UnsupportedModuleError, read_module
from shapelint.graph import FunctionRef
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.functional.results import run
from shapelint.ops.stablehlo.allowance import Allowance
from shapelint.ops.stablehlo.control import not_understood
from shapelint.ops.stablehlo.lowering import Lowering
from shapelint.ops.stablehlo.signatures import ELEMENTS
from shapelint.registry import ALL, Calls, Outputs, Proof, Trait, any_value, defines, named
from shapelint.rules import InferenceContext, Inputs
from shapelint.types import DType, Shape

_VERSIONS = range(5, 11)
"""The module versions whose calling convention is known."""


@defines(
    "XlaCallModule",
    traits=[Trait.MODULE_CALL, Calls()],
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
    platform = None if len(platforms) < 2 else platforms.index("CPU") if "CPU" in platforms else 0
    source = module, platform, "shape_assertions" not in disabled_checks
    try:
        lowering = c.effects.link(source, lambda name: _lowered(name, *source))
    except UnsupportedModuleError as error:
        not_understood(c, f"a StableHLO module ({error})")
        return declared
    except DamagedModuleError as error:
        c.fail("it holds a {}", error, code=Code.INVALID_ATTR)
    wanted = lowering.parameters
    c.require(len(wanted) == len(args), "the module takes {} arguments, but is given {}", len(wanted), len(args))
    what = "the shapes of an argument and of what the module takes"
    given = [each.type._replace(shape=c.merge(each.shape, taken.shape, what)) for each, taken in zip(args, wanted)]
    return run(c, FunctionRef(lowering.entry), given)


def _lowered(name: str, module: str, platform: int | None, checks_shapes: bool) -> Lowering:
    encoded = module.encode(errors="surrogateescape")
    return Lowering(read_module(encoded), name, platform, checks_shapes, Allowance(len(encoded)))
