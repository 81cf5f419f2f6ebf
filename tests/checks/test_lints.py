"""Each lint on a graph that has its mistake, and on one that only looks as if it did."""

import pytest

import shapelint
from tests.checks.models import meta_graph, save
from tests.graphs import Graph, findings


def dense(g, x, inputs, units):
    return g.op("MatMul", x, g.const(0.5, shape=[inputs, units]))


def test_a_softmax_of_one_unit_is_reported():
    g = Graph()
    g.op("Softmax", dense(g, g.placeholder("x", [None, 4]), 4, 1), name="y")
    assert findings(g.analyze()) == [("warning", "single-class", "y")]


def test_an_arg_max_over_a_label_column_is_reported():
    g = Graph()
    g.op("ArgMax", g.placeholder("label", [None, 1]), g.const(1), name="y")
    assert findings(g.analyze()) == [("warning", "single-class", "y")]


def test_attention_over_one_step_is_meant():
    g = Graph()
    step = g.placeholder("step", [None, 1, 8])
    g.op("Softmax", g.op("BatchMatMulV2", step, step, adj_y=True))
    assert findings(g.analyze()) == []


def test_a_size_of_one_that_the_user_gives_is_no_single_class():
    g = Graph()
    g.op("Softmax", g.placeholder("scores", [None, None]))
    assert findings(g.analyze(inputs={"scores": [4, 1]})) == []


def test_a_prediction_column_against_a_label_vector_is_reported():
    g = Graph()
    g.op("Sub", dense(g, g.placeholder("x", [None, 4]), 4, 1), g.placeholder("label", [None]), name="error")
    assert findings(g.analyze()) == [("warning", "accidental-broadcast", "error")]


def test_an_axis_that_was_added_for_an_outer_product_is_meant():
    g = Graph()
    x = g.placeholder("x", [None])
    g.op("Sub", g.op("ExpandDims", x, g.const(1)), x)
    assert findings(g.analyze()) == []


@pytest.mark.parametrize(("width", "expected"), [(288, [("warning", "batch-reshaped", "flat")]), (196, []), (392, [])])
def test_a_flatten_must_keep_examples_whole(width, expected):
    g = Graph()
    g.op("Reshape", g.placeholder("x", [None, 14, 14, 2]), g.const([-1, width]), name="flat")
    assert findings(g.analyze()) == expected


def test_the_hint_for_a_flatten_does_not_hide_it_in_the_batch():
    g = Graph()
    g.op("Reshape", g.placeholder("x", [8, 16, 16, 2]), g.const([-1, 392]))
    (diagnostic,) = g.analyze().diagnostics
    assert "are 14 for dims 1 and 2 of 'x' (now 16)" in diagnostic.hints[-1]


def test_an_overflow_is_named_as_the_cause_of_a_failure():
    g = Graph()
    x = g.placeholder("x", [50000, 50000])
    g.op("Reshape", x, g.op("Prod", g.op("Shape", x), g.const([0]), keep_dims=True, name="count"), name="flat")
    (diagnostic,) = g.analyze().diagnostics
    assert diagnostic.node == "flat"
    assert "at 'count', the size 2500000000 overflows int32" in diagnostic.hints[0]


def test_a_hash_may_wrap_around():
    g = Graph()
    g.op("Mul", g.const(1103515245), g.const(12345))
    assert findings(g.analyze()) == []


def test_a_data_dependent_size_against_its_multiple_is_reported():
    g = Graph()
    distinct, _ = g.op("Unique", g.placeholder("x", [None]))
    g.op("AddN", [distinct, g.op("Tile", distinct, g.const([5]))], name="sum")
    assert findings(g.analyze()) == [("warning", "only-empty", "sum")]


def test_an_assertion_that_nothing_was_found_is_meant():
    g = Graph()
    found = g.op("Where", g.placeholder("x", [None], "bool"))
    g.op("Assert", g.op("Equal", g.op("Size", found), g.const(0)), [found])
    assert findings(g.analyze()) == []


