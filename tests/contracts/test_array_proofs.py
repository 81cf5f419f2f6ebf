"""What the ops that move elements about, and the samplers, are proved to do."""

import pytest

from shapelint.types import Shape, TensorType, ValueRange, dtypes
from shapelint.types.ranges import Ascending, ColumnRanges
from shapelint.types.tensor import fitted_to_shape
from tests.contracts.test_proofs import contract, ones, rows_of, unproved, wide
from tests.graphs import Graph, findings


def reasons(g, **options):
    return [each["reason"] for each in contract(g, **options)["unproved"]]


def ids(g, *shape, dtype="int32"):
    return g.placeholder("ids", list(shape), dtype)


# Content that must fit its shape


def test_ids_that_are_padded_to_a_fixed_length_keep_their_range():
    g = Graph()
    tokens = ids(g, 1, None)
    missing = g.op("Sub", g.const(7), g.op("Gather", g.op("Shape", tokens), g.const(1)))
    filler = g.op("Fill", g.op("Pack", [g.const(1), missing]), g.const(0))
    g.op("Gather", ones(g, 10, 4), g.op("ConcatV2", [g.const([[1]]), tokens, filler], g.const(1)))
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([0, 9], [])


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ({"value": (1, 2)}, None),
        ({"range": ColumnRanges((ValueRange.between(0, 1),) * 2)}, None),
        ({"range": Ascending(ValueRange.between(0, 1))}, ValueRange.between(0, 1)),
    ],
)
def test_content_for_another_shape_is_dropped(content, kept):
    shape = Shape(1, 3)
    assert fitted_to_shape(TensorType(dtypes.INT32, shape, **content)) == TensorType(dtypes.INT32, shape, range=kept)


# Indices


def test_narrow_indices_cannot_address_a_large_table():
    g = Graph()
    g.op("GatherV2", g.placeholder("table", [None]), ids(g, 2, dtype="int16"), g.const(0))
    assert contract(g, inputs={"table": ["n"]})["conditions"] == ["n <= 32767"]


def test_a_lookup_that_ignores_bad_indices_may_give_zero():
    g = Graph()
    found = g.op("GatherNd", g.const([3, 4]), ids(g, 5, 1), bad_indices_policy="IGNORE")
    g.op("FloorDiv", g.const(12), found, name="quotient")
    assert unproved(g) == ["quotient"]


@pytest.mark.parametrize(("depth", "is_proved"), [(0, False), (1, True), (7, True), (8, False)])
def test_a_scatter_addresses_from_one_to_seven_axes(depth, is_proved):
    g = Graph()
    g.op("TensorScatterAdd", ones(g, *[1] * 8), ids(g, 2, depth), ones(g, 2, *[1] * (8 - depth)))
    assert (unproved(g) == []) is is_proved


def test_a_scatter_that_ignores_bad_indices_takes_any():
    g = Graph()
    g.op("ScatterNd", ids(g, 2, 1), ones(g, 2), g.const([3]), bad_indices_policy="IGNORE")
    found = contract(g)
    assert ("range" in found["inputs"]["ids:0"], found["unproved"]) == (False, [])


def test_offsets_to_unravel_lie_within_the_shape():
    g = Graph()
    g.op("UnravelIndex", ids(g, None), g.const([2, 3]))
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([0, 5], [])


def test_a_bound_that_may_be_out_of_range_is_named_plainly():
    g = Graph()
    g.op("Gather", ones(g, 5), g.op("Multinomial", g.placeholder("logits", [1, 5]), g.const(1)))
    assert reasons(g) == ["its indices must be from 0 to 4"]
    assert findings(g.analyze()) == []


# Sizes


def kept_by(g, mask):
    return g.op("Where", g.placeholder(mask, [4], "bool"))


