"""What single ops and small idioms are proved to do, each beside a like graph that can fail."""

import pytest

from tests.graphs import Graph, findings


def contract(g, **options):
    return g.analyze(**options).contracts["graph"].to_dict()


def unproved(g, **options):
    return [each["node"] for each in contract(g, **options)["unproved"]]


def rows_of(g, x):
    return g.op("Gather", g.op("Shape", x), g.const(0))


def ones(g, *shape):
    return g.const(1.0, shape=shape)


def wide(g, value):
    return g.const(value, "int64")


# Sizes that are fed


def test_a_fed_size_of_a_reshape_must_keep_the_count():
    g = Graph()
    g.op("Reshape", ones(g, 12), g.op("Pack", [g.const(4), g.placeholder("k", [], "int32")]))
    found = contract(g)
    assert (found["inputs"]["k:0"]["range"], found["unproved"]) == ([3, 3], [])


def test_a_fed_size_of_a_split_is_no_second_minus_one():
    g = Graph()
    sizes = g.op("Pack", [g.placeholder("k", [], "int32"), g.const(-1)])
    g.op("SplitV", ones(g, 7), sizes, g.const(0), num_split=2)
    found = contract(g)
    assert (found["inputs"]["k:0"]["range"], found["unproved"]) == ([0, 7], [])


def test_a_slice_of_a_fed_size_begins_within_its_axis():
    g = Graph()
    begin = g.op("Pack", [rows_of(g, g.placeholder("x", [None]))])
    g.op("Slice", ones(g, 7), begin, g.op("Pack", [g.placeholder("k", [], "int32")]))
    assert contract(g, inputs={"x": ["n"]})["conditions"] == ["n <= 7"]


def test_lengths_to_reverse_lie_within_the_sequence():
    g = Graph()
    g.op("ReverseSequence", g.placeholder("x", [None, None]), g.placeholder("n", [None], "int32"), seq_dim=1)
    found = contract(g)
    assert (found["inputs"]["n:0"]["range"], found["unproved"]) == ([0, "x_1"], [])


def test_dividing_no_integers_by_zero_is_no_fault():
    g = Graph()
    positions = g.op("Range", g.const(0), rows_of(g, g.placeholder("x", [None])), g.const(1))
    g.op("FloorDiv", positions, g.op("ZerosLike", g.placeholder("y", [None], "int32")))
    assert findings(g.analyze()) == []


# What kernels refuse


def random_bits(g, alg, words):
    key, counter = g.placeholder("key", [1], "uint64"), g.placeholder("counter", [words], "uint64")
    return g.op("StatelessRandomUniformV2", g.const([2]), key, counter, g.const(alg))


def blocks(g, rank):
    return g.op("SpaceToBatchND", ones(g, *[2] * (rank + 1)), g.const([2] * rank), g.const([[0, 0]] * rank))


def convolve(g, op, *more, **attrs):
    return g.op(op, ones(g, 1, 2, 2, 1), ones(g, 1, 1, 1, 2), *more, strides=[1] * 4, padding="SAME", **attrs)


def convolve_with_bias(g, shape):
    return convolve(g, "_FusedConv2D", [ones(g, *shape)], [], num_args=1, fused_ops=["BiasAdd"])


@pytest.mark.parametrize(
    ("build", "taken", "refused"),
    [
        (lambda g, rank: g.op("ArgMax", ones(g, *[2] * rank), g.const(0)), 7, 8),
        (lambda g, rank: g.op("Where", ones(g, *[2] * rank)), 8, 9),
        (blocks, 4, 5),
        (lambda g, alg: random_bits(g, alg, 2), 3, 2),
        (lambda g, words: random_bits(g, 3, words), 2, 1),
        (lambda g, fill: g.op("AsString", g.const(1), fill=fill), "0", "x"),
        (lambda g, text: g.op("StaticRegexFullMatch", g.const("a"), pattern=text), r"[[:alpha:]\p{Cc}]+\\1", "(a"),
        (lambda g, text: g.op("StaticRegexFullMatch", g.const("a"), pattern=text), r"(?i)(?:a|\*+)", "(?=a)"),
        (lambda g, text: g.op("StaticRegexFullMatch", g.const("a"), pattern=text), "a{1,999}", "a{1001}"),
        (lambda g, dtype: g.op("RFFT", g.placeholder("x", [4], dtype), g.const([4])), "float32", "float64"),
        (lambda g, n: g.op("TopKV2", ones(g, n), g.const(1), index_type="int16"), 32767, 32768),
        (lambda g, radius: g.op("LRN", ones(g, 1, 2, 2, 2), depth_radius=radius), 0, -1),
        (lambda g, dtype: g.op("ComplexAbs", g.placeholder("x", [2], "complex64"), Tout=dtype), "float32", "float64"),
        (lambda g, rates: convolve(g, "Conv2D", dilations=rates), [1, 1, 1, 1], []),
        (convolve_with_bias, [2], [1, 2]),
    ],
)
def test_what_a_kernel_refuses_is_unproved(build, taken, refused):
    good, bad = Graph(), Graph()
    build(good, taken)
    build(bad, refused)
    assert not unproved(good)
    assert unproved(bad)


