"""The abstract domain: dims, conditions on them, shapes, values and handles. It knows nothing of protobuf."""

from shapelint.types import dtypes
from shapelint.types.conditions import (
    MAYBE,
    Condition,
    Truth,
    all_of,
    any_of,
    divides,
    eq,
    ge,
    gt,
    le,
    lt,
    ne,
    negation,
)
from shapelint.types.dims import (
    MAX_INT,
    UNKNOWN,
    Dim,
    Expr,
    bounds,
    broadcast,
    ceil_div,
    floor_div,
    maximum,
    minimum,
    product,
    substitute,
    symbol,
    total,
)
from shapelint.types.dtypes import DType
from shapelint.types.handles import ArrayHandle, DatasetHandle, ListHandle, TableHandle
from shapelint.types.shape import MAX_RANK, SCALAR, UNKNOWN_SHAPE, Shape, Undetermined, simpler
from shapelint.types.symbols import Symbol, SymbolKind, is_data_dependent
from shapelint.types.tensor import (
    MAX_VALUE_SIZE,
    Element,
    Handle,
    Ratio,
    TensorType,
    Value,
    known_value,
    relax_all,
    valued,
)

__all__ = [
    "MAX_INT", "MAX_RANK", "MAX_VALUE_SIZE", "MAYBE", "SCALAR", "UNKNOWN", "UNKNOWN_SHAPE", "ArrayHandle", "Condition",
    "DType", "DatasetHandle", "Dim", "Element", "Expr", "Handle", "ListHandle", "Ratio", "Shape", "Symbol",
    "SymbolKind", "TableHandle", "TensorType", "Truth", "Undetermined", "Value", "all_of", "any_of", "bounds",
    "broadcast", "ceil_div", "divides", "dtypes", "eq", "floor_div", "ge", "gt", "is_data_dependent", "known_value",
    "le", "lt", "maximum", "minimum", "ne", "negation", "product", "relax_all", "simpler", "substitute", "symbol",
    "total", "valued",
]  # fmt: skip
