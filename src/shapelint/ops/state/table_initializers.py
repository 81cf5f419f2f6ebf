"""The ops that fill a lookup table as a whole."""

from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.resources import resource_in, scalar_resource_in
from shapelint.ops.state.table_state import DENSE, IMMUTABLE, check_values, table_in
from shapelint.registry import Access, FillsTable, ReadsTableFile, Trait, Unprovable, define, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Attained, DType, Handle, TensorType, ValueRange, dtypes, known_range, range_of

_LINE_NUMBER, _WHOLE_LINE = -1, -2
"""The special values of attrs 'key_index' and 'value_index', which otherwise name a column of the file."""
_MAY_CONFLICT = Unprovable("a key may come with two values, or the table may hold other entries already")


def _fill(c: InferenceContext, table: Handle, values: ValueRange) -> None:
    """Record a table's values. Any key may be looked up, so each end of their range is sometimes attained."""
    if table.kind == IMMUTABLE:
        stored = TensorType(range=known_range(values.weakened(Attained.SOMETIMES)))
        c.effects.write(table, Handle(IMMUTABLE, (stored,)))


@defines("LookupTableImport", traits=[FillsTable("keys")], proof=_MAY_CONFLICT)
def import_(
    c: InferenceContext, keys: Input, values: Input, table: Handle = derived(table_in), *, counts_rows: bool = False
) -> None:
    if table.resources or c.effects.is_proving or not c.effects.is_in_function:
        _fill(c, table, range_of(values.type))
    else:
        # As in a function that restores a checkpoint. It cannot change a table that has an initializer of its own.
        c.effects.write(table, Handle(table.kind, empty=True))
    if counts_rows:
        c.same(keys.ranked(min_rank=1)[0], values.ranked(min_rank=1)[0], "the numbers of keys and of values")
    if table.kind != DENSE:
        check_values(c, table, keys, values)


define(
    "LookupTableImportV2",
    partial(import_, counts_rows=True),
    traits=[Access.IMPORT, FillsTable("keys")],
    proof=_MAY_CONFLICT,
)


def _initialized(
    c: InferenceContext, handle: Input, values: ValueRange, key: DType | None = None, value: DType | None = None
) -> Handle:
    _fill(c, resource_in(c, handle, IMMUTABLE), values)
    return table_in(c, handle, key, value)


@defines("InitializeTable InitializeTableV2", traits=[FillsTable("keys")], proof=_MAY_CONFLICT)
def initialize(
    c: InferenceContext,
    table_handle: Input,
    keys: Input,
    values: Input,
    key: DType = named("Tkey"),
    value: DType = named("Tval"),
) -> None:
    _initialized(c, table_handle, range_of(values.type), key, value)
    c.merge(keys.ranked(1), values.shape, "the shapes of the keys and of the values")


def _line_numbers(c: InferenceContext, filename: Input, vocab_size: int, offset: int = 0) -> ValueRange:
    """The ids that a vocabulary file gives. The handle of an asset has its number of lines as its length."""
    lines = vocab_size if vocab_size > 0 else filename.handle.length if filename.handle else UNKNOWN
    return ValueRange.between(offset, offset + lines - 1, Attained.SOMETIMES)


@defines(
    "InitializeTableFromTextFile InitializeTableFromTextFileV2",
    traits=[ReadsTableFile("filename")],
    proof=Unprovable("the file may not be there, or may not hold the entries that it expects"),
)
def initialize_from_text_file(
    c: InferenceContext,
    table_handle: Input,
    filename: Input,
    key_index: int,
    value_index: int,
    line_numbers: ValueRange = derived(_line_numbers),
) -> None:
    table = _initialized(c, table_handle, line_numbers if value_index == _LINE_NUMBER else ValueRange())
    filename.ranked(0)
    for name, index, part in zip(("key_index", "value_index"), (key_index, value_index), table.parts):
        if dtype := part.dtype:
            suits = {_LINE_NUMBER: dtype is dtypes.INT64, _WHOLE_LINE: dtype is dtypes.STRING or dtype.is_integer}
            message = "attr '{}' is {}, which cannot give the {} that the table holds"
            c.require(suits.get(index, True), message, name, index, dtype, code=Code.HANDLE_MISMATCH)


@defines("InitializeTableFromDataset", traits=[Trait.DATA_SUPPLY], proof=_MAY_CONFLICT)
def initialize_from_dataset(c: InferenceContext, table_handle: Input, dataset: Input) -> None:
    parts = scalar_resource_in(c, dataset, "dataset").parts
    if len(parts) not in (0, 2):
        c.fail("the dataset must give a key and a value, not {} components", len(parts), code=Code.HANDLE_MISMATCH)
    _initialized(c, table_handle, range_of(parts[1]) if parts else ValueRange(), *[part.dtype for part in parts])
    for part in parts:
        c.ranked(part.shape, "each component of the dataset", 0)
