import pytest

from shapelint import UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Shape, ShapelintError, UsageError
from shapelint.types import symbol
from shapelint.types.parsing import parse_condition, parse_dim

h, w = symbol("h"), symbol("w")


@pytest.mark.parametrize(
    "text", ["7", "-3", "?", "h", "(h + 1) // 2", "h % 8", "2 * h * w + 1 - w", "max(h - 2, 0)", "broadcast(h, w)"]
)
def test_a_dim_reads_back_as_it_prints(text):
    assert str(parse_dim(text)) == text


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("h % 2 == 0", [True, False, True, False]),
        ("1 <= h < 3", [False, True, True, False]),
        ("not (h == 1 or h > 2)", [True, False, True, False]),
        ("h != 0 and 6 // h >= 3", [False, True, True, False]),
    ],
)
def test_a_condition_means_what_python_would_make_of_it(text, answers):
    assert [parse_condition(text).substitute({"h": size}) for size in range(4)] == answers


@pytest.mark.parametrize("text", ["", "h / 2", "h ==", "1.5", "open('x')", "min(h)", "True", "-" * 9999 + "h", None])
def test_what_is_no_size_is_refused(text):
    with pytest.raises(UsageError):
        parse_dim(text)


@pytest.mark.parametrize("text", ["h", "h = 2", "h in (1, 2)", "h\0 == 1"])
def test_what_is_no_condition_is_refused(text):
    with pytest.raises(UsageError):
        parse_condition(text)


def test_a_dim_can_be_walked():
    def tree(dim):
        return (dim.operator, *map(tree, dim.operands)) if not isinstance(dim, int) and dim.operands else str(dim)

    assert tree(parse_dim("3 * h * (w // 2) + 1")) == ("+", ("*", "3", "h", ("//", "w", "2")), "1")
    assert (h.operator, UNKNOWN.operator, UNKNOWN.operands) == ("symbol", "?", ())
    assert (h * w).substitute({"h": 3}) == 3 * w
    assert isinstance(h, Dim) and isinstance(3, Dim | None)


def test_a_shape_takes_names_and_none():
    assert Shape("h", 3).size == 3 * h
    assert Shape(None, 3) == Shape.of([None, 3]) == (UNKNOWN, 3)
    assert Shape(2) + ("2 * w",) == (2, 2 * w)  # noqa: RUF005
    with pytest.raises(UsageError):
        Shape([2, 3])
    with pytest.raises(ShapelintError):
        len(UNKNOWN_SHAPE)


def test_a_dtype_by_name():
    assert (DType.named("half").name, DType.named("half").bits) == ("float16", 16)
    with pytest.raises(UsageError):
        DType.named("float33")