# Lists


def set_item(body, items, index, item, **attrs):
    return body.op("TensorListSetItem", items, body.const(index), item, **attrs)


def stack(g, items, element_shape):
    return g.op("TensorListStack", items, g.const(element_shape), element_dtype="float32", name="stack")


@pytest.mark.parametrize(("element_shape", "expected"), [([4], []), ([-1], []), ([1], ["stack"]), ([4, 1], ["stack"])])
def test_a_long_list_is_held_to_the_shape_that_its_reader_states(element_shape, expected):
    g = Graph()
    items = g.op("TensorListReserve", g.const(-1), g.const(50), element_dtype="float32")
    stack(g, set_item(g, items, 0, ones(g, 4)), element_shape)
    assert unproved(g) == expected


@pytest.mark.parametrize(("capacity", "is_ok"), [(-1, True), (2, True), (1, False)])
def test_a_list_grows_only_up_to_its_capacity(capacity, is_ok):
    g = Graph()
    items = g.op("EmptyTensorList", g.const([4]), g.const(capacity), element_dtype="float32")
    set_item(g, items, 1, ones(g, 4), resize_if_index_out_of_bounds=True)
    assert g.analyze().ok == is_ok


@pytest.mark.parametrize(("start", "expected"), [(0, []), (1, ["stack"])])
def test_a_loop_that_is_sure_to_run_leaves_its_last_output(start, expected):
    g = Graph()
    x, dtypes = g.placeholder("x", [None, None]), ("int32", "variant", "float32")
    test, body = g.function("test", *dtypes), g.function("body", *dtypes)
    test.returns(test.op("Less", test.args[0], rows_of(test, test.args[2])))
    step, items, data = body.args
    body.returns(body.op("AddV2", step, body.const(1)), set_item(body, items, 0, body.op("Gather", data, step)), data)
    last = g.op("TensorListReserve", g.const([-1]), g.const(1), element_dtype="float32")
    stack(g, g.op("While", [g.const(start), last, x], cond=test, body=body)[1], [-1])
    assert unproved(g) == expected


# Loops


@pytest.mark.parametrize(("begin", "stride", "expected"), [(1, 1, []), (0, 2, []), (0, 1, ["loop"])])
def test_a_loop_ends_if_a_size_shrinks(begin, stride, expected):
    g = Graph()
    test, body = g.function("test", "float32"), g.function("body", "float32")
    test.returns(test.op("Greater", test.op("Size", test.args[0]), test.const(1)))
    bounds = body.const([begin]), body.const([0]), body.const([stride])
    body.returns(body.op("StridedSlice", body.args[0], *bounds, end_mask=1))
    g.op("While", [g.placeholder("x", [None])], cond=test, body=body, name="loop")
    assert unproved(g) == expected


