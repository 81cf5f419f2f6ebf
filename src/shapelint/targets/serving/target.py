"""TF Serving as a target: TensorFlow's kernels, behind the C++ loader."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.checks.loaders import CPP
from shapelint.diagnostics import Code, Diagnostic, format_list, import_error, warning
from shapelint.graph import Model
from shapelint.graph.signatures import read_signatures
from shapelint.targets.serving.batching import unbatched
from shapelint.targets.tensorflow.target import TensorFlow

_SERVE = "serve"


def check_serving(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    if diagnostic := _unservable(model):
        yield Finding(diagnostic)
    if _SERVE in model.tags:
        for key, signature in read_signatures(model, context.options.signature).items():
            yield from (Finding(diagnostic, key) for diagnostic in unbatched(signature, context.inference))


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


class Serving(TensorFlow):
    name = "serving"
    loader = CPP
    checks = (check_serving, *TensorFlow.checks)


TARGET = Serving()
