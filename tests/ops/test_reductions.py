import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Sum", "[b,h,3]; ={1,-1}", "[b]", {}),
        ("Mean", "[b,h,3]; =1", "[b,1,3]", {"keep_dims": True}),
        ("Sum", "[b,3]; int32[0]", "[b,3]", {}),
        ("Max", "[b,h]; int32[2]", "[]", {}),
        ("Max", "[b,b,3]; int32[]", "[b,?]", {}),
        ("Max", "[b,1,3]; int32[n]", "[?,1,?]", {"keep_dims": True}),
        ("Min", "[b,h,3]; ={0,?}", "[?]", {}),
        ("Sum", "[...]; =0", "[...]", {}),
        ("Prod", "={b,h,3}; =0", "=3*b*h", {}),
        ("Prod", "int32[0]; =0", "=1", {}),
        ("Sum", "[2,2]={1,2,n,4}; =0", "={n+1,6}", {}),
        ("Max", "={n,3}; =0", "=max(n,3)", {}),
        ("All", "={?,False}; =0", "=False", {}),
        ("ArgMax", "[b,h,3]; =-1", "[b,h]", {}),
        ("ArgMin", "[3]; int32[]", "[]", {}),
        ("Cumsum", "={a,2,b}; =0", "={a,a+2,a+b+2}", {}),
        ("Cumprod", "={a,2,b}; =0", "={2*b,b,1}", {"exclusive": True, "reverse": True}),
        ("Range", "=0; =n; =2", "[(n+1)//2]", {}),
        ("Range", "=n+2; =n; =-1", "={n+2,n+1}", {}),
        ("Range", "=0; int32[]; =1", "[_a]", {}),
        ("Range", "=0.0; =1.0; =0.25", "[4]", {}),
        ("Range", "=0.0; =n; =0.5", "[2*n]", {}),
        ("Range", "=0; =2000000000; =1", "[2000000000]", {}),
        ("LinSpace", "[]; []; =n", "[n]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("Sum", "[2,3]; =2", "out of range", {}),
        ("Sum", "[2,3]; ={1,-1}", "one axis twice", {}),
        ("Sum", "[2]; int32[2]", "2 axes to reduce", {}),
        ("Sum", "[2,3]; int32[1,1]", "must have rank 1 or less", {}),
        ("ArgMax", "[2,0]; =1", "is empty", {}),
        ("Cumsum", "[2]; =1", "out of range", {}),
        ("Range", "=0; =5; =0", "must not be 0", {}),
        ("Range", "=5; =0; =1", "runs against its step", {}),
        ("LinSpace", "[]; []; =0", "at least 1", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "conditions", "attrs"),
    [
        ("Range", "=3; =n; =1", "n >= 3", {}),
    ],
)
def test_requires(op, inputs, conditions, attrs):
    assert_requires(op, inputs, conditions, **attrs)
