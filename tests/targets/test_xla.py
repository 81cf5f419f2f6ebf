"""Each verdict here is that of TensorFlow 2.22, for the same code under ``jit_compile=True``."""

import pytest

from shapelint.types import dtypes
from tests.graphs import Graph, findings

COMPILED = {"_XlaMustCompile": ("bool", True)}


def call(body, function, *arguments, **attrs):
    outputs = [dtypes.BY_NUMBER[arg.type] for arg in function.proto.signature.output_arg]
    return body.op("PartitionedCall", list(arguments), f=function, Tout=outputs, **attrs)


def unsupported(body, x, name="bad"):
    return body.op("SegmentMean", x, body.const([0, 0, 1, 1]), name=name)


def one_hot(body, depth):
    return body.op("OneHot", body.const(0), depth, body.const(1.0), body.const(0.0), name="hot")


def rows(body, x):
    return body.op("Unpack", body.op("Shape", x), num=2)[0]


def draw(body):
    return body.op("RandomUniformInt", body.const([]), body.const(1), body.const(3), name="draw")


def compiled(make, shape=(4, 3), **options):
    """The report on a graph that calls ``make(function, x)`` as a compiled function."""
    g = Graph()
    f = g.function("f", "float32")
    f.returns(make(f, f.args[0]))
    call(g, f, g.placeholder("x", shape), name="call", **COMPILED)
    return g.analyze(**options)


def branches(body, x, then, otherwise):
    """A conditional whose first branch is never taken."""
    functions = [body.graph.function(name, "float32") for name in ("then", "else")]
    for function, make in zip(functions, (then, otherwise)):
        function.returns(make(function, function.args[0]))
    never = body.op("Greater", rows(body, x), body.const(100))
    attrs = {"then_branch": functions[0], "else_branch": functions[1], "Tout": ["float32"]}
    return body.op("StatelessIf", never, [x], name="if", **attrs)[0]


def loop(body, x, step, trips=3):
    condition, iteration = (body.graph.function(name, "int32", "float32") for name in ("cond", "body"))
    condition.returns(condition.op("Less", condition.args[0], condition.const(trips)))
    counter, state = iteration.args
    iteration.returns(iteration.op("AddV2", counter, iteration.const(1)), step(iteration, counter, state))
    return body.op("StatelessWhile", [body.const(0), x], cond=condition, body=iteration, name="loop")[1]


def same(body, x):
    return body.op("Identity", x)


def doubled(body, x):
    return body.op("ConcatV2", [x, x], body.const(0))


def test_an_op_without_a_kernel_is_an_error_only_where_it_is_compiled():
    report = compiled(unsupported)
    assert findings(report) == [("error", "no-kernel", "bad")]
    assert [place.node for place in report.diagnostics[0].call_path] == ["call"]
    g = Graph()
    unsupported(g, g.placeholder("x", [4, 3]))
    assert findings(g.analyze()) == []
    assert findings(g.analyze(runtime="xla")) == [("error", "no-kernel", "bad")]


def test_a_dtype_without_a_kernel_is_named():
    g = Graph()
    g.op("Reshape", g.placeholder("x", [4], "string"), g.const([2, 2]))
    assert g.analyze(runtime="xla").diagnostics[0].message == "Reshape has no XLA kernel for T=string"


def test_what_is_pruned_or_folded_needs_no_kernel():
    def unused_result(f, x):
        inner = f.graph.function("inner", "float32")
        inner.returns(unsupported(inner, inner.args[0]), same(inner, inner.args[0]))
        return call(f, inner, x)[1]

    assert findings(compiled(unused_result)) == []
    assert findings(compiled(lambda f, x: f.op("AddV2", x, f.op("StringToNumber", f.const("3"))))) == []


def test_a_tensor_that_is_used_for_its_shape_is_still_compiled():
    assert findings(compiled(lambda f, x: f.op("Shape", unsupported(f, x)))) == [("error", "no-kernel", "bad")]


