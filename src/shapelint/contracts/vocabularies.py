"""The keys that a model's lookup tables are filled with."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from shapelint.contracts.provenance import instances_where
from shapelint.graph import Constant
from shapelint.refiner import GraphValue, Inference, NodeInstance, frame_of
from shapelint.registry import FillsTable, ReadsTableFile, Trait, Traits
from shapelint.registry.traits import OperandTrait
from shapelint.types import UNKNOWN, DType
from shapelint.types.handles import FileHandle
from shapelint.types.limits import Key

_WHOLE_LINE = -2


def table_keys(inference: Inference) -> dict[frozenset[str], frozenset[Key]]:
    """For each table whose keys are known, the keys that it has no matter which of its initializers runs."""
    fillings: defaultdict[frozenset[str], list[frozenset[Key] | None]] = defaultdict(list)
    for instance in instances_where(inference, _may_fill_a_table):
        table = instance.result.inputs[0].handle if instance.result.inputs else None
        if table and table.kind == "table":
            fillings[table.resources].append(_keys_of(instance, table.parts[0].dtype if table.parts else None))
    if any(len(resources) != 1 for resources in fillings):  # such a node may fill any table
        return {}
    known = {table: [keys for keys in each if keys] for table, each in fillings.items() if all(each)}
    return {table: keys for table, each in known.items() if (keys := frozenset.intersection(*each))}


def _may_fill_a_table(traits: Traits) -> bool:
    return bool(traits.get(FillsTable) or traits.get(ReadsTableFile)) or Trait.DATA_SUPPLY in traits


def _keys_of(filler: NodeInstance, dtype: DType | None) -> frozenset[Key] | None:
    traits = filler.node.traits
    if dtype is None or not (dtype.is_integer or dtype.kind == "string"):
        return None
    if given := traits.get(FillsTable):
        return _constant_keys(_operand(filler, given))
    file = traits.get(ReadsTableFile)
    return _keys_in_file(filler, _operand(filler, file), dtype) if file else None


def _operand(instance: NodeInstance, trait: OperandTrait) -> GraphValue:
    ports = instance.node.op.inputs
    assert ports is not None
    return frame_of(instance).value(instance.node.sources[ports.spans[trait.operand][0]])


def _constant_keys(keys: GraphValue) -> frozenset[Key] | None:
    elements = keys.type.value
    stored = keys.attrs.get("value") if Trait.CONSTANT in keys.traits else None
    found = stored.stored_elements() if elements is None and isinstance(stored, Constant) else elements
    is_known = found is not None and all(key is not UNKNOWN and isinstance(key, bytes | int) for key in found)
    return frozenset(found or ()) if is_known else None


def _keys_in_file(filler: NodeInstance, filename: GraphValue, dtype: DType) -> frozenset[Key] | None:
    """A line, or one of its columns, is a key. TensorFlow drops every carriage return."""
    file, attrs = filename.type.handle, filler.node.op.attrs
    column, count, delimiter = attrs["key_index"], attrs["vocab_size"], attrs["delimiter"]
    if not isinstance(file, FileHandle) or not file.path or not (column == _WHOLE_LINE or column >= 0):
        return None
    try:
        lines = Path(file.path).read_bytes().replace(b"\r", b"").removesuffix(b"\n").split(b"\n")
        lines = lines[:count] if count > 0 else lines
        separator = delimiter.encode() if isinstance(delimiter, str) else delimiter
        words = lines if column == _WHOLE_LINE else [line.split(separator)[column] for line in lines]
        return frozenset(map(int, words) if dtype.is_integer else words)
    except (OSError, IndexError, ValueError):
        return None
