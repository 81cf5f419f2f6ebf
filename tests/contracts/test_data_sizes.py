"""What a proof knows of sizes that depend on data or on rounding, each beside a like graph that can fail."""

import pytest

from tests.contracts.test_proofs import contract, ones, rows_of, unproved, wide
from tests.graphs import Graph, findings

# One mask, used twice


def kept_by(g, mask, x):
    """As `tf.boolean_mask` has it."""
    positions = g.op("Where", g.op("Reshape", mask, g.const([-1])))
    return g.op("GatherNd", x, positions)


def boxes_and_scores_above(first, second):
    g = Graph()
    boxes, scores = g.placeholder("boxes", [None, 4]), g.placeholder("scores", [None])
    masks = [g.op("Greater", scores, g.const(limit), name=f"mask{i}") for i, limit in enumerate((first, second))]
    kept = kept_by(g, masks[0], boxes), kept_by(g, masks[1], scores)
    g.op("NonMaxSuppressionV3", *kept, g.const(10), g.const(0.5), g.const(0.0), name="best")
    return g


SAME_COUNT = {"boxes": ["n", 4], "scores": ["n"]}


def test_equal_masks_keep_as_many_elements():
    assert unproved(boxes_and_scores_above(0.5, 0.5), inputs=SAME_COUNT) == []


def test_masks_of_other_thresholds_may_not():
    assert unproved(boxes_and_scores_above(0.5, 0.25), inputs=SAME_COUNT) == ["best"]


def test_a_mask_that_is_fed_is_not_what_its_node_computes():
    assert unproved(boxes_and_scores_above(0.5, 0.5), inputs=SAME_COUNT | {"mask1": ["n"]}) == ["best"]


@pytest.mark.parametrize(("other_part", "expected"), [(1, []), (0, ["pair"])])
def test_one_partitioning_makes_parts_of_one_size(other_part, expected):
    g = Graph()
    sides = g.op("Cast", g.placeholder("flags", [6], "bool"), DstT="int32")
    first, second = (g.op("DynamicPartition", ones(g, 6), sides, num_partitions=2) for _ in range(2))
    g.op("Pack", [first[1], second[other_part]], name="pair")
    assert unproved(g) == expected


# Sequence masks and row splits


def sequence_mask(g, lengths, width, start=0):
    steps = g.op("Range", g.const(start), g.const(start + width), g.const(1))
    return g.op("Less", steps, g.op("ExpandDims", lengths, g.const(-1)))


@pytest.mark.parametrize(("start", "count"), [(0, "min(batch, 5)"), (1, None)])
def test_a_sequence_mask_of_one_length_keeps_that_many(start, count):
    g = Graph()
    g.op("Where", sequence_mask(g, rows_of(g, g.placeholder("x", [None])), 5, start), name="kept")
    assert contract(g)["outputs"]["kept:0"]["shape"] == [count, 1]


def to_dense(g, values, splits):
    attrs = {"row_partition_types": ["ROW_SPLITS"]}
    return g.op("RaggedTensorToTensor", wide(g, [-1, 5]), values, g.const(0.0), [splits], name="dense", **attrs)


@pytest.mark.parametrize(("longest", "expected"), [(5, []), (6, ["dense"])])
def test_the_lengths_of_a_sequence_mask_add_up_to_what_it_keeps(longest, expected):
    g = Graph()
    lengths = g.op("FloorMod", g.placeholder("lengths", [20], "int32"), g.const(longest + 1))
    values = kept_by(g, sequence_mask(g, lengths, 5), ones(g, 100))
    to_dense(g, values, g.op("ConcatV2", [g.const([0]), g.op("Cumsum", lengths, g.const(0))], g.const(0)))
    assert unproved(g) == expected


@pytest.mark.parametrize(("missing_rows", "expected"), [(0, []), (1, ["grams", "counts"])])
def test_words_that_are_counted_by_row_give_valid_splits(missing_rows, expected):
    """TextVectorization does this for n-grams and for tf-idf."""
    g = Graph()
    text = g.placeholder("text", [None], "string")
    indices, words, _ = g.op("StringSplitV2", text, g.const(" "))
    column = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}
    rows = g.op("StridedSlice", indices, g.const([0, 0]), g.const([0, 1]), g.const([1, 1]), **column)
    size = g.op("Cast", g.op("Sub", rows_of(g, text), g.const(missing_rows)), DstT="int64")
    no_weights = g.const(0, "int64", shape=[0])
    totals = g.op("Cumsum", g.op("DenseBincount", rows, size, no_weights), g.const(0))
    splits = g.op("ConcatV2", [wide(g, [0]), totals], g.const(0))
    options = {"separator": " ", "left_pad": "", "right_pad": "", "pad_width": 0, "preserve_short_sequences": False}
    g.op("StringNGrams", words, splits, ngram_widths=[2], name="grams", **options)
    ids = g.op("StringToHashBucketFast", words, num_buckets=8)
    g.op("RaggedBincount", splits, ids, wide(g, 8), no_weights, name="counts")
    assert unproved(g) == expected


