import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("SpaceToBatchND", "[b,h,3]; ={2}; [1,2]={1,1}", "[2*b,h//2+1,3]", {}),
        ("SpaceToBatch", "[b,4,6,3]; [2,2]={0,0,0,0}", "[4*b,2,3,3]", {"block_size": 2}),
        ("BatchToSpaceND", "[2*b,h,3]; ={2}; [1,2]={0,1}", "[b,2*h-1,3]", {}),
        ("SpaceToDepth", "[b,2*h,4,3]", "[b,h,2,12]", {"block_size": 2}),
        ("DepthToSpace", "[b,8,h,w]", "[b,2,2*h,2*w]", {"block_size": 2, "data_format": "NCHW"}),
        ("SpaceToDepth", "qint8[b,1,2,2,?]", "[b,4,1,1,4]", {"block_size": 2, "data_format": "NCHW_VECT_C"}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("SpaceToBatchND", "[b,5]; ={2}; [1,2]={0,0}", "not a multiple of 2", {}),
        ("SpaceToBatchND", "[b,4]; ={0}; [1,2]={0,0}", "not positive", {}),
        ("BatchToSpaceND", "[3,4]; ={2}; [1,2]={0,0}", "the batch size is 3", {}),
        ("BatchToSpaceND", "[2,1]; ={2}; [1,2]={2,1}", "cannot crop 3", {}),
        ("DepthToSpace", "[b,h,w,6]", "the depth is 6", {"block_size": 2}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_space_must_divide_into_blocks():
    assert_requires("SpaceToDepth", "[b,h,4,3]", "h % 2 == 0", block_size=2)