def test_a_minus_one_beside_a_count_that_may_be_zero_is_solved_as_the_kernel_does():
    g = Graph()
    rows = g.op("Gather", ones(g, 4, 2, 3), kept_by(g, "mask"))
    g.op("Reshape", rows, g.op("Pack", [rows_of(g, rows), g.const(-1)]), name="flat")
    found = contract(g)
    assert (found["outputs"]["flat:0"]["shape"][1], found["unproved"]) == (6, [])


def test_a_minus_one_is_not_solved_as_if_a_count_were_positive():
    """With no rows, the kernel makes a tensor of shape [0] into one of shape [0, 1]."""
    g = Graph()
    kept = kept_by(g, "mask")
    flat = g.op("Reshape", g.op("Gather", ones(g, 4, 6), kept), g.const([-1]))
    rows = g.op("Reshape", flat, g.op("Pack", [rows_of(g, kept), g.const(-1)]))
    g.op("MatMul", rows, ones(g, 6, 2), name="product")
    assert "product" in unproved(g)


def test_the_only_piece_of_a_split_cannot_be_left_to_the_kernel():
    g = Graph()
    g.op("SplitV", ones(g, 3), g.const([-1]), g.const(0), num_split=1, name="split")
    assert unproved(g) == ["split"]


@pytest.mark.parametrize(("element", "is_proved"), [(1.0, True), ("a", False)])
def test_only_a_list_of_numbers_can_be_zeroed(element, is_proved):
    g = Graph()
    g.op("ZerosLike", g.op("OptionalFromValue", [g.const(element)]))
    assert (unproved(g) == []) is is_proved


# Idioms


def steps_to(g, limit):
    return g.op("Range", g.const(0), limit, g.const(1))


def true_elements(g, lengths, width):
    """As ``tf.repeat`` has them."""
    mask = g.op("Less", steps_to(g, width), g.op("ExpandDims", lengths, g.const(-1)))
    return g.op("Where", g.op("Reshape", mask, g.const([-1])))


@pytest.mark.parametrize(("least", "is_longest", "is_proved"), [(0, True, True), (-1, True, False), (0, False, False)])
def test_a_repeat_has_as_many_elements_as_its_counts_add_up_to(least, is_longest, is_proved):
    g = Graph()
    shape = g.op("Shape", g.placeholder("x", [None, None]))
    counts = g.op("RandomUniformInt", g.op("Gather", shape, g.const([1])), g.const(least), g.const(3))
    for_each_row = g.op("BroadcastTo", counts, shape)
    longest = g.op("Maximum", g.const(0), g.op("Max", for_each_row, g.const([0, 1])))
    kept = true_elements(g, for_each_row, longest if is_longest else g.const(1))
    g.op("Reshape", kept, g.op("Pack", [g.op("Gather", shape, g.const(0)), g.op("Sum", counts, g.const(0))]))
    assert (unproved(g) == []) is is_proved


def sliced(g, vector, begin, end, **masks):
    return g.op("StridedSlice", vector, g.const([begin]), g.const([end]), g.const([1]), **masks)


def row_splits(g):
    return g.op("Mul", steps_to(g, g.op("AddV2", rows_of(g, g.placeholder("x", [None])), g.const(1))), g.const(3))


def test_the_lengths_of_rows_add_up_to_the_last_split():
    g = Graph()
    splits = row_splits(g)
    lengths = g.op("Sub", sliced(g, splits, 1, 0, end_mask=1), sliced(g, splits, 0, -1))
    kept = true_elements(g, lengths, g.op("Maximum", g.const(0), g.op("Max", lengths, g.const(0))))
    g.op("Identity", kept, name="kept")
    assert contract(g, inputs={"x": ["n"]})["outputs"]["kept:0"]["shape"] == ["3 * n", 1]


def test_the_last_of_ascending_elements_is_the_greatest():
    g = Graph()
    g.op("Fill", sliced(g, row_splits(g), -1, 0, end_mask=1), g.const(0.0), name="values")
    assert contract(g, inputs={"x": ["n"]})["outputs"]["values:0"]["shape"] == ["3 * n"]


