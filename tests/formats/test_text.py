import pytest

from shapelint import LoadError, NotAGraphError
from shapelint.formats import load
from shapelint.proto.text import TextError, parse_text
from shapelint.types import MAX_VALUE_SIZE
from tests.formats.samples import GRAPH, META_GRAPH, SAVED_MODEL, constant, encoded, message


@pytest.mark.parametrize(
    ("spelling", "plain"),
    [
        ("i: 0x1F", "i: 31"),
        ("i: -017", "i: -15"),
        ("i: - # sign\n 5", "i: -5"),
        ("f: 1.5F", "f: 1.5"),
        ("f: -Infinity", "f: -inf"),
        ("f: 1e99", "f: inf"),
        ("f: .5e+1", "f: 5"),
        ("b: t", "b: true"),
        ("b: 0", "b: false"),
        ("type: 3", "type: DT_INT32"),
        ('s: \'a"\' # }\n "b#"', r's: "a\"b#"'),
        (r's: "\x4\x41\7\?\a\\x"', r's: "\004A\007?\007\\x"'),
        (r's: "\u00e9\U0001F600\ud83d\ude00"', 's: "é😀😀"'),
        (r's: "é\\"', r's: "\303\251\134"'),
        ("list: < i: [1, 2]; i: [], i: 3 >", "list { i: 1 i: 2 i: 3 }"),
        ("list { shape [{}, <unknown_rank: True>] }", "list { shape {} shape { unknown_rank: true } }"),
        ("future { [a.b/c] { x: [1, '}'] } 7: 3 } i: 1", "i: 1"),
    ],
)
def test_spellings(spelling, plain):
    assert parse_text(spelling, "AttrValue") == message("AttrValue", plain)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("i: 1.5", "column 4: expected a value of type int64 for 'i', but found '1.5'"),
        ("i: 1_000", "int64"),
        ("i: 9223372036854775808", "int64"),
        ("i 1", "expected ':'"),
        ("i: [1]", "int64"),
        ("i: 1 b: true", "'b' would overwrite"),
        ("type: DT_FLAOT", "did you mean 'DT_FLOAT'"),
        ("s: word", "a quoted string"),
        ('s: "open\n"', "no closing quote"),
        (r's: "\q"', "escape"),
        (r'placeholder: "\377"', "UTF-8"),
        ("list { i: 1 >", "expected a field or '}'"),
        ("list { i: [1 2] }", "',' or ']'"),
        ("list { i: 1", "truncated"),
        ("i: 1 }", "expected a field"),
    ],
)
def test_malformed_text(text, problem):
    with pytest.raises(TextError, match=problem):
        parse_text(text + "\n", "AttrValue")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('input: "x"', 'devcie: "x"', "line 10, column 3: NodeDef has no field 'devcie'; did you mean 'device'"),
        ('input: "x"', 'colour: "x"', "NodeDef has no field 'colour'$"),
        ("size: 3", "sise: 3", "line 5, .* did you mean 'size'"),
        ("versions", "versoins", "did you mean 'versions'"),
        ("}\nnode {\n", "", "'name' would overwrite"),
        ('  input: "x"\n', '<<<<<<< HEAD\n  input: "x"\n=======\n>>>>>>> b\n', "line 10: a merge conflict"),
        ('node {\n  name: "x"', '<<<<<<< HEAD\nnode {\n  name: "x"', "line 1: a merge conflict"),
        ("producer: 27 }\n", "\0\0\0\0", "line 19"),
        ("producer: 27", "a {" * 50_000, "nested more than 100 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_graph_is_still_a_graph(old, new, problem):
    with pytest.raises(LoadError, match=problem) as raised:
        load(GRAPH.replace(old, new).encode())
    assert not isinstance(raised.value, NotAGraphError)


def test_positions():
    graph = load(SAVED_MODEL.encode())[0].graph
    assert [node.position for node in graph.nodes] == [(5, 1), (11, 1)]
    assert graph.functions[0].nodes[0].position == (20, 5)
    one_line = load(b'node: <name: "a" op: "NoOp"> node [{name: "b"}]')[0].graph
    assert [node.position for node in one_line.nodes] == [(1, 1), (1, 36)]


def test_assets_are_packed_again():
    asset = '[type.googleapis.com/tensorflow.AssetFileDef] { filename: "words.txt" }'
    text = f'{META_GRAPH} collection_def {{ key: "assets" value {{ any_list {{ value {{ {asset} }} }} }} }}'
    (packed,) = load(text.encode())[0].meta.collection_def["assets"].any_list.value
    assert packed.value == encoded("AssetFileDef", 'filename: "words.txt"')


def test_braces_in_strings_do_not_mislead_the_memo():
    nodes = "".join(f'node {{ name: "{s}" op: "A" attr {{ key: "s" value {{ s: "}}}}{s}" }} }} }}' for s in "ab")
    assert [node.attrs["s"].value for node in load(nodes.encode())[0].graph.nodes] == ["}}a", "}}b"]


@pytest.mark.parametrize(
    ("dtype", "count", "payload", "last"),
    [
        ("DT_INT64", MAX_VALUE_SIZE, 'tensor_content: "' + r"\377" * 8 * MAX_VALUE_SIZE + '"', -1),
        ("DT_INT32", MAX_VALUE_SIZE, "int_val: 7 " * MAX_VALUE_SIZE, 7),
        ("DT_STRING", 5000, 'string_val: "v" ' * 5000, b"v"),
        ("DT_INT32", 5000, "int_val: 7 " * 5000 + "version_number: 0", None),
        ("DT_INT32", 5000, 'tensor_content: "' + r"\001\"\\\002" * 5000 + '"', None),
    ],
    ids=["packed", "listed", "strings", "long list", "long content"],
)
def test_only_large_payloads_are_left_out(dtype, count, payload, last):
    tensor = load(constant(dtype, count, payload).encode())[0].graph.nodes[0].attrs["value"].value
    elements = tensor.elements(count)
    assert (tensor.shape.size, elements and elements[-1]) == (count, last)
