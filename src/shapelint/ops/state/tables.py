"""Lookup tables. A table's parts are one key and one value."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.handles import handle_tensor
from shapelint.ops.common.resources import resource_in, scalar_resource_in, shared_resource
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    DType,
    Handle,
    Shape,
    TableHandle,
    TensorType,
    ValueRange,
    dtypes,
    eq,
    known_range,
    range_of,
)

_IMMUTABLE, _MUTABLE, _DENSE = _KINDS = "table", "mutable table", "dense table"

_MARKS_OF_A_FRAGMENT = frozenset(["_Arg", "_Retval", "_Send", "_Recv", "_HostSend", "_HostRecv"])
"""A graph with these ops is what the runtime made for one step. Its tables were initialized by another."""

_LINE_NUMBER, _WHOLE_LINE = -1, -2
"""The special values of attrs 'key_index' and 'value_index', which otherwise name a column of the file."""


def _declare(
    c: InferenceContext, kind: str, key: Shape = SCALAR, value: Shape = SCALAR, reserved: frozenset[int] = frozenset()
) -> TensorType:
    parts = TensorType(c.attr("key_dtype"), key), TensorType(c.attr("value_dtype"), value)
    resources = shared_resource(c, named_after_node=c.attr("use_node_name_sharing", False))
    return handle_tensor(c, TableHandle(kind, parts, resources=resources, reserved_keys=reserved))


@shape_fn("HashTable", "HashTableV2", "AnonymousHashTable")
def hash_table(c: InferenceContext) -> TensorType:
    return _declare(c, _IMMUTABLE)


@shape_fn("MutableHashTable", "MutableHashTableV2", "AnonymousMutableHashTable")
def mutable_table(c: InferenceContext) -> TensorType:
    return _declare(c, _MUTABLE)


def _value_shape(c: InferenceContext, min_rank: int) -> Shape:
    """An unknown rank slips through the kernel's check."""
    shape = c.attr("value_shape")
    if shape.rank is not None:
        fully_known(c, "value_shape", shape)
    return c.ranked(shape, "attr 'value_shape'", min_rank=min_rank, max_rank=1)


@shape_fn("MutableHashTableOfTensors", "MutableHashTableOfTensorsV2", "AnonymousMutableHashTableOfTensors")
def mutable_table_of_tensors(c: InferenceContext) -> TensorType:
    return _declare(c, _MUTABLE, value=_value_shape(c, 1))


@shape_fn("MutableDenseHashTable", "MutableDenseHashTableV2", "AnonymousMutableDenseHashTable")
def dense_table(c: InferenceContext) -> TensorType:
    buckets, load = c.attr("initial_num_buckets"), c.attr("max_load_factor")
    message = "attr 'initial_num_buckets' must be a power of 2 and at least 4, but is {}"
    c.require(buckets >= 4 and buckets.bit_count() == 1, message, buckets, code=Code.INVALID_ATTR)
    c.require(0 < load < 1, "attr 'max_load_factor' must lie between 0 and 1, but is {}", load, code=Code.INVALID_ATTR)
    key = c.input("empty_key", max_rank=1)
    if c.has_input("deleted_key"):
        key = c.merge(key, c.input("deleted_key", max_rank=1), "the shapes of the empty and the deleted key")
        empty = c.tensor("empty_key").value
        if empty and UNKNOWN not in empty and empty == c.tensor("deleted_key").value:
            c.fail("the empty key and the deleted key are the same")
    reserved = frozenset(number for port in range(len(c.arguments)) if (number := c.constant(port)) is not None)
    return _declare(c, _DENSE, key, _value_shape(c, 0), reserved)


def _table(c: InferenceContext, key: DType | None = None, value: DType | None = None) -> Handle:
    """The table in the first input, which must map ``key`` to ``value``."""
    table = scalar_resource_in(c, 0, *_KINDS)
    for what, part, used in zip(("keys", "values"), table.parts, (key, value)):
        if used and part.dtype and part.dtype is not used:
            c.fail("the table's {} are {}, but the node uses {}", what, part.dtype, used, code=Code.HANDLE_MISMATCH)
    return table


