import pytest

from shapelint import UsageError
from tests.cost.test_multiply_adds import at, calls, counted, loop, rows, square
from tests.graphs import Graph, findings

ROW, WEIGHTS = 16, 64
"""The bytes of one row of four floats, and of the matrix of a `square`."""


def chain(length=3):
    g = Graph()
    x = g.placeholder("x", [None, 4])
    for _ in range(length):
        x = square(g, x)
    return g


def test_parameters_are_variables_and_constant_arrays():
    g = Graph()
    handles = [g.op("VarHandleOp", dtype="float16", shape=[5, 3], shared_name="w") for _ in range(2)]
    for handle in (*handles, g.op("VarHandleOp", dtype="int64", shape=[], shared_name="step")):
        g.op("VarIsInitializedOp", handle)
    bias = g.op("VariableV2", dtype="float32", shape=[7])
    g.op("Assign", bias, g.const(0.0, shape=[7]))
    g.op("AddV2", g.placeholder("x", [7]), bias)
    g.op("Reshape", g.op("Mul", g.const(1.0, shape=[2, 2]), g.const(0.5)), g.const([4]))
    cost = counted(g)
    assert (cost["parameters"], cost["parameter_bytes"]) == (15 + 7 + 4, 30 + 28 + 16)


def test_a_variable_without_a_shape_hides_the_count():
    g = Graph()
    g.op("ReadVariableOp", g.op("VarHandleOp", dtype="float32", shape=[None], name="w"), dtype="float32")
    cost = counted(g)
    assert (cost["parameters"], cost["peak_bytes"]) == (None, None)
    assert [each["node"] for each in cost["unknown"]["parameters"]["nodes"]] == ["w"]


def test_a_tensor_is_freed_after_its_last_reader():
    assert counted(chain(10))["peak_bytes"] == f"{3 * ROW} * batch + {10 * WEIGHTS}"


def test_an_alias_keeps_its_buffer_alive():
    g = Graph()
    first = square(g, g.placeholder("x", [1, 4]))
    alias = g.op("Identity", first)
    g.op("AddV2", square(g, square(g, first)), alias)
    assert counted(g)["peak_bytes"] == 4 * ROW + 3 * WEIGHTS


def test_an_elementwise_op_overwrites_what_nothing_else_reads():
    g = Graph()
    g.op("Tanh", g.op("Relu", g.op("Neg", g.placeholder("x", [1, 4]))))
    assert counted(g)["peak_bytes"] == 2 * ROW


def test_a_call_takes_what_its_body_does():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(square(f, square(f, square(f, f.args[0]))))
    calls(g, f, g.placeholder("x", [None, 4]))
    assert counted(g)["peak_bytes"] == counted(chain())["peak_bytes"]


def test_a_loop_peaks_in_its_last_iteration():
    def grow(body, x):
        return body.op("ConcatV2", [x, body.op("Sum", x, body.const(0), keep_dims=True)], body.const(0))

    g = Graph()
    loop(g, g.placeholder("x", [1, 4]), rows(g, g.placeholder("steps", [None], "bool")), grow)(g)
    formula = counted(g, {"steps": ["n"]})["peak_bytes"]
    assert at(formula, n=2000) - at(formula, n=1000) == 1000 * (ROW + 1)


def test_the_formula_agrees_with_the_number_at_each_size():
    g = Graph()
    x = g.placeholder("x", [None, 4])
    g.op("L2Loss", g.op("MatMul", x, x, transpose_b=True))
    g.op("L2Loss", g.op("Tile", x, g.const([1, 10])))
    formula = counted(g)["peak_bytes"]
    for size in (1, 39, 41, 1000):
        assert at(formula, batch=size) == counted(g, {"x": [size, 4]})["peak_bytes"]


def test_the_largest_batch_fits_and_the_next_does_not():
    g = chain()
    largest = g.analyze().cost().largest_batch("1MB")
    assert largest == (10**6 - 3 * WEIGHTS) // (3 * ROW)
    assert g.analyze(feeds={"x": [largest, 4]}, max_memory="1MB").ok
    report = g.analyze(feeds={"x": [largest + 1, 4]}, max_memory="1MB")
    assert findings(report) == [("error", "memory-limit", "MatMul_4")]


def test_the_largest_batch_meets_the_conditions():
    g = Graph()
    g.op("Split", g.const(0), g.placeholder("x", [None]), num_split=8)
    assert g.analyze().cost().largest_batch(1000) == 120


def test_open_sizes_are_an_error_only_if_no_request_fits():
    assert chain().analyze(max_memory=240).ok
    (error,) = chain().analyze(max_memory=239).diagnostics
    assert error.message == "a run takes about 240 B even at batch=1, and the limit is 239 B"


@pytest.mark.parametrize(
    ("text", "count"), [("8GB", 8 * 10**9), ("1.5 GiB", 3 * 2**29), ("512m", 512 * 10**6), ("4000", 4000)]
)
def test_amounts_of_memory(text, count):
    assert chain().analyze(max_memory=text).cost().to_dict()["limit"]["max_memory"] == count


@pytest.mark.parametrize("amount", ["", "lots", "-1GB", "0", "8 GB each", 1.5, True])
def test_what_is_no_amount_is_refused(amount):
    with pytest.raises(UsageError, match="not an amount of memory"):
        chain().analyze(max_memory=amount)
