"""An edit reaches every loader, or is refused. ``tensorflow_tests`` has TensorFlow load such models."""

import pytest

from shapelint import ShapeRefiner, UsageError, analyze
from shapelint.graph import decode_shape
from shapelint.proto import message_class
from tests.checks.models import info, meta_graph, saved_model, shape_proto
from tests.graphs import Graph, findings

NEGATION = 'name: "call" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } }'


def spec(shape):
    return {"tensor_spec_value": {"dtype": 1, "shape": shape_proto(shape)}}


def export(shape=(1, 4), body=lambda f, x, **record: f.op("AddV2", x, x, name="y", **record)):
    """A model as TensorFlow 2 exports it."""
    g = Graph()
    record = {"_output_shapes": ("list(shape)", [[None if size < 0 else size for size in shape]])}
    f = g.function("serve", "float32")
    f.returns(body(f, f.args[0], **record))
    f.proto.attr["_input_shapes"].list.shape.add(**shape_proto(shape))
    x = g.op("Placeholder", name="x", dtype="float32", shape=record["_output_shapes"][1][0], **record)
    g.op("PartitionedCall", [x], f=f, Tout=["float32"], name="call", **record)
    meta = meta_graph(g, serving_default=({"x": info("x:0", shape=shape)}, {"y": info("call:0", shape=shape)}))
    objects = [
        {"children": [{"node_id": 1, "local_name": "signatures"}]},
        {"children": [{"node_id": 2, "local_name": "serving_default"}]},
        {"bare_concrete_function": {"concrete_function_name": "serve", "argument_keywords": ["x"]}},
    ]
    concrete = {
        "canonicalized_input_signature": {"dict_value": {"fields": {"x": spec(shape)}}},
        "output_signature": {"dict_value": {"fields": {"y": spec(shape)}}},
    }
    meta.object_graph_def.CopyFrom(type(meta.object_graph_def)(nodes=objects, concrete_functions={"serve": concrete}))
    return saved_model(meta)


def written(refiner):
    return message_class("SavedModel").FromString(refiner.serialize()).meta_graphs[0]


def stated_shapes(meta):
    """Every shape that the file states of the input and of the output."""
    (function,), signature = meta.graph_def.library.function, meta.signature_def["serving_default"]
    concrete = meta.object_graph_def.concrete_functions["serve"]
    inputs = [
        meta.graph_def.node[0].attr["shape"].shape,
        meta.graph_def.node[0].attr["_output_shapes"].list.shape[0],
        signature.inputs["x"].tensor_shape,
        function.attr["_input_shapes"].list.shape[0],
        concrete.canonicalized_input_signature.dict_value.fields["x"].tensor_spec_value.shape,
    ]
    outputs = [
        meta.graph_def.node[1].attr["_output_shapes"].list.shape[0],
        signature.outputs["y"].tensor_shape,
        concrete.output_signature.dict_value.fields["y"].tensor_spec_value.shape,
    ]
    return [{str(decode_shape(shape)) for shape in shapes} for shapes in (inputs, outputs)]


def test_an_opened_placeholder_reaches_all_that_states_its_shape():
    refiner = ShapeRefiner(export())
    node = refiner.node("x")
    node.attr["shape"].shape.dim[0].size = -1
    refiner.replace_node(node)
    meta = written(refiner)
    assert stated_shapes(meta) == [{"[?, 4]"}, {"[?, 4]"}]
    assert meta.graph_def.library.function[0].node_def[0].attr["_output_shapes"].list.shape[0].dim[0].size == -1
    assert analyze(refiner.serialize()).diagnostics == ()


def test_an_edit_in_the_function_reaches_the_outputs():
    refiner = ShapeRefiner(export())
    body = refiner.function("serve")
    body.add_node('name: "flat" op: "Squeeze" input: "y:z:0" attr { key: "T" value { type: DT_FLOAT } }')
    body.set_return("result0", "flat")
    assert stated_shapes(written(refiner)) == [{"[1, 4]"}, {"[4]"}]


def test_fixed_sizes_reach_the_outputs():
    refiner = ShapeRefiner(export((-1, 4)))
    refiner.resize_inputs({"x": [3, 4]})
    assert stated_shapes(written(refiner))[0] == {"[3, 4]"}
    assert refiner.signature_def("serving_default").outputs["y"].tensor_shape.dim[0].size == 3
    assert str(refiner["call"].shape) == "[3, 4]"


@pytest.mark.parametrize(("shape", "reason"), [([2, 4], "cannot take these sizes: at 'y'"), ([None, 4], "must be 1")])
def test_a_size_that_the_model_cannot_take_is_refused(shape, reason):
    source = export(body=lambda f, x, **record: f.op("Reshape", x, f.const([1, 4]), name="y", **record))
    refiner = ShapeRefiner(source)
    with pytest.raises(UsageError, match=reason):
        refiner.resize_inputs({"x": shape})
    assert refiner.serialize() == source.SerializeToString()


def test_a_replaced_call_is_refused_even_after_a_pass(tmp_path):
    refiner = ShapeRefiner(export())
    refiner.replace_node(NEGATION)
    refiner.prune()
    with pytest.raises(UsageError, match="runs function 'serve'; edit that function"):
        refiner.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_an_inlined_call_is_saved_until_one_copy_is_edited():
    refiner = ShapeRefiner(export())
    refiner.inline("call")
    assert analyze(refiner.serialize()).diagnostics == ()
    node = refiner.function("serve").node("y")
    node.op = "Mul"
    refiner.function("serve").replace_node(node)
    with pytest.raises(UsageError, match="function 'serve'"):
        refiner.serialize()


def test_what_a_loader_needs_cannot_be_removed():
    refiner = ShapeRefiner(export())
    refiner.remove_function("serve")
    with pytest.raises(UsageError, match="calls function 'serve', which is gone"):
        refiner.serialize()
    refiner = ShapeRefiner(export())
    refiner.remove_node("call")
    with pytest.raises(UsageError, match="'y' of signature 'serving_default' is 'call:0', which the graph lacks"):
        refiner.serialize()


def test_signatures_are_edited_in_the_object_graph_too():
    refiner = ShapeRefiner(export())
    signature = refiner.signature_def("serving_default")
    refiner.set_signature("predict", signature)
    refiner.remove_signature("serving_default")
    assert (refiner.signatures, refiner.signature_function("predict")) == (["predict"], "serve")
    signature.outputs["y"].name = "x:0"
    with pytest.raises(UsageError, match="runs function 'serve'"):
        refiner.set_signature("predict", signature)
    refiner.remove_signature("predict")
    refiner.prune()
    assert (list(refiner), refiner.functions) == ([], [])


def test_check_reports_two_ways_in_that_disagree():
    assert analyze(export()).diagnostics == ()
    replaced, opened = export(), export()
    call = replaced.meta_graphs[0].graph_def.node[1]
    call.CopyFrom(type(call)(name="call", op="Neg", input=["x"], attr={"T": {"type": 1}}))
    opened.meta_graphs[0].graph_def.node[0].attr["shape"].shape.dim[0].size = -1
    for model, words in ((replaced, "computes output 'y' otherwise"), (opened, "[?, 4] for a session, but [1, 4]")):
        report = analyze(model)
        assert [each[:2] for each in findings(report)] == [("warning", "signature-mismatch")]
        assert words in report.diagnostics[0].message