def _values_for_keys(c: InferenceContext, table: Handle) -> Shape:
    """The shape of the values that go with input 'keys', whose last sizes must be those of one key."""
    keys = c.input("keys")
    if not table.parts or (rank := table.parts[0].shape.rank) is None:
        return UNKNOWN_SHAPE
    key, value = (part.shape for part in table.parts)
    c.ranked(keys, "input 'keys'", min_rank=rank)
    if rank and keys.rank:
        c.merge(keys[-rank:], key, "the shapes of the given keys and of the table's")
    if table.kind == _DENSE and keys.rank:
        message = "a dense table takes a vector of keys of shape {}, but input 'keys' has shape {}"
        c.require(eq(keys.size, keys[0] * key.size), message, key, keys, code=Code.HANDLE_MISMATCH)
    if isinstance(table, TableHandle) and (clashes := table.reserved_keys.intersection(c.constants("keys") or ())):
        c.fail("input 'keys' holds {}, which marks the table's empty or deleted buckets", min(clashes))
    return (keys[:-rank] if rank else keys) + value


def _check_values(c: InferenceContext, table: Handle) -> None:
    c.merge(c.input("values"), _values_for_keys(c, table), "the shapes of input 'values' and of the keys' values")


def _check_initializer(c: InferenceContext, table: Handle) -> None:
    """Report a table that nothing fills. This does not `fail`, since a failed node counts as filling its handles."""
    if table.kind != _IMMUTABLE or c.effects.read(table) is not None:
        return
    if not c.effects.graph_has_op(_MARKS_OF_A_FRAGMENT):
        hint = "keep the table's initializer when freezing or pruning the graph, and run it before the first lookup"
        name = min(table.resources).rpartition("/")[2]
        c.error("no node of the graph can initialize the table '{}'", name, code=Code.UNINITIALIZED_TABLE, hint=hint)


def _initialize(c: InferenceContext, table: Handle, values: ValueRange) -> None:
    """Any key may be looked up, so each of the ``values`` may come out."""
    if table.kind == _IMMUTABLE:
        stored = TensorType(range=known_range(values.weakened(Attained.SOMETIMES)))
        c.effects.write(table, Handle(_IMMUTABLE, (stored,)))


def _found_values(c: InferenceContext, table: Handle) -> ValueRange | None:
    """What a search gives: one of the table's values, or for a key that it lacks, the default."""
    if not c.attr("Tout").is_integer:
        return None
    default = range_of(c.tensor("default_value")).weakened(Attained.SOMETIMES)
    content = c.effects.read(table) if table.kind == _IMMUTABLE else None
    stored = range_of(content.parts[0]) if content and content.parts else ValueRange()
    return known_range(stored.union(default))


def _check_mutable(c: InferenceContext, table: Handle) -> None:
    if table.parts and table.kind == _IMMUTABLE:
        c.fail("the table is immutable: it can only be initialized as a whole", code=Code.HANDLE_MISMATCH)


@shape_fn("LookupTableFind", "LookupTableFindV2")
def find(c: InferenceContext) -> TensorType:
    table = _table(c, c.attr("Tin"), c.attr("Tout"))
    values, default = _values_for_keys(c, table), c.input("default_value")
    if c.op.name == "LookupTableFind":
        c.input("default_value", max_rank=1)
    if table.parts and default.merge(one := table.parts[1].shape) is None and default.merge(values) is None:
        message = "the default has shape {}, but must be one value, {}, or one for each key, {}"
        c.fail(message, default, one, values, code=Code.HANDLE_MISMATCH)
    _check_initializer(c, table)
    return TensorType(None, values, range=_found_values(c, table))


