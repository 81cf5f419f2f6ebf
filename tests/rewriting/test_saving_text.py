"""A text graph that is saved as text changes only where it was edited."""

import pytest
from google.protobuf import text_format

from shapelint import ShapeRefiner, UsageError
from shapelint.proto import message_class

TEXT = """\
# The model.
node {
  name: "x"  # fed by the client
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
}
# Its result.
node {
  name: "y#1"
  op: "Relu"  # for now
  input: "x"
  attr { key: "_b" value { list { i: [1, 2] } } }  # a list
  attr { key: "T" value { type: DT_FLOAT } }
}
library {
  function {
    signature { name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
    node_def { name: "n" op: "Neg" input: "a" attr { key: "T" value { type: DT_FLOAT } } }  # inner
    ret { key: "b" value: "n:y:0" }
  }
}
# The end."""
NO_OP = 'name: "z" op: "NoOp"'
FUNCTION = 'signature { name: "g" }'


def change_op(refiner):
    node = refiner.node("y#1")
    node.op = "Tanh"
    refiner.replace_node(node)


def rewire(refiner):
    refiner.add_node('name: "z" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }')
    refiner.redirect("x", "z")
    refiner.remove_node("x")


def change_all(refiner):
    change_op(refiner)
    rewire(refiner)
    refiner.replace_node(
        'name: "y#1" op: "AddV2" input: ["z", "z"] device: "/cpu:0" attr { key: "T" value { type: 1 } }'
    )
    refiner.function("f").set_return("b", "a")
    refiner.function("f").remove_node("n")
    refiner.function("f").add_node(NO_OP)
    refiner.add_function(FUNCTION)


def saved(tmp_path, text, edit):
    path = tmp_path / "g.txt"
    path.write_bytes(text.encode())
    refiner = ShapeRefiner(path)
    edit(refiner)
    refiner.save(path)
    return refiner, path.read_bytes().decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (lambda r: None, "", ""),
        (lambda r: r.replace_node(r.node("y#1")), "", ""),
        (change_op, '"Relu"', '"Tanh"'),
        (lambda r: r.add_node(NO_OP), "library", 'node {\n  name: "z"\n  op: "NoOp"\n}\nlibrary'),
        (
            lambda r: r.remove_node("y#1"),
            TEXT[TEXT.index('node {\n  name: "y') : TEXT.index("library")],
            "# for now\n# a list\n",
        ),
        (lambda r: r.function("f").set_return("b", "a"), '"n:y:0"', '"a"'),
        (
            lambda r: r.function("f").add_node(NO_OP),
            "# inner\n",
            '# inner\n    node_def {\n      name: "z"\n      op: "NoOp"\n    }\n',
        ),
        (lambda r: r.remove_function("f"), TEXT[TEXT.index("  function") : TEXT.index("}\n# The end")], "  # inner\n"),
    ],
)
def test_only_what_was_edited_changes(tmp_path, line_end, edit, old, new):
    assert saved(tmp_path, TEXT.replace("\n", line_end), edit)[1] == TEXT.replace(old, new).replace("\n", line_end)


WITHOUT_COMMENTS = text_format.MessageToString(text_format.Parse(TEXT, message_class("GraphDef")()), as_one_line=True)
LAYOUTS = {
    "lines": TEXT,
    "one line": WITHOUT_COMMENTS,
    "angles": TEXT.replace(" {", ": <").replace("}", ">"),
    "separators": TEXT.replace("}\n", "};\n").replace('"\n', '",\n'),
    "lists": TEXT.replace("node {", "node: [{", 1)
    .replace("}\n# Its result.\nnode {", "},\n# Its result.\n{")
    .replace("}\nlibrary", "}]\nlibrary")
    .replace('input: "x"', 'input: [ # one\n"x"]'),
    "two libraries": f"library {{ # first\n}}\n{TEXT}",
    "split strings": TEXT.replace('"Relu"', "'Re' # half\n 'lu'"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("edit", [change_op, rewire, change_all])
def test_any_layout_spells_the_edited_graph_and_keeps_its_comments(tmp_path, layout, edit):
    refiner, text = saved(tmp_path, LAYOUTS[layout], edit)
    graph = message_class("GraphDef")
    assert text_format.Merge(text, graph()) == graph.FromString(refiner.serialize())

    def comments(text):
        return sorted(line.partition("# ")[2] for line in text.splitlines() if "# " in line)

    assert comments(text) == comments(LAYOUTS[layout])


def test_a_field_is_added_after_a_last_comment(tmp_path):
    text = f"node {{ {NO_OP} }} # last"
    library = 'library {\n  function {\n    signature {\n      name: "g"\n    }\n  }\n}\n'
    assert saved(tmp_path, text, lambda refiner: refiner.add_function(FUNCTION))[1] == f"{text}\n{library}"


def test_unknown_fields_stay_in_text_and_are_not_dropped_from_binary(tmp_path):
    text = f"{TEXT}\nfrom_the_future {{ answer: 42 }}"
    refiner, new = saved(tmp_path, text, change_op)
    assert new == text.replace("Relu", "Tanh")
    refiner.save(tmp_path / "copy.pbtxt")
    assert (tmp_path / "copy.pbtxt").read_text() == new
    with pytest.raises(UsageError, match="from_the_future"):
        refiner.save(tmp_path / "g.pb")


@pytest.mark.parametrize("layout", ["lines", "two libraries"])
def test_what_text_cannot_keep_is_refused(tmp_path, layout):
    node = message_class("NodeDef").FromString(b"\n\x01z\x12\x04NoOp\xfa\x3f\x05later")
    text = LAYOUTS[layout].replace("library {\n", "library { from_the_future: 1\n")
    with pytest.raises(UsageError, match=r"would lose|without losing"):
        saved(tmp_path, text, change_all if layout == "two libraries" else lambda refiner: refiner.add_node(node))
    assert (tmp_path / "g.txt").read_text() == text
