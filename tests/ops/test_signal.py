import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("FFT2D", "[b,h,w]", "[b,h,w]", {}),
        ("RFFT", "[b,n]; ={512}", "[b,257]", {}),
        ("RFFT", "[b,n+1]; ={n+1}", "[b,(n+1)//2+1]", {}),
        ("RFFT2D", "[b,h,w]; int32[?]", "[b,?,?]", {}),
        ("IRFFT2D", "[b,8,5]; ={8,8}", "[b,8,8]", {}),
        ("RFFTND", "[b,8,8]; ={8,8}; ={-2,-1}", "[b,8,5]", {}),
        ("DecodeWav", "[]", "[_a,2]; []", {"desired_channels": 2}),
        ("AudioSpectrogram", "[n,c]", "[c,max((n-400)//160+1,0),257]", {"window_size": 400, "stride": 160}),
        ("Mfcc", "[c,t,257]; []", "[c,t,13]", {}),
        ("AudioMicrofrontend", "[16000]", "[98,96]", {"left_context": 2}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("FFT3D", "[2,3]", "rank 3 or more", {}),
        ("RFFT", "[4]; ={8}", "needs 8 elements", {}),
        ("IRFFT", "[4]; ={8}", "needs 5 elements", {}),
        ("RFFT2D", "[4,4]; ={4}", "numbers of lengths", {}),
        ("EncodeWav", "[4,0]; []", "at least one channel", {}),
        ("AudioSpectrogram", "[n,1]", "'stride' must be at least 1", {"window_size": 4, "stride": 0}),
        ("Mfcc", "[1,2,9]; []", "'filterbank_channel_count'", {"dct_coefficient_count": 50}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