def array_with_one_element(**attrs):
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32", **attrs)
    flow = g.op("TensorArrayWriteV3", array, g.const(0), g.const(1.0), flow)
    reads = [g.op("TensorArrayReadV3", array, g.const(0), flow, dtype="float32", name=name) for name in "ab"]
    return g, reads


@pytest.mark.parametrize(("clears", "expected"), [(True, [("error", "array-reuse", "b")]), (False, [])])
def test_a_cleared_slot_cannot_be_read_again(clears, expected):
    g, reads = array_with_one_element(clear_after_read=clears)
    g.op("AddV2", *reads)
    assert findings(g.analyze()) == expected


def test_reads_that_are_fetched_apart_do_not_meet():
    g, _ = array_with_one_element()
    assert findings(g.analyze()) == []
    assert findings(g.analyze(outputs=["a", "b"])) == [("error", "array-reuse", "b")]


def frozen_with_mask(rate, scaled):
    g = Graph()
    hidden = dense(g, g.placeholder("x", [None, 4]), 4, 4)
    noise = g.op("RandomUniform", g.op("Shape", hidden), dtype="float32")
    mask = g.op("Cast", g.op("GreaterEqual", noise, rate(g)), DstT="float32")
    g.op("Mul", g.op("Mul", hidden, g.const(2.0)) if scaled else hidden, mask, name="y")
    return findings(g.analyze())


def test_dropout_in_a_frozen_graph_is_reported():
    assert frozen_with_mask(lambda g: g.const(0.5), scaled=True) == [("warning", "training-mode", "y")]


def test_a_rate_that_is_fed_or_zero_and_a_sampler_are_no_dropout():
    assert frozen_with_mask(lambda g: g.placeholder("rate", []), scaled=True) == []
    assert frozen_with_mask(lambda g: g.const(0.0), scaled=True) == []
    assert frozen_with_mask(lambda g: g.const(0.5), scaled=False) == []


def positions():
    g = Graph()
    length = g.op("Unpack", g.op("Shape", g.placeholder("ids", [None, None], "int32")), num=2)[1]
    table = g.const(0.5, shape=[2048, 4], name="table")
    g.op("Gather", table, g.op("Range", g.const(0), length, g.const(1), name="positions"), name="embed")
    return g


def test_a_position_table_limits_the_sequence():
    assert [each.condition for each in positions().analyze().requirements] == ["ids_1 <= 2048"]


def test_a_sequence_past_the_table_names_the_largest_that_works():
    (diagnostic,) = positions().analyze(inputs={"ids": [1, 2049]}).diagnostics
    assert (diagnostic.severity, diagnostic.code) == ("error", "index-out-of-range")
    assert [(side.size, side.origin.node) for side in diagnostic.sides] == [(2048, "positions"), (2048, "table")]
    assert diagnostic.hints[-1].endswith("2048 or less for dim 1 of 'ids' (now 2049)")


def test_a_column_against_positions_makes_a_mask():
    g = Graph()
    lengths = g.placeholder("lengths", [None, 1])
    positions = g.op("Range", g.const(0), g.op("Size", lengths), g.const(1))
    g.op("Less", g.op("Cast", positions, DstT="float32"), lengths)
    assert findings(g.analyze()) == []


def served(g, x, y):
    return meta_graph(g, serving_default=({"x": x.name}, {"y": y.name}))


@pytest.mark.parametrize(("updates", "expected"), [(True, [("warning", "training-mode", "update")]), (False, [])])
def test_a_signature_that_updates_batch_statistics_is_reported(updates, expected):
    g = Graph()
    x, moving = g.placeholder("x", [None, 4]), g.op("VarHandleOp", dtype="float32", shape=[4], shared_name="mean")
    mean = g.op("Mean", x, g.const(0))
    update = g.op("AssignSubVariableOp", moving, g.op("Mul", mean, g.const(0.01)), name="update")
    y = g.op("Sub", x, mean, after=[update] * updates)
    assert findings(shapelint.analyze(served(g, x, y))) == expected


