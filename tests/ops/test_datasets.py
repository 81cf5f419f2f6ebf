import re

import pytest

from shapelint.ops.datasets import lengths
from shapelint.testing import assert_fails, assert_infers
from shapelint.types import UNKNOWN
from tests.graphs import Graph, findings, shape


def spec(*types, shapes=None):
    """The attrs that describe an element. By default they say nothing of its shapes."""
    types = types or ["int64"]
    return {"output_types": list(types), "output_shapes": shapes or [None] * len(types)}


def setting(body, value):
    return body.const(value, None if isinstance(value, bool) else "int64")


def apply(body, op, *inputs, **attrs):
    """A dataset op, whose settings may be plain numbers."""
    tensors = [setting(body, each) if isinstance(each, int) else each for each in inputs]
    return body.op(op, *tensors, **{**spec(), **attrs})


def count_to(body, stop):
    return apply(body, "RangeDataset", 0, stop, 1)


def slices(g, *tensors):
    return g.op("TensorSliceDataset", list(tensors), output_shapes=[None] * len(tensors))


def next_of(g, data, *types, iterator="AnonymousIteratorV3", shapes=None):
    handle = g.op(
        iterator, **spec(*types), **({"shared_name": "", "container": ""} if iterator == "IteratorV2" else {})
    )
    tensors = g.op("IteratorGetNext", handle, **spec(*types, shapes=shapes), name="next")
    g.op("MakeIterator", data, handle)
    return tensors


def elements(g, data, *types, **options):
    """The shapes of an element, with made-up sizes numbered in their order of appearance."""
    tensors = next_of(g, data, *types, **options)
    report = g.analyze()
    assert findings(report) == []
    text = "; ".join(shape(report, tensor) for tensor in tensors)
    names = list(dict.fromkeys(re.findall(r"\b_\d+", text)))
    return re.sub(r"\b_\d+", lambda match: f"_{names.index(match[0]) + 1}", text)


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("TFRecordDataset", "[n]; []; []", "[]", {}),
        ("IteratorGetNext", "[]", "[_a,3]", spec(shapes=["[?,3]"])),
        ("DatasetToSingleElement", "[]", "[2]", spec(shapes=["[2]"])),
        ("AnonymousIteratorV2", "", "[]; []", spec()),
        ("SerializeIterator", "[]", "[_a]", {}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("BatchDataset", "[]; =0", "input 'batch_size' must be positive", spec()),
        ("TakeDataset", "[1]; []", "input 'input_dataset' must have rank 0", spec()),
        ("RangeDataset", "[]; []; =0", "'step' is 0", spec()),
        ("ShardDataset", "[]; =2; =2", "there are 2 shards", spec()),
        ("ShuffleDataset", "[]; =0; []; []", "input 'buffer_size' must be positive", spec()),
        ("TextLineDataset", "[2,2]; []; []", "must have rank 1 or less", {}),
        ("TensorSliceDataset", "[2]; [3]", "numbers of rows differ", {"output_shapes": ["[]", "[]"]}),
        ("TensorSliceDataset", "[2,3]", "is declared as [4]", {"output_shapes": ["[4]"]}),
        ("IteratorGetNext", "[]", "must have 1 elements", spec(shapes=["[]", "[]"])),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("BatchDatasetV2", 4, False)], "[_1]"),
        ([("BatchDatasetV2", 4, True)], "[4]"),
        ([("BatchDataset", 5)], "[5]"),
        ([("BatchDataset", 32)], "[10]"),
        ([("RepeatDataset", -1), ("BatchDataset", 4)], "[4]"),
        ([("RepeatDataset", 2), ("BatchDataset", 4)], "[4]"),
        ([("RepeatDataset", -1), ("TakeDataset", 6), ("BatchDataset", 4)], "[_1]"),
        ([("SkipDataset", 2), ("BatchDataset", 4), ("BatchDataset", 2)], "[2, 4]"),
        ([("ShardDataset", 3, 1), ("BatchDataset", 8)], "[3]"),
        ([("BatchDatasetV2", 3, True), ("UnbatchDataset",), ("BatchDataset", 16)], "[9]"),
        ([("UniqueDataset",), ("BatchDataset", 5)], "[_1]"),
        ([("SlidingWindowDataset", 4, 2, 1), ("BatchDataset", 9)], "[4, 4]"),
        ([("BatchDataset", 5), ("IgnoreErrorsDataset",)], "[...]"),
    ],
)
def test_a_batch_is_exact_where_the_length_allows(steps, expected):
    g = Graph()
    data = count_to(g, 10)
    for op, *settings in steps:
        data = apply(g, op, data, *settings)
    assert elements(g, data) == expected


