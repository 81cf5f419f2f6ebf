"""Shape inference for a graph that is being built or rewritten."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from shapelint.api.arguments import MessageOrText, is_message, to_message, to_type
from shapelint.api.body import Body
from shapelint.api.collector import collector_paused
from shapelint.api.sizes import placeholder_shapes, require_fit, require_no_baked_size
from shapelint.api.tensor_names import InputSpec, ShapeSpec, TensorNames, to_shape
from shapelint.api.workspace import Workspace
from shapelint.diagnostics import format_list
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.formats import Source
from shapelint.formats.saving import save
from shapelint.graph import Attr, Function, FunctionRef
from shapelint.proto import message_class
from shapelint.registry import Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.report import Report
from shapelint.rewriting.prune import pruned
from shapelint.rewriting.signatures import require_signature, with_signature, without_signature
from shapelint.types import TensorType


class ShapeRefiner(Body):
    """A model that is being rewritten. It is the top level's `Body`, and `function` gives a function's body.

    ``source`` is anything that `analyze` takes, or a single ``FunctionDef``. It is copied, and never changed.
    """

    def __init__(
        self,
        source: Source | None = None,
        *,
        inputs: Mapping[str, InputSpec] | None = None,
        registry: Registry | None = None,
    ) -> None:
        if source is None or is_message(source, "FunctionDef"):
            graph = message_class("GraphDef")(versions={"producer": GRAPH_DEF_VERSION})
            if source is not None:
                graph.library.function.append(to_message(source, "FunctionDef"))
            source = graph
        workspace = Workspace(source, inputs or {}, registry or Registry())
        super().__init__(workspace, None, lambda: [workspace.state.session.main], is_exact=True)

    def report(self) -> Report:
        """A full analysis of the graph as it now stands: its faults, its requirements and its functions' tensors."""
        return self._workspace.report()

    def under_contract(self, signature: str | None = None) -> Body:
        """The top level with the types that hold for the requests that fit a contract, in that contract's names.

        The body's callees and proofs assume the contract too. ``signature`` defaults to the serving one.
        """
        workspace = self._workspace
        key = workspace.contract_keys()[0] if signature is None else signature
        workspace.derivation(key)  # which refuses a key that is not there
        return Body(workspace, None, lambda: [workspace.derivation(key).inference.main], is_exact=True, contract=key)

    # Functions

    @property
    def functions(self) -> list[str]:
        """The names of the functions in the library."""
        return list(self._state.functions)

    def function(self, name: str, *, inputs: Mapping[str, InputSpec] | None = None) -> Body:
        """A function's body with types that hold for every call; or with ``inputs``, for those arguments alone."""
        function = self._library_function(name)
        if inputs is None:
            return Body(self._workspace, name, partial(self._state.runs, name), is_exact=False)
        given = _given_arguments(function, inputs)
        trial = partial(self._state.trial, _with_type_attrs(function, given), tuple(given.items()))
        trial()  # which refuses arguments that do not fit
        return Body(self._workspace, name, lambda: [trial()], is_exact=True)

    def function_def(self, name: str) -> Any:
        """A copy of a function as a ``FunctionDef`` message."""
        edited = self._state.drafts[self._library_function(name).name].as_function()
        return message_class("FunctionDef").FromString(self._workspace.archive.function(edited))

    def add_function(self, function: MessageOrText) -> None:
        """Add a ``FunctionDef``, given as a message of any protobuf pool or as its text."""
        message = to_message(function, "FunctionDef")
        if not message.signature.name:
            raise UsageError("the function's signature has no name")
        if message.signature.name in self._state.functions:
            raise UsageError(f"the graph already has a function '{message.signature.name}'")
        self._state.add_function(self._workspace.archive.add_function(message.SerializeToString()))

    def remove_function(self, name: str) -> None:
        """Remove a function. Its callers are faulty until you replace them, or add a function of the same name."""
        self._state.remove_function(self._library_function(name).name)

    def _library_function(self, name: str) -> Function:
        if name not in self._state.functions:
            raise UsageError(f"the graph has no function '{name}'{Spelling(self._state.functions).suggestion(name)}")
        return self._state.functions[name]

    # Signatures

    @property
    def signatures(self) -> list[str]:
        """The keys of the signatures that clients can call, with the default one first."""
        return list(self._workspace.edition.signatures)

    def signature_def(self, key: str) -> Any:
        """A copy of a signature as a ``SignatureDef`` message."""
        require_signature(self._workspace.edition, key)
        return self._workspace.edition.metadata().signature_def[key]

    def signature_function(self, key: str) -> str | None:
        """The function that ``tf.saved_model.load`` runs for a signature; ``None`` if it runs the top level."""
        require_signature(self._workspace.edition, key)
        function = self._workspace.edition.signature_functions.get(key)
        return function.name if function else None

    @property
    def exported_functions(self) -> list[str]:
        """The functions that ``tf.saved_model.load`` hands to its clients, those of the signatures included."""
        return sorted(self._workspace.edition.objects.concrete_functions)

    def set_signature(self, key: str, signature: MessageOrText) -> None:
        """Add or replace a signature, given as a ``SignatureDef`` message of any protobuf pool or as its text."""
        message, edition = to_message(signature, "SignatureDef"), self._workspace.edition
        self._workspace.require_agreement()  # or copying a broken signature would make it look sound
        self._workspace.adopt(with_signature(edition, key, message), is_consistent=self._workspace.is_consistent)

    def remove_signature(self, key: str) -> None:
        """Remove a signature. Its nodes and functions stay until you call `prune`."""
        edition = without_signature(self._workspace.edition, key)
        self._workspace.adopt(edition, is_consistent=self._workspace.is_consistent)

    # Passes

    @collector_paused
    def resize_inputs(self, shapes: Mapping[str, ShapeSpec], *, trust_constants: bool = False) -> None:
        """Change the shapes of inputs in the model itself, for every loader. ``None`` makes a size dynamic.

        A fixed size that tracing may have put into a constant is not changed, unless you ``trust_constants``.
        """
        workspace, edition = self._workspace, self._workspace.edition
        by_node = placeholder_shapes(edition, shapes)
        resized = workspace.consistent(by_node)
        require_fit(edition, by_node, partial(workspace.report_on, edition), workspace.report_on(resized))
        if not trust_constants:
            require_no_baked_size(edition, by_node, workspace.inference_with)
        workspace.adopt(resized, is_consistent=True, resized=by_node)

    @collector_paused
    def freeze(self, checkpoint: str | os.PathLike[str] | None = None) -> list[str]:
        """Turn the variables that nothing writes into constants. Returns their keys in the checkpoint.

        Pass ``checkpoint`` if there is none beside the graph.
        """
        from shapelint.api.freezing import freeze  # only freezing needs the CRC library

        return freeze(self._workspace, None if checkpoint is None else Path(checkpoint))

    @collector_paused
    def prune(self, outputs: Iterable[str] = ()) -> None:
        """Drop the nodes and the functions that no signature, no loader and none of ``outputs`` needs.

        With neither signatures nor ``outputs``, the whole top level stays.
        """
        workspace, edition = self._workspace, self._workspace.edition
        fetches = TensorNames(edition.model, None).fetches([outputs] if isinstance(outputs, str) else list(outputs))
        keep = [*(node for node, _ in fetches), *(workspace.fed_nodes if fetches or edition.signatures else ())]
        workspace.adopt(pruned(edition, keep), is_consistent=workspace.is_consistent)

    # Writing

    @collector_paused
    def synchronize(self) -> None:
        """Update the signatures, the object graph and the recorded shapes to match the edits, as `save` would."""
        self._workspace.adopt(self._workspace.to_write(), is_consistent=True)

    @property
    def byte_size(self) -> int:
        """The size of the model as it stands in the binary format, without its checkpoint and its assets."""
        return self._workspace.archive.size(self._workspace.edition.edits)

    @collector_paused
    def serialize(self) -> bytes:
        """The edited model, as the same kind of binary message as the source. Unedited parts are unchanged."""
        return b"".join(self._workspace.archive.as_binary(self._workspace.to_write().edits))

    @collector_paused
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the edited model atomically. For a SavedModel's folder, the variables and assets are copied too."""
        edition = self._workspace.to_write()
        save(self._workspace.archive, edition.edits, Path(path), edition.frozen_keys)


def _given_arguments(function: Function, inputs: Mapping[str, InputSpec]) -> dict[str, TensorType]:
    names = [argument.name for argument in function.signature.input_arg]
    if not isinstance(inputs, Mapping):
        raise UsageError(
            f"inputs must map the names of arguments to shapes or types; they are {format_list(names, 20)}"
        )
    for name in inputs:
        if name not in names:
            raise UsageError(f"'{function.name}' has no argument '{name}'; it has {format_list(names, 20) or 'none'}")
    return {
        name: to_type(given) if isinstance(given, TensorType) else TensorType(None, to_shape(given))
        for name, given in inputs.items()
    }


def _with_type_attrs(function: Function, given: dict[str, TensorType]) -> FunctionRef:
    """A polymorphic function, with the type attrs that the dtypes of its arguments imply."""
    arguments = (argument for argument in function.signature.input_arg if argument.name in given)
    implied = {argument.type_attr: given[argument.name].dtype for argument in arguments if argument.type_attr}
    return FunctionRef(
        function.name, tuple(Attr(key, "type", dtype) for key, dtype in sorted(implied.items()) if dtype)
    )
