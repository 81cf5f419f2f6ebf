"""However a graph is damaged, it gets a report that every format can show, or a refusal that says why."""

import json
from contextlib import suppress
from pathlib import Path
from random import Random

from hypothesis import given
from hypothesis import strategies as st

import shapelint
from property_tests.mutations import Mutator
from property_tests.programs import PROGRAMS, Lowering, Scope
from shapelint.cli import explanation, listing
from shapelint.errors import LoadError, UsageError
from shapelint.proto import message_class
from shapelint.render import FORMATS, FileResult, Page, render
from shapelint.report.explain import explain
from shapelint.report.report import context_of
from tests.graphs import Graph

EXAMPLE = Path(__file__).parent.parent / "docs" / "examples" / "classifier.pbtxt"


def lowered(program):
    lowering = Lowering()
    lowering.lower(program, Scope(lowering.graph, [lowering.graph.placeholder(name, [None, 2]) for name in "xy"]))
    return lowering.graph.proto


def example():
    from google.protobuf import text_format

    return text_format.Parse(EXAMPLE.read_text(encoding="utf-8"), message_class("GraphDef")())


def with_handles():
    g = Graph()
    x, sizes = g.placeholder("x", [None, 2]), g.const([-1, 2])
    variable = g.op("VarHandleOp", dtype="float32", shape=[3, 2])
    g.op("AssignVariableOp", variable, x)
    queue = g.op("FIFOQueueV2", component_types=["float32"])
    g.op("QueueEnqueueV2", queue, [g.op("ReadVariableOp", variable, dtype="float32")])
    [item] = g.op("QueueDequeueV2", queue, component_types=["float32"])
    items = g.op("TensorListReserve", sizes, g.const(2), element_dtype="float32")
    g.op("TensorListStack", g.op("TensorListSetItem", items, g.const(0), item), sizes, element_dtype="float32")
    return g.proto


def exercise(meta, random):
    """Analyse ``meta`` with some options, and show the result in every way that there is."""
    names = [node.name for node in meta.graph_def.node]
    options = random.choice([
        {}, {}, {"device": "CPU"}, {"tf_version": "1.15", "device": "GPU"}, {"outputs": [random.choice(names)]},
        {"inputs": {random.choice(names): ["n", 3]}}, {"inputs": {names[0]: [5, 7]}},
    ])  # fmt: skip
    saved_model = message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=[meta])
    try:
        report = shapelint.analyze(random.choice([meta, saved_model]), **options)
    except (LoadError, UsageError):
        return
    json.dumps(report.to_dict())
    bugs = [each.message for each in report.diagnostics if each.code == "internal-error"]
    assert not bugs, bugs
    for format in FORMATS:
        render(format, [FileResult("graph.pb", report.diagnostics)])
    str(report.cost())
    assert not shapelint.diff(report, report).changes
    listing.add_listing(Page(), report, (), ("*",), general=False)
    places = [(None, name) for name in names]
    places += [(each.signature.name, node.name) for each in meta.graph_def.library.function for node in each.node_def]
    for function, name in random.sample(places, min(4, len(places))):
        with suppress(UsageError):
            explanation.render(explain(context_of(report), name, function))


@given(PROGRAMS.map(lowered) | st.builds(example) | st.builds(with_handles), st.integers(0, 2**32))
def test_a_damaged_graph_is_answered(graph, seed):
    meta, random = message_class("MetaGraphDef")(graph_def=graph), Random(seed)
    mutator = Mutator(meta, random)
    for _ in range(3):
        for _ in range(random.randint(1, 3)):
            mutator.mutate()
        exercise(meta, random)
