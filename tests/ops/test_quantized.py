import pytest

from shapelint.testing import assert_fails, assert_infers

QINT8 = {"T": "qint8"}
PACKED = {"min_range": 0, "max_range": 1, "mode": "MIN_COMBINED"}
WINDOW = {"strides": [1, 1, 1, 1], "padding": "VALID"}
LIMITS = {"quantization_min_val": -128, "quantization_max_val": 127}
HYBRID = {"Trhs": "qint8", "rhs_quantization_min_val": -128, "rhs_quantization_max_val": 127}
DOT = {
    "Tin": "qint8",
    **{f"{side}_{name}": limit for side in ("lhs", "rhs", "output") for name, limit in LIMITS.items()},
}
CONVOLUTION = HYBRID | {"padding": "VALID"}
# Batch, rows, columns and features for the input and the output; rows, columns, inputs and outputs for the kernel.
CHANNELS_LAST = {"dimension_numbers": bytes.fromhex("1003 1a020102 2002 2803 32020001 4003 4a020102").decode()}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("QuantizeV2", "[b,n]; []; []", "[b,n]; []; []", QINT8),
        ("QuantizeV2", "[b,?]; [4]; [?]", "[b,4]; [4]; [4]", QINT8 | {"axis": 1}),
        ("Dequantize", "[b,n]; []; []", "[b,n]", {}),
        ("XlaDequantize", "[a,b,n]", "[4*n,b,a]", PACKED | {"transpose_output": True}),
        ("QuantizeAndDequantizeV4Grad", "[b,?]; [?,n]; [n]; [n]", "[b,n]; [n]; [n]", {"axis": 1}),
        ("Requantize", "[b]; []; []; []; []", "[b]; []; []", {}),
        ("RequantizationRangePerChannel", "[b,h,w,4]; [4]; [4]", "[]; []", {"clip_value_max": 6}),
        ("FakeQuantWithMinMaxArgs", "[b,n]", "[b,n]", {}),
        ("FakeQuantWithMinMaxVarsGradient", "[b,?]; [?,n]; []; []", "[b,n]; []; []", {}),
        ("FakeQuantWithMinMaxVarsPerChannel", "[b,?]; [4]; [4]", "[b,4]", {}),
        ("QuantizedAdd", "[b,1]; [n]; []; []; []; []", "[b,n]; []; []", {}),
        ("QuantizedMatMul", "[m,k]; [k,n]; []; []; []; []", "[m,n]; []; []", {}),
        ("QuantizedMaxPool", "[b,h,w,c]; []; []", "[b,h-1,w,c]; []; []", WINDOW | {"ksize": [1, 2, 1, 1]}),
        ("QuantizedConv2DPerChannel", "[b,h,w,3]; [3,3,3,8]; []; []; [8]; [8]", "[b,h-2,w-2,8]; [8]; [8]", WINDOW),
        (
            "QuantizedConv2DAndRelu",
            "[b,h,w,3]; [3,3,3,8]; []; []; []; []",
            "[b,h,w-2,8]; []; []",
            WINDOW | {"padding_list": [0, 0, 1, 1, 0, 0, 0, 0]},
        ),
        ("QuantizedDepthwiseConv2D", "[b,h,w,3]; [1,1,3,2]; []; []; []; []", "[b,h,w,6]; []; []", WINDOW),
        ("QuantizedConcat", "=0; [a,2]; [b,2]; []; []; []; []", "[a+b,2]; []; []", {"N": 2}),
        ("QuantizedReshape", "[b,6]; ={b,2,3}; []; []", "[b,2,3]; []; []", {}),
        ("QuantizedResizeBilinear", "[b,h,w,3]; ={2*h,8}; []; []", "[b,2*h,8,3]; []; []", {}),
        ("UniformQuantize", "[b,?]; [4]; [4]", "[b,4]", LIMITS | {"quantization_axis": 1}),
        ("UniformQuantizedDotHybrid", "[m,k]; [k,n]; []; []", "[m,n]", HYBRID),
        (
            "UniformQuantizedConvolutionHybrid",
            "[b,3,9]; [8,3,3]; []; []",
            "[b,8,15]",
            CONVOLUTION | {"lhs_dilation": [2]},
        ),
        (
            "UniformQuantizedConvolutionHybrid",
            "[b,h,w,3]; [3,1,3,8]; []; []",
            "[b,h-2,w,8]",
            CONVOLUTION | CHANNELS_LAST,
        ),
        ("UniformQuantizedDot", "[m,k]; [k,?]; []; []; [4]; [4]; []; []", "[m,4]", DOT),
        ("UniformQuantizedDot", "[m,k]; [k,n]; []; []; []; []; [4]; [4]", "[m,4]", DOT),
        ("UniformQuantizedDot", "[m,k]; [k,n]; []; []; []; []; []; []", "[m,n]", DOT | {"rhs_quantization_axis": 1}),
        ("UniformQuantizedDotHybrid", "[m,k]; [k,n]; [4]; [4]", "[m,4]", HYBRID),
        ("RequantizePerChannel", "[b,h,w,4]; [3]; [3]; []; []", "[b,h,w,4]; []; []", {}),
        (
            "QuantizedDepthwiseConv2DWithBias",
            "[b,3,3,2]; [2,2,2,1]; [1,2]; [1]; [1]; []; []",
            "[b,2,2,2]; []; []",
            WINDOW,
        ),
        (
            "QuantizedResizeBilinear",
            "[b,3,3,2]; ={4,2}; []; []",
            "[b,4,2,2]; []; []",
            {"align_corners": True, "half_pixel_centers": True},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("QuantizeV2", "[b,3]; [4]; [4]", "4 against 3", QINT8 | {"axis": 1}),
        ("Dequantize", "[b,3]; [3]; [3]", "out of range", {"axis": 2}),
        ("QuantizeAndDequantizeV2", "[b]; =2.0; =1.0", "is empty", {"range_given": True}),
        ("FakeQuantWithMinMaxArgs", "[b]", "from 2 to 16", {"num_bits": 17}),
        ("FakeQuantWithMinMaxVarsPerChannel", "[2]; [1]; [2]", "2 against 1", {}),
        ("FakeQuantWithMinMaxArgs", "[b]", "is empty", {"min": 1, "max": 1}),
        ("QuantizedRelu", "[b]; [1]; []", "input 'min_features' must have rank 0", {}),
        ("UniformQuantize", "[b,4]; [4]; [4]", "input 'scales' must have rank 0", LIMITS),
        ("UniformQuantizedConvolutionHybrid", "[b,4,9]; [8,3,3]; []; []", "4 against 3", CONVOLUTION),
        ("UniformQuantizedConvolutionHybrid", "[b,9,3]; [3,3,8]; []; []", "3 axes once", CONVOLUTION | CHANNELS_LAST),
        (
            "UniformQuantizedConvolutionHybrid",
            "[b,3,9]; [8,3,3]; []; []",
            "cannot be decoded",
            CONVOLUTION | {"dimension_numbers": "z"},
        ),
        ("UniformQuantizedDot", "[m,k]; [k,5]; []; []; [4]; [4]; []; []", "4 against 5", DOT),
        ("UniformQuantizedDot", "[m,k]; [k,4]; []; []; [4]; []; []; []", "differ in rank", DOT),
        (
            "UniformQuantizedDotHybrid",
            "[m,4]; [4,4]; [4]; [4]",
            "must be one of -1, 1",
            HYBRID | {"rhs_quantization_axis": 0},
        ),
        ("QuantizedDepthwiseConv2D", "[b,3,3,2]; [2,2,2,1]; [2]; []; []; []", "'min_input' must be 1", WINDOW),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
