import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapelint import UsageError
from shapelint.cli.shapes import parse_input, parse_shape

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("1,224,224,3", (1, 224, 224, 3)),
        ("[1, 224, 224, 3]", (1, 224, 224, 3)),
        ("(None, 3)", (None, 3)),
        ("(3,)", (3,)),
        ("[1 224 3]", (1, 224, 3)),
        ("1x224x224x3", (1, 224, 224, 3)),
        ("?x-1xNonex3", (None, None, None, 3)),
        ("batchx224", ("batch", 224)),
        ("bxhxwx3", ("b", "h", "w", 3)),
        ("0x10", (0, 10)),
        ("max_length", ("max_length",)),
        ("x", ("x",)),
        ("x1,idx2", ("x1", "idx2")),
        ("[]", ()),
    ],
)
def test_spellings(text, sizes):
    assert parse_shape(text) == sizes


@pytest.mark.parametrize("text", ["", "1,,2", "[1,2", "1.5", "-2", "1x", "for", "_3", "9" * 25, "1xmax_lengthx3"])
def test_refusals(text):
    with pytest.raises(UsageError):
        parse_shape(text)


def test_a_name_may_have_a_port():
    assert parse_input("split:1=2,3") == ("split:1", (2, 3))
    with pytest.raises(UsageError, match="NAME=SHAPE"):
        parse_input("2,3")


@seeded
@given(
    st.lists(st.integers(0, 10**9) | st.none() | st.sampled_from("bhw"), min_size=1),
    st.sampled_from([",", ", ", "x", " x "]),
    st.sampled_from(["{}", "[{}]", " ( {} ) "]),
    st.sampled_from(["?", "None", "-1"]),
)
def test_every_spelling_reads_back(sizes, separator, frame, open_size):
    text = frame.format(separator.join(open_size if size is None else str(size) for size in sizes))
    assert parse_shape(text) == tuple(sizes)


@seeded
@given(
    st.text("019x,?-[]()= _aN\N{SUPERSCRIPT TWO}\N{ARABIC-INDIC DIGIT THREE}")
    | st.binary().map(lambda raw: raw.decode("latin-1"))
)
def test_anything_is_read_or_refused(text):
    with contextlib.suppress(UsageError):
        assert all(size is None or isinstance(size, int | str) for size in parse_input(f"x={text}")[1])


def test_a_shape_has_no_more_dims_than_a_tensor_can():
    assert len(parse_shape("1," * 254)) == 254
    with pytest.raises(UsageError, match="has 300 dims"):
        parse_shape("1," * 300)
