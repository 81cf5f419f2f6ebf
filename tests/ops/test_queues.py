"""Queues, and the other resources that pass tensors from one run to another."""

import pytest

from shapelint.testing import assert_fails, assert_infers
from tests.graphs import Graph, findings, shape

FLOAT = {"component_types": ["float32"]}


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("FIFOQueue", "", "[2]", FLOAT),
        ("FIFOQueueV2", "", "[]", FLOAT),
        ("QueueSize", "[2]", "[]", {}),
        ("BarrierTakeMany", "[2]; =3", "[3]; [3]; [...]", FLOAT),
        ("BarrierTakeMany", "[2]; =3", "[_a]; [_a]; [...]", {**FLOAT, "allow_small_batch": True}),
        ("SparseAccumulatorTakeGradient", "[2]; []", "[_a]; [...]; [?]", {}),
        ("ReaderReadV2", "[]; []", "[]; []", {}),
        ("ReaderReadUpToV2", "[]; []; =8", "[_a]; [_a]", {}),
        ("RecordInput", "", "[8]", {"file_pattern": "*", "batch_size": 8}),
        ("MutexLock", "[]", "[]", {}),
        ("GetSessionHandle", "[2,3]", "[]", {}),
        ("MapStage", "[]; ={1}; []", "", {"dtypes": ["float32"]}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("FIFOQueueV2", "", "not fully known", {**FLOAT, "shapes": ["[?]"]}),
        ("FIFOQueueV2", "", "has 2 shapes", {**FLOAT, "shapes": ["[]", "[]"]}),
        ("PaddingFIFOQueueV2", "", "unknown rank", {**FLOAT, "shapes": ["[...]"]}),
        ("RandomShuffleQueueV2", "", "below the capacity", {**FLOAT, "capacity": 4, "min_after_dequeue": 4}),
        ("QueueEnqueueManyV2", "[]; [2]; [3,4]", "numbers of elements differ", {}),
        ("QueueDequeueManyV2", "[]; =-1", "asks for -1 elements", FLOAT),
        ("BarrierInsertMany", "[2]; [3]; [4]", "keys and of values differ", {"component_index": 0}),
        ("MapPeek", "[]; ={1,0}", "must rise", {"dtypes": ["float32"] * 2}),
        ("MapStage", "[]; ={2}; []", "beyond the map's 2 components", {"dtypes": ["float32"] * 2}),
        ("AccumulatorTakeGradient", "[2]; =0", "must be positive", {}),
        ("TextLineReaderV2", "", "is negative", {"skip_header_lines": -1}),
        ("GetSessionTensor", "[1]", "must have rank 0", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize("version", ["", "V2"])
def test_a_dequeue_covers_every_enqueue_under_the_shared_name(version):
    g = Graph()
    first, second = (g.op(f"FIFOQueue{version}", shared_name="work", **FLOAT) for _ in range(2))
    (taken,) = g.op(f"QueueDequeue{version}", first, **FLOAT)
    g.op(f"QueueEnqueue{version}", first, [g.placeholder("one", [2, 3])])
    g.op(f"QueueEnqueueMany{version}", second, [g.placeholder("many", [None, 4, 3])])
    assert shape(g.analyze(), taken) == "[_1, 3]"


def test_an_input_size_does_not_survive_a_queue():
    g = Graph()
    queue = g.op("FIFOQueueV2", **FLOAT)
    g.op("QueueEnqueueV2", queue, [g.placeholder("x", [None])])
    assert shape(g.analyze(), "x") == "[x_0]"
    (taken,) = g.op("QueueDequeueV2", queue, **FLOAT)
    assert shape(g.analyze(), taken) == "[_1]"


@pytest.mark.parametrize(
    ("op", "count", "expected"),
    [("QueueDequeueManyV2", 5, "[5, 3]"), ("QueueDequeueUpToV2", 5, "[_1, 3]"), ("QueueDequeueManyV2", 0, "[0, _1]")],
)
def test_batches_from_a_padding_queue(op, count, expected):
    g = Graph()
    queue = g.op("PaddingFIFOQueueV2", shapes=[[None]], **FLOAT)
    g.op("QueueEnqueueV2", queue, [g.placeholder("x", [3])])
    (taken,) = g.op(op, queue, g.const(count), **FLOAT)
    assert shape(g.analyze(), taken) == expected


def test_uses_that_disagree_with_the_queue():
    g = Graph()
    shaped, bare = g.op("FIFOQueueV2", shapes=[[3]], **FLOAT), g.op("FIFOQueueV2", **FLOAT)
    g.op("QueueEnqueueV2", shaped, [g.placeholder("x", [4])], name="shape")
    g.op("QueueDequeueV2", shaped, component_types=["int32"], name="dtype")
    g.op("QueueDequeueManyV2", bare, g.const(2), **FLOAT, name="many")
    g.op("ReaderReadV2", g.op("WholeFileReaderV2"), bare, name="names")
    g.op("QueueSizeV2", g.op("MutexV2"), name="kind")
    faulty = ["dtype", "kind", "many", "names", "shape"]
    assert sorted(findings(g.analyze())) == [("error", "handle-mismatch", node) for node in faulty]


def test_a_priority_queue_gains_a_first_component():
    g = Graph()
    taken = g.op("QueueDequeueV2", g.op("PriorityQueueV2", shapes=[[3]], **FLOAT), component_types=["int64", "float32"])
    assert [shape(g.analyze(), tensor) for tensor in taken] == ["[]", "[3]"]


def test_staging_areas_give_what_was_staged():
    g = Graph()
    x, y = g.placeholder("x", [2]), g.placeholder("y", [3, 4])
    g.op("Stage", [x], shared_name="line")
    g.op("MapStage", g.const(7, "int64"), g.const([0, 1]), [x, y], dtypes=["float32"] * 2, shared_name="map")
    taken = g.op("Unstage", dtypes=["float32"], shared_name="line")
    taken += g.op("MapUnstageNoKey", g.const([1]), dtypes=["float32"], shared_name="map")
    assert [shape(g.analyze(), tensor) for tensor in taken] == ["[2]", "[]", "[3, 4]"]


def test_an_accumulator_takes_the_shape_of_its_gradients():
    g = Graph()
    accumulator = g.op("ConditionalAccumulator", dtype="float32", shape=[None, 3])
    g.op("AccumulatorApplyGradient", accumulator, g.const(0, "int64"), g.placeholder("x", [2, 3]))
    average = g.op("AccumulatorTakeGradient", accumulator, g.const(1), dtype="float32")
    assert shape(g.analyze(), average) == "[2, 3]"
    g.op("AccumulatorApplyGradient", accumulator, g.const(0, "int64"), g.placeholder("y", [2, 4]), name="wide")
    assert findings(g.analyze()) == [("error", "handle-mismatch", "wide")]
