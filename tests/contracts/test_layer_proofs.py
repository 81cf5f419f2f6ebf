"""What layers, image and signal ops and linear algebra are proved to do, each beside a like graph that can fail."""

import pytest

from tests.graphs import Graph, findings

UNIT = [1, 1, 1, 1]
HALVING = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
BY_PAIRS_OF_CHANNELS = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2], "padding": "VALID"}


def contract(g, **options):
    return g.analyze(**options).contracts["graph"].to_dict()


def reasons(g, **options):
    return [each["reason"] for each in contract(g, **options)["unproved"]]


def ones(g, *shape):
    return g.const(1.0, shape=shape)


def images(g):
    return g.placeholder("x", [None, None, None, 3])


# Pooling


def test_pooling_channels_needs_whole_groups():
    g = Graph()
    g.op("MaxPool", g.placeholder("x", [2, 3, 3, None]), **BY_PAIRS_OF_CHANNELS)
    found = contract(g, inputs={"x": [2, 3, 3, "c"]})
    assert "c % 2 == 0" in found["conditions"]
    assert found["unproved"] == []
    assert findings(g.analyze(inputs={"x": [2, 3, 3, 5]})) == [("error", "shape-mismatch", "MaxPool_1")]


def test_pooled_channels_have_no_gradient():
    g = Graph()
    g.op("MaxPoolGrad", ones(g, 2, 3, 3, 4), ones(g, 2, 3, 3, 2), ones(g, 2, 3, 3, 2), **BY_PAIRS_OF_CHANNELS)
    (error,) = g.analyze().diagnostics
    assert error.message == "only XLA can pool across channels in this way"


@pytest.mark.parametrize("strides", [[1, 2, 2, 0], [1, 2, 2, 2], [1, 2**31, 2, 1]])
def test_odd_strides_of_a_pool_are_unproved(strides):
    g = Graph()
    g.op("AvgPool", images(g), **{**HALVING, "strides": strides})
    assert len(reasons(g)) == 1


@pytest.mark.parametrize(("op", "inputs", "is_proved"), [("MaxPool", 1, True), ("MaxPoolGrad", 3, False)])
def test_a_pool_takes_an_empty_batch_and_its_gradient_may_not(op, inputs, is_proved):
    g = Graph()
    kept = g.op("Where", g.placeholder("mask", [5], "bool"))
    batch = g.op("Gather", ones(g, 5, 4, 4, 3), g.op("Reshape", kept, g.const([-1])))
    g.op(op, *[batch] * inputs, ksize=[1, 2, 2, 1], strides=UNIT, padding="SAME")
    assert (reasons(g) == []) is is_proved


def test_the_gradient_of_an_average_must_match_the_pooled_input():
    g = Graph()
    x = images(g)
    g.op("AvgPoolGrad", g.op("Shape", x), g.op("AvgPool", x, **HALVING), **HALVING)
    assert (contract(g)["conditions"], reasons(g)) == ([], [])
    g.op("AvgPoolGrad", g.const([1, 4, 4, 3]), ones(g, 1, 9, 9, 3), **HALVING)
    assert len(reasons(g)) == 1


@pytest.mark.parametrize(("scale", "is_proved"), [(1, True), (2, False)])
def test_positions_of_maxima_lie_inside_their_image(scale, is_proved):
    g = Graph()
    x = g.placeholder("x", [None, 6, 6, 3])
    pooled, positions = g.op("MaxPoolWithArgmax", x, **HALVING)
    g.op("MaxPoolGradWithArgmax", x, pooled, g.op("Mul", positions, g.const(scale, "int64")), **HALVING)
    assert (reasons(g) == []) is is_proved


# Convolutions


@pytest.mark.parametrize(("rate", "is_proved"), [(1, True), (2, False)])
def test_a_depthwise_convolution_is_not_dilated(rate, is_proved):
    g = Graph()
    attrs = {"strides": UNIT, "padding": "SAME", "dilations": [1, rate, rate, 1]}
    g.op("DepthwiseConv2dNative", images(g), ones(g, 3, 3, 3, 2), **attrs)
    assert (reasons(g) == []) is is_proved


@pytest.mark.parametrize(
    ("fused_ops", "count", "is_proved"),
    [
        (["BiasAdd", "Relu"], 1, True),
        (["FusedBatchNorm"], 4, True),
        (["FusedBatchNorm"], 1, False),
        (["BiasAdd"], 2, False),
        (["BiasAdd", "BiasAdd"], 1, False),
        (["Relu"], 1, False),
    ],
)
def test_a_fusion_has_ops_and_arguments_that_its_kernel_takes(fused_ops, count, is_proved):
    g = Graph()
    attrs = {"strides": UNIT, "padding": "SAME", "fused_ops": fused_ops, "num_args": count}
    g.op("_FusedConv2D", images(g), ones(g, 3, 3, 3, 8), [ones(g, 8)] * count, [], **attrs)
    assert (reasons(g) == []) is is_proved


