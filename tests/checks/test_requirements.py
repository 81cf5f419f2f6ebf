from tests.graphs import Graph, findings


def conditions(report):
    return [(each.condition, each.node) for each in report.requirements]


def skip_connections(levels):
    """Pools an image some times, then doubles it back, joining each size to the one that it came from."""
    g = Graph()
    window = {"ksize": [1, 2, 1, 1], "strides": [1, 2, 1, 1], "padding": "VALID"}
    images = [g.placeholder("image", [1, None, 1, 1])]
    for _ in range(levels):
        images.append(g.op("MaxPool", images[-1], **window))
    x = images.pop()
    while images:
        x = g.op(
            "ConcatV2", [g.op("Tile", x, g.const([1, 2, 1, 1])), images.pop()], g.const(3), name=f"join{len(images)}"
        )
    return g


def test_the_demands_of_many_nodes_come_to_one():
    report = skip_connections(3).analyze(inputs={"image": [1, "h", 1, 1]})
    assert ("h % 8 == 0", "join0") in conditions(report)
    assert sum("%" in condition for condition, _ in conditions(report)) == 1


def test_a_failing_size_gets_the_nearest_that_work():
    (diagnostic,) = skip_connections(3).analyze(inputs={"image": [1, 21, 1, 1]}).diagnostics[:1]
    assert "16 or 24 for dim 1 of 'image' (now 21)" in str(diagnostic.to_dict())


def test_only_the_strongest_bound_is_stated():
    g = Graph()
    size = g.op("Shape", g.placeholder("tokens", [None]))
    for limit in (600, 512, 700):
        g.op("Slice", g.const(0.0, shape=[limit]), g.const([0]), size, name=f"table{limit}")
    assert conditions(g.analyze(inputs={"tokens": ["seq"]})) == [("seq <= 512", "table512")]


def test_equal_sizes_are_stated_once():
    g = Graph()
    a, b, c = (g.placeholder(name, [None]) for name in "abc")
    for name, pair in {"ab": [a, b], "bc": [b, c], "ac": [a, c], "ba": [b, a]}.items():
        g.op("Pack", pair, name=name)
    assert conditions(g.analyze()) == [("a_0 == b_0", "ab"), ("b_0 == c_0", "bc")]


def test_a_dynamic_size_with_one_possible_value_is_a_warning():
    g = Graph()
    g.op("Reshape", g.placeholder("x", [None, 4]), g.const([8, 4]), name="flatten")
    assert findings(g.analyze()) == [("warning", "fixed-size", "flatten")]


def test_demands_contradict_each_other_only_on_the_way_to_one_output():
    g = Graph()
    x = g.placeholder("x", [None])
    three, four = (g.op("Reshape", x, g.const([size]), name=f"to{size}") for size in (3, 4))
    report = g.analyze()
    assert (findings(report), conditions(report)) == ([], [("x_0 == 3", "to3"), ("x_0 == 4", "to4")])
    g.op("Neg", g.op("ConcatV2", [three, four], g.const(0), name="both"))
    report = g.analyze()
    assert findings(report) == [("error", "unsatisfiable", "both")]
    assert "'to3' needs x_0 == 3, and 'to4' needs x_0 == 4" in report.diagnostics[0].message
    assert g.analyze(outputs=["to3"]).ok


def test_a_square_image_gets_the_nearest_square():
    g = Graph()
    flat = g.op("Reshape", g.placeholder("image", [1, 32, 32, 3]), g.const([1, -1]))
    g.op("MatMul", flat, g.const(0.0, shape=[28 * 28 * 3, 10]))
    (diagnostic,) = g.analyze().diagnostics
    assert "the nearest input sizes that work are 28 for dims 1 and 2 of 'image' (now 32)" in diagnostic.hints


def test_a_window_that_must_fit_is_advice_beside_the_bound_of_every_kernel():
    g = Graph()
    x = g.placeholder("image", [1, None, 1, 1])
    for _ in range(3):
        x = g.op("MaxPool", x, ksize=[1, 5, 1, 1], strides=[1, 2, 1, 1], padding="VALID")
    report = g.analyze(inputs={"image": [1, "h", 1, 1]})
    stated = [(each.condition, each.conditional, each.advisory) for each in report.requirements]
    assert stated == [("h >= 17", False, False), ("h >= 29", True, True)]
    (diagnostic,) = g.analyze(inputs={"image": [1, 28, 1, 1]}).diagnostics
    assert "29 or more for dim 1" in diagnostic.hints[0]
