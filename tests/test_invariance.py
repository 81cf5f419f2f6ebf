"""An Identity, a mirrored comparison, swapped operands or a part in a function change no finding and no contract."""

import copy

import pytest

import shapelint
from tests.graphs import Graph
from tests.respelling import respellings, verdict

CASES = {}


def case(*found, unproved=()):
    """A graph, with the codes that it gets and the nodes that are unproved."""

    def add(build):
        CASES[build.__name__] = build, list(found), list(unproved)

    return add


def lookup(g, indices, rows):
    return g.op("GatherV2", g.const(0.0, shape=[rows, 4]), indices, g.const(0), name="lookup")


def size(g, tensor, axis):
    return g.op("GatherV2", g.op("Shape", tensor), g.const(axis), g.const(0))


def dense(g):
    return g.op("MatMul", g.placeholder("x", [None, 3]), g.const(0.5, shape=[3, 4]))


@case("training-mode")
def dropout(g):
    hidden = dense(g)
    noise = g.op("RandomUniform", g.op("Shape", hidden), dtype="float32")
    mask = g.op("Cast", g.op("GreaterEqual", noise, g.const(0.25)), DstT="float32")
    g.op("Mul", g.op("Mul", hidden, g.const(4 / 3)), mask)


@case("training-mode")
def dropout_by_floor(g):
    hidden = dense(g)
    noise = g.op("RandomUniform", g.op("Shape", hidden), dtype="float32")
    g.op("Mul", g.op("RealDiv", hidden, g.const(0.75)), g.op("Floor", g.op("AddV2", g.const(0.75), noise)))


@case("accidental-broadcast")
def column_against_labels(g):
    scores = g.op("MatMul", g.placeholder("x", [None, 3]), g.const(0.5, shape=[3, 1]))
    g.op("Mul", scores, g.placeholder("labels", [None]))


@case()
def negative_indices_are_wrapped(g):
    ids = g.op("RandomUniformInt", g.op("Shape", g.placeholder("x", [None])), g.const(-9), g.const(9))
    lookup(g, g.op("SelectV2", g.op("Less", ids, g.const(0)), g.op("AddV2", ids, g.const(9)), ids), 9)


@case("index-out-of-range", unproved=["lookup"])
def a_choice_keeps_the_greatest_hash(g):
    ids = g.op("StringToHashBucketFast", g.placeholder("words", [None], "string"), num_buckets=10)
    zero = g.const(0, "int64")
    lookup(g, g.op("SelectV2", g.op("Greater", ids, g.const(2, "int64")), ids, zero), 9)


@case()
def ids_pass_through_floats(g):
    floats = g.op("Cast", g.placeholder("ids", [None], "int32"), DstT="float32")
    lookup(g, g.op("Cast", floats, DstT="int32"), 9)


@case()
def one_mask_keeps_as_many_boxes_as_scores(g):
    scores = g.placeholder("scores", [None])

    def kept():
        where = g.op("Where", g.op("Greater", scores, g.const(0.5)))
        return g.op("GatherV2", scores, g.op("Squeeze", where, squeeze_dims=[1]), g.const(0))

    g.op("Pack", [kept(), kept()])


@case()
def a_sequence_mask_has_as_many_elements_as_its_lengths_say(g):
    x = g.placeholder("x", [None, 5])
    lengths = g.op("Fill", g.op("Pack", [size(g, x, 0), g.const(1)]), g.const(3))
    mask = g.op("Less", g.op("Range", g.const(0), g.const(5), g.const(1)), lengths)
    g.op("GatherNd", x, g.op("Where", mask))


@case()
def a_resize_keeps_the_aspect_ratio(g):
    image = g.placeholder("image", [1, None, None, 3])
    height, width = (g.op("Cast", size(g, image, axis), DstT="float32") for axis in (1, 2))
    scale = g.op("RealDiv", g.const(64.0), g.op("Maximum", height, width))
    sides = [g.op("Cast", g.op("Round", g.op("Mul", side, scale)), DstT="int32") for side in (height, width)]
    g.op("ResizeBilinear", image, g.op("Pack", sides))


