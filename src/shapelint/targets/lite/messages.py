"""Messages for what the converter refuses, with workarounds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attrs import evolve

from shapelint.diagnostics import Code, Diagnostic, Severity, format_list, run_error, warning
from shapelint.registry.providers import provider
from shapelint.targets.lite.facets import COMPUTED, MAX_RANK, Facets
from shapelint.targets.lite.program import ConvertedNode
from shapelint.targets.lite.table import Fate, FateRule, OpRecord
from shapelint.types import dtypes

_REFUSES, _MAY_REFUSE = "TensorFlow Lite's converter refuses", "TensorFlow Lite's converter is likely to refuse"
_SELECT_OPS = "add tf.lite.OpsSet.SELECT_TF_OPS to converter.target_spec.supported_ops"
_KEEP_LISTS = ", and set converter._experimental_lower_tensor_list_ops = False"
_SIZES = ("open", "last", "channels", "filter", "items", "open_summed", "open_free")
_PHRASES = {
    "open=none": "with fixed sizes",
    "open=one": "with an open size",
    "open=many": "with several open sizes",
    "index=long": "with an index that is longer than the rank",
    "index=short": "with an index that is no longer than the rank",
    "last=open": "with an open last size",
    "last=fixed": "with a fixed last size",
    "rank=unknown": "on a tensor of unknown rank",
    f"rank={MAX_RANK}": f"at rank {MAX_RANK} or more",
    "broadcast=none": "without a broadcast",
    "broadcast=scalar": "with a scalar to broadcast",
    "broadcast=axes": "with a broadcast",
    "channels=open": "with an open number of channels",
    "filter=open": "with a filter that has an open size",
    "band=other": "with another diagonal than the main one, or with a size or a padding of its own",
    "open=unknown": "on a tensor of unknown rank",
    "last=unknown": "on a tensor of unknown rank",
    "groups=many": "with groups",
    "groups=1": "without groups",
    "settled=false": "on a shape that is not known to fit",
    "mutable=true": "on a mutable table",
    "gelu=false": "outside a GELU",
    "items=open": "for items that have an open size",
    "items=fixed": "for items of a fixed shape",
    "items=none": "with no item to take a shape from",
    "length=unstated": "for a list that is stacked without its number of items",
    "length=stated": "for a list of a fixed length",
    "length=computed": "for a list whose length is computed",
    "element_shape=fixed": "with a fixed element shape",
    "element_shape=open": "with an element shape that is partly open",
    "element_shape=none": "with no element shape",
    "element_shape=open-first": "with an element shape whose first size is open",
    "element_shape=computed": "with an element shape that is computed",
    "equation=diagonal": "with a label twice in one operand",
    "equation=sum": "with a sum over a label of only one operand",
    "equation=transpose": "with one operand",
    "equation=reduction": "with one operand",
    "equation=scalar": "with a scalar result",
    "open_summed=2": "with a sum over several open sizes",
    "open_free=2": "with several open sizes that only one operand has",
}
_RANDOM = "if it is there for dropout or augmentation, export the model with training=False"
_ALTERNATIVES = {
    "Erf": "for a GELU, use tf.nn.gelu",
    "Erfc": "for a GELU, use tf.nn.gelu",
    "Case": "use nested calls of tf.cond",
    "StatelessCase": "use nested calls of tf.cond",
    "CombinedNonMaxSuppression": "use tf.image.non_max_suppression for each image",
    "ResizeArea": "resize with the method 'bilinear' or 'nearest'",
    "ResizeBicubic": "resize with the method 'bilinear' or 'nearest'",
    "ScaleAndTranslate": "resize with the method 'bilinear' or 'nearest', and without antialias",
    "Einsum": "write it with tf.matmul, tf.transpose and tf.reduce_sum",
    "EnsureShape": "use tf.reshape, or fix the sizes in the input signature",
    "Roll": "join two slices with tf.concat",
    "StatelessRandomGetKeyCounter": _RANDOM,
    "StatelessRandomNormalV2": _RANDOM,
    "StatelessRandomUniformV2": _RANDOM,
}


def refusal(node: ConvertedNode, facets: Facets, record: OpRecord, rule: FateRule) -> Diagnostic:
    name = node.op.name
    met = {facet: facets[facet] for facet in rule.conditions}
    message = f"{_REFUSES} '{name}' {circumstances(met)}".rstrip()
    if rule.lacking and name not in rule.lacking:
        message += f", since it becomes {format_list([f'{op!r}' for op in rule.lacking])}"
    hints = list(dict.fromkeys(_ways_out(node, met, record, rule)))
    if rule.fate is Fate.SELECT:
        has_list = any(each.dtype is dtypes.VARIANT for each in (*node.instance.result.inputs, *node.outputs))
        last = f"allow Select TF ops: {_SELECT_OPS}{_KEEP_LISTS if has_list else ''}"
        code, message = Code.NEEDS_SELECT_OPS, f"{message}; it needs Select TF ops"
    else:
        last = "compute it with other ops, or outside the model"
        code, message = Code.NOT_CONVERTIBLE, f"{message}; Select TF ops would not help"
    return evolve(run_error(code, message), hints=(*hints, f"or {last}" if hints else last))


def as_likely(diagnostic: Diagnostic) -> Diagnostic:
    return diagnostic.with_message(diagnostic.message.replace(_REFUSES, _MAY_REFUSE)).with_severity(Severity.WARNING)


def custom_op(node: ConvertedNode) -> Diagnostic:
    name = node.op.name
    origin = f"an op of {provider(name)}" if provider(name) else "a custom op"
    hint = "set converter.allow_custom_ops = True, and give the interpreter a kernel for it"
    diagnostic = run_error(Code.NOT_CONVERTIBLE, f"{_REFUSES} '{name}', which is {origin}", hint=hint)
    return as_likely(diagnostic) if node.may_be_replaced else diagnostic


def unrecorded_op(node: ConvertedNode) -> Diagnostic:
    message = f"{_MAY_REFUSE} '{node.op.name}', which is not known to have a built-in op"
    return warning(
        Code.NEEDS_SELECT_OPS, message, hint=f"leave it out of the model, or try Select TF ops: {_SELECT_OPS}"
    )


def circumstances(facets: Mapping[str, str]) -> str:
    return " and ".join(_phrase(name, value) for name, value in sorted(facets.items()))


def _phrase(name: str, value: str) -> str:
    if name.startswith("@"):
        return f"with a {value} '{name[1:]}'"
    if name == "rank" and value.isdigit() and int(value) < MAX_RANK:
        return f"at rank {value}"
    return _PHRASES.get(f"{name}={value}", f"with {name}={value}")


def _ways_out(node: ConvertedNode, met: Facets, record: OpRecord, rule: FateRule) -> Iterator[str]:
    """Workarounds: for each condition of the rule, the alternatives that were seen to run."""
    if "element_shape" in met or "items" in met:
        yield "fix the sizes of the list's items, the batch size too, in the input signature that you export"
        yield "or unroll the loop, as a Keras RNN does with unroll=True"
        return
    for name, value in met.items():
        others = sorted(record.ran.get(name, frozenset()) - rule.conditions[name])
        if value == "unknown" or (name in _SIZES and value not in ("none", "fixed", "0")):
            yield _fix_sizes(node)
        elif name.startswith("@") and value == COMPUTED:
            yield f"make '{name[1:]}' a constant"
        elif name == "rank" and (lower := [rank for rank in others if rank < value]):
            yield f"reshape to rank {lower[-1]} around it"
        elif name in node.op.attrs and others:
            verb = "cast so that" if isinstance(node.op.attrs[name], dtypes.DType) else "write it so that"
            yield f"{verb} {name} is {' or '.join(others)}"
    if alternative := _ALTERNATIVES.get(node.op.name):
        yield alternative


def _fix_sizes(node: ConvertedNode) -> str:
    names = sorted({str(name) for tensor in node.instance.result.inputs for name in tensor.shape.symbols})
    inputs = [name for name in names if not name.startswith("_")]
    if inputs:
        return f"fix {format_list(inputs)} in the input signature, or state the sizes with tf.reshape"
    return "state the sizes of its input with tf.reshape"
