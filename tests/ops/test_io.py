import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("MatchingFiles", "[n]", "[_a]", {}),
        ("RestoreV2", "[]; [2]; ={'10 4 0,5:-', ''}", "[5,4]; [...]", {"dtypes": ["float32", "int32"]}),
        ("RestoreV2", "[]; [n]; [n]", "[...]", {"dtypes": ["float32"]}),
        ("RestoreSlice", "[]; []; ='7 2,3'", "[3]", {}),
        ("GenerateVocabRemapping", "[]; []", "[5]; []", {"new_vocab_offset": 0, "num_new_vocab": 5}),
        ("LoadAndRemapMatrix", "[]; []; [3]; [0]; [n]", "[3,2]", {"num_rows": 3, "num_cols": 2}),
        ("ScalarSummary", "[n]; [n]", "[]", {}),
        ("ImageSummary", "[]; [b,h,w,3]", "[]", {}),
        ("AudioSummaryV2", "[]; [b,t]; =8000.0", "[]", {}),
        ("HistogramSummary", "[]; [b,t]", "[]", {}),
        ("Print", "={n,2}; [3]", "={n,2}", {}),
        ("DebugNanCount", "[n,2]", "[1]", {}),
        ("DebugNumericSummary", "[n,2]", "[16]", {}),
        ("DebugNumericSummaryV2", "[n,2]", "[11]", {"tensor_debug_mode": 4}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("ReadFile", "[2]", "must have rank 0", {}),
        ("RestoreV2", "[]; [2]; [2]", "must be 1, but is 2", {"dtypes": ["float32"]}),
        ("RestoreV2", "[]; [1]; ={'10 8,5'}", "out of range on axis 0", {"dtypes": ["float32"]}),
        ("RestoreV2", "[]; [1]; ={'10 4 0,5'}", "slices 1 axes of a shape that has 2", {"dtypes": ["float32"]}),
        ("RestoreV2", "[]; [1]; ={'ten -'}", "is not a shape followed by a slice", {"dtypes": ["float32"]}),
        ("SaveV2", "[]; [1]; ={'10 4 0,5:-'}; [6,4]", "and of its slice differ", {}),
        ("LoadAndRemapMatrix", "[]; []; [3]; [1]; [n]", "must be empty or have 2", {"num_rows": 3, "num_cols": 2}),
        ("ScalarSummary", "[]; [3]", "the tags and of the values differ", {}),
        ("ImageSummary", "[]; [b,h,w,2]", "1, 3 or 4 channels", {}),
        ("AudioSummaryV2", "[]; [b,t]; =0.0", "must be positive", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


def test_a_scalar_summary_of_a_vector_runs_but_loses_elements():
    g = Graph()
    g.op(
        "WriteScalarSummary",
        g.op("SummaryWriter"),
        g.const(1, "int64"),
        g.const("loss"),
        g.placeholder("x", [8]),
        name="write",
    )
    assert findings(g.analyze()) == [("warning", "shape-mismatch", "write")]
