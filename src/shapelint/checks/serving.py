"""What TF Serving asks of a model beyond loading it."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, format_list, import_error, warning
from shapelint.graph import Model
from shapelint.graph.signatures import Entry, Signature, read_signatures
from shapelint.refiner import Inference
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Expr, Shape, Symbol, is_data_dependent, substitute

_SERVE = "serve"
_TRIAL_BATCHES = (2, 7, 64)
_TRIAL_SIZE = 96


def check_serving(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    if context.options.runtime != "serving":
        return
    if diagnostic := _unservable(model):
        yield Finding(diagnostic)
    if _SERVE in model.tags:
        for key, signature in read_signatures(model, context.options.signature).items():
            yield from (Finding(diagnostic, key) for diagnostic in _unbatched(signature, context.inference))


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


def _unbatched(signature: Signature, inference: Inference) -> Iterator[Diagnostic]:
    """A batching server joins requests along the first axis of each input, and splits each output along its own."""
    shapes = [_shape(entry, inference) for entry in signature.inputs]
    leading = [shape[0] if shape.rank else UNKNOWN for shape in shapes]
    takes_batches = leading and not any(size is UNKNOWN or isinstance(size, int) for size in leading)
    if not takes_batches:
        return
    batch = {name for size in leading if isinstance(size, Expr) for name in size.symbols}
    for entry in signature.outputs:
        shape = _shape(entry, inference)
        if shape.rank == 0 or (shape.rank and not _may_be_batch(shape[0], batch)):
            message = f"output '{entry.label}' has shape {shape}, which does not begin with the batch size {leading[0]}"
            hint = "a server cannot split it among batched requests; give it a row for each example, or do not batch"
            yield warning(Code.UNBATCHED_OUTPUT, message, hint=hint)


def _shape(entry: Entry, inference: Inference) -> Shape:
    name, port = entry.port
    outputs = inference.main.results[name].outputs if name in inference.graph.nodes else ()
    return outputs[port].shape if 0 <= port < len(outputs) else UNKNOWN_SHAPE


def _may_be_batch(size: Dim, batch: set[Symbol]) -> bool:
    """A formula is tried on a few sizes, since one that equals the batch size need not look like it."""
    symbols = size.symbols if isinstance(size, Expr) else frozenset()
    if any(map(is_data_dependent, symbols)):
        return False
    for rows in _TRIAL_BATCHES:
        sizes: dict[str, Dim] = {name: rows if name in batch else _TRIAL_SIZE for name in symbols}
        if substitute(size, sizes) not in (rows, UNKNOWN):
            return False
    return True