def array_filled_in_a_loop(place, fewer=0, **attrs):
    """A dataflow loop writes the rows of ``x``, but for the last ``fewer``, to an array with a slot for each."""
    g = Graph()
    x = g.placeholder("x", [None, None])
    rows = rows_of(g, x)
    array, flow = g.op("TensorArrayV3", rows, dtype="float32", **attrs)

    def entered(tensor):
        return g.op("Enter", tensor, frame_name="loop", is_constant=True)

    heads = [g.op("Merge", [g.op("Enter", each, frame_name="loop")] * 2)[0] for each in (g.const(0), flow)]
    test = g.op("LoopCond", g.op("Less", heads[0], entered(g.op("Sub", rows, g.const(fewer)))))
    switches = [g.op("Switch", head, test) for head in heads]
    step, flow = (g.op("Identity", switch[1]) for switch in switches)
    index = place(g, step, lambda number: entered(g.const(number)))
    written = g.op("TensorArrayWriteV3", entered(array), index, g.op("Gather", entered(x), step), flow, name="write")
    for head, following in zip(heads, (g.op("AddV2", step, entered(g.const(1))), written)):
        next(node for node in g.nodes if node.name == head.node).input[1] = g.op("NextIteration", following).name
    every = g.op("Range", g.const(0), rows, g.const(1))
    g.op("TensorArrayGatherV3", array, every, g.op("Exit", switches[1][0]), dtype="float32", name="stack")
    return g


def test_an_array_that_a_loop_fills_is_proved():
    found = contract(array_filled_in_a_loop(lambda g, step, const: step))
    assert (found["outputs"]["stack:0"]["shape"], found["unproved"]) == (["batch", "x_1"], [])


def test_a_slot_that_two_iterations_write_is_unproved():
    assert "write" in unproved(array_filled_in_a_loop(lambda g, step, const: g.op("FloorDiv", step, const(2))))


def test_a_slot_that_a_loop_leaves_out_is_unproved():
    assert unproved(array_filled_in_a_loop(lambda g, step, const: step, fewer=1)) == ["stack"]


@pytest.mark.parametrize(
    ("attrs", "expected"), [({}, ["read"]), ({"identical_element_shapes": True}, []), ({"element_shape": [4]}, [])]
)
def test_a_slot_that_is_not_written_reads_as_zeros_of_a_known_shape(attrs, expected):
    g = Graph()
    array, flow = g.op("TensorArrayV3", g.const(2), dtype="float32", **attrs)
    flow = g.op("TensorArrayWriteV3", array, g.const(0), ones(g, 4), flow)
    g.op("TensorArrayReadV3", array, g.const(1), flow, dtype="float32", name="read")
    assert unproved(g) == expected


# Sparse tensors, ragged ones and segments


def tokens(g):
    return g.op("StringSplitV2", g.placeholder("text", [None], "string"), g.const(" "))


def column(g, matrix, index):
    bounds = g.const([0, index]), g.const([0, index + 1]), g.const([1, 1])
    return g.op("StridedSlice", matrix, *bounds, begin_mask=1, end_mask=1, shrink_axis_mask=2)


@pytest.mark.parametrize(("is_reversed", "expected"), [(False, []), (True, ["dense"])])
def test_a_sparse_tensor_is_made_dense_only_in_order(is_reversed, expected):
    g = Graph()
    indices, words, shape = tokens(g)
    indices = g.op("ReverseV2", indices, g.const([0])) if is_reversed else indices
    g.op("SparseToDense", indices, shape, words, g.const(""), name="dense")
    assert unproved(g) == expected


def test_a_fed_size_of_a_sparse_reshape_is_no_second_minus_one():
    g = Graph()
    sizes = g.op("Pack", [wide(g, -1), g.placeholder("k", [], "int64")])
    g.op("SparseReshape", wide(g, [[0, 1]]), wide(g, [5, 2]), sizes, name="reshape")
    assert unproved(g) == ["reshape"]


def test_a_sparse_reshape_passes_on_an_index_that_is_out_of_range():
    g = Graph()
    indices = g.op("Cast", g.op("Exp", g.placeholder("x", [None, 2])), DstT="int64")
    indices, shape = g.op("SparseReshape", indices, wide(g, [5, 2]), wide(g, [5, 2]), name="reshape")
    g.op("SparseToDense", indices, shape, g.const(1), g.const(0), validate_indices=False, name="dense")
    assert unproved(g) == ["reshape", "dense"]


@pytest.mark.parametrize(("index", "expected"), [(0, []), (1, ["sum", "dense"])])
def test_only_the_first_coordinate_of_tokens_is_sorted(index, expected):
    g = Graph()
    indices, words, shape = tokens(g)
    ids, lengths = column(g, indices, index), g.op("StringLength", words)
    g.op("SegmentSum", lengths, ids, name="sum")
    partitions = [g.op("Gather", shape, g.const(index)), ids]
    kinds = ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]
    g.op("RaggedTensorToTensor", wide(g, -1), lengths, g.const(0), partitions, row_partition_types=kinds, name="dense")
    assert unproved(g) == expected


