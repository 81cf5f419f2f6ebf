import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("SegmentSum", "[3,c]; ={0,0,4}", "[5,c]", {}),
        ("SegmentMax", "[n,c]; int32[n]", "[_a,c]", {}),
        ("SegmentMean", "[0,c]; int32[0]", "[0,c]", {}),
        ("UnsortedSegmentSum", "[a,b,c]; int32[a,b]; =k", "[k,c]", {}),
        ("UnsortedSegmentSum", "[2,c]; ={-1,0}; =1", "[1,c]", {}),
        ("SparseSegmentSum", "[n,c]; int32[2]; ={0,2}", "[3,c]", {}),
        ("SparseSegmentMeanWithNumSegments", "[n,c]; int32[m]; int32[m]; =k", "[k,c]", {}),
        ("SparseSegmentSumGrad", "[k,c]; int32[m]; int32[m]; =n", "[n,c]", {}),
        ("SparseSegmentMeanGrad", "[3,c]; ={1}; ={3}; int32[]", "[_a,c]", {}),
        ("SparseSegmentSumGradV2", "[k,c]; int32[m]; int32[m]; =n", "[_a,c]; [_a]", {}),
        ("SparseSegmentSumGradV2", "[1,c]; ={3,1,3}; int32[3]; =5", "[2,c]; [2]", {}),
        ("Bincount", "int32[n]; =k; [0]", "[k]", {}),
        ("DenseBincount", "int32[b,n]; =k; [b,n]", "[b,k]", {}),
        ("SparseBincount", "[n,2]; int32[n]; ={b,9}; =k; [0]", "[b,k]", {}),
        ("RaggedBincount", "[b+1]; int32[n]; =k; [0]", "[b,k]", {}),
        ("HistogramFixedWidth", "[n]; [2]; =k", "[k]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("SegmentSum", "[3,2]; int32[4]", "rows and of segment ids", {}),
        ("SegmentSum", "[1]; ={-2}", "must not be negative", {}),
        ("UnsortedSegmentSum", "[3,2]; int32[2]; =4", "leading sizes", {}),
        ("UnsortedSegmentJoin", "[2]; ={0,4}; =4", "out of range", {}),
        ("SparseSegmentSum", "[3,2]; int32[2]; int32[3]", "indices and segment ids", {}),
        ("Bincount", "int32[3]; =-1; [0]", "at least 0", {}),
        ("DenseBincount", "int32[3]; =2; [2]", "must be empty or match", {}),
        ("RaggedBincount", "={0,2}; int32[3]; =2; [0]", "last split", {}),
        ("HistogramFixedWidth", "[n]; ={1.0,1.0}; =4", "must be increasing", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(("ids", "message"), [([1, 0, 1], "must be sorted"), ([-1, 0, 1], "out of range")])
def test_ids_that_only_the_cpu_refuses(ids, message):
    g = Graph()
    g.op("SegmentSum", g.placeholder("x", [3]), g.const(ids))
    report = g.analyze()
    assert not report.ok
    assert g.analyze(device="GPU").ok
    assert [message in diagnostic.message for diagnostic in report.diagnostics] == [True]