def test_a_dataset_of_unknown_length_may_end_however_often_it_is_repeated():
    assert lengths.repeated(UNKNOWN, -1) is UNKNOWN
    assert lengths.taken(lengths.ENDLESS_OR_EMPTY, 4) is UNKNOWN


@pytest.mark.parametrize(("iterator", "expected"), [("AnonymousIteratorV3", "[x_1]"), ("IteratorV2", "[_1]")])
def test_input_sizes_hold_only_within_the_run_that_starts_the_iterator(iterator, expected):
    g = Graph()
    assert elements(g, slices(g, g.placeholder("x", [8, None], "int64")), iterator=iterator) == expected


def test_components_share_a_short_batch_through_a_map_but_not_across_a_zip():
    g = Graph()
    twice = g.function("twice", "int64")
    twice.returns(twice.args[0], twice.op("Pack", [twice.args[0]] * 2))
    batches = apply(g, "BatchDataset", count_to(g, 10), 4)
    pairs = apply(g, "MapDataset", batches, [], f=twice, **spec("int64", "int64"))
    data = apply(g, "ZipDataset", [pairs, batches], **spec(*["int64"] * 3))
    assert elements(g, data, *["int64"] * 3) == "[_1]; [2, _1]; [_2]"


@pytest.mark.parametrize(("others", "expected"), [(2, []), (3, ["short-batch"])])
def test_a_zip_may_end_before_a_short_batch(others, expected):
    g = Graph()
    batches = apply(g, "BatchDataset", count_to(g, 10), 4)
    data = apply(g, "ZipDataset", [batches, count_to(g, others)], **spec("int64", "int64"))
    needs_four = g.function("needs_four", "int64", "int64")
    needs_four.returns(needs_four.op("Reshape", needs_four.args[0], needs_four.const([2, 2])))
    apply(g, "MapDataset", data, [], f=needs_four)
    assert [each.code.value for each in g.analyze().diagnostics] == expected


@pytest.mark.parametrize(("padded", "expected"), [(-1, "[2, _1]"), (6, "[2, 6]")])
def test_padding(padded, expected):
    g = Graph()
    ragged = apply(g, "BatchDataset", count_to(g, 7), 4)
    inputs = ragged, setting(g, 2), [setting(g, [padded])], [setting(g, 0)]
    assert elements(g, g.op("PaddedBatchDataset", *inputs, output_shapes=[None])) == expected


@pytest.mark.parametrize(("drops", "expected"), [(True, "[3]"), (False, "[_1]")])
def test_windows_are_datasets(drops, expected):
    g = Graph()
    gather = g.function("gather", "variant")
    gather.returns(apply(gather, "BatchDataset", gather.args[0], 3))
    windows = apply(g, "WindowDataset", count_to(g, 10), 3, 1, 1, drops, **spec("variant"))
    assert elements(g, apply(g, "FlatMapDataset", windows, [], f=gather)) == expected


def test_a_record_fills_in_only_what_is_unknown():
    g = Graph()
    same = g.function("same", "int64")
    same.returns(same.args[0])
    source = slices(g, g.placeholder("x", None, "int64"))
    hinted = apply(g, "MapDataset", source, [], f=same, output_shapes=[[3]])
    assert elements(g, apply(g, "MapDataset", hinted, [], f=same, output_shapes=[[4]])) == "[3]"


def growing(g):
    """A function that appends an element to its state."""
    grow = g.function("grow", "int64", "int64")
    state, item = grow.args
    return grow, grow.op("ConcatV2", [state, grow.op("Pack", [item])], grow.const(0))


