"""Finding the ties that lie past a broadcast which is too wide to state.

A broadcast of hundreds of input sizes outgrows the limit on a formula, and the general walk sees no ties from there on.
A scouting walk builds no such formula: it takes each broadcast of input sizes to be one of them, as a tie would make
it. So one walk shows all the ties. Its types hold only if the ties are made, and no proof may rest on them.
"""

from __future__ import annotations

from shapelint.contracts.ties import is_input_size
from shapelint.refiner import Inference
from shapelint.types import UNKNOWN, Dim, Expr
from shapelint.types.dims import MAX_WEIGHT, broadcast_operands
from shapelint.types.facts import Facts


class AsIfTied(Facts):
    """What a scouting walk simplifies its sizes under."""

    def simplify(self, dim: Dim) -> Dim:
        operands = broadcast_operands(dim)
        return min(operands, key=str) if all(map(is_input_size, operands)) else dim


def may_have_lost_a_broadcast(general: Inference) -> bool:
    """Two sizes broadcast to an unknown one only if one of them has half of the atoms that a formula may have."""
    dims = {dim for tensor in general.distinct_types if tensor.shape.rank for dim in tensor.shape}
    formulas = (dim for dim in dims if isinstance(dim, Expr) and dim.operator == "broadcast")
    return UNKNOWN in dims and any(dim.weight >= MAX_WEIGHT // 2 for dim in formulas)
