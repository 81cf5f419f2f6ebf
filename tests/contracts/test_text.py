"""Regular expressions, which RE2 judges, and the ops of TensorFlow Text."""

import pytest

from shapelint.registry import Registry
from shapelint.registry.providers import library_lines, library_signature
from tests.graphs import Graph, findings


def unproved(g):
    return [each.node for each in g.analyze().contracts["graph"].unproved]


def text(g):
    return g.placeholder("text", [None], "string")


def replace(pattern, rewrite="", *, is_static=True):
    g = Graph()
    if is_static:
        g.op("StaticRegexReplace", text(g), pattern=pattern, rewrite=rewrite, name="use")
    else:
        g.op("RegexReplace", text(g), g.const(pattern), g.const(rewrite), name="use")
    return g


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(?=a)", "invalid perl operator"),
        ("(a{100}){100}", "invalid repetition size"),
        ("[[:foo:]]", "invalid character class"),
    ],
)
def test_a_pattern_that_only_python_takes_is_an_error(pattern, reason, is_static, capfd):
    (error,) = replace(pattern, is_static=is_static).analyze().diagnostics
    assert (str(error.severity), reason in error.message, capfd.readouterr().err) == ("error", True, "")


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize("pattern", [r"\p{Greek}+", r"\Qa(\E", "(?U)a+", "{}"])
def test_a_pattern_of_re2_is_proved(pattern, is_static):
    g = replace(pattern, r"\0\\", is_static=is_static)
    assert (findings(g.analyze()), unproved(g)) == ([], [])


def test_a_pattern_that_is_fed_is_unproved():
    g = Graph()
    g.op("RegexFullMatch", text(g), g.placeholder("pattern", [], "string"), name="use")
    assert unproved(g) == ["use"]


@pytest.mark.parametrize(("rewrite", "effect"), [(r"\2", "nothing is replaced"), (r"\g<1>", "the rest is dropped")])
def test_a_rewrite_that_re2_cannot_apply_runs_with_a_warning(rewrite, effect):
    g = replace("(a)", rewrite)
    (warning,) = g.analyze().diagnostics
    assert (str(warning.severity), warning.message.endswith(effect), unproved(g)) == ("warning", True, [])


@pytest.mark.parametrize(("position", "is_proved"), [(0, True), (1, False)])
def test_every_string_has_a_prefix(position, is_proved):
    g = Graph()
    g.op("Substr", text(g), g.const(position), g.const(3), name="use")
    assert unproved(g) == ([] if is_proved else ["use"])


def library_graph():
    return Graph(Registry().extended(*map(library_signature, library_lines())))


@pytest.mark.parametrize(("delimiter", "ends"), [(r"(\s+)", True), (r"(\s*)", False), (r"(,|\b)", False)])
def test_a_split_ends_unless_its_delimiter_may_be_empty(delimiter, ends):
    g = library_graph()
    words, _, _, splits = g.op("RegexSplitWithOffsets", text(g), g.const(delimiter), g.const(""), name="use")
    g.op("RaggedTensorToSparse", [splits], words)
    assert unproved(g) == ([] if ends else ["use"])


@pytest.mark.parametrize(("ids", "is_proved"), [("int64", True), ("int32", False)])
def test_word_pieces_need_a_table_of_int64_ids(ids, is_proved):
    g = library_graph()
    table = g.op("MutableHashTableV2", key_dtype="string", value_dtype=ids)
    options = {"suffix_indicator": "##", "max_bytes_per_word": 100, "use_unknown_token": True, "unknown_token": "?"}
    pieces, splits, *_ = g.op(
        "WordpieceTokenizeWithOffsets", text(g), table, output_row_partition_type="row_splits", name="use", **options
    )
    g.op("RaggedTensorToSparse", [splits], pieces)
    assert unproved(g) == ([] if is_proved else ["use"])
