import pytest

from shapelint import DeclarationError, Registry, Shape
from tests.graphs import Graph


def counted(g, inputs=None, **options):
    return g.analyze(inputs=inputs, **options).cost().to_dict()


def at(formula, **sizes):
    return eval(str(formula), {}, sizes)


def square(body, x, width=4):
    """A product that keeps the shape of ``x``, with ``width ** 2`` multiply-adds for each row."""
    return body.op("MatMul", x, body.const(0.0, shape=[width, width]))


def calls(body, function, *arguments):
    return body.op("PartitionedCall", list(arguments), f=function, Tout=["float32"])[0]


def rows(body, x):
    return body.op("GatherV2", body.op("Shape", x), body.const(0), body.const(0))


def loop(g, x, limit, step):
    """``step`` takes a body and its tensor, and is applied ``limit`` times."""
    name = len(g.proto.library.function)
    condition, body = (g.function(f"{role}{name}", "int32", "int32", "float32") for role in ("condition", "body"))
    condition.returns(condition.op("Less", *condition.args[:2]))
    body.returns(body.op("AddV2", body.args[0], body.const(1)), body.args[1], step(body, body.args[2]))
    return lambda caller: caller.op("While", [caller.const(0), limit, x], cond=condition, body=body)[2]


def dataflow_loop(g, x, limit, step, frame="loop"):
    heads = []
    for value in (g.const(0, after=[x]), x):
        entry = g.op("Enter", value, frame_name=frame)
        heads.append((g.op("Merge", [entry, entry])[0], g.nodes[-1]))
    goes_on = g.op("LoopCond", g.op("Less", heads[0][0], g.op("Enter", limit, frame_name=frame, is_constant=True)))
    (_, count), (result, state) = (g.op("Switch", head, goes_on) for head, _ in heads)
    count = g.op("Identity", count)
    for (_, merge), value in zip(heads, (g.op("AddV2", count, g.const(1, after=[count])), step(state, count))):
        merge.input[1] = g.op("NextIteration", value).name
    return g.op("Exit", result)


SAME = {"strides": [1, 2, 2, 1], "padding": "SAME"}
CUBE = {"strides": [1] * 5, "padding": "VALID"}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("MatMul", [[5, 3], [5, 7]], {"transpose_a": True}, 3 * 5 * 7),
        ("BatchMatMulV2", [[2, 1, 3, 5], [6, 7, 5]], {"adj_y": True}, 2 * 6 * 3 * 5 * 7),
        ("Einsum", [[[2, 3, 5], [5, 7, 11]]], {"equation": "...d,dhk->...hk"}, 2 * 3 * 5 * 7 * 11),
        ("Einsum", [[[3, 5]]], {"equation": "ij->i"}, 0),
        ("Conv2D", [[2, 9, 9, 3], [3, 3, 3, 8]], SAME, 2 * 5 * 5 * 8 * 27),
        ("Conv2D", [[2, 9, 9, 6], [3, 3, 3, 8]], SAME, 2 * 5 * 5 * 8 * 27),
        ("DepthwiseConv2dNative", [[2, 9, 9, 3], [3, 3, 3, 2]], SAME, 2 * 5 * 5 * 6 * 9),
        ("Conv3D", [[1, 4, 4, 4, 2], [3, 3, 3, 2, 5]], CUBE, 8 * 5 * 54),
        ("Conv2DBackpropInput", [(2, 9, 9, 3), [3, 3, 3, 8], [2, 5, 5, 8]], SAME, 2 * 5 * 5 * 8 * 27),
        ("Conv2DBackpropFilter", [[2, 9, 9, 3], (3, 3, 3, 8), [2, 5, 5, 8]], SAME, 2 * 5 * 5 * 8 * 27),
        ("DepthwiseConv2dNativeBackpropFilter", [[2, 9, 9, 3], (3, 3, 3, 2), [2, 5, 5, 6]], SAME, 2 * 25 * 6 * 9),
        ("_FusedMatMul", [[3, 5], [5, 7], [[7]]], {"fused_ops": ["BiasAdd"]}, 3 * 5 * 7),
        ("LSTMBlockCell", [[2, 3], [2, 5], [2, 5], [8, 20], [5], [5], [5], [20]], {}, 2 * 8 * 20),
        ("GRUBlockCell", [[2, 3], [2, 5], [8, 10], [8, 5], [10], [5]], {}, 2 * 8 * 15),
        ("CudnnRNN", [[7, 2, 3], [2, 2, 5], [2, 2, 5], [400]], {}, 7 * 2 * (8 * 20 + 10 * 20)),
        ("Relu", [[2, 3]], {}, 0),
    ],
)
def test_one_op(op, inputs, attrs, expected):
    g = Graph()

    def given(spec):
        """A tuple is a constant, a list is a shape, and a list of lists is a list input."""
        if isinstance(spec, tuple):
            return g.const(list(spec))
        return list(map(given, spec)) if isinstance(spec[0], list) else g.placeholder(f"x{len(g.nodes)}", spec)

    g.op(op, *map(given, inputs), **attrs)
    assert counted(g)["multiply_adds"] == expected


