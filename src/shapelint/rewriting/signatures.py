"""Adding, replacing and removing signatures, in the object graph too."""

from __future__ import annotations

from shapelint.diagnostics import format_list
from shapelint.errors import UsageError
from shapelint.graph.objects import signature_map
from shapelint.proto import Message
from shapelint.rewriting.edition import Edition


def require_signature(edition: Edition, key: str) -> None:
    if key not in edition.signatures:
        known = format_list(edition.signatures, len(edition.signatures))
        raise UsageError(f"there is no signature '{key}'; the model has {known or 'none'}")


def require_tensors(edition: Edition, earlier: Edition) -> None:
    """Refuse a signature that names a tensor which is not there, unless it did so already."""
    if lost := sorted(_dangling(edition) - _dangling(earlier)):
        key, label, tensor = lost[0]
        raise UsageError(f"'{label}' of signature '{key}' is '{tensor}', which the graph lacks")


def _dangling(edition: Edition) -> set[tuple[str, str, str]]:
    def is_there(name: str, index: int) -> bool:
        node = edition.program.main.nodes.get(name)
        return node is not None and (node.op.outputs is None or index < max(node.output_count, 1))

    entries = [(key, entry) for key, each in edition.signatures.items() for entry in (*each.inputs, *each.outputs)]
    return {(key, entry.label, entry.tensor) for key, entry in entries if not is_there(*entry.port)}


def with_signature(edition: Edition, key: str, signature: Message) -> Edition:
    if edition.archive.kind not in ("MetaGraphDef", "SavedModel"):
        raise UsageError("only a MetaGraphDef or a SavedModel has a place for signatures")
    metadata = edition.metadata()
    if (signatures := signature_map(metadata.object_graph_def)) is not None:
        twin = _twin(edition, metadata, key, signature)
        if twin != key:
            target = next(child.node_id for child in signatures.children if child.local_name == twin)
            _unlink(metadata.object_graph_def, key)
            signatures.children.add(node_id=target, local_name=key)
    metadata.signature_def[key].CopyFrom(signature)
    edited = edition.with_metadata(metadata)
    require_tensors(edited, edition)
    return edited


def _twin(edition: Edition, metadata: Message, key: str, signature: Message) -> str:
    """A signature whose function ``tf.saved_model.load`` can run for this one too."""
    for other in sorted(edition.signature_functions, key=lambda other: other != key):
        present = metadata.signature_def.get(other)
        if (
            present
            and dict(present.inputs) == dict(signature.inputs)
            and dict(present.outputs) == dict(signature.outputs)
        ):
            return other
    function = edition.signature_functions.get(key)
    runs = f"function '{function.name}'" if function else "a function"
    raise UsageError(
        f"tf.saved_model.load runs {runs} for signature '{key}', and none has these inputs and outputs; "
        "edit that function, or use resize_inputs for a shape"
    )


def without_signature(edition: Edition, key: str) -> Edition:
    require_signature(edition, key)
    metadata = edition.metadata()
    del metadata.signature_def[key]
    _unlink(metadata.object_graph_def, key)
    return edition.with_metadata(metadata)


def _unlink(objects: Message, key: str) -> None:
    """Objects go by their positions, so a function that nothing refers to any more leaves an empty object behind."""
    signatures = signature_map(objects)
    child = next((each for each in signatures.children if each.local_name == key), None) if signatures else None
    if signatures is None or child is None:
        return
    index = child.node_id
    signatures.children.remove(child)
    if any(each.node_id == index for saved in objects.nodes for each in saved.children):
        return
    if 0 <= index < len(objects.nodes) and (name := objects.nodes[index].bare_concrete_function.concrete_function_name):
        objects.nodes[index].Clear()
        objects.nodes[index].user_object.identifier = "_generic_user_object"
        if not any(name in _functions_of(saved) for saved in objects.nodes):
            objects.concrete_functions.pop(name, None)


def _functions_of(saved: Message) -> list[str]:
    bare, captured = saved.bare_concrete_function, saved.captured_tensor
    return [*saved.function.concrete_functions, bare.concrete_function_name, captured.concrete_function]