@shape_fn("LookupTableInsert", "LookupTableInsertV2")
def insert(c: InferenceContext) -> None:
    table = _table(c, c.attr("Tin"), c.attr("Tout"))
    _check_mutable(c, table)
    _check_values(c, table)


@shape_fn("LookupTableRemoveV2")
def remove(c: InferenceContext) -> None:
    c.input("keys", min_rank=1)
    table = _table(c, c.attr("Tin"))
    _check_mutable(c, table)
    _values_for_keys(c, table)


@shape_fn("LookupTableSize", "LookupTableSizeV2")
def size(c: InferenceContext) -> Shape:
    _table(c)
    return SCALAR


@shape_fn("LookupTableExport", "LookupTableExportV2")
def export(c: InferenceContext) -> Outputs:
    """A dense table gives all its buckets, used or not, as matrices."""
    table, rows = _table(c, c.attr("Tkeys"), c.attr("Tvalues")), Shape(c.fresh())
    _check_initializer(c, table)
    if not table.parts:
        return (rows, rows + UNKNOWN_SHAPE) if c.op.name == "LookupTableExport" else None
    return [rows + (Shape(part.shape.size) if table.kind == _DENSE else part.shape) for part in table.parts]


@shape_fn("LookupTableImport", "LookupTableImportV2")
def import_(c: InferenceContext) -> None:
    table = _table(c, c.attr("Tin"), c.attr("Tout"))
    _initialize(c, table, range_of(c.tensor("values")))
    if c.op.name == "LookupTableImportV2":
        c.same(c.input("keys", min_rank=1)[0], c.input("values", min_rank=1)[0], "the numbers of keys and of values")
    if table.kind != _DENSE:
        _check_values(c, table)


def _initialized(
    c: InferenceContext, values: ValueRange, key: DType | None = None, value: DType | None = None
) -> Handle:
    _initialize(c, resource_in(c, "table_handle", _IMMUTABLE), values)
    return _table(c, key, value)


@shape_fn("InitializeTable", "InitializeTableV2")
def initialize(c: InferenceContext) -> None:
    _initialized(c, range_of(c.tensor("values")), c.attr("Tkey"), c.attr("Tval"))
    c.merge(c.input("keys", 1), c.input("values"), "the shapes of the keys and of the values")


def _line_numbers(c: InferenceContext) -> ValueRange:
    """The ids that a vocabulary file gives. The handle of an asset has its number of lines as its length."""
    file, first = c.tensor("filename").handle, c.attr("offset", 0)
    lines = c.attr("vocab_size") if c.attr("vocab_size") > 0 else file.length if file else UNKNOWN
    return ValueRange.between(first, first + lines - 1, Attained.SOMETIMES)


@shape_fn("InitializeTableFromTextFile", "InitializeTableFromTextFileV2")
def initialize_from_text_file(c: InferenceContext) -> None:
    table = _initialized(c, _line_numbers(c) if c.attr("value_index") == _LINE_NUMBER else ValueRange())
    c.scalars("filename")
    for name, part in zip(("key_index", "value_index"), table.parts):
        if dtype := part.dtype:
            suits = {_LINE_NUMBER: dtype is dtypes.INT64, _WHOLE_LINE: dtype is dtypes.STRING or dtype.is_integer}
            message = "attr '{}' is {}, which cannot give the {} that the table holds"
            c.require(suits.get(c.attr(name), True), message, name, c.attr(name), dtype, code=Code.HANDLE_MISMATCH)


@shape_fn("InitializeTableFromDataset")
def initialize_from_dataset(c: InferenceContext) -> None:
    parts = scalar_resource_in(c, "dataset", "dataset").parts
    if len(parts) not in (0, 2):
        c.fail("the dataset must give a key and a value, not {} components", len(parts), code=Code.HANDLE_MISMATCH)
    _initialized(c, range_of(parts[1]) if parts else ValueRange(), *[part.dtype for part in parts])
    for part in parts:
        c.ranked(part.shape, "each component of the dataset", 0)
