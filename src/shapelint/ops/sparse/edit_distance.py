"""The distance between sequences that are held in sparse tensors."""

from shapelint.ops.common.coverage import BOOLEANS, PLAIN
from shapelint.ops.common.sparse import Sparse, prove_valid, sparse_named
from shapelint.registry import Proof, Results, defines
from shapelint.rules import InferenceContext
from shapelint.types import Shape, ge, maximum

_HYPOTHESIS, _TRUTH = sparse_named("hypothesis_"), sparse_named("truth_")


def _prove(c: InferenceContext, results: Results, hypothesis: Sparse = _HYPOTHESIS, truth: Sparse = _TRUTH) -> None:
    prove_valid(c, hypothesis, truth, ordered=True)
    c.assume(ge(results[0].shape.size, 1), "there may be no sequences to compare")


@defines(
    "EditDistance",
    proof=Proof(
        data="hypothesis_indices hypothesis_values truth_indices truth_values",
        covers={"T": PLAIN, "normalize": BOOLEANS},
        check=_prove,
    ),
)
def edit_distance(c: InferenceContext, hypothesis: Sparse = _HYPOTHESIS, truth: Sparse = _TRUTH) -> Shape:
    """The result has the greater of the two sizes on each axis but the last, along which the sequences lie."""
    a = c.ranked(hypothesis.checked_shape(c), "the hypothesis", min_rank=2)
    b = c.ranked(truth.checked_shape(c), "the truth", min_rank=2)
    b = c.ranked(b, "the truth", b.rank if a.rank is None else a.rank)
    return Shape.of([maximum(a[axis], b[axis]) for axis in range(len(b) - 1)])
