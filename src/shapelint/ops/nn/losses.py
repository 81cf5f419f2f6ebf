"""Softmax, and the losses."""

from shapelint.diagnostics import Restriction
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.sizes import check_several_classes
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape, ge, gt


@shape_fn("Softmax", "LogSoftmax", "_MklSoftmax")
def softmax(c: InferenceContext) -> list[Shape]:
    logits = c.input("logits", min_rank=1)
    check_several_classes(c, logits[-1], "its result is always the same")
    return with_workspace_outputs(c, logits)


@shape_fn("SoftmaxCrossEntropyWithLogits")
def cross_entropy(c: InferenceContext) -> tuple[Shape, Shape]:
    # An operand of unknown rank is at most a matrix, and broadcasts as a matrix of unknown sizes does.
    operands = [c.input(name, max_rank=2) for name in ("features", "labels")]
    features, labels = (Shape.unknown(2) if shape is UNKNOWN_SHAPE else shape for shape in operands)
    logits = c.ranked(c.broadcast(features, labels, "the logits and labels"), "the broadcast of logits and labels", 2)
    check_several_classes(c, logits[1], "its loss is always 0")
    return logits[:1], logits


@shape_fn("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(c: InferenceContext) -> tuple[Shape, Shape]:
    batch, classes = c.input("features", 2)
    batch = c.same(batch, c.input("labels", 1)[0], "the batch sizes of the logits and the labels")
    c.require(gt(classes, 0), "the logits have no classes")
    if strays := [label for label in c.constants("labels") or () if label < 0 or ge(label, classes) is True]:
        message = "the label {} is out of range for {} classes: a CPU fails, and other devices give NaN"
        c.error_under(Restriction.INDEX_BOUNDS, message, strays[0], classes)
    else:
        check_range(c, "labels", [classes], Restriction.INDEX_BOUNDS)
    check_several_classes(c, classes, "its loss is always 0")
    return Shape(batch), Shape(batch, classes)


@shape_fn("L2Loss")
def l2_loss(c: InferenceContext) -> Shape:
    return SCALAR
