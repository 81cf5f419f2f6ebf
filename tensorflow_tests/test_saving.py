"""TensorFlow loads what is saved, with the edited graph and the source's own weights."""

import shutil

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from shapelint import ShapeRefiner
from shapelint.cli import main


class Shifted(tf.Module):
    def __init__(self, shift, words):
        self.shift = tf.Variable(shift)
        self.words = tf.saved_model.Asset(str(words))

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def serve(self, x):
        return {"y": tf.add(x, self.shift, name="shifted"), "words": tf.io.read_file(self.words)}


def export(folder, shift):
    words = folder.with_name("words.txt")
    words.write_text(str(shift))
    module = Shifted(shift, words)
    tf.saved_model.save(module, folder, signatures=module.serve)
    return folder


def subtracting(source):
    refiner = ShapeRefiner(source)
    for body in map(refiner.function, refiner.functions):
        if "shifted" in body:
            node = body.node("shifted")
            node.op = "Sub"
            body.replace_node(node)
    return refiner


def served(folder):
    model = tf.saved_model.load(folder)
    results = model.signatures["serving_default"](x=tf.constant(10.0))
    return results["y"].numpy(), results["words"].numpy()


@pytest.mark.parametrize("target", ["work", "work/saved_model.pb", "new", "other"])
def test_each_way_of_saving(tmp_path, target):
    export(tmp_path / "other", 5.0)
    subtracting(export(tmp_path / "work", 3.0)).save(tmp_path / target)
    assert served(tmp_path / target.partition("/")[0]) == (7, b"3.0")


def test_weights_that_are_links_into_the_target(tmp_path):
    prod, work = export(tmp_path / "prod", 3.0), tmp_path / "work"
    work.mkdir()
    shutil.copy(prod / "saved_model.pb", work)
    for name in ("variables", "assets"):
        (work / name).symlink_to(prod / name)
    subtracting(work).save(prod)
    assert (served(prod), served(work)) == ((7, b"3.0"), (13, b"3.0"))


def test_a_text_saved_model_in_place(tmp_path):
    work = export(tmp_path / "work", 3.0)
    text = "# reviewed\n" + text_format.MessageToString(parse_saved_model(str(work)))
    (work / "saved_model.pbtxt").write_text(text)
    (work / "saved_model.pb").unlink()
    subtracting(work).save(work)
    lines = zip(text.splitlines(), (work / "saved_model.pbtxt").read_text().splitlines(), strict=True)
    assert [(old.strip(), new.strip()) for old, new in lines if old != new] == [('op: "AddV2"', 'op: "Sub"')]
    assert served(work) == (7, b"3.0")


def test_an_annotated_copy(tmp_path):
    assert main(["annotate", str(export(tmp_path / "work", 3.0)), "-o", str(tmp_path / "copy")]) == 0
    assert served(tmp_path / "copy") == (13, b"3.0")
