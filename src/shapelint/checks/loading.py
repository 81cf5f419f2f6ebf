"""What a SavedModel's loaders run and look up, apart from its checkpoint."""

from __future__ import annotations

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, Severity, format_list, import_error, warning
from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import INIT_OP, default_initializers, init_ops, loading_nodes, read_assets
from shapelint.proto import message_class
from shapelint.refiner import Frame, GraphValue
from shapelint.registry import ReadsTableFile, Trait
from shapelint.tracing.values import nodes_under


def in_sessions_only(diagnostic: Diagnostic, context: CheckContext) -> Diagnostic:
    """An error that stops a server and the C++ loader, but not ``tf.saved_model.load``."""
    if not context.target.loader.is_python:
        return diagnostic
    hint = "this stops TF Serving and the C++ loader, although tf.saved_model.load may do without"
    return diagnostic.with_severity(Severity.WARNING).with_hint(hint)


def check_loading_nodes(context: CheckContext) -> Iterator[Finding]:
    model, nodes = context.model, context.inference.graph.nodes
    if model.format != "saved_model":
        return
    named = {f"the model's {purpose}": name for purpose, name in loading_nodes(model).items()}
    named["the saver's filename tensor"] = split_tensor_name(model.meta.saver_def.filename_tensor_name)[0]
    for what, name in named.items():
        if name and name not in nodes:
            yield Finding(import_error(Code.MISSING_INPUT, f"{what} '{name}' names no node", subject=name))
    if len(names := init_ops(model)) > 1:
        message = f"the model has {len(names)} main ops, {format_list(names)}, and a loader takes exactly one"
        yield Finding(import_error(Code.SIGNATURE_MISMATCH, message, hint="join them with tf.group"))


def check_loading_feeds(context: CheckContext) -> Iterator[Finding]:
    """The loader feeds the path of each asset, and nothing else, when it runs the init op."""
    model, inference = context.model, context.inference
    if model.format != "saved_model" or not (loading := loading_nodes(model)):
        return
    nodes, assets = inference.graph.nodes, read_assets(model)
    absent = [asset for asset in assets if split_tensor_name(asset.tensor)[0] not in nodes]
    for asset in absent:
        message = f"asset '{asset.filename}' is fed to '{asset.tensor}', which names no node"
        diagnostic = import_error(Code.MISSING_INPUT, message, subject=split_tensor_name(asset.tensor)[0])
        yield Finding(in_sessions_only(diagnostic, context))
    if INIT_OP in loading and not absent:
        fed = {split_tensor_name(asset.tensor) for asset in assets}
        for name in sorted(inference.needed_by([loading[INIT_OP]], fed)):
            if Trait.MUST_BE_FED in nodes[name].op.traits and (name, 0) not in fed:
                diagnostic = import_error(Code.UNFED_INPUT, "the init op needs the placeholder, and no asset feeds it")
                may_be_skipped = bool(nodes[name].controls)  # as one that was made inside a branch is
                severity = Severity.WARNING if may_be_skipped else Severity.ERROR
                yield Finding(diagnostic.with_severity(severity), nodes[name].definition)


def check_table_files(context: CheckContext) -> Iterator[Finding]:
    """A path that is no asset stays what it was on the machine that exported the model."""
    model, inference = context.model, context.inference
    if model.format != "saved_model" or not any(op.traits.get(ReadsTableFile) for op in inference.program.bound_ops):
        return
    loading = inference.needed_by([*loading_nodes(model).values(), *default_initializers(model)], ())
    assets = {split_tensor_name(asset.tensor)[0] for asset in read_assets(model)}
    top_level = [node for name, node in inference.graph.nodes.items() if name in loading]
    for frame, node in nodes_under(Frame(inference.main), top_level):
        if reads := node.traits.get(ReadsTableFile):
            yield from _check_table_file(frame.value(node.source_named(reads.operand)), assets)


def _check_table_file(file: GraphValue, assets: set[str]) -> Iterator[Finding]:
    is_asset = file.function_name is None and file.port[0] in assets
    if file.node and not is_asset and (path := _local_path(file)):
        message = f"a table is filled from '{path}', which is no asset, so it does not travel with the model"
        hint = "wrap the path in tf.saved_model.Asset, or add it to the assets collection"
        yield Finding(warning(Code.MISSING_FILE, message, hint=hint), file.node.definition, file.function_name)


def _local_path(file: GraphValue) -> str | None:
    """The path in a constant, unless it is a URL, which means the same everywhere."""
    elements = file.attrs["value"].elements(1) if Trait.CONSTANT in file.traits else None
    path = elements[0] if elements else None
    return path.decode(errors="replace") if isinstance(path, bytes) and b"://" not in path else None


def check_object_graph(context: CheckContext) -> Iterator[Finding]:
    """Python rebuilds the saved objects, and looks up each of their functions. A session never reads them."""
    model = context.model
    if model.format != "saved_model" or not model.meta.object_graph_def:
        return
    try:
        objects = message_class("SavedObjectGraph").FromString(model.meta.object_graph_def).nodes
    except (DecodeError, UnicodeDecodeError):
        yield Finding(import_error(Code.DAMAGED_FILE, "the model's object graph cannot be decoded"))
        return
    names = [name for each in objects for name in each.function.concrete_functions]
    names += [each.bare_concrete_function.concrete_function_name for each in objects]
    if missing := sorted(set(names) - {"", *context.inference.program.functions}):
        message = f"the object graph names {format_list(missing)}, which the library lacks, so Python cannot load it"
        diagnostic = import_error(Code.MISSING_FUNCTION, message, subject=missing[0])
        if not context.target.loader.is_python:
            diagnostic = diagnostic.with_severity(Severity.WARNING)
        yield Finding(diagnostic)
