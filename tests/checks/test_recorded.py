from tests.graphs import Graph, findings


def recorded(*shapes):
    return {"_output_shapes": ("list(shape)", shapes)}


def chain(declared, *records):
    g = Graph()
    x = g.placeholder("x", declared)
    for index, record in enumerate(records):
        x = g.op("Neg", x, name=f"n{index}", **recorded(record))
    return g


def test_a_record_may_know_more_or_less():
    assert findings(chain([None, 3], [128, 3], [None, None], None).analyze()) == []


def test_a_contradiction_is_one_error_however_far_it_spreads():
    assert findings(chain([2, 3], [2, 3], [2, 4], [2, 4], [2, 4]).analyze()) == [("error", "recorded-shape", "n1")]


def test_too_few_shapes_are_refused_and_too_many_are_not():
    g = Graph()
    g.const(1, name="few", **recorded())
    g.const(1, name="many", **recorded([], [3]))
    assert findings(g.analyze()) == [("error", "recorded-shape", "few")]


def test_records_are_judged_against_the_graph_as_saved():
    assert chain([128, 3], [128, 3]).analyze(inputs={"x": [1, 3]}).ok
    assert findings(chain([None, 3], [128, 3]).analyze(inputs={"x": [1, 3]})) == []
    assert not chain([128, 3], [128, 4]).analyze(inputs={"x": [128, "width"]}).ok


def test_a_wrong_shape_that_tensorflow_itself_records_is_let_pass():
    g = Graph()
    u = g.op("Svd", g.placeholder("x", [3, 3]), compute_uv=False, **recorded([3], [0], [0]))[1]
    g.op("Neg", u, **recorded([0]))
    assert findings(g.analyze()) == []


def test_a_contradiction_that_tensorflow_cannot_see_is_no_error():
    g = Graph()
    f = g.function("f", "float32")
    f.returns(f.op("Neg", f.args[0]))
    [y] = g.op("PartitionedCall", [g.placeholder("x", [2])], f=f, Tout=["float32"], name="call", **recorded([3]))
    g.op("Neg", y, **recorded([3]))
    assert findings(g.analyze()) == [("note", "recorded-shape", "call")]