@pytest.mark.parametrize(("short_by", "is_proved"), [(1, True), (0, False)])
def test_evenly_spaced_indices_lie_between_their_ends(short_by, is_proved):
    g = Graph()
    frames = g.placeholder("frames", [None, 3])
    last = g.op("Cast", g.op("Sub", rows_of(g, frames), g.const(short_by)), DstT="float32")
    start, stop = g.const([0.0]), g.op("ExpandDims", last, g.const(0))
    step = g.op("RealDiv", g.op("Sub", stop, start), g.op("Cast", g.const(7), DstT="float32"))
    taken = g.op("Cast", g.op("Range", g.const(1), g.const(7), g.const(1)), DstT="float32")
    points = g.op("ConcatV2", [start, g.op("AddV2", start, g.op("Mul", step, taken)), stop], g.const(0))
    g.op("Gather", frames, g.op("Cast", points, DstT="int32"))
    assert (unproved(g) == []) is is_proved


@pytest.mark.parametrize(("parts", "rows"), [(2, "n"), (1, None)])
def test_stitching_all_the_parts_of_a_range_restores_its_length(parts, rows):
    g = Graph()
    shards = ids(g, None)
    places = list(g.op("DynamicPartition", steps_to(g, rows_of(g, shards)), shards, num_partitions=2))[:parts]
    g.op("DynamicStitch", places, places, name="merged")
    assert contract(g, inputs={"ids": ["n"]})["outputs"]["merged:0"]["shape"] == [rows]


@pytest.mark.parametrize(("order", "is_proved"), [([1, 0], True), ([1, 1], False)])
def test_a_transposed_sparse_tensor_has_no_repeated_index(order, is_proved):
    g = Graph()
    dense, swap, shape = g.placeholder("x", [3, 3]), g.const([1, 0]), wide(g, [3, 3])
    indices = g.op("Where", dense)
    moved = g.op("Transpose", g.op("GatherV2", g.op("Transpose", indices, swap), g.const(order), g.const(0)), swap)
    ordered, values = g.op("SparseReorder", moved, g.op("GatherNd", dense, indices), shape)
    g.op("SparseToDense", ordered, shape, values, g.const(0.0))
    assert (unproved(g) == []) is is_proved


def test_the_importer_refuses_an_open_number_of_diagonals():
    g = Graph()
    sides = g.const(-1), g.const(-1)
    g.op("MatrixDiagV3", g.placeholder("x", [None, 2]), g.const([0, 1]), *sides, g.const(0.0), name="band")
    assert ("error", "invalid-argument", "band") in findings(g.analyze())


# Samplers


def test_sampled_candidates_are_rows_of_a_table_of_all_classes():
    g = Graph()
    attrs = {"num_true": 1, "num_sampled": 3, "unique": True, "range_max": 9}
    g.op("Gather", ones(g, 9), g.op("LogUniformCandidateSampler", ids(g, None, 1, dtype="int64"), **attrs)[0])
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([0, 8], [])


@pytest.mark.parametrize(("weights", "is_proved"), [([1.0, 2.0, 0.0], True), ([1.0, 0.0, 0.0], False)])
def test_distinct_candidates_need_enough_weights(weights, is_proved):
    g = Graph()
    attrs = {"num_true": 1, "num_sampled": 2, "unique": True, "range_max": 3, "unigrams": weights}
    g.op("FixedUnigramCandidateSampler", wide(g, [[0]]), **attrs)
    assert (unproved(g) == []) is is_proved


def test_a_poisson_sampler_is_proved_only_for_known_rates():
    g = Graph()
    g.op("RandomPoissonV2", g.const([2]), g.const(3.0), name="known")
    g.op("RandomPoissonV2", g.const([2]), g.placeholder("rate", []), name="fed")
    assert unproved(g) == ["fed"]
