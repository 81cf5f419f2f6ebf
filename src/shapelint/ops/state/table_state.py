"""What is known of a lookup table. Its parts are one key and one value."""

from shapelint.diagnostics import Code
from shapelint.ops.common.resources import scalar_resource_in
from shapelint.registry import named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN_SHAPE, DType, Handle, Shape, TableHandle, eq

IMMUTABLE, MUTABLE, DENSE = _KINDS = "table", "mutable table", "dense table"


def table_in(
    c: InferenceContext,
    table_handle: Input,
    key: DType | None = named("Tin", "Tkeys", default=None),
    value: DType | None = named("Tout", "Tvalues", default=None),
) -> Handle:
    """The table, which must map ``key`` to ``value``."""
    table = scalar_resource_in(c, table_handle, *_KINDS)
    for what, part, used in zip(("keys", "values"), table.parts, (key, value)):
        if used and part.dtype and part.dtype is not used:
            c.fail("the table's {} are {}, but the node uses {}", what, part.dtype, used, code=Code.HANDLE_MISMATCH)
    return table


def values_for(c: InferenceContext, table: Handle, keys: Input) -> Shape:
    """The shape of the values that go with ``keys``, whose last sizes must be those of one key."""
    if not table.parts or (rank := table.parts[0].shape.rank) is None:
        return UNKNOWN_SHAPE
    key, value = (part.shape for part in table.parts)
    given = keys.ranked(min_rank=rank)
    if rank and given.rank:
        c.merge(given[-rank:], key, "the shapes of the given keys and of the table's")
    if table.kind == DENSE and given.rank:
        message = "a dense table takes a vector of keys of shape {}, but input 'keys' has shape {}"
        c.require(eq(given.size, given[0] * key.size), message, key, given, code=Code.HANDLE_MISMATCH)
    if isinstance(table, TableHandle) and (clashes := table.reserved_keys.intersection(keys.constants() or ())):
        c.fail("input 'keys' holds {}, which marks the table's empty or deleted buckets", min(clashes))
    return (given[:-rank] if rank else given) + value


def check_values(c: InferenceContext, table: Handle, keys: Input, values: Input) -> None:
    c.merge(values.shape, values_for(c, table, keys), "the shapes of input 'values' and of the keys' values")