@pytest.mark.parametrize(("errors", "expected"), [("replace", []), ("strict", ["characters"])])
def test_decoded_characters_come_with_valid_splits(errors, expected):
    g = Graph()
    text = g.placeholder("text", [None], "string")
    splits, codes = g.op("UnicodeDecode", text, input_encoding="UTF-8", errors=errors, name="characters")
    to_dense(g, g.op("Cast", codes, DstT="float32"), splits)
    assert unproved(g) == expected


# Sparse tensors


def test_a_lookup_with_its_empty_rows_filled_has_a_row_for_each_example():
    g = Graph()
    indices, words, shape = g.op("StringSplitV2", g.placeholder("text", [None], "string"), g.const(" "))
    indices, words, _, _ = g.op("SparseFillEmptyRows", indices, words, shape, g.const(""))
    column = {"begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2}
    rows = g.op("StridedSlice", indices, g.const([0, 0]), g.const([0, 1]), g.const([1, 1]), **column)
    ids = g.op("StringToHashBucketFast", words, num_buckets=8)
    g.op("SparseSegmentMean", ones(g, 8, 3), ids, rows, name="bags")
    found = contract(g)
    assert (found["outputs"]["bags:0"]["shape"], found["unproved"]) == (["batch", 3], [])


@pytest.mark.parametrize(("order", "expected"), [([1, 0], []), ([0, 1], ["sorted"])])
def test_transposed_indices_fit_the_transposed_shape(order, expected):
    g = Graph()
    x = g.placeholder("x", [2, 5])
    indices = g.op("Where", x)
    rows = g.op("GatherV2", g.op("Transpose", indices, g.const([1, 0])), g.const(order), g.const(0))
    moved = g.op("Transpose", rows, g.const([1, 0]))
    g.op("SparseReorder", moved, g.op("GatherNd", x, indices), wide(g, [5, 2]), name="sorted")
    assert unproved(g) == expected


def test_a_dense_tensor_may_hold_nothing_but_its_default():
    g = Graph()
    indices = g.op("Where", g.placeholder("flags", [4], "bool"))
    sevens = g.op("Fill", g.op("Pack", [rows_of(g, indices)]), g.const(7))
    g.op("Gather", ones(g, 3), g.op("SparseToDense", indices, wide(g, [4]), sevens, g.const(0)), name="rows")
    assert (findings(g.analyze()), unproved(g)) == ([], ["rows"])


@pytest.mark.parametrize(("paths", "expected"), [(1, []), (2, ["search"])])
def test_decoded_labels_lie_in_their_dense_shape(paths, expected):
    g = Graph()
    logits = g.placeholder("logits", [9, 2, 4])
    found = g.op("CTCBeamSearchDecoder", logits, g.const([9, 5]), beam_width=3, top_paths=paths, name="search")
    indices, labels, shape = found[: 3 * paths : paths]
    g.op("Gather", ones(g, 4), g.op("SparseToDense", indices, shape, labels, wide(g, 0)))
    assert unproved(g) == expected


# Images


@pytest.mark.parametrize(("total", "is_promised"), [(32, True), (40, False)])
def test_an_image_that_is_scaled_to_fit_leaves_room_for_its_padding(total, is_promised):
    """As `tf.image.resize_with_pad` does for the width. Padding by half of a larger total leaves too little."""
    g = Graph()
    sides = g.op("Unpack", g.op("Shape", g.placeholder("image", [None, None])), num=2)
    height, width = (g.op("Cast", side, DstT="float32") for side in sides)
    ratio = g.op("Maximum", g.op("RealDiv", width, g.const(32.0)), g.op("RealDiv", height, g.const(32.0)))
    scaled = g.op("RealDiv", width, ratio)
    size = g.op("Cast", g.op("Floor", scaled), DstT="int32")
    half = g.op("Floor", g.op("RealDiv", g.op("Sub", g.const(float(total)), scaled), g.const(2.0)))
    before = g.op("Maximum", g.const(0), g.op("Cast", half, DstT="int32"))
    after = g.op("Sub", g.op("Sub", g.const(32), before), size)
    row = g.op("Fill", g.op("Pack", [size]), g.const(1.0))
    g.op("Pad", row, g.op("Pack", [g.op("Pack", [before, after])]), name="padded")
    found = contract(g, inputs={"image": ["h", "w"]})
    admits_a_square = all(eval(condition, {"h": 50, "w": 50}) for condition in found["conditions"])
    assert (admits_a_square and not found["unproved"]) == is_promised


@pytest.mark.parametrize(("is_fed", "expected"), [(False, []), (True, ["resized"])])
def test_an_antialiased_resize_needs_a_positive_scale(is_fed, expected):
    g = Graph()
    images = g.placeholder("images", [1, None, None, 3])
    old = g.op("Cast", g.op("Gather", g.op("Shape", images), g.const([1, 2])), DstT="float32")
    scale = g.placeholder("scale", [2]) if is_fed else g.op("RealDiv", g.const([8.0, 8.0]), old)
    g.op("ScaleAndTranslate", images, g.const([8, 8]), scale, g.const([0.0, 0.0]), name="resized")
    assert unproved(g) == expected


def test_a_threshold_of_overlap_that_is_fed_may_be_out_of_range():
    g = Graph()
    limits = g.const(10), g.placeholder("overlap", []), g.const(0.0)
    g.op("NonMaxSuppressionV3", ones(g, 5, 4), ones(g, 5), *limits, name="best")
    assert unproved(g) == ["best"]


@pytest.mark.parametrize(("spare", "expected"), [(7, []), (6, ["crop"])])
def test_a_random_offset_stays_below_its_modulus(spare, expected):
    g = Graph()
    x = g.placeholder("x", [None])
    random = g.op("RandomUniformInt", g.const([1]), g.const(0), g.const(2**31 - 1))
    offset = g.op("FloorMod", random, g.op("Sub", rows_of(g, x), g.const(spare)))
    g.op("Slice", x, g.const([0]), g.const([8]))  # which makes the modulus positive
    g.op("Slice", x, offset, g.const([8]), name="crop")
    assert unproved(g) == expected


def test_a_decoder_says_what_it_may_fail_at():
    g = Graph()
    g.op("DecodeJpeg", g.placeholder("file", [], "string"))
    assert [each["reason"] for each in contract(g)["unproved"]] == ["its input may not be an image that it can decode"]


# Integers


@pytest.mark.parametrize(("dtype", "allowed", "expected"), [("float32", [0, 9], []), ("float16", None, ["rows"])])
def test_ids_keep_their_range_through_a_wide_float(dtype, allowed, expected):
    g = Graph()
    floats = g.op("Cast", g.placeholder("ids", [None], "int32"), DstT=dtype)
    g.op("Gather", ones(g, 10), g.op("Cast", floats, DstT="int32"), name="rows")
    assert (contract(g)["inputs"]["ids:0"].get("range"), unproved(g)) == (allowed, expected)


def test_the_row_of_a_flat_position_needs_no_condition():
    g = Graph()
    maps = g.placeholder("maps", [None, None, 17])
    peaks = g.op("ArgMax", g.op("Reshape", maps, g.const([-1, 17])), g.const(0), output_type="int32")
    g.op("Gather", maps, g.op("FloorDiv", peaks, g.op("Gather", g.op("Shape", maps), g.const(1))))
    assert (contract(g)["conditions"], unproved(g)) == ([], [])


def test_a_count_that_is_rounded_up_by_negating_reads_as_usual():
    g = Graph()
    frames = g.op("Neg", g.op("FloorDiv", g.op("Neg", rows_of(g, g.placeholder("x", [None]))), g.const(8)))
    g.op("Fill", g.op("Pack", [frames]), g.const(0.0), name="y")
    assert contract(g)["outputs"]["y:0"]["shape"] == ["(batch + 7) // 8"]


@pytest.mark.parametrize(("room", "expected"), [(10, []), (9, ["padded"])])
def test_no_more_boxes_are_kept_than_were_asked_for(room, expected):
    g = Graph()
    limits = g.const(10), g.const(0.5), g.const(0.0)
    kept = g.op("NonMaxSuppressionV3", ones(g, 50, 4), g.placeholder("scores", [50]), *limits)
    after = g.op("Sub", g.const(room), rows_of(g, kept))
    g.op("Pad", kept, g.op("Pack", [g.op("Pack", [g.const(0), after])]), name="padded")
    assert unproved(g) == expected


# Loops


@pytest.mark.parametrize(("classes", "step", "expected"), [(20, 0, []), (21, 0, ["embedded"]), (20, 1, ["embedded"])])
def test_a_decoder_feeds_back_tokens_of_its_own_vocabulary(classes, step, expected):
    """With a ``step``, each token also grows by the one before it, and soon leaves the table."""
    g = Graph()
    condition, body = g.function("condition", "int32", "int32"), g.function("body", "int32", "int32")
    condition.returns(condition.op("Less", condition.args[0], condition.const(1000)))
    count, tokens = body.args
    embedded = body.op("Gather", ones(body, 20, 4), tokens, name="embedded")
    best = body.op("ArgMax", body.op("MatMul", embedded, ones(body, 4, classes)), body.const(1), output_type="int32")
    body.returns(body.op("AddV2", count, body.const(1)), body.op("AddV2", best, tokens) if step else best)
    start = g.op("Fill", g.op("Shape", g.placeholder("x", [None])), g.const(0))
    g.op("While", [g.const(0), start], cond=condition, body=body)
    assert unproved(g) == expected