def test_a_size_may_come_from_an_argument_but_not_from_a_draw():
    from_data = compiled(lambda f, x: one_hot(f, f.op("Cast", f.op("Max", x, f.const([0, 1])), DstT="int32")))
    assert findings(from_data) == []
    drawn = compiled(lambda f, x: one_hot(f, f.op("Minimum", draw(f), f.const(5))))
    assert findings(drawn) == [("error", "not-compilable", "hot")]
    assert "'depth'" in drawn.diagnostics[0].message and "'draw'" in drawn.diagnostics[0].message


def test_a_constant_stays_one_beside_a_drawn_element():
    def make(f, x):
        return one_hot(f, f.op("Unpack", f.op("Pack", [draw(f), f.const(2)]), num=2)[1])

    assert findings(compiled(make)) == []


def test_a_loop_counter_is_no_constant():
    def step(body, counter, state):
        return body.op("AddV2", state, body.op("Sum", one_hot(body, counter), body.const(0)))

    assert findings(compiled(lambda f, x: loop(f, x, step))) == [("error", "not-compilable", "hot")]


def test_a_size_that_depends_on_data_serves_where_a_bound_will_do():
    def count(f, x):
        return rows(f, f.op("Where", x))

    def filled(f, size):
        return f.op("Fill", f.op("Pack", [size]), f.const(1.0), name="fill")

    assert findings(compiled(lambda f, x: filled(f, count(f, x)))) == []
    assert findings(compiled(lambda f, x: one_hot(f, count(f, x)))) == [("error", "not-compilable", "hot")]
    halved = compiled(lambda f, x: filled(f, f.op("FloorDiv", count(f, x), f.const(2))))
    assert findings(halved) == [("error", "not-compilable", "fill")]


@pytest.mark.parametrize(("shape", "trips"), [((4, 3), 3), ((4, 3), 0), ((None, 3), 3)])
def test_a_loop_must_keep_its_shapes(shape, trips):
    report = compiled(lambda f, x: loop(f, x, lambda body, _, state: doubled(body, state), trips), shape)
    assert findings(report) == [("error", "not-compilable", "loop")]


def test_a_slice_up_to_the_counter_is_padded():
    def step(body, counter, state):
        return body.op("StridedSlice", state, body.const([0]), body.op("Pack", [counter]), body.const([1]))

    assert findings(compiled(lambda f, x: loop(f, x, step))) == []


def test_a_branch_that_is_never_taken_is_compiled():
    def misfit(body, x):
        return body.op("Reshape", x, body.const([5, -1]), name="misfit")

    assert findings(compiled(lambda f, x: branches(f, x, unsupported, same))) == [("error", "no-kernel", "bad")]
    assert [each[::2] for each in findings(compiled(lambda f, x: branches(f, x, misfit, same)))] == [
        ("error", "misfit")
    ]


def test_branches_may_differ_in_size_but_not_in_rank():
    def flat(body, x):
        return body.op("Reshape", x, body.const([-1]))

    assert findings(compiled(lambda f, x: branches(f, x, doubled, same))) == []
    assert findings(compiled(lambda f, x: branches(f, x, flat, same))) == [("error", "not-compilable", "if")]
    padded = compiled(lambda f, x: one_hot(f, rows(f, branches(f, x, doubled, same))))
    assert findings(padded) == [("error", "not-compilable", "hot")]


@pytest.mark.parametrize(("capacity", "expected"), [(-1, [("error", "not-compilable", "list")]), (2, [])])
def test_a_list_needs_a_bound(capacity, expected):
    def make(f, x):
        empty = f.op("EmptyTensorList", f.const([4, 3]), f.const(capacity), element_dtype="float32", name="list")
        pushed = f.op("TensorListPushBack", empty, x)
        return f.op("TensorListStack", pushed, f.const([4, 3]), element_dtype="float32")

    assert findings(compiled(make)) == expected


def test_a_list_cannot_leave():
    report = compiled(lambda f, x: f.op("TensorListFromTensor", x, f.const([3])))
    assert findings(report) == [("error", "not-compilable", "call")]


def test_an_assertion_is_dropped():
    g = Graph()
    g.op("Assert", g.const(False), [g.const(1)], name="check")
    assert findings(g.analyze()) == [("error", "failed-assertion", "check")]
    assert findings(g.analyze(runtime="xla")) == [("warning", "failed-assertion", "check")]