def test_segments_that_are_positions_are_sorted_and_fed_ones_may_not_be():
    g = Graph()
    x = g.placeholder("x", [None])
    pairs = g.op("FloorDiv", g.op("Range", g.const(0), rows_of(g, x), g.const(1)), g.const(2))
    g.op("SegmentSum", x, pairs, name="pairs")
    g.op("SegmentSum", x, g.placeholder("ids", [None], "int32"), name="fed")
    assert unproved(g) == ["fed"]


def test_a_cross_of_dense_features_has_a_known_width():
    g = Graph()
    features = [g.placeholder("a", [None, 2], "int64"), g.placeholder("b", [None, 3], "int64")]
    attrs = {"hashed_output": True, "num_buckets": 9, "hash_key": 1, "out_type": "int64", "internal_type": "int64"}
    indices, values, shape = g.op("SparseCross", [], [], [], features, **attrs)
    g.op("SparseToDense", indices, shape, values, wide(g, 0), name="y")
    found = contract(g)
    assert (found["outputs"]["y:0"]["shape"], found["unproved"]) == (["batch", 6], [])


# Choices that narrow a range


@pytest.mark.parametrize(("rows", "last", "expected"), [(16, 15, []), (15, 15, ["bias"]), (16, 16, ["bias"])])
@pytest.mark.parametrize("divides_by_a_logarithm", [False, True])
def test_buckets_of_relative_positions_stay_in_their_table(rows, last, expected, divides_by_a_logarithm):
    """Near positions have a bucket each. Far ones share them by a logarithm, which is negative for near ones."""
    g = Graph()
    distance = g.op("Range", g.const(0), rows_of(g, g.placeholder("x", [None])), g.const(1))
    ratio = g.op("RealDiv", g.op("Cast", distance, DstT="float32"), g.const(8.0))
    base = g.op("Log", g.const(16.0)) if divides_by_a_logarithm else g.const(2.77)
    steps = g.op("Cast", g.op("Mul", g.op("RealDiv", g.op("Log", ratio), base), g.const(8.0)), DstT="int32")
    far = g.op("Minimum", g.op("AddV2", g.const(8), steps), g.const(last))
    g.op("Gather", ones(g, rows, 4), g.op("SelectV2", g.op("Less", distance, g.const(8)), distance, far), name="bias")
    assert unproved(g) == expected


# Tables


def test_a_key_to_insert_may_be_one_that_a_dense_table_reserves():
    g = Graph()
    table = g.op("MutableDenseHashTableV2", wide(g, -1), wide(g, -2), value_dtype="float32")
    g.op("LookupTableInsertV2", table, g.placeholder("keys", [2], "int64"), ones(g, 2), name="insert")
    assert "insert" in unproved(g)


def test_defaults_go_with_their_keys():
    g = Graph()
    table = g.op("MutableHashTableV2", key_dtype="int64", value_dtype="float32")
    g.op("LookupTableFindV2", table, g.placeholder("keys", [None], "int64"), g.placeholder("defaults", [None]))
    assert [each["shape"] for each in contract(g)["inputs"].values()] == [["batch"], ["batch"]]


# Updates of variables


def table(g, rows):
    return g.op("VarHandleOp", dtype="float32", shape=[rows, 4], shared_name=f"table{len(g.proto.node)}")


@pytest.mark.parametrize(("rows", "expected"), [(9, []), (None, ["step"])])
def test_a_step_of_an_optimizer_needs_a_variable_of_known_shape(rows, expected):
    g = Graph()
    g.op("ResourceApplyGradientDescent", table(g, rows), g.const(0.1), ones(g, 9, 4), name="step")
    assert unproved(g) == expected


@pytest.mark.parametrize("op", ["ResourceScatterAdd", "ResourceSparseApplyAdagrad"])
def test_the_rows_to_update_lie_in_the_variable(op):
    g = Graph()
    ids, rows = g.placeholder("ids", [3], "int32"), ones(g, 3, 4)
    g.op(op, table(g, 9), *((ids, rows) if "Scatter" in op else (table(g, 9), g.const(0.1), rows, ids)))
    found = contract(g)
    assert (found["inputs"]["ids:0"]["range"], found["unproved"]) == ([0, 8], [])
