"""Row splits and sparse indices that an op made are valid, and stay so through the ops that keep their order."""

import pytest

from tests.graphs import Graph


def unproved(g):
    return [each.node for each in g.analyze().contracts["graph"].unproved]


def wide(g, value):
    return g.const(value, "int64")


def sliced(g, vector, start=None, stop=None, step=1):
    bounds = (g.const([each or 0]) for each in (start, stop, step))
    return g.op("StridedSlice", vector, *bounds, begin_mask=int(start is None), end_mask=int(stop is None))


def element(g, vector, index):
    return g.op("StridedSlice", vector, g.const([index]), g.const([index + 1]), g.const([1]), shrink_axis_mask=1)


def characters(g):
    return g.op("UnicodeDecode", g.placeholder("text", [None], "string"), input_encoding="UTF-8")


def use(g, splits, values):
    g.op("RaggedTensorToSparse", [splits], values, name="use")


def holds(g, condition):
    g.op("Assert", condition, [condition], name="use")


# Row splits


@pytest.mark.parametrize(
    ("bounds", "is_valid"),
    [
        ((None, None, 1), True),
        ((1, None, 1), False),
        ((None, -1, 1), False),
        ((None, None, 2), False),
        ((None, None, -1), False),
    ],
)
def test_a_slice_of_splits_must_keep_both_ends_and_the_order(bounds, is_valid):
    g = Graph()
    splits, values = characters(g)
    use(g, sliced(g, splits, *bounds), values)
    assert unproved(g) == ([] if is_valid else ["use"])


@pytest.mark.parametrize(("index", "is_proved"), [(-1, True), (1, False)])
def test_the_last_split_is_the_number_of_values(index, is_proved):
    g = Graph()
    splits, values = characters(g)
    holds(g, g.op("Equal", element(g, splits, index), g.op("Size", values, out_type="int64")))
    assert unproved(g) == ([] if is_proved else ["use"])


@pytest.mark.parametrize("is_forwards", [True, False])
def test_the_lengths_of_rows_are_not_negative(is_forwards):
    g = Graph()
    splits, _ = characters(g)
    ends, starts = sliced(g, splits, 1), sliced(g, splits, None, -1)
    lengths = g.op("Sub", ends, starts) if is_forwards else g.op("Sub", starts, ends)
    holds(g, g.op("All", g.op("LessEqual", wide(g, 0), lengths), g.const([0])))
    assert unproved(g) == ([] if is_forwards else ["use"])


def test_ranges_over_the_lengths_of_rows_have_a_position_for_each_value():
    g = Graph()
    splits, values = characters(g)
    lengths = g.op("Sub", sliced(g, splits, 1), sliced(g, splits, None, -1))
    new_splits, _ = g.op("RaggedRange", wide(g, 0), lengths, wide(g, 1))
    use(g, new_splits, values)
    assert unproved(g) == []


def test_gathered_rows_are_valid_and_their_indices_are_limited():
    g = Graph()
    splits, values = characters(g)
    use(g, *g.op("RaggedGather", [splits], values, g.placeholder("rows", [None], "int32"), OUTPUT_RAGGED_RANK=1))
    contract = g.analyze(inputs={"text": ["n"]}).contracts["graph"].to_dict()
    assert (contract["inputs"]["rows:0"]["range"], contract["unproved"]) == ([0, "n - 1"], [])


def test_splits_that_are_fed_are_unproved():
    g = Graph()
    use(g, g.placeholder("splits", [None], "int64"), g.placeholder("values", [None]))
    assert unproved(g) == ["use"]


@pytest.mark.parametrize("is_same_mask", [True, False])
def test_the_counts_of_a_masks_rows_add_up_to_what_it_keeps(is_same_mask):
    g = Graph()
    mask = g.placeholder("mask", [None, 4], "bool")
    kept = g.op("Where", g.op("Reshape", mask, g.const([-1])))
    counts = g.op("Sum", g.op("Cast", mask if is_same_mask else g.op("LogicalNot", mask), DstT="int64"), g.const(1))
    use(g, g.op("ConcatV2", [wide(g, [0]), g.op("Cumsum", counts, g.const(0))], g.const(0)), kept)
    assert unproved(g) == ([] if is_same_mask else ["use"])


# Sparse indices


def tokens(g):
    indices, values, shape = g.op("StringSplitV2", g.placeholder("text", [None], "string"), g.const(""))
    return indices, g.op("Cast", g.op("StringLength", values), DstT="float32"), shape


@pytest.mark.parametrize("is_in_order", [True, False])
def test_the_entries_that_a_mask_keeps_stay_in_order(is_in_order):
    g = Graph()
    indices, values, shape = tokens(g)
    kept = g.op("Reshape", g.op("Where", values), g.const([-1]))
    kept = kept if is_in_order else g.op("ReverseV2", kept, g.const([0]))
    g.op("SparseToDense", g.op("GatherV2", indices, kept, g.const(0)), shape, g.const(1), g.const(0), name="use")
    assert unproved(g) == ([] if is_in_order else ["use"])


def test_rows_that_may_all_be_empty_can_be_summed():
    g = Graph()
    g.op("SparseReduceSum", *tokens(g), g.const([1]))
    assert unproved(g) == []


def test_the_result_of_a_set_operation_is_valid():
    g = Graph()
    a, b = (g.placeholder(name, [None, 3], "int32") for name in "ab")
    g.op("SetSize", *g.op("DenseToDenseSetOperation", a, b, set_operation="union"))
    assert unproved(g) == []


@pytest.mark.parametrize(("divisor", "is_proved"), [(2.0, True), (0.0, False)])
def test_a_sparse_tensor_cannot_be_divided_by_a_float_zero(divisor, is_proved):
    g = Graph()
    g.op("SparseDenseCwiseDiv", *tokens(g), g.const(divisor), name="use")
    assert unproved(g) == ([] if is_proved else ["use"])


@pytest.mark.parametrize(("start", "is_proved"), [(0, True), (1, False)])
def test_a_slices_gradient_needs_the_very_slice(start, is_proved):
    g = Graph()
    indices, values, shape = tokens(g)
    origin = wide(g, [0, 0])
    part, gradient, _ = g.op("SparseSlice", indices, values, shape, origin, wide(g, [2, 2]))
    g.op("SparseSliceGrad", gradient, indices, wide(g, [0, start]) if start else origin, part, name="use")
    assert unproved(g) == ([] if is_proved else ["use"])


def test_a_vast_dense_shape_limits_the_batch():
    g = Graph()
    rows = g.op("Size", g.placeholder("x", [None]), out_type="int64")
    g.op("SparseReorder", wide(g, [[0, 0]]), g.const([1.0]), g.op("Pack", [rows, wide(g, 2**60)]))
    assert g.analyze(inputs={"x": ["n"]}).contracts["graph"].conditions == ("n <= 7",)