def test_names_are_those_of_the_contract():
    g = Graph()
    square(g, g.op("AddV2", g.placeholder("x", [None, 4]), g.placeholder("y", [None, 4])))
    assert counted(g)["multiply_adds"] == "16 * batch"


def test_each_call_counts_and_what_is_pruned_does_not():
    g = Graph()
    f = g.function("f", "float32")
    square(f, f.args[0])
    f.returns(square(f, f.args[0]))
    calls(g, f, calls(g, f, g.placeholder("x", [3, 4])))
    assert counted(g)["multiply_adds"] == 2 * 3 * 16


def test_only_what_the_outputs_need_counts():
    g = Graph()
    first = square(g, g.placeholder("x", [3, 4]))
    square(g, first)
    cost = counted(g, outputs=[first.name])
    assert (cost["multiply_adds"], cost["parameters"]) == (48, 16)


def test_the_dearer_branch_counts():
    g = Graph()
    first, second = (g.function(name, "float32", "float32") for name in ("first", "second"))
    for body, argument, times in ((first, 0, 2), (second, 1, 3)):
        value = body.args[argument]
        for _ in range(times):
            value = square(body, value)
        body.returns(body.op("L2Loss", value))
    operands = [g.placeholder(name, [None, 4]) for name in "xy"]
    g.op("If", g.placeholder("flag", [], "bool"), operands, then_branch=first, else_branch=second, Tout=["float32"])
    assert counted(g, {"x": ["n", 4], "y": ["m", 4]})["multiply_adds"] == "max(32 * n, 48 * m)"


def test_the_dearer_dataflow_branch_counts():
    g = Graph()
    x, flag = g.placeholder("x", [3, 4]), g.placeholder("flag", [], "bool")
    weights = g.const(0.0, shape=[4, 4])
    sides = [[g.op("Switch", each, g.op("Identity", flag))[side] for each in (x, weights)] for side in (0, 1)]
    cheap, dear = (g.op("MatMul", *operands) for operands in sides)
    square(g, g.op("Merge", [cheap, g.op("MatMul", dear, sides[1][1])])[0])
    assert counted(g)["multiply_adds"] == 3 * 48


@pytest.mark.parametrize("trips", [0, 1, 3, 1000])
def test_a_loop_of_a_fixed_length(trips):
    g = Graph()
    loop(g, g.placeholder("x", [3, 4]), g.const(trips), square)(g)
    assert counted(g)["multiply_adds"] == trips * 48


def test_a_loop_as_long_as_an_input():
    g = Graph()
    loop(g, g.placeholder("x", [3, 4]), rows(g, g.placeholder("steps", [None])), square)(g)
    assert counted(g, {"steps": ["n"]})["multiply_adds"] == "48 * n"


def test_a_loop_whose_tensor_grows_is_summed():
    def attend(body, cache):
        scores = body.op("MatMul", cache, cache, transpose_b=True)
        row = body.op("Sum", body.op("MatMul", scores, cache), body.const(0), keep_dims=True)
        return body.op("ConcatV2", [cache, row], body.const(0))

    g = Graph()
    loop(g, g.placeholder("x", [None, 4]), rows(g, g.placeholder("steps", [None])), attend)(g)
    formula = counted(g, {"x": ["p", 4], "steps": ["n"]})["multiply_adds"]
    for p, n in [(1, 1), (2, 7), (30, 200)]:
        assert at(formula, p=p, n=n) == sum(8 * length**2 for length in range(p, p + n))