def test_a_variable_is_given_to_the_compiled_graph():
    g = Graph()
    variable = g.op("VarHandleOp", dtype="float32", shape=[3])
    g.op("ReadVariableOp", variable, dtype="float32", after=[variable])
    assert findings(g.analyze(runtime="xla")) == []


@pytest.mark.parametrize(("length", "expected"), [(0, [("warning", "not-compilable", "write")]), (4, [])])
def test_an_empty_list_does_not_grow_whatever_the_index(length, expected):
    def write(f, x):
        shape = f.const([4, 3])
        array = f.op("TensorListReserve", shape, f.const(length), element_dtype="float32")
        array = f.op("TensorListSetItem", array, draw(f), x, resize_if_index_out_of_bounds=True, name="write")
        return f.op("TensorListStack", array, shape, element_dtype="float32")

    assert findings(compiled(write)) == expected


@pytest.mark.parametrize(("strides", "compiles"), [([1, 1], True), ([1, 2], True), ([2, 1], False), ([-1, 1], False)])
def test_a_padded_axis_takes_no_stride(strides, compiles):
    def sliced(f, x):
        zeros, whole = f.const([0, 0]), {"begin_mask": 3, "end_mask": 3}
        return f.op("StridedSlice", f.op("Where", x), zeros, zeros, f.const(strides), name="slice", **whole)

    assert findings(compiled(sliced)) == ([] if compiles else [("error", "not-compilable", "slice")])


def test_a_loop_on_constants_is_compiled_and_not_folded():
    def step(body, _, state):
        return body.op("StringToNumber", body.op("AsString", state), name="bad")

    assert ("error", "no-kernel", "bad") in findings(compiled(lambda f, _: loop(f, f.const(1.0), step)))


def kept(body, x):
    """The rows of ``x`` whose sum is positive, which XLA pads."""
    positive = body.op("Greater", body.op("Sum", x, body.const(1)), body.const(0.0))
    return body.op("GatherNd", x, body.op("Where", positive))


@pytest.mark.parametrize(
    ("change", "is_padded"),
    [
        (lambda f, x: f.op("StridedSlice", x, f.const([0, 0]), f.const([0, 0]), f.const([1, 2]), end_mask=3), True),
        (lambda f, x: branches(f, x, doubled, same), True),
        (lambda f, x: f.op("StridedSlice", x, f.const([3]), f.const([0]), f.const([1]), end_mask=1), True),
        (lambda f, x: f.op("StridedSlice", x, f.const([4]), f.const([0]), f.const([1]), end_mask=1), False),
        (lambda f, x: f.op("Roll", x, f.const(1), f.const(0)), False),
        (lambda f, x: f.op("OnesLike", x), False),
    ],
)
def test_an_axis_stays_padded_through_slices_and_branches(change, is_padded):
    report = compiled(lambda f, x: one_hot(f, rows(f, change(f, kept(f, x)))))
    assert findings(report) == [("error", "not-compilable", "hot")] * is_padded


@pytest.mark.parametrize("is_written", [False, True])
def test_a_list_that_was_written_to_holds_no_constants(is_written):
    def make(f, x):
        held = f.op("TensorListFromTensor", f.const([1, 2]), f.const([]))
        if is_written:
            held = f.op("TensorListSetItem", held, f.const(0), f.const(3))
        return one_hot(f, f.op("TensorListGetItem", held, f.const(0), f.const([]), element_dtype="int32"))

    assert findings(compiled(make)) == [("error", "not-compilable", "hot")] * is_written


@pytest.mark.parametrize(("padding", "amounts"), [("SAME", []), ("EXPLICIT", [0, 0, 1, 1, 1, 1, 0, 0])])
def test_a_pool_cannot_be_padded_explicitly(padding, amounts):
    window = {"ksize": [1, 2, 2, 1], "strides": [1] * 4, "padding": padding, "explicit_paddings": amounts}
    report = compiled(lambda f, x: f.op("MaxPool", x, name="pool", **window), (1, 4, 4, 1))
    assert findings(report) == [("error", "no-kernel", "pool")] * bool(amounts)
