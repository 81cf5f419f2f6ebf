"""TF Serving as a target: TensorFlow's kernels, behind the C++ loader."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.checks.loaders import CPP
from shapelint.checks.locating import group_duplicates, nodes_in_use, nodes_with
from shapelint.checks.options import Options
from shapelint.diagnostics import Code, Diagnostic, Severity, format_list, import_error, run_error, warning
from shapelint.graph import Model
from shapelint.graph.signatures import SignatureDef, read_signatures
from shapelint.registry import Trait, releases
from shapelint.registry.providers import package
from shapelint.targets.compilation import launches
from shapelint.targets.serving.batching import unbatched
from shapelint.targets.serving.warm_up import check_warm_up
from shapelint.targets.tensorflow.target import TensorFlow

_SERVE = "serve"
_FOREST_INFERENCE = frozenset([
    "SimpleMLCreateModelResource", "SimpleMLInferenceLeafIndexOpWithHandle", "SimpleMLInferenceOp",
    "SimpleMLInferenceOpWithHandle", "SimpleMLLoadModelFromPath", "SimpleMLLoadModelFromPathWithHandle",
])  # fmt: skip
"""The Decision Forests ops that a server includes. It lacks the training ops."""
_FORESTS_SINCE = "2.11"


def _check_model(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    if diagnostic := _unservable(model):
        yield Finding(diagnostic)
    if _is_served(model):
        yield from check_warm_up(context)
        for key, signature in read_signatures(model, context.options.signature).items():
            yield from (Finding(diagnostic, key) for diagnostic in unbatched(signature, context.inference))


def _is_served(model: Model) -> bool:
    return model.format == "saved_model" and _SERVE in model.tags


def _unservable(model: Model) -> Diagnostic | None:
    """A server loads the MetaGraph whose tags are exactly those that it is started with: by default, ``serve``."""
    if model.format != "saved_model":
        hint = "export it with tf.saved_model.save, or with a SavedModelBuilder"
        return import_error(Code.NOT_SERVABLE, "a server loads only SavedModels, and this is none", hint=hint)
    tag_sets = [model.tags, *model.sibling_tags]
    if not any(_SERVE in tags for tags in tag_sets):
        known = format_list(sorted(",".join(tags) for tags in tag_sets if tags)) or "no tags"
        return import_error(Code.NOT_SERVABLE, f"no MetaGraph has the tag '{_SERVE}'; the model has {known}")
    if _SERVE in model.tags and not read_signatures(model):
        hint = "pass signatures= to tf.saved_model.save"
        return import_error(Code.NOT_SERVABLE, "the model has no signature for a server to call", hint=hint)
    if _SERVE in model.tags and not any(set(tags) == {_SERVE} for tags in tag_sets):
        message = f"no MetaGraph has the tag '{_SERVE}' alone, so a server finds none by default"
        return warning(Code.NOT_SERVABLE, message, hint=f"start it with --saved_model_tags={','.join(model.tags)}")
    return None


def _composite_entries(signature: SignatureDef) -> Iterator[Diagnostic]:
    """Predict needs each entry to be a single tensor. A request can leave out an output, but not an input."""
    hint = "give each of its tensors an entry of its own in the signature"
    for key in dict.fromkeys(entry.key for entry in signature.inputs if entry.part):
        yield run_error(
            Code.NOT_SERVABLE, f"input '{key}' is sparse or composite, so Predict cannot feed it", hint=hint
        )
    severity = Severity.ERROR if all(entry.part for entry in signature.outputs) else Severity.WARNING
    for key in dict.fromkeys(entry.key for entry in signature.outputs if entry.part):
        message = f"output '{key}' is sparse or composite, so a Predict that does not filter it out fails"
        yield run_error(Code.NOT_SERVABLE, message, hint=hint).with_severity(severity)


def _compiled_nodes(context: CheckContext) -> Iterator[Finding]:
    """The nodes that need XLA. These are only warnings, since the server may have been started with XLA on."""
    flag = "--xla_gpu_compilation_enabled" if context.options.device == "GPU" else "--xla_cpu_compilation_enabled"
    message = f"XLA must compile the node, and a server has XLA off unless it is started with {flag}=true"
    diagnostic = warning(Code.NOT_SERVABLE, message, hint="pass that flag, or export the model without jit_compile")
    yield from (Finding.at(launch, diagnostic) for launch in launches(context))
    modules = {op: [diagnostic] for op in context.inference.program.bound_ops if Trait.MODULE_CALL in op.traits}
    yield from nodes_with(modules, nodes_in_use(context, context.needed))


class Serving(TensorFlow):
    name = "serving"
    loader = CPP
    checks = (_check_model, *TensorFlow.checks)

    def links(self, op: str, options: Options) -> bool:
        if op in _FOREST_INFERENCE:
            return options.release is None or not options.release < releases.named(_FORESTS_SINCE)
        return package(op) == "tensorflow-text"

    def illegal_nodes(self, context: CheckContext) -> Iterator[Finding]:
        yield from super().illegal_nodes(context)
        if _is_served(context.model):
            yield from group_duplicates(_compiled_nodes(context))
            only = context.proved_signature or context.options.signature
            for key, signature in read_signatures(context.model, only).items():
                yield from (Finding(diagnostic, key) for diagnostic in _composite_entries(signature))


TARGET = Serving()
