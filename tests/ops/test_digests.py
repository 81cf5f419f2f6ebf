import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("CheckNumerics", "[b,3]", "[b,3]", {"message": ""}),
        ("Fingerprint", "[b,3]; string[]", "[b,8]", {}),
        ("EditDistance", "[m,2]; [m]; ={a,7}; [n,2]; [n]; ={b,9}", "[max(a,b)]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Fingerprint", "[b]; ='md5'", "the only method", {}),
        ("EditDistance", "[2,2]; [3]; [2]; [n,2]; [n]; [2]", "numbers of indices and of values", {}),
        ("EditDistance", "[m,2]; [m]; [2]; [n,3]; [n]; [3]", "must have rank 2", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
