"""Naming ops by their shape function, since the fused, quantized and oneDNN forms of an op all cost what it does."""

from shapelint.ops import risc, tfjs  # noqa: F401 (these give other modules' shape functions to ops of their own)
from shapelint.registry.rules import BUILT_IN, ShapeFunction


def ops_of(*functions: ShapeFunction) -> list[str]:
    return [op for op, rule in BUILT_IN.items() if rule.function in functions]
