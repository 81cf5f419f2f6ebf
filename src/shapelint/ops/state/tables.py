"""Making lookup tables, searching them and changing their entries."""

from functools import partial

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import fully_known
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import handle_tensor, prove_known_handle
from shapelint.ops.common.resources import NAMES, given_its_handle, identity, prove_valid_name
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.state.table_state import DENSE, IMMUTABLE, MUTABLE, check_values, table_in, values_for
from shapelint.registry import (
    ALL,
    Access,
    Makes,
    Outputs,
    Proof,
    Ranges,
    Results,
    Trait,
    any_value,
    define,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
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
    any_of,
    known_range,
    range_of,
)
from shapelint.types.fed import Fed

# Making tables

_DECLARATION = {**NAMES, "use_node_name_sharing": BOOLEANS, "key_dtype": any_value, "value_dtype": any_value}


def _prove_declaration(c: InferenceContext, results: Results, container: str = "", shared_name: str = "") -> None:
    """The nodes that share a table must all declare it alike."""
    prove_valid_name(c, results, container, shared_name)
    table = results[0].handle
    assert table is not None
    declarations, own = Handle("table declaration", resources=table.resources), Handle(table.kind, table.parts)
    c.effects.write(declarations, own)
    c.prove(c.effects.read(declarations) == own, "a table of the same name is declared otherwise", concern=Concern.ATTR)


_NEW = Proof(covers={**_DECLARATION, "value_shape": lambda shape: shape.rank is not None}, check=_prove_declaration)


def _table_of_scalars(
    c: InferenceContext, key_dtype: DType, value_dtype: DType, resources: frozenset[str] = derived(identity)
) -> TableHandle:
    return TableHandle(MUTABLE, (TensorType(key_dtype, SCALAR), TensorType(value_dtype, SCALAR)), resources=resources)


def _with_shapes(table: TableHandle, key: Shape, value: Shape) -> TableHandle:
    return evolve(table, parts=tuple(part._replace(shape=shape) for part, shape in zip(table.parts, (key, value))))


def _value_shape(c: InferenceContext, shape: Shape, min_rank: int) -> Shape:
    """An unknown rank slips through the kernel's check."""
    if shape.rank is not None:
        fully_known(c, "value_shape", shape)
    return c.ranked(shape, "attr 'value_shape'", min_rank=min_rank, max_rank=1)


@defines("HashTable HashTableV2", traits=[Makes.TABLE], proof=_NEW)
def hash_table(c: InferenceContext, table: TableHandle = derived(_table_of_scalars)) -> TensorType:
    return handle_tensor(c, evolve(table, kind=IMMUTABLE))


define("AnonymousHashTable", hash_table, proof=_NEW)


@defines("MutableHashTable MutableHashTableV2 AnonymousMutableHashTable", proof=_NEW)
def mutable_table(c: InferenceContext, table: TableHandle = derived(_table_of_scalars)) -> TensorType:
    return handle_tensor(c, table)


@defines("MutableHashTableOfTensors MutableHashTableOfTensorsV2 AnonymousMutableHashTableOfTensors", proof=_NEW)
def mutable_table_of_tensors(
    c: InferenceContext, value_shape: Shape, table: TableHandle = derived(_table_of_scalars)
) -> TensorType:
    return handle_tensor(c, _with_shapes(table, SCALAR, _value_shape(c, value_shape, 1)))


def dense_table(
    c: InferenceContext,
    empty_key: Input,
    value_shape: Shape,
    deleted_key: Input | None = None,
    buckets: int = named("initial_num_buckets"),
    load: float = named("max_load_factor"),
    table: TableHandle = derived(_table_of_scalars),
) -> TensorType:
    message = "attr 'initial_num_buckets' must be a power of 2 and at least 4, but is {}"
    c.require(buckets >= 4 and buckets.bit_count() == 1, message, buckets, code=Code.INVALID_ATTR)
    c.require(0 < load < 1, "attr 'max_load_factor' must lie between 0 and 1, but is {}", load, code=Code.INVALID_ATTR)
    key = empty_key.ranked(max_rank=1)
    if deleted_key:
        key = c.merge(key, deleted_key.ranked(max_rank=1), "the shapes of the empty and the deleted key")
        empty = empty_key.type.value
        if empty and UNKNOWN not in empty and empty == deleted_key.type.value:
            c.fail("the empty key and the deleted key are the same")
    markers = [each.type.value for each in c.operands if each.type.value and len(each.type.value) == 1]
    reserved = frozenset(marker for (marker,) in markers if isinstance(marker, int))
    table = _with_shapes(table, key, _value_shape(c, value_shape, 0))
    return handle_tensor(c, evolve(table, kind=DENSE, reserved_keys=reserved))


def _prove_dense_table(c: InferenceContext, results: Results, container: str = "", shared_name: str = "") -> None:
    _prove_declaration(c, results, container, shared_name)
    are_constants = all(each.type.value and not each.type.symbols for each in c.operands)
    c.prove(are_constants, "the empty key and the deleted key may be the same")


