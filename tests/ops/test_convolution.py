import pytest

import shapelint
from shapelint.testing import assert_fails, assert_infers, assert_requires

SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}
VALID = SAME | {"padding": "VALID"}
HALVE = {"strides": [1, 2, 2, 1]}
VALID_3D = VALID | {"strides": [1, 1, 1, 1, 1]}
NCHW = {"data_format": "NCHW"}
PADDED = SAME | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 3, 3, 0, 0]}
PACKED = {"data_format": "NCHW_VECT_C", "filter_format": "OIHW_VECT_I"}
BIAS = {"num_args": 1, "fused_ops": ["BiasAdd"]}
TYPED_BIAS = BIAS | {"TArgs": ["float32"]}
MIRROR = VALID | {"mode": "REFLECT"}
RATES = {"rates": [1, 2, 1, 1]}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Conv2D", "[b,h,w,3]; [3,3,3,8]", "[b,(h+1)//2,(w+1)//2,8]", SAME | HALVE),
        ("Conv2D", "[b,h,w,3]; [3,5,3,8]", "[b,h-2,w-4,8]", VALID),
        ("Conv2D", "[b,h,w,3]; [2,3,3,8]", "[b,h//2,max((w-1)//2,0),8]", VALID | HALVE),
        ("Conv2D", "[b,max(h-5,0),max(w-5,0),3]; [3,1,3,8]", "[b,h-7,max(w-5,0),8]", VALID),
        ("Conv2D", "[b,max(h-2,0),9,3]; [3,3,3,8]", "[b,max((h-3)//2,0),4,8]", VALID | HALVE),
        ("Conv2D", "[b,3,h,w]; [3,3,3,8]", "[b,8,h-4,w-2]", VALID | NCHW | {"dilations": [1, 1, 2, 1]}),
        ("Conv2D", "[b,h,w,3]; [3,7,3,8]", "[b,h+1,w,8]", PADDED),
        ("Conv2D", "[b,h,w,6]; [1,1,3,8]", "[b,h,w,8]", SAME),
        ("Conv2D", "[...]; [...]", "[?,?,?,?]", VALID),
        ("Conv3D", "[b,d,h,w,2]; [1,2,3,2,4]", "[b,d,h-1,w-2,4]", VALID_3D),
        ("Conv", "[a,b,h,w,6]; [3,3,3,8]", "[a,b,h-2,w-2,8]", VALID | {"batch_dims": 2, "groups": 2}),
        ("DepthwiseConv2dNative", "[b,h,w,3]; [3,3,?,2]", "[b,h,w,6]", SAME),
        ("Conv2DBackpropInput", "={b,2*h,2*w,3}; [3,3,3,8]; [b,h,w,8]", "[b,2*h,2*w,3]", SAME | HALVE),
        ("Conv2DBackpropInput", "={7,7}; [3,3,2,8]; [b,5,5,8]", "[b,7,7,2]", VALID),
        ("Conv2DBackpropInput", "={-1,7,7,2}; [3,3,2,8]; [b,5,5,8]", "[b,7,7,2]", VALID),
        ("Conv2DBackpropInput", "={1,2,2,2}; [3,3,2,8]; [1,0,0,8]", "[1,2,2,2]", VALID),
        ("Conv2DBackpropFilter", "[b,h,w,3]; ={3,3,3,?}; [b,h,w,8]", "[3,3,3,8]", SAME),
        ("Conv3DBackpropFilter", "[b,4,4,4,2]; [3,3,3,2,5]; [...]", "[3,3,3,2,5]", VALID_3D),
        ("DepthwiseConv2dNativeBackpropInput", "[4]; [3,3,2,4]; [b,h,w,8]", "[b,?,?,2]", SAME),
        ("DepthwiseConv2dNativeBackpropFilter", "[b,h,w,2]; [4]; [b,h,w,8]", "[?,?,2,4]", SAME),
        ("_FusedConv2D", "[b,h,w,3]; [3,3,3,8]; [8]", "[b,h,w,8]", SAME | TYPED_BIAS),
        ("_FusedConv2D", "[b,2,h,w,4]; [12,2,3,3,4]; [12]", "[b,3,h,w,4]", SAME | TYPED_BIAS | PACKED),
        ("_FusedMatMul", "[m,k]; [k,8]; [8]", "[m,8]", BIAS),
        ("_MklConv2D", "[b,h,w,3]; [3,3,3,8]; [8]; [8]", "[b,h,w,8]; [...]; [...]; [...]", SAME),
        ("_MklNativeConv2DBackpropFilterWithBias", "[b,h,w,3]; ={1,1,3,8}; [...]", "[1,1,3,8]; [8]", SAME),
        ("_MklNativePadWithConv2D", "[b,h,w,3]; [3,3,3,8]; [4,2]={0,0,1,1,2,2,0,0}", "[b,h,w+2,8]", VALID),
        ("FusedResizeAndPadConv2D", "[b,h,w,3]; ={8,9}; [4,2]={0,0,1,1,0,0,0,0}; [3,3,3,4]", "[b,8,7,4]", MIRROR),
        ("ExtractImagePatches", "[b,h,w,c]", "[b,h-4,w-1,6*c]", VALID | RATES | {"ksizes": [1, 3, 2, 1]}),
        ("ExtractVolumePatches", "[b,d,h,w,3]", "[b,d-1,h-1,w,12]", VALID_3D | {"ksizes": [1, 2, 2, 1, 1]}),
        ("Dilation2D", "[b,h,2,?]; [3,3,5]", "[b,h-4,0,5]", VALID | RATES),
        ("Dilation2DBackpropInput", "[?,h,w,?]; [3,3,5]; [b,h,w,5]", "[b,h,w,5]", SAME | RATES),
        ("Dilation2DBackpropFilter", "[b,h,w,5]; [3,3,?]; [...]", "[3,3,5]", SAME | RATES),
        (
            "FusedPadConv2D",
            "[b,4,4,2]; [4,2]={0,0,1,1,1,1,0,0}; [0,2,2,3]",
            "[b,7,5,3]",
            {"mode": "REFLECT", "strides": [1, 1, 1, 1], "padding": "VALID"},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Conv2D", "[b,h,w,4]; [3,3,3,8]", "channels of the input and of the filter differ: 4 against 3", SAME),
        ("Conv2D", "[b,h,w,9]; [3,3,3,8]", "cannot form 3 groups", SAME),
        ("Conv2D", "[b,h,w,3]; [3,3,0,8]", "no input channels", SAME),
        ("Conv2D", "[1,5,5,3]; [0,3,3,8]", "is empty", SAME),
        ("Conv2D", "[b,2,w,3]; [3,3,3,8]", "the window spans 3 cells, but the input has only 2", VALID),
        ("Conv2D", "[...]; [...]", "must be positive", SAME | {"strides": [1, 0, 1, 1]}),
        ("Conv2D", "[...]; [...]", "must have 4 elements", SAME | {"strides": [1, 1]}),
        ("Conv2D", "[...]; [...]", "must be 1 on the batch and channel axes of NCHW", SAME | HALVE | NCHW),
        ("Conv2D", "[...]; [...]", "must not pad the batch or the channels", PADDED | NCHW),
        ("Conv2D", "[...]; [...]", "must be empty when the padding is SAME", PADDED | SAME),
        ("Conv", "[b,h,w,6]; [3,3,3,8]", "6 against 3", SAME),
        ("DepthwiseConv2dNative", "[b,h,w,6]; [3,3,3,1]", "6 against 3", SAME),
        ("Conv2DBackpropInput", "={1,9,9,3}; [3,3,3,8]; [1,4,4,8]", "of the forward result differ", SAME | HALVE),
        ("Conv2DBackpropInput", "={1,-1,8,3}; [3,3,3,8]; [1,4,4,8]", "negative size", SAME | HALVE),
        ("_FusedConv2D", "[b,h,w,3]; [3,3,3,8]; [7]", "8 against 7", SAME | TYPED_BIAS),
        ("_FusedMatMul", "[m,k]; [k,8]; [7]", "8 against 7", BIAS),
        ("FusedPadConv2D", "[1,2,9,3]; [4,2]={0,0,2,0,0,0,0,0}; [1,1,3,4]", "too small", MIRROR),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(
    ("inputs", "conditions", "attrs"),
    [
        ("[b,h,w,3]; [3,3,3,8]", "", SAME | HALVE),
        ("[b,h,w,3]; [3,5,3,8]", "h >= 2; w >= 4", VALID),
        ("[b,h,w,3]; [3,7,3,8]", "w >= 4", VALID | HALVE),
        ("[b,max(h-5,0),9,3]; [3,3,3,8]", "h >= 7", VALID),
        ("[b,h,w,c]; [1,1,3,8]", "c % 3 == 0", SAME),
    ],
)
def test_requires_no_more_than_the_kernel(inputs, conditions, attrs):
    assert_requires("Conv2D", inputs, conditions, **attrs)


@pytest.mark.parametrize(("shape", "hinted"), [([1, 3, 8, 8], True), ([1, 8, 8, 8], False)])
def test_suggests_the_other_data_format(shape, hinted):
    graph = b"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "bias" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "BiasAdd" input: "x" input: "bias" attr { key: "T" value { type: DT_FLOAT } } }
    """
    (error,) = shapelint.analyze(graph, inputs={"x": shape, "bias": [3]}).diagnostics
    assert ("channels first" in "".join(error.hints)) is hinted
