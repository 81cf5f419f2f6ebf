import pytest

from shapelint import analyze
from shapelint.proto.text import parse_text
from tests.checks.models import meta_graph
from tests.graphs import Graph

TEXT = 'files: "model.py" traces { key: "product@" value { file_line_cols { file_index: 0 line: 7 } } }'
BINARY = parse_text(TEXT, "GraphDebugInfo").SerializeToString()


@pytest.mark.parametrize(
    ("content", "source"),
    [(BINARY, "model.py:7"), (TEXT.encode(), "model.py:7"), (BINARY[:-3], None), (b"\x7fELF\xff", None), (b"", None)],
)
def test_the_file_beside_a_meta_graph_is_read_if_it_is_debug_info(content, source, tmp_path):
    g = Graph()
    x = g.placeholder("x", [2, 3])
    g.op("MatMul", x, x, name="product")
    (tmp_path / "model.ckpt.meta").write_bytes(meta_graph(g).SerializeToString())
    (tmp_path / "model.ckpt.debug").write_bytes(content)
    assert [each["source"] for each in analyze(tmp_path / "model.ckpt.meta").to_dict()["diagnostics"]] == [source]
