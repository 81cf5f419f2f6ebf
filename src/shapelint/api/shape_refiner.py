"""Shape inference for a graph that is being built or rewritten."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from shapelint.api.arguments import MessageOrText, is_message, to_message, to_type
from shapelint.api.body import Body
from shapelint.api.tensor_names import InputSpec, to_shape
from shapelint.api.workspace import Workspace
from shapelint.checks import run_checks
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
from shapelint.types import TensorType


class ShapeRefiner(Body):
    """A model that is being rewritten. It is the `Body` of the top level, and gives those of the functions.

    The source is copied, never changed. It is whatever `analyze` takes, or a ``FunctionDef`` on its own.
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
        context = self._workspace.analysis()
        return Report(context, run_checks(context), self._workspace.archive.name)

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
        """A whole copy of a function as a ``FunctionDef`` message."""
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
        """Its callers have a missing function until another of its name is added, or they are replaced."""
        self._state.remove_function(self._library_function(name).name)

    def _library_function(self, name: str) -> Function:
        if name not in self._state.functions:
            raise UsageError(f"the graph has no function '{name}'{Spelling(self._state.functions).suggestion(name)}")
        return self._state.functions[name]

    # Writing

    def serialize(self) -> bytes:
        """The edited model, as the same kind of binary message as the source. All that was not edited is as it was."""
        return b"".join(self._workspace.archive.as_binary(self._workspace.model, self._state.graph()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the edited model, in full or not at all. A SavedModel's folder gets its variables and assets too."""
        save(self._workspace.archive, self._workspace.model, self._state.graph(), Path(path))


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
