"""Leaving out of a copy of a SavedModel the variables whose values its graph now holds.

A loader matches the object graph with the checkpoint's own copy of it, by the names of their edges. So the two change
together, and only where a whole new folder is written.
"""

from __future__ import annotations

from collections.abc import Collection, Container
from pathlib import Path

from shapelint.formats.archive import Archive, Edits
from shapelint.formats.checkpoint_copy import checkpoint_without
from shapelint.formats.checkpoint_values import OBJECT_GRAPH_KEY, CheckpointValues
from shapelint.formats.destination import Encoded
from shapelint.formats.files import is_present
from shapelint.formats.origin import KERAS_METADATA
from shapelint.proto import Message

_PREFIX = Path("variables", "variables")
_LIST = "trackable_list_wrapper"
_PLAIN_OBJECT = "_generic_user_object"


def trimmed(archive: Archive, edits: Edits, frozen: Collection[str]) -> tuple[Edits, dict[Path, Encoded]]:
    """The edits, and the new content of some of the folder's files. ``frozen`` has keys of the checkpoint."""
    origin = archive.origin
    assert origin is not None and origin.folder is not None
    origin.require_same_files()
    prefix = origin.folder / _PREFIX
    # Keras builds its layers anew and needs all their weights, and another MetaGraph still has its variables.
    has_other_readers = is_present(origin.folder / KERAS_METADATA) or len(archive.models) > 1
    if has_other_readers or prefix.parent.is_symlink():
        return edits, {}
    values = CheckpointValues(prefix, origin.graph)
    if not values.has_whole_shards():
        return edits, {}

    metadata = archive.metadata(edits.source)
    if edits.metadata is not None:
        metadata.CopyFrom(edits.metadata)
    strings = {}
    if metadata.object_graph_def.nodes:
        saved = values.object_graph()
        frozen = _detach(metadata.object_graph_def, saved, set(frozen))
        strings[OBJECT_GRAPH_KEY] = saved.SerializeToString()
    files = checkpoint_without(prefix, frozen, strings)
    return edits._replace(metadata=metadata), {Path(f"{_PREFIX}{end}"): content for end, content in files.items()}


def _detach(objects: Message, saved: Message, frozen: set[str]) -> set[str]:
    """Take the frozen variables out of both object graphs, and give the keys that no object has any longer."""
    needed = _needed_by_others(objects)
    gone = {
        index
        for index, (described, stored) in enumerate(zip(objects.nodes, saved.nodes))
        if index not in needed and _is_plain_variable(described)
        if stored.attributes and all(each.checkpoint_key in frozen for each in stored.attributes)
    }
    for index in gone:  # an object goes by its position, so an empty one takes its place
        objects.nodes[index].Clear()
        objects.nodes[index].user_object.identifier = _PLAIN_OBJECT
        saved.nodes[index].Clear()
    listings = _lists_of_variables(objects)
    for index, (described, stored) in enumerate(zip(objects.nodes, saved.nodes)):
        kept = (child.local_name for child in described.children if child.node_id not in gone)
        names = {name: str(at) for at, name in enumerate(kept)} if index in listings else {}
        for each in (described, stored):
            _drop_children(each, gone, names)
    return frozen - {each.checkpoint_key for stored in saved.nodes for each in stored.attributes}


def _is_plain_variable(described: Message) -> bool:
    """Whether it is a variable and no more, without so much as a field that is unknown here."""
    return bool(described == type(described)(variable=described.variable))


def _needed_by_others(objects: Message) -> set[int]:
    """The objects without which a loader cannot make some other, such as an optimizer's slot."""
    needed = {index for function in objects.concrete_functions.values() for index in function.bound_inputs}
    for each in objects.nodes:
        needed.update(child.node_id for child in each.dependencies)
        needed.update(slot.original_variable_node_id for slot in each.slot_variables)
        needed.update(slot.slot_variable_node_id for slot in each.slot_variables)
    return needed


def _lists_of_variables(objects: Message) -> set[int]:
    """Such as ``trainable_variables``. Clients go through these, so they close up; any other list keeps its indices."""
    lists = {index for index, each in enumerate(objects.nodes) if each.user_object.identifier == _LIST}
    edges = (child for each in objects.nodes for child in each.children)
    return {child.node_id for child in edges if child.node_id in lists and child.local_name.endswith("variables")}


def _drop_children(parent: Message, gone: Container[int], new_names: dict[str, str]) -> None:
    kept = [(child.node_id, child.local_name) for child in parent.children if child.node_id not in gone]
    parent.ClearField("children")
    for index, name in kept:
        parent.children.add(node_id=index, local_name=new_names.get(name, name))
