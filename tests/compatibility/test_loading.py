"""What a loader relies on: tags, MetaGraphs, and the files beside the graph."""

import os
import shutil
from pathlib import Path

import pytest

import shapelint
from shapelint.proto import message_class
from tests.cli.trees import lay
from tests.compatibility.models import DATA, INDEX, dense, export, pointer_to, tfjs_files, with_vocabulary


def outcome(old="old", new="new", **options):
    """The messages of the breaking changes and the warnings, and the parts that were not compared."""
    found = shapelint.diff(old, new, **options)
    messages = [f"{each.impact.value}: {each.message}" for each in found.changes if each.impact != "compatible"]
    return messages, [each.part for each in found.not_compared]


def test_all_of_a_whole_model_is_compared():
    lay(export("old") | export("new"))
    assert str(shapelint.diff("old", "new")) == "no changes in 1 model"


@pytest.mark.parametrize("options", [{}, {"tags": ["serve"]}])
@pytest.mark.parametrize("tags", [["train"], ["gpu", "serve"]])
def test_a_loader_wants_exactly_its_tags(tags, options):
    lay(export("old") | export("new", dense(tags)))
    gone = f"breaking: the MetaGraph tagged 'serve' is gone; the model has '{','.join(tags)}'"
    assert outcome(**options)[0] == [gone]


def test_a_second_meta_graph_that_is_gone_or_new():
    lay(export("old", dense(), dense(["eval"])) | export("new"))
    assert outcome() == (["breaking: the MetaGraph tagged 'eval' is gone; the model has 'serve'"], [])
    new = "warning: the MetaGraph tagged 'eval' is new, so tf.saved_model.load must now be given tags"
    assert outcome("new", "old") == ([new], [])


def test_a_second_meta_graph_that_has_changed():
    lay(export("old", dense(), dense(["eval"])) | export("new", dense(["eval"], batch=1), dense()))
    (change,) = shapelint.diff("old", "new").changes
    assert (change.breaking, change.tags, change.example) == (True, ("eval",), {"x": [2, 4]})
    assert outcome(tags=["serve"]) == ([], ["the MetaGraph tagged 'eval'"])
    assert outcome(shapelint.analyze("old"), "new") == ([], ["the MetaGraph tagged 'eval'"])


@pytest.mark.parametrize("file", [DATA, INDEX])
def test_a_file_that_is_cut_short(file):
    lay(export("old") | export("new"))
    os.truncate(f"new/{file}", 5)
    ((message,), _) = outcome()
    assert message.startswith(f"breaking: the model no longer loads: '{file}' is")
    assert outcome("new", "new")[0] == []


@pytest.mark.parametrize(("remove", "path", "part"), [(shutil.rmtree, "variables", "index"), (os.remove, DATA, "data")])
def test_variables_that_are_gone(remove, path, part):
    lay(export("old") | export("new"))
    remove(f"new/{path}")
    assert outcome() == ([f"breaking: the {part} of the variables is gone"], [])
    assert outcome("new", "old") == outcome("new", "new") == ([], [f"the {part} of the variables"])


def test_another_checkpoint_does_not_hide_that_the_variables_are_gone():
    lay(export("old") | export("new"))
    shutil.rmtree("new/variables")
    assert outcome(checkpoint="old")[0] == ["breaking: the index of the variables is gone"]


@pytest.mark.parametrize("file", [DATA, INDEX])
def test_variables_that_were_not_fetched(file):
    lay(export("old") | export("new") | {f"new/{file}": pointer_to(b"other")})
    messages, parts = outcome()
    assert (messages, "the data of the variables" in parts) == ([], True)


def test_a_mismatch_breaks_only_if_the_old_checkpoint_is_known_to_fit():
    lay(export("old") | export("new", stored=(4, 5)))
    mismatch = "'kernel' is float32[4, 3] in the graph, but float32[4, 5] in the checkpoint"
    assert outcome() == ([f"breaking: the model no longer loads: {mismatch}"], [])
    shutil.rmtree("old/variables")
    assert outcome()[0] == [f"warning: the model does not load, and may not have before: {mismatch}"]


def test_an_asset_that_is_longer_gone_or_not_fetched():
    lay(with_vocabulary("old") | with_vocabulary("new", b"a\nb\nc\nd\n"))
    assert any("[index-out-of-range]" in message for message in outcome()[0])
    lay(with_vocabulary("new", pointer_to(b"a\nb\nc\n")))
    assert outcome() == outcome("new", "old") == ([], ["what depends on 'assets/words.txt'"])
    assert outcome(new=Path("old/saved_model.pb").read_bytes())[0] == []
    os.remove("new/assets/words.txt")
    assert outcome() == (["breaking: 'assets/words.txt' is gone"], [])


def test_a_tfjs_shard_that_is_other_cut_gone_or_not_fetched():
    lay(tfjs_files("old") | tfjs_files("new", width=2))
    assert shapelint.diff("old", "new").breaking
    os.truncate("new/weights.bin", 3)
    assert outcome()[0][0].startswith("breaking: the model no longer loads: the 3 bytes")
    lay({"new/weights.bin": pointer_to(b"other")})
    for messages, parts in (outcome(), outcome("new", "old"), outcome("new", "new")):
        assert (messages, parts) == ([], ["what depends on a weight shard"])
    os.remove("new/weights.bin")
    assert outcome()[0] == ["breaking: a weight shard is gone"]


def test_a_model_of_another_format():
    lay(export("old") | export("new") | {"new/saved_model.pb": dense().SerializeToString()})
    assert outcome()[0][0] == "breaking: the model was a SavedModel, and is now a MetaGraphDef"
    assert outcome(new=dense()) == ([], ["the format and the tags"])


def test_files_that_were_not_looked_into():
    lay(export("old") | export("new") | {"new/assets.extra/tf_serving_warmup_requests": b"?"})
    assert outcome() == ([], ["'assets.extra/tf_serving_warmup_requests'"])
    assert outcome(new=Path("old/saved_model.pb").read_bytes()) == ([], ["the index of the variables"])


def test_an_error_in_what_the_loader_runs():
    broken = dense()
    next(node for node in broken.graph_def.node if node.name == "restore").input.append("^check")
    check = broken.graph_def.node.add(name="check", op="Assert", input=["no", "no"])
    check.attr["T"].list.type.append(10)
    no = broken.graph_def.node.add(name="no", op="Const")
    no.attr["dtype"].type = no.attr["value"].tensor.dtype = 10
    lay(export("old") | export("new", broken))
    ((message,), _) = outcome()
    assert message.startswith("breaking: the model no longer loads: ")


def test_a_function_for_python_that_is_gone():
    meta = dense()
    meta.graph_def.library.function.add().signature.name = "traced"
    objects = [{"children": [{"node_id": 1, "local_name": "embed"}]}, {"function": {"concrete_functions": ["traced"]}}]
    meta.object_graph_def.CopyFrom(message_class("SavedObjectGraph")(nodes=objects))
    lay(export("old", meta) | export("new"))
    assert outcome() == (["warning: what tf.saved_model.load gives no longer has 'embed'"], [])


def test_a_signature_that_classify_no_longer_finds():
    classify, predict = (dense(method_name=f"tensorflow/serving/{name}") for name in ("classify", "predict"))
    lay(export("old", classify) | export("new", predict))
    assert shapelint.diff("old", "new").breaking
    assert not shapelint.diff("new", "old").breaking
