import itertools

import pytest

from shapelint.testing import assert_fails, assert_infers, assert_requires
from tests.graphs import Graph


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("StridedSlice", "={b,h,3}; ={0}; ={1}; ={1}", "=b", {"shrink_axis_mask": 1}),
        ("StridedSlice", "={b,h,3}; ={0}; ={0}; ={-1}", "={3,h,b}", {"begin_mask": 1, "end_mask": 1}),
        (
            "StridedSlice",
            "[2,2]={a,b,c,d}; ={0,-1}; ={0,0}; ={1,1}",
            "={b,d}",
            {"ellipsis_mask": 1, "shrink_axis_mask": 2},
        ),
        ("StridedSlice", "[n,4]; ={1}; ={0}; ={1}", "[max(n-1,0),4]", {"end_mask": 1}),
        ("StridedSlice", "[n+1]; ={0}; ={-1}; ={1}", "[n]", {}),
        ("StridedSlice", "[n]; ={0}; ={k}; ={1}", "[min(n,k)]", {}),
        ("StridedSlice", "[n]; ={0}; ={0}; ={2}", "[(n+1)//2]", {"end_mask": 1}),
        ("StridedSlice", "[h-2]; ={0}; ={h-2}; ={1}", "[h-2]", {}),
        ("StridedSlice", "[n]; ={0}; ={n-1}; ={1}", "[max(n-1,0)]", {}),
        ("StridedSlice", "[b,n]; ={0,0}; ={0,0}; ={1,1}", "[b,n,1]", {"ellipsis_mask": 1, "new_axis_mask": 2}),
        ("StridedSlice", "[b,n]; int32[1]; int32[1]; int32[1]", "[n]", {"shrink_axis_mask": 1}),
        ("StridedSliceGrad", "={b,4}; ={0}; ={1}; ={1}; [4]", "[b,4]", {"shrink_axis_mask": 1}),
        ("TensorStridedSliceUpdate", "[3,n]; ={0}; ={2}; ={1}; [1,1,n]", "[3,n]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("StridedSlice", "[3]; ={3}; ={4}; ={1}", "index 3 is out of range", {"shrink_axis_mask": 1}),
        ("StridedSlice", "[3]; ={0}; ={1}; ={0}", "stride for axis 0 is 0", {}),
        ("StridedSlice", "[3]; ={0,0}; ={1,1}; ={1,1}", "indexes 2 axes", {}),
        ("StridedSlice", "[3]; ={0,0}; ={1}; ={1}", "lengths", {}),
        ("StridedSlice", "[3]; ={0,0}; ={1,1}; ={1,1}", "more than one entry", {"ellipsis_mask": 3}),
        ("StridedSliceGrad", "={4}; ={0}; ={2}; ={1}; [3]", "slice and of its gradient", {}),
        ("TensorStridedSliceUpdate", "[4]; ={0}; ={2}; ={1}; [3]", "cannot assign", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_an_index_requires_its_axis_to_be_long_enough():
    assert_requires("StridedSlice", "[n]; ={-3}; ={0}; ={1}", "n >= 3", shrink_axis_mask=1)


@pytest.mark.parametrize("stride", [-2, -1, 1, 3])
def test_slices_as_python_does(stride):
    elements = [10, 11, 12, 13]
    for begin, end in itertools.product([None, -6, -4, -1, 0, 2, 4, 6], repeat=2):
        taken = elements[begin:end:stride]
        inputs = f"={{10,11,12,13}}; ={{{begin or 0}}}; ={{{end or 0}}}; ={{{stride}}}"
        masks = {"begin_mask": int(begin is None), "end_mask": int(end is None)}
        assert_infers("StridedSlice", inputs, f"={{{str(taken)[1:-1]}}}" if taken else "[0]", **masks)


@pytest.mark.parametrize(("mask", "take"), [("end_mask", lambda x, i: x[i:]), ("begin_mask", lambda x, i: x[:i])])
def test_a_bound_of_either_sign_gives_a_formula(mask, take):
    g = Graph()
    bound = g.op("Sub", g.op("Shape", g.placeholder("k", [None])), g.const([3]))
    sliced = g.op("StridedSlice", g.placeholder("x", [None]), bound, bound, g.const([1]), **{mask: 1})
    formula = g.analyze()[sliced.name].shape
    for size, k in itertools.product(range(6), range(9)):
        assert formula.substitute({"x_0": size, "k_0": k}) == (len(take(range(size), k - 3)),)
