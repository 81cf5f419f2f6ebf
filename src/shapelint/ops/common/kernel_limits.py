"""What kernels are compiled for: their dtypes, ranks and indices."""

from functools import partial

from shapelint.ops.common.coverage import PLAIN
from shapelint.registry import Results
from shapelint.registry.parameters import Rule
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import dtypes

QUANTIZED = frozenset([dtypes.QINT8, dtypes.QUINT8, dtypes.QINT16, dtypes.QUINT16, dtypes.QINT32])
MOVABLE = PLAIN | QUANTIZED | {dtypes.VARIANT}
"""The dtypes whose elements a kernel can copy, if it is registered for them."""
MAX_INDEX_DEPTH = 7
"""The most axes that one row of coordinates can address."""
IGNORE_BAD_INDICES = "IGNORE"
BAD_INDICES_POLICIES = ("", "DEFAULT", "ERROR", IGNORE_BAD_INDICES)


def rank_at_most(most: int) -> Rule:
    """A proof's check, for a kernel that is compiled for each rank of its first input and its result up to ``most``."""
    return partial(_prove_ranks, most=most)


def _prove_ranks(c: InferenceContext, results: Results, first: Input, /, *, most: int) -> None:
    prove_rank(c, most, first.shape.rank, results[0].shape.rank)


def prove_rank(c: InferenceContext, most: int, *ranks: int | None) -> None:
    is_low = all(rank is not None and rank <= most for rank in ranks)
    c.prove(is_low, "the kernel may not take a rank above {}", most, concern=Concern.SIZES)