@pytest.mark.parametrize(("stop", "expected"), [(0, "[1]"), (5, "[6]"), (10**6, "[?]")])
def test_reduce_follows_a_growing_state(stop, expected):
    g = Graph()
    grow, longer = growing(g)
    (total,) = apply(g, "ReduceDataset", count_to(g, stop), [setting(g, [0])], [], f=grow.returns(longer))
    assert shape(g.analyze(), total) == expected


def test_scan_covers_every_state():
    g = Graph()
    grow, longer = growing(g)
    data = apply(g, "ScanDataset", count_to(g, 5), [setting(g, [0])], [], f=grow.returns(longer, grow.args[0]))
    assert elements(g, data) == "[_1]"


@pytest.mark.parametrize(("stop", "expected"), [(3, [("error", "rank-mismatch", "product")]), (0, [])])
def test_a_fault_in_a_function_counts_unless_there_is_no_element(stop, expected):
    g = Graph()
    square = g.function("square", "int64")
    square.returns(square.op("MatMul", *square.args * 2, name="product"))
    apply(g, "MapDataset", count_to(g, stop), [], f=square)
    assert findings(g.analyze()) == expected


def test_a_predicate_must_give_one_boolean():
    g = Graph()
    same = g.function("same", "int64")
    apply(g, "FilterDataset", count_to(g, 3), [], predicate=same.returns(same.args[0]), name="filter")
    assert findings(g.analyze()) == [("error", "function-mismatch", "filter")]


def test_an_element_must_fit_what_the_iterator_declares():
    g = Graph()
    next_of(g, apply(g, "BatchDataset", count_to(g, 10), 5), shapes=[[4]])
    assert findings(g.analyze()) == [("error", "handle-mismatch", "next")]


def test_an_iterator_covers_every_dataset_that_it_is_bound_to():
    g = Graph()
    handle = g.op("IteratorV2", shared_name="", container="", **spec())
    (item,) = g.op("IteratorGetNext", handle, **spec())
    for rows in (2, 5):
        g.op("MakeIterator", slices(g, g.placeholder(f"x{rows}", [9, rows, 3], "int64")), handle)
    assert re.fullmatch(r"\[_\d+, 3\]", shape(g.analyze(), item))


def test_a_one_shot_iterator_calls_its_factory():
    g = Graph()
    factory = g.function("factory")
    factory.returns(apply(factory, "BatchDataset", count_to(factory, 10), 5))
    (item,) = g.op("IteratorGetNext", g.op("OneShotIterator", dataset_factory=factory, **spec()), **spec())
    assert shape(g.analyze(), item) == "[5]"


@pytest.mark.parametrize(("is_stateful", "expected"), [(False, "[5]"), (True, "[_1]")])
def test_a_stateful_function_may_end_the_dataset_early(is_stateful, expected):
    g = Graph()
    body = g.function("body", "int64")
    if is_stateful:
        body.op("QueueDequeueV2", body.op("FIFOQueueV2", component_types=["int64"]), component_types=["int64"])
    mapped = apply(g, "MapDataset", count_to(g, 10), [], f=body.returns(body.args[0]))
    assert elements(g, apply(g, "BatchDataset", mapped, 5)) == expected


@pytest.mark.parametrize(("some_files", "expected"), [(False, "[32]"), (True, "[_1]")])
def test_repeated_files_give_full_batches_unless_a_pass_may_read_others(some_files, expected):
    g = Graph()
    read = g.function("read", "string")
    read.returns(read.op("TextLineDataset", read.args[0], read.const(""), setting(read, 0)))
    files = apply(g, "ShuffleDataset", slices(g, g.placeholder("files", [4], "string")), 4, 0, 0)
    lines = apply(g, "FlatMapDataset", apply(g, "TakeDataset", files, 1) if some_files else files, [], f=read)
    batches = apply(g, "BatchDataset", apply(g, "RepeatDataset", lines, -1), 32)
    assert elements(g, batches, "string") == expected