@pytest.mark.parametrize(("output", "expected"), [("skipped", [("error", "dead-output", "skipped")]), ("merged", [])])
def test_an_output_on_a_branch_that_is_not_taken_is_reported(output, expected):
    g = Graph()
    skipped, taken = g.op("Switch", g.placeholder("x", [None]), g.const(True))
    g.op("Merge", [g.op("Neg", skipped, name="skipped"), g.op("Abs", taken)], name="merged")
    assert findings(g.analyze(outputs=[output])) == expected


@pytest.mark.parametrize("is_in_function", [False, True], ids=["TensorFlow 1", "TensorFlow 2"])
@pytest.mark.parametrize(("rows", "expected"), [(4, []), (3, [("warning", "index-out-of-range", "embed")])])
def test_a_vocabulary_has_as_many_ids_as_its_asset_has_lines(tmp_path, is_in_function, rows, expected):
    g = Graph()
    table, path = g.op("HashTableV2", key_dtype="string", value_dtype="int64"), g.placeholder("path", [], "string")
    if is_in_function:
        variable = g.op("VarHandleOp", dtype="string", shape=[])
        read = g.op("ReadVariableOp", variable, dtype="string", after=[g.op("AssignVariableOp", variable, path)])
        fill = g.function("fill", "resource", "string")
        fill.op("InitializeTableFromTextFileV2", *fill.args, key_index=-2, value_index=-1)
        g.op("StatefulPartitionedCall", [table, read], f=fill, Tout=[])
    else:
        g.op("InitializeTableFromTextFileV2", table, path, key_index=-2, value_index=-1)
    words = g.placeholder("words", [None], "string")
    ids = g.op("LookupTableFindV2", table, words, g.const(0, "int64"))
    meta = served(g, words, g.op("Gather", g.const(0.5, shape=[rows, 2]), ids, name="embed"))
    meta.asset_file_def.add(filename="words.txt", tensor_info={"name": "path:0"})
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / "words.txt").write_text("a\nb\nc\nd\n")
    assert [each for each in findings(shapelint.analyze(save(tmp_path, meta))) if each[2] == "embed"] == expected


@pytest.mark.parametrize(
    ("drawn", "expected"), [([2, 1, 1, 1], [("warning", "training-mode", "y")]), ([2, 4, 4, 3], [])]
)
def test_a_draw_for_each_image_is_an_augmentation_and_one_for_each_element_is_not(drawn, expected):
    g = Graph()
    draw = g.op("RandomUniform", g.const(drawn), dtype="float32")
    brighter = g.op("AddV2", g.placeholder("x", [2, 4, 4, 3]), draw, name="y")
    g.op("BatchMatMulV2", brighter, g.const(0.5, shape=[3, 2]))
    assert findings(g.analyze()) == expected


@pytest.mark.parametrize(("stand_in", "expected"), [([], [("warning", "y")]), ([0, 3], [])])
def test_a_scalar_that_stands_in_for_data_of_unknown_rank(stand_in, expected):
    g = Graph()
    data, zeros = g.function("data", "float32"), g.function("zeros", "float32")
    data.returns(data.args[0])
    zeros.returns(zeros.const(0.0, shape=stand_in))
    inputs = g.placeholder("has_data", [], "bool"), [g.placeholder("x")]
    (batch,) = g.op("StatelessIf", *inputs, Tout=["float32"], then_branch="data", else_branch="zeros")
    g.op("Sum", batch, g.const(0), name="y")
    assert [(severity, node) for severity, _, node in findings(g.analyze())] == expected


@pytest.mark.parametrize(("dtype", "expected"), [("float32", ["index-out-of-range"]), ("float16", [])])
def test_ids_keep_their_range_through_floats_that_hold_them(dtype, expected):
    g = Graph()
    ids = g.op("StringToHashBucketFast", g.placeholder("words", [None], "string"), num_buckets=5000)
    column = g.op("ExpandDims", g.op("Cast", ids, DstT=dtype), g.const(1))
    g.op("Gather", g.const(0.5, shape=[4999, 2]), g.op("Cast", column, DstT="int32"))
    assert [code for _, code, _ in findings(g.analyze())] == expected
