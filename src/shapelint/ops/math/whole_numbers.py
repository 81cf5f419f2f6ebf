"""Rounding to a whole number."""

import math

from shapelint.ops.floats import arithmetic
from shapelint.ops.math import floats, rounding
from shapelint.ops.math.elementwise import define_unary
from shapelint.ops.math.floats import Exact, FloatOperation
from shapelint.ops.math.folding import Computation
from shapelint.registry import Operator
from shapelint.types import ceil_div

FLOOR = FloatOperation(math.floor, lambda x: Exact(floats.floor(x)), rounding.floor)
define_unary("Floor", Computation(on_floats=FLOOR), traits=[Operator.FLOOR], floats=arithmetic.FLOOR)

CEILING = FloatOperation(math.ceil, lambda x: Exact(ceil_div(*x)), rounding.ceiling)
define_unary("Ceil", Computation(on_floats=CEILING), traits=[Operator.CEILING], floats=arithmetic.CEILING)

NEAREST = FloatOperation(round, floats.nearest_even, rounding.nearest)
define_unary(
    "Rint Round",
    Computation(on_integers=lambda x: x, on_floats=NEAREST),
    traits=[Operator.ROUND],
    floats=arithmetic.ROUND,
)
