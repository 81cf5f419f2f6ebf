"""Making complex numbers, and taking them apart."""

from shapelint.ops.common.coverage import COMPLEX, FLOATS
from shapelint.ops.math.elementwise import define_binary, define_unary, on_any_data, prove_broadcast
from shapelint.registry import Results, named
from shapelint.rules import Concern, InferenceContext
from shapelint.types import DType


def _prove_precision(
    c: InferenceContext, results: Results, whole: DType = named("T"), part: DType = named("Tout")
) -> None:
    c.prove(whole.bits == 2 * part.bits, "its real and complex dtypes differ in precision", concern=Concern.ATTR)


define_binary("Complex", proof=on_any_data({"T": FLOATS, "Tout": COMPLEX}, prove_broadcast))
define_unary("Real Imag Angle ComplexAbs", proof=on_any_data({"T": COMPLEX, "Tout": FLOATS}, _prove_precision))
define_unary("Conj")
