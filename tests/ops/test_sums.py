from tests.graphs import Graph, shape


def list_of(g, name, dims):
    return g.op("TensorListFromTensor", g.placeholder(name, dims), g.const(-1))


def test_a_sum_of_lists_keeps_their_length_and_element_shape():
    g = Graph()
    total = g.op("AddN", [list_of(g, "a", [4, 3]), list_of(g, "b", [4, 3])])
    g.op("TensorListStack", total, g.const(-1), element_dtype="float32", name="y")
    assert shape(g.analyze(), "y") == "[4, 3]"


def test_lists_of_different_lengths_cannot_be_added():
    g = Graph()
    g.op("AddN", [list_of(g, "a", [4, 3]), list_of(g, "b", [5, 3])])
    assert ["lengths of the lists" in diagnostic.message for diagnostic in g.analyze().diagnostics] == [True]


def test_a_sum_of_optionals_does_not_keep_their_value():
    g = Graph()
    optional = g.op("OptionalFromValue", [g.const([2])])
    (sizes,) = g.op("OptionalGetValue", g.op("AddN", [optional, optional]), output_types=["int32"], output_shapes=[[1]])
    g.op("RandomUniform", sizes, dtype="float32", name="y")
    assert shape(g.analyze(), "y") == "[?]"
