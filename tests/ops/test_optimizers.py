import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires
from tests.graphs import Graph, findings


@pytest.mark.parametrize(
    ("op", "inputs", "outputs"),
    [
        ("ApplyGradientDescent", "[?,3]; []; [n,?]", "[n,3]"),
        ("ApplyAdam", "[...]; [4,?]; [?,3]; []; []; []; []; []; []; [...]", "[4,3]"),
        ("ApplyFtrl", "[2]; [2]; [2]; [2]; =0.0; []; []; []", "[2]"),
        ("SparseApplyAdagrad", "[9,?]; [...]; []; [k,3]; [k]", "[9,3]"),
        ("SparseApplyMomentum", "[9,0]; [9,0]; []; [1,0]; ={8}; []", "[9,0]"),
        ("ResourceApplyKerasMomentum", "[]; []; []; [2]; []", ""),
    ],
)
def test_infers(op, inputs, outputs):
    assert_infers(op, inputs, outputs)


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        ("ApplyMomentum", "[2]; [3]; []; [2]; []", "its slot 'accum' differ"),
        ("ApplyGradientDescent", "[2]; []; [3]", "its gradient differ"),
        ("ResourceApplyGradientDescent", "[]; [1]; [3]", "input 'alpha' must have rank 0"),
        ("ApplyProximalAdagrad", "[2]; [2]; =0.0; []; []; [2]", "input 'lr' must be positive"),
        ("SparseApplyFtrl", "[2]; [2]; [2]; [1]; [1]; []; []; []; =0.5", "input 'lr_power' must be 0 or less"),
        ("SparseApplyAdagrad", "[9,3]; [9,3]; []; [2,3]; [4]", "gradient rows and of indices differ"),
        ("SparseApplyAdagrad", "[9,3]; [9,3]; []; [2,4]; [2]", "rows of the variable and of its gradient differ"),
        ("SparseApplyAdagrad", "[9,3]; [9,3]; []; [2,3]; ={0,9}", "index 9 is beyond"),
        ("SparseApplyAdagrad", "[9,0]; [9,0]; []; [2,0]; [2]", "which is empty"),
    ],
)
def test_fails(op, inputs, message):
    assert_fails(op, inputs, message)


def test_a_gradient_of_open_size_is_a_requirement():
    assert_requires("ApplyGradientDescent", "[6]; []; [2*n]", "n == 3")


@pytest.mark.parametrize(
    ("dtype", "slot", "codes"),
    [("float32", [2], []), ("float32", [3], ["shape-mismatch"]), ("float64", [2], ["handle-mismatch"])],
)
def test_a_resource_slot_must_be_like_its_variable(dtype, slot, codes):
    g = Graph()
    variables = g.op("VarHandleOp", dtype="float32", shape=[2]), g.op("VarHandleOp", dtype=dtype, shape=slot)
    g.op("ResourceApplyAdagrad", *variables, g.const(0.1), g.placeholder("gradient"), name="step")
    assert findings(g.analyze()) == [("error", code, "step") for code in codes]


def test_the_slot_that_amsgrad_does_not_check_is_a_warning():
    g = Graph()
    variables = [g.op("VarHandleOp", dtype="float32", shape=[size]) for size in (3, 3, 3, 5)]
    g.op("ResourceApplyAdamWithAmsgrad", *variables, *[g.const(0.1)] * 6, g.placeholder("gradient"), name="step")
    assert findings(g.analyze()) == [("warning", "shape-mismatch", "step")]