@case()
def examples_are_reshaped_and_parsed(g):
    records = g.op("Reshape", g.placeholder("records", [None, 1], "string"), g.const([-1]))
    nothing, default = g.const("", shape=[0]), g.const(0.0, shape=[0])
    attrs = {"sparse_types": [], "ragged_value_types": [], "ragged_split_types": [], "num_sparse": 0}
    g.op("ParseExampleV2", records, nothing, nothing, g.const(["age"]), nothing, [default], dense_shapes=[[1]], **attrs)


def scores(g):
    return g.op("MatMul", g.placeholder("x", [None, 4]), g.const([[0.5, -1.0, 2.0, 1.0]] * 4))


def log_of_total(g, logits):
    g.op("Log", g.op("Sum", g.op("Exp", logits), g.const(1)))


@case("not-finite")
def a_sum_of_exponentials_overflows(g):
    log_of_total(g, scores(g))


@case()
def a_sum_of_exponentials_holds_a_one(g):
    logits = scores(g)
    log_of_total(g, g.op("Sub", logits, g.op("Max", logits, g.const(1), keep_dims=True)))


@case("not-finite")
def a_softmax_by_hand_reaches_zero(g):
    logits = scores(g)
    terms = g.op("Exp", g.op("Sub", logits, g.op("Max", logits, g.const(1), keep_dims=True)))
    g.op("Log", g.op("RealDiv", terms, g.op("Sum", terms, g.const(1), keep_dims=True)))


@case()
def a_square_has_a_root(g):
    x = scores(g)
    g.op("Sqrt", g.op("Mul", x, x))


@case()
def a_choice_guards_a_logarithm(g):
    p = g.op("Sigmoid", scores(g))
    g.op("SelectV2", g.op("Greater", p, g.const(0.0)), g.op("Log", p), g.const(0.0))


@case("not-finite")
def a_choice_guards_the_wrong_end(g):
    p = g.op("Sigmoid", scores(g))
    g.op("SelectV2", g.op("Less", p, g.const(1.0)), g.op("Log", p), g.const(0.0))


@case("not-finite")
def a_row_is_at_no_distance_from_itself(g):
    x = scores(g)
    apart = g.op("Sub", g.op("ExpandDims", x, g.const(0)), g.op("ExpandDims", x, g.const(1)))
    g.op("Rsqrt", g.op("Sum", g.op("Square", apart), g.const(2)))


@case("not-finite")
def a_mask_is_multiplied_by_infinity(g):
    hidden = g.op("Cast", g.op("Equal", g.placeholder("ids", [None, 4], "int32"), g.const(0)), DstT="float32")
    g.op("Softmax", g.op("AddV2", scores(g), g.op("Mul", hidden, g.const(float("-inf")))))


@pytest.mark.parametrize("name", CASES)
def test_a_respelling_changes_nothing(name):
    build, codes, unproved = CASES[name]
    build(g := Graph())
    found, contract = expected = verdict(g.proto)
    assert ([code for _, code, _ in found], contract["unproved"]) == (codes, unproved)
    for how, proto in respellings(g):
        assert verdict(proto) == expected, how


@pytest.mark.parametrize("name", CASES)
def test_no_check_meets_a_node_that_lacks_an_input(name):
    CASES[name][0](g := Graph())
    for index in (index for index, node in enumerate(g.proto.node) if node.input):
        broken = copy.deepcopy(g.proto)
        del broken.node[index].input[-1]
        report = shapelint.analyze(broken)
        assert [str(each.code) for each in report.diagnostics if each.severity == "error"] == ["input-count"]
        assert broken.node[index].name in [each.node for each in report.contracts["graph"].unproved]
