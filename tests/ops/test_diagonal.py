import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("Diag", "[m,n]", "[m,n,m,n]", {}),
        ("DiagPart", "[?,n,3,?]", "[3,n]", {}),
        ("MatrixDiag", "[b,n]", "[b,n,n]", {}),
        ("MatrixDiagPart", "[b,m,n]", "[b,min(m,n)]", {}),
        ("MatrixDiagPartV3", "[b,3,4]; ={-1,2}; []", "[b,4,3]", {}),
        ("MatrixDiagPartV3", "[b,3,4]; int32[]; []", "[b,?]", {}),
        ("MatrixDiagV3", "[b,n]; =1; =-1; =-1; []", "[b,n+1,n+1]", {}),
        ("MatrixDiagV3", "[2,3]; ={0,1}; =5; =-1; []", "[5,3]", {}),
        ("MatrixDiagV3", "[3]; =0; int32[]; =-1; []", "[?,?]", {}),
        ("MatrixSetDiagV3", "[?,3,3]; [b,2]; =1", "[b,3,3]", {}),
        ("MatrixBandPart", "[b,n,n]; =-1; =0", "[b,n,n]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("DiagPart", "[2,2,2]", "even rank", {}),
        ("MatrixDiagPartV3", "[3,3]; =3; []", "no diagonal 3", {}),
        ("MatrixDiagPartV3", "[3,3]; ={1,0}; []", "above the highest", {}),
        ("MatrixDiagV3", "[3]; =0; =2; =3; []", "need 3 rows", {}),
        ("MatrixDiagV3", "[3]; =0; =4; =4; []", "too few", {}),
        ("MatrixSetDiag", "[3,4]; [4]", "4 against 3", {}),
        ("MatrixBandPart", "[3,3]; =4; =0", "too many", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)