def test_a_fused_bias_of_open_length_must_match_the_channels():
    g = Graph()
    g.op("_FusedMatMul", ones(g, 2, 3), ones(g, 3, 8), [g.placeholder("b", [None])], fused_ops=["BiasAdd"])
    found = contract(g)
    assert (found["inputs"]["b:0"]["shape"], found["unproved"]) == ([8], [])


@pytest.mark.parametrize(("rank", "is_proved"), [(5, True), (6, False)])
def test_a_softmax_has_a_rank_that_every_kernel_takes(rank, is_proved):
    g = Graph()
    g.op("Softmax", g.placeholder("x", [2] * rank))
    assert (reasons(g) == []) is is_proved


@pytest.mark.parametrize(("layout", "is_proved"), [("NHWC", True), ("NCHW", False)])
def test_the_gradient_of_a_frozen_batch_norm_takes_channels_last(layout, is_proved):
    g = Graph()
    x, vector = ones(g, 2, 3, 3, 3), ones(g, 3)
    g.op("FusedBatchNormGrad", x, x, vector, vector, vector, is_training=False, data_format=layout)
    assert (reasons(g) == []) is is_proved


# Images


@pytest.mark.parametrize(
    ("attrs", "is_proved"),
    [
        ({"quality": 50, "progressive": True, "xmp_metadata": "x" * 100}, True),
        ({"xmp_metadata": "x" * 70_000}, False),
        ({"x_density": 2**31}, False),
    ],
)
def test_the_options_of_a_jpeg(attrs, is_proved):
    g = Graph()
    g.op("EncodeJpeg", g.placeholder("x", [8, 8, 3], "uint8"), **attrs)
    assert (reasons(g) == []) is is_proved


@pytest.mark.parametrize(("corner", "is_proved"), [(1.5, True), (3e38, False), (float("nan"), False)])
def test_a_crop_needs_a_moderate_box(corner, is_proved):
    g = Graph()
    g.op("CropAndResize", images(g), g.const([[0.0, 0.0, corner, 1.0]]), g.const([0]), g.const([4, 4]))
    assert (reasons(g) == []) is is_proved


@pytest.mark.parametrize(("span", "is_proved"), [(0.4, True), (1e12, False), (None, False)])
def test_a_hue_is_shifted_by_a_bounded_amount(span, is_proved):
    g = Graph()
    drawn = g.op("RandomUniform", g.const([]), dtype="float32")
    scaled = g.op("Mul", drawn, g.const(span) if span else g.placeholder("span", []))
    g.op("AdjustHue", images(g), g.op("AddV2", scaled, g.const(-0.2)))
    assert (reasons(g) == []) is is_proved


@pytest.mark.parametrize(("channels", "conditions"), [(3, ["n <= 16777215"]), (128, [])])
def test_a_side_is_bounded_for_nearest_neighbours_unless_the_tensor_bounds_it(channels, conditions):
    g = Graph()
    g.op("ResizeNearestNeighbor", g.placeholder("x", [1, None, 1, channels]), g.const([4, 4]))
    assert contract(g, inputs={"x": [1, "n", 1, channels]})["conditions"] == conditions


def test_a_sampled_box_can_be_sliced_from_its_image():
    g = Graph()
    x = g.placeholder("x", [None, None, 3])
    whole = g.const([[[0.0, 0.0, 1.0, 1.0]]])
    begin, size, _ = g.op("SampleDistortedBoundingBoxV2", g.op("Shape", x), whole, g.const(0.1))
    g.op("Slice", x, begin, size)
    assert reasons(g) == []


# Linear algebra


@pytest.mark.parametrize(
    ("op", "expected"), [("Cholesky", []), ("Svd", []), ("Lu", ["a matrix may be singular"]), ("MatrixDeterminant", [])]
)
def test_only_some_decompositions_fail_on_their_data(op, expected):
    g = Graph()
    g.op(op, g.placeholder("x", [None, 4, 4]))
    assert reasons(g) == expected


# Quantization


@pytest.mark.parametrize(
    ("rank", "high", "is_proved"), [(2, 1.0, True), (2, -2.0, False), (0, 1.0, False), (6, 1.0, False)]
)
def test_quantizing_needs_an_ordered_range_and_a_usual_rank(rank, high, is_proved):
    g = Graph()
    g.op("QuantizeV2", g.placeholder("x", [2] * rank), g.const(-1.0), g.const(high), T="qint8", mode="SCALED")
    assert (reasons(g) == []) is is_proved
