"""Softmax, and the losses."""

from shapelint.diagnostics import Restriction
from shapelint.ops.common.coverage import FLOATS, INDICES
from shapelint.ops.common.onednn import prove_onednn_rank
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.sizes import check_several_classes
from shapelint.ops.floats import activations, reductions
from shapelint.registry import ALL, Operator, Proof, Results, Storage, Trait, define, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape, ge, gt

_BY_SHAPES = Proof(data=ALL, covers={"T": FLOATS, "Tlabels": INDICES})


def _prove_softmax(c: InferenceContext, results: Results, logits: Input) -> None:
    prove_onednn_rank(c, logits.shape)


@defines(
    "Softmax",
    traits=[Operator.SOFTMAX, Storage.IN_PLACE],
    proof=Proof(data=ALL, covers={"T": FLOATS}, check=_prove_softmax),
    floats=activations.SOFTMAX,
)
def softmax(c: InferenceContext, logits: Input) -> Shape:
    shape = logits.ranked(min_rank=1)
    check_several_classes(c, shape[-1], "its result is always the same")
    return shape


define("LogSoftmax", softmax, traits=[Storage.IN_PLACE], proof=_BY_SHAPES, floats=activations.LOG_SOFTMAX)
define("_MklSoftmax", softmax)


def _at_most_a_matrix(operand: Input) -> Shape:
    """One of unknown rank broadcasts as a matrix of unknown sizes does."""
    shape = operand.ranked(max_rank=2)
    return Shape.unknown(2) if shape is UNKNOWN_SHAPE else shape


@defines(
    "SoftmaxCrossEntropyWithLogits", traits=[Trait.CROSS_ENTROPY], proof=_BY_SHAPES, floats=activations.CROSS_ENTROPY
)
def cross_entropy(c: InferenceContext, features: Input, labels: Input) -> tuple[Shape, Shape]:
    logits = c.broadcast(_at_most_a_matrix(features), _at_most_a_matrix(labels), "the logits and labels")
    logits = c.ranked(logits, "the broadcast of logits and labels", 2)
    check_several_classes(c, logits[1], "its loss is always 0")
    return logits[:1], logits


@defines(
    "SparseSoftmaxCrossEntropyWithLogits",
    traits=[Trait.CROSS_ENTROPY],
    proof=_BY_SHAPES,
    floats=activations.CROSS_ENTROPY,
)
def sparse_cross_entropy(c: InferenceContext, features: Input, labels: Input) -> tuple[Shape, Shape]:
    batch, classes = features.ranked(2)
    batch = c.same(batch, labels.ranked(1)[0], "the batch sizes of the logits and the labels")
    c.require(gt(classes, 0), "the logits have no classes")
    if strays := [label for label in labels.constants() or () if label < 0 or ge(label, classes) is True]:
        message = "the label {} is out of range for {} classes: a CPU fails, and other devices give NaN"
        c.error_under(Restriction.INDEX_BOUNDS, message, strays[0], classes)
    else:
        check_range(c, labels, [classes], Restriction.INDEX_BOUNDS)
    check_several_classes(c, classes, "its loss is always 0")
    return Shape(batch), Shape(batch, classes)


@defines("L2Loss", proof=Proof(data=ALL, any_shape=ALL, covers={"T": FLOATS}), floats=reductions.SUM_OF_SQUARES)
def l2_loss(c: InferenceContext) -> Shape:
    return SCALAR