define("MutableDenseHashTable", dense_table)
define(
    "MutableDenseHashTableV2 AnonymousMutableDenseHashTable",
    dense_table,
    proof=Proof(
        covers={**_NEW.covers, "initial_num_buckets": any_value, "max_load_factor": any_value}, check=_prove_dense_table
    ),
)


# Using them


def _check_initializer(c: InferenceContext, table: Handle) -> None:
    """Report a table that nothing fills. This does not `fail`, since a failed node counts as filling its handles."""
    if table.kind != IMMUTABLE or c.effects.read(table) is not None:
        return
    # In a graph that the runtime made for one step, the tables were initialized by another.
    if not c.effects.graph_has(Trait.STEP_BOUNDARY):
        hint = "keep the table's initializer when freezing or pruning the graph, and run it before the first lookup"
        name = min(table.resources).rpartition("/")[2]
        c.error("no node of the graph can initialize the table '{}'", name, code=Code.UNINITIALIZED_TABLE, hint=hint)


def _found_values(c: InferenceContext, table: Handle, keys: Input, default_value: Input) -> ValueRange | None:
    """What a search gives: one of the table's values, or for a key that it lacks, the default."""
    default = range_of(default_value.type).weakened(Attained.SOMETIMES)
    content = c.effects.read(table) if table.kind == IMMUTABLE else None
    stored = range_of(content.parts[0]) if content and content.parts else ValueRange()
    fed = keys.type.range
    if content and isinstance(fed, Fed) and fed.is_among_keys(table.resources):
        return known_range(stored)
    return known_range(stored.union(default))


def _prove_access(
    c: InferenceContext,
    results: Results,
    table_handle: Input,
    default_value: Input | None = None,
    table: Handle = derived(table_in),
) -> None:
    prove_known_handle(c, table_handle)
    if table.kind == DENSE:
        c.cannot_prove("a key may be one that the table reserves", concern=Concern.VALUES)
    elif default_value and table.parts:
        fits = any_of(*(equal_shapes(default_value.shape, each.shape) for each in (table.parts[1], results[0])))
        c.assume(fits, "the default may be neither one value nor one for each key")


_ACCESS = Proof(data=ALL, covers={"Tin": any_value, "Tout": any_value}, check=_prove_access)


@defines("LookupTableFindV2", traits=[Access.READ], proof=_ACCESS)
def find(
    c: InferenceContext,
    keys: Input,
    default_value: Input,
    dtype: DType = named("Tout"),
    table: Handle = derived(table_in),
    *,
    takes_any_rank: bool = True,
) -> TensorType:
    values = values_for(c, table, keys)
    default = default_value.shape if takes_any_rank else default_value.ranked(max_rank=1)
    if table.parts and default.merge(one := table.parts[1].shape) is None and default.merge(values) is None:
        message = "the default has shape {}, but must be one value, {}, or one for each key, {}"
        c.fail(message, default, one, values, code=Code.HANDLE_MISMATCH)
    _check_initializer(c, table)
    return TensorType(None, values, range=_found_values(c, table, keys, default_value) if dtype.is_integer else None)


define("LookupTableFind", partial(find, takes_any_rank=False), traits=[Access.READ], proof=_ACCESS)


def _mutable(c: InferenceContext, table: Handle = derived(table_in)) -> Handle:
    if table.parts and table.kind == IMMUTABLE:
        c.fail("the table is immutable: it can only be initialized as a whole", code=Code.HANDLE_MISMATCH)
    return table


@defines("LookupTableInsert LookupTableInsertV2", proof=_ACCESS)
def insert(c: InferenceContext, keys: Input, values: Input, table: Handle = derived(_mutable)) -> None:
    check_values(c, table, keys, values)


@defines("LookupTableRemoveV2", proof=_ACCESS)
def remove(c: InferenceContext, keys: Input, table: Handle = derived(_mutable)) -> None:
    keys.ranked(min_rank=1)
    values_for(c, table, keys)


def _size_range(c: InferenceContext, results: Results) -> Ranges:
    return ValueRange.between(0, UNKNOWN)


@defines("LookupTableSize LookupTableSizeV2", traits=[Access.READ], ranges=_size_range, proof=given_its_handle())
def size(c: InferenceContext, table: Handle = derived(table_in)) -> Shape:
    return SCALAR


_EXPORT = given_its_handle(Tkeys=any_value, Tvalues=any_value)


@defines("LookupTableExportV2", proof=_EXPORT)
def export(c: InferenceContext, table: Handle = derived(table_in), *, has_scalar_keys: bool = False) -> Outputs:
    """A dense table gives all its buckets, used or not, as matrices."""
    rows = Shape(c.fresh())
    _check_initializer(c, table)
    if not table.parts:
        return (rows, rows + UNKNOWN_SHAPE) if has_scalar_keys else None
    return [rows + (Shape(part.shape.size) if table.kind == DENSE else part.shape) for part in table.parts]


define("LookupTableExport", partial(export, has_scalar_keys=True), proof=_EXPORT)
