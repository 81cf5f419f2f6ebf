import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, shape

POOL = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
POOL_3D = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 1, 2, 2, 1], "padding": "SAME"}
NCHW = POOL | {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2], "data_format": "NCHW"}
DEPTH = POOL | {"ksize": [1, 1, 1, 2], "strides": [1, 2, 2, 2]}
BATCH = POOL | {"ksize": [2, 2, 2, 1]}
RATIO = {"pooling_ratio": [1, 1.5, 1.44, 1]}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("MaxPool", "[b,h,w,c]", "[b,h//2,w//2,c]", POOL),
        ("AvgPool", "[b,c,h,w]", "[b,c,h//2,w//2]", NCHW),
        ("MaxPool", "[b,c,h,w,4]", "[b,c,h//2,w//2,4]", NCHW | {"data_format": "NCHW_VECT_C"}),
        ("MaxPool", "[b,h,w,6]", "[b,h,w,3]", DEPTH),
        (
            "MaxPool",
            "[b,h,w,c]",
            "[b,h//2+1,w//2,c]",
            POOL | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 1, 0, 0, 0, 0]},
        ),
        ("AvgPool3D", "[b,d,h,w,c]", "[b,d,(h+1)//2,(w+1)//2,c]", POOL_3D),
        ("MaxPoolV2", "[b,h,w,c]; ={1,h,w,1}; ={1,1,1,1}", "[b,1,1,c]", {"padding": "VALID"}),
        ("MaxPoolV2", "[b,h,w,c]; [4]; ={1,2,1,1}", "[b,(h+1)//2,w,c]", {"padding": "SAME"}),
        ("MaxPoolWithArgmax", "[b,h,w,c]", "[b,h//2,w//2,c]; [b,h//2,w//2,c]", POOL),
        ("_MklNativeMaxPool", "[b,h,w,c]", "[b,h//2,w//2,c]; [...]", POOL),
        ("AvgPoolGrad", "={b,h,w,3}; [...]", "[b,h,w,3]", POOL),
        ("AvgPool3DGrad", "[5]; [b,d,h,w,c]", "[b,?,?,?,c]", POOL_3D),
        ("MaxPoolGrad", "[b,h,w,c]; [...]; [b,h//2,w//2,c]", "[b,h,w,c]", POOL),
        ("MaxPoolGradWithArgmax", "[b,h,w,c]; [...]; [...]", "[b,h,w,c]", POOL),
        ("MaxPoolGradGrad", "[b,h,w,c]; [...]; [b,h,w,c]", "[b,h//2,w//2,c]", POOL),
        ("FractionalMaxPool", "[b,10,36,c]", "[b,6,24,c]; [7]; [25]", RATIO),
        ("FractionalAvgPool", "[b,h,w,c]", "[b,2*h//3,_a,c]; [2*h//3+1]; [_a+1]", RATIO),
        ("FractionalAvgPoolGrad", "={b,h,w,3}; [b,2,2,3]; [3]; [3]", "[b,h,w,3]", {}),
        ("FractionalMaxPoolGrad", "[b,h,w,3]; [...]; [...]; [3]; [3]", "[b,h,w,3]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("MaxPool", "[b,1,w,c]", "the window spans 2 cells", POOL),
        ("MaxPool", "[...]", "must be positive", POOL | {"ksize": [1, 0, 2, 1]}),
        (
            "MaxPool",
            "[...]",
            "fills a whole window",
            POOL | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 2, 0, 0, 0, 0, 0]},
        ),
        ("MaxPoolV2", "[...]; [3]; [4]", "the length of 'ksize'", {"padding": "SAME"}),
        ("MaxPoolWithArgmax", "[...]", "cannot pool across the batch", BATCH),
        ("MaxPoolGrad", "[1,4,4,1]; [1,2,2,1]; [1,2,3,1]", "the shapes of 'grad'", POOL),
        ("AvgPool3DGrad", "={2,4,4,4,1}; [3,4,2,2,1]", "2 against 3", POOL_3D),
        ("FractionalMaxPool", "[b,1,w,c]", "cannot be pooled by the ratio 1.5", RATIO),
        ("FractionalMaxPool", "[...]", "pooling_ratio", {"pooling_ratio": [1, 0.5, 1, 1]}),
        ("FractionalAvgPoolGrad", "[4]; [b,2,2,3]; [2]; [3]", "too few for 2 cells", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_the_gradient_of_pooling_across_the_batch_has_the_inputs_batch():
    graph = Graph()
    images, pooled = graph.placeholder("images", [4, 2, 2, 1]), graph.placeholder("pooled", [3, 1, 1, 1])
    gradient = graph.op("MaxPoolGrad", images, pooled, pooled, **BATCH)
    assert shape(graph.analyze(), gradient) == "[4, 2, 2, 1]"
