import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("ResizeBilinear", "[b,h,w,3]; ={2*h,w//2}", "[b,2*h,w//2,3]", {}),
        ("ResizeNearestNeighbor", "[...]; [?]", "[?,?,?,?]", {}),
        ("ResizeBicubicGrad", "[b,8,8,3]; [?,h,w,?]", "[b,h,w,3]", {}),
        ("ResizeNearestNeighborGrad", "[b,8,8,3]; ={h,w}", "[b,h,w,3]", {}),
        ("ScaleAndTranslate", "[b,h,w,3]; ={4,5}; [2]; [2]", "[b,4,5,3]", {"kernel_type": "Box"}),
        ("ScaleAndTranslateGrad", "[b,4,5,3]; [b,h,w,3]; [2]; [2]", "[b,h,w,3]", {}),
        ("ImageProjectiveTransformV3", "[b,h,w,3]; [1,8]; ={w,h}; []", "[b,w,h,3]", {"interpolation": "NEAREST"}),
        ("CropAndResize", "[b,h,w,c]; [n,4]; [?]; ={7,7}", "[n,7,7,c]", {}),
        ("CropAndResizeGradBoxes", "[n,7,7,c]; [b,h,w,c]; [...]; [...]", "[n,4]", {}),
        ("CropAndResizeGradImage", "[n,7,7,3]; [n,4]; [n]; ={b,h,w,?}", "[b,h,w,3]", {}),
        ("ExtractGlimpseV2", "[?,h,w,3]; ={0,5}; [b,2]", "[b,0,5,3]", {}),
        ("RGBToHSV", "[b,?]", "[b,3]", {}),
        ("AdjustContrastv2", "[h,w,1]; []", "[h,w,1]", {}),
        ("AdjustHue", "[...]; []", "[...]", {}),
        ("DecodeJpeg", "[]", "[_h,_w,3]", {"channels": 3}),
        ("DecodePng", "[]", "[_h,_w,_c]", {}),
        ("DecodeGif", "[]", "[_n,_h,_w,3]", {}),
        ("DecodeImage", "[]", "[...]", {"channels": 3}),
        ("DecodeImage", "[]", "[_h,_w,3]", {"channels": 3, "expand_animations": False}),
        ("DecodeWebP", "[]", "[...]", {}),
        ("DecodeAndCropJpeg", "[]; ={0,0,h,9}", "[h,9,1]", {"channels": 1}),
        ("ExtractJpegShape", "[]", "={_h,_w,_c}", {}),
        ("EncodePng", "[b,h,w,2]", "[b]", {}),
        ("EncodeJpegVariableQuality", "[h,w,3]; =90", "[]", {}),
        ("NonMaxSuppressionV3", "[n,4]; [n]; =10; []; []", "[_k]", {}),
        ("NonMaxSuppressionV2", "[0,4]; [0]; =10; []", "[0]", {}),
        ("NonMaxSuppressionV4", "[n,4]; [n]; =10; []; []", "[10]; =_k", {"pad_to_max_output_size": True}),
        ("NonMaxSuppressionV5", "[n,4]; [n]; []; []; []; []", "[_k]; [_k]; =_k", {}),
        (
            "CombinedNonMaxSuppression",
            "[b,n,1,4]; [b,n,3]; =2; =9; []; []",
            "[b,6,4]; [b,6]; [b,6]; [b]",
            {"pad_per_class": True},
        ),
        ("GenerateBoundingBoxProposals", "[b,h,w,3]; [...]; [b,5]; [...]; []; []; []", "[b,300,4]; [b,300]", {}),
        ("SampleDistortedBoundingBoxV2", "int32[3]; [1,n,4]; []", "={?,?,0}; ={_h,_w,-1}; [1,1,4]", {}),
        ("DrawBoundingBoxesV2", "[?,h,w,3]; [b,n,4]; [2,4]", "[b,h,w,3]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("ResizeBilinear", "[h,w,3]; ={2,2}", "must have rank 4", {}),
        ("ResizeBilinear", "[b,h,w,3]; ={0,2}", "the new height must be at least 1", {}),
        ("ResizeArea", "[b,h,w,3]; [3]", "the length of input 'size' must be 2", {}),
        ("ResizeBicubic", "[...]; [2]", "cannot both be set", {"align_corners": True, "half_pixel_centers": True}),
        ("ScaleAndTranslate", "[...]; [2]; ={1.0,0.0}; [2]", "must be positive", {}),
        (
            "ImageProjectiveTransformV2",
            "[3,h,w,1]; [2,8]; [2]",
            "one for each of 3 images",
            {"interpolation": "NEAREST"},
        ),
        ("CropAndResize", "[2,h,w,3]; [2,4]; ={0,2}; [2]", "holds 2, which is out of range", {}),
        ("CropAndResize", "[...]; [2,5]; [2]; [2]", "coordinates of a box must be 4", {}),
        ("AdjustSaturation", "[h,w,4]; []", "channels must be 3", {}),
        ("DecodeJpeg", "[b]", "must have rank 0", {}),
        ("DecodeJpeg", "[]", "attr 'ratio'", {"ratio": 3}),
        ("DecodePng", "[]", "attr 'channels'", {"channels": 2}),
        ("EncodeJpeg", "[h,w,4]", "must be 1 or 3", {}),
        ("EncodePng", "[0,w,3]", "pixels", {}),
        ("NonMaxSuppressionV3", "[5,4]; [6]; []; []; []", "boxes and of scores differ", {}),
        ("NonMaxSuppressionV2", "[n,4]; [n]; []; =1.5", "from 0 to 1", {}),
        ("NonMaxSuppressionWithOverlaps", "[3,4]; [3]; []; []; []", "rows and columns", {}),
        ("CombinedNonMaxSuppression", "[b,n,2,4]; [b,n,3]; []; []; []; []", "one for each of 3 classes", {}),
        ("SampleDistortedBoundingBox", "[3]; [1,0,4]", "the number of boxes", {}),
        ("DrawBoundingBoxesV2", "[b,h,w,4]; [b,n,4]; [2,3]", "the colors have 3 channels", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_a_resize_needs_pixels():
    assert_requires("ResizeBilinear", "[b,h,8,3]; ={4,w // 2}", "h >= 1; w >= 2")


def test_no_boxes_may_have_any_number_of_coordinates():
    assert_requires("CropAndResize", "[b,8,8,3]; [n,k]; [n]; ={2,2}", "")
