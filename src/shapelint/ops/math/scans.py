"""Running totals along an axis."""

from functools import partial
from itertools import accumulate

from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS
from shapelint.ops.common.elements import groups
from shapelint.ops.common.totals import sum_of
from shapelint.ops.floats import moves
from shapelint.ops.math.intervals import end_at, fitted, is_natural
from shapelint.ops.math.overflow import hold_element
from shapelint.ops.math.reductions import NO_FOLD, PRODUCT, SUM, Fold, reduced_part
from shapelint.registry import Operator, Output, Proof, Ranges, Results, define, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Attained, Dim, DType, End, ValueRange, lt, range_of, valued
from shapelint.types.ranges import Ascending


def scan(c: InferenceContext, x: Input, axis: Input, exclusive: bool, reverse: bool, *, fold: Fold = NO_FOLD) -> Output:
    shape, value = x.ranked(min_rank=1), x.type.value
    axis.ranked(0)
    if (along := axis.constant()) is None:
        return shape
    along = c.axis(along, shape.rank)
    if not value or (step := fold.step(x.dtype)) is None:
        return shape
    result = list(value)
    for group in groups(shape, {along}):
        line = group[::-1] if reverse else group
        totals = list(accumulate([value[i] for i in line], step, initial=fold.identity))
        for position, total in zip(line, totals if exclusive else totals[1:]):
            result[position] = total
            hold_element(c, total, x.dtype)
    return valued(shape, result)


def _running_total_range(
    c: InferenceContext,
    results: Results,
    x: Input,
    axis: Input,
    exclusive: bool,
    reverse: bool,
    dtype: DType = named("T"),
) -> Ranges:
    terms = range_of(x.type)
    if not is_natural(terms):
        return None
    makes_row_splits = c.effects.is_proving and x.shape.rank == 1 and not (exclusive or reverse)
    if makes_row_splits and (counted := _counted(c, x)) is not UNKNOWN:
        return Ascending(ValueRange(End(0), End(counted, Attained.ALWAYS)))
    totals = fitted(c, _totals(terms, reduced_part(x, axis).size, exclusive), dtype)
    if makes_row_splits and totals.high.attained is Attained.UNKNOWN and not totals.is_open:
        return Ascending(ValueRange(totals.low, End(sum_of(c, c.effects.sources()[0]), Attained.ALWAYS)))
    return totals


def _totals(terms: ValueRange, count: Dim, exclusive: bool) -> ValueRange:
    """The range of running totals.

    The last is greatest if every element is at its maximum, as in a mask of all ones.
    """
    if terms.only_value is not UNKNOWN:
        first, attained = terms.low, Attained.ALWAYS
    else:
        is_mask = terms.high == End(1, Attained.SOMETIMES)
        first, attained = End(terms.low.value), Attained.SOMETIMES if is_mask else Attained.UNKNOWN
    if exclusive:
        first, count = End(0, Attained.ALWAYS), count - 1
    return ValueRange(first, end_at(terms.high.value * count, attained))


def _counted(c: InferenceContext, x: Input) -> Dim:
    """The input's sum, if the input is a bin count of some row ids. The sum is then the number of ids."""
    counts = c.effects.sources()[0]
    if Operator.BIN_COUNT not in counts.traits or counts.attrs.get("binary_output"):
        return UNKNOWN
    ids, _, weights = (operand.type for operand in counts.operands)
    has_a_bin_for_each = lt(range_of(ids).high.value, x.shape[0])
    return ids.shape.size if has_a_bin_for_each is True and weights.shape.size == 0 else UNKNOWN


_PROOF = Proof(data="x", covers={"T": NUMBERS, "Tidx": INDICES, "exclusive": BOOLEANS, "reverse": BOOLEANS})

define("Cumsum", partial(scan, fold=SUM), ranges=_running_total_range, proof=_PROOF, floats=moves.CARRIED)
define("Cumprod", partial(scan, fold=PRODUCT), proof=_PROOF)
define("CumulativeLogsumexp", scan, proof=_PROOF)