@pytest.mark.parametrize("trips", [2, 500])
def test_nested_dataflow_loops(trips):
    g = Graph()

    def product(x, pivot):
        return g.op("MatMul", x, g.const(0.0, shape=[4, 4], after=[pivot]))

    def outer_step(x, pivot):
        return dataflow_loop(g, product(x, pivot), g.const(trips, after=[pivot]), product, "inner")

    dataflow_loop(g, g.placeholder("x", [3, 4]), rows(g, g.placeholder("steps", [None])), outer_step)
    assert counted(g, {"steps": ["n"]})["multiply_adds"] == f"{48 * (trips + 1)} * n"


def test_a_loop_that_the_data_ends_hides_its_part():
    g = Graph()
    x = square(g, g.placeholder("x", [3, 4]))
    limit = g.op("Cast", g.placeholder("limit", []), DstT="int32")
    end = loop(g, x, limit, square)(g)
    cost = counted(g)
    unknown = cost["unknown"]["multiply_adds"]
    assert (cost["multiply_adds"], unknown["known"]) == (None, 48)
    assert [each["node"] for each in unknown["nodes"]] == [end.node]


def test_a_size_that_depends_on_data_hides_its_node():
    g = Graph()
    x = g.placeholder("x", [3, 4])
    kept = g.op("DynamicPartition", square(g, x), g.placeholder("part", [3], "int32"), num_partitions=2)[0]
    hidden = square(g, kept)
    unknown = counted(g)["unknown"]["multiply_adds"]
    assert (unknown["known"], [each["node"] for each in unknown["nodes"]]) == (48, [hidden.node])


def test_a_sum_may_be_longer_than_a_dim():
    g = Graph()
    for index in range(3000):
        square(g, g.placeholder(f"x{index}", [None, 4]))
    sizes = {f"x{index}_0": index + 1 for index in range(3000)}
    assert at(counted(g)["multiply_adds"], **sizes) == 16 * sum(sizes.values())


def test_a_count_may_have_more_than_64_bits():
    g = Graph()
    callee = g.function("f0", "float32")
    callee.returns(square(callee, callee.args[0]))
    for level in range(1, 61):
        f = g.function(f"f{level}", "float32")
        callee = f.returns(calls(f, callee, calls(f, callee, f.args[0])))
    calls(g, callee, g.placeholder("x", [None, 4]))
    assert counted(g)["multiply_adds"] == f"{2**64} * batch"


def custom_graph(cost_function):
    registry = Registry()
    registry.op("Mix").input("x: float").output("y: float")
    registry.shape_fn("Mix")(lambda c: c.input("x"))
    if cost_function:
        registry.cost_fn("Mix")(cost_function)
    g = Graph(registry)
    g.op("Mix", g.placeholder("x", [None, 4]))
    return g


def test_a_custom_op_is_counted_only_by_its_cost_function():
    assert counted(custom_graph(lambda c, outputs: outputs[0].shape + Shape(3)))["multiply_adds"] == "12 * batch"
    assert counted(custom_graph(lambda c, outputs: 7 * c.input("x")[0]))["multiply_adds"] == "7 * batch"
    (hidden,) = counted(custom_graph(None))["unknown"]["multiply_adds"]["nodes"]
    assert hidden["reason"] == "Mix has no cost function"


@pytest.mark.parametrize("function", [lambda c, outputs: 1 / 0, lambda c, outputs: "many"])
def test_a_faulty_cost_function_is_named(function):
    with pytest.raises(DeclarationError, match="the cost function of Mix"):
        counted(custom_graph(function))


def test_a_scope_that_has_most_of_the_work_is_divided():
    g = Graph()
    x, weights = g.placeholder("x", [1, 4]), g.const(0.0, shape=[4, 4])
    for name in ("net/a/1", "net/a/2", "net/b/1", "net/c/deep/1", "head/1"):
        x = g.op("MatMul", x, weights, name=name)
    scopes = {each["scope"]: each["multiply_adds"] for each in counted(g)["heaviest"]["scopes"]}
    assert scopes == {"net/a": 32, "net/b": 16, "net/c": 16, "head": 16}
