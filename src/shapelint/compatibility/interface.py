"""A contract, read back from its plain form. That may come from any file, so nothing about it is taken on trust."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from shapelint.errors import LoadError, UsageError
from shapelint.types import MAX_INT, MAX_RANK, UNKNOWN, UNKNOWN_SHAPE, Condition, Dim, Shape, Truth, symbol
from shapelint.types.parsing import parse_condition, parse_dim

_T = TypeVar("_T")

_JSON_NAMES = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "true or false"}
_LONGEST_FORMULA = 20_000
_OPEN_RANGE: tuple[Dim, Dim] = (UNKNOWN, UNKNOWN)


class Feature(NamedTuple):
    dtype: str | None
    shape: Shape
    required: bool


class Input(NamedTuple):
    dtype: str | None
    shape: Shape
    """Each dim is a number or a symbol."""
    range: tuple[Dim, Dim]
    """`UNKNOWN` for an open end."""
    features: Mapping[str, Feature]
    optional: bool


class Output(NamedTuple):
    dtype: str | None
    shape: Shape
    """What is not a formula in the input sizes is `UNKNOWN`."""


class Unproved(NamedTuple):
    node: str | None
    reason: str


class Interface(NamedTuple):
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    conditions: list[Truth]
    unproved: list[Unproved]


def read_interface(plain: Any) -> Interface:
    """Raises `LoadError`, which says where in ``plain`` the fault is."""
    inputs = member(plain, "inputs", lambda table: entries(table, _input))
    sizes = {name for each in inputs.values() for name in each.shape.symbols}

    def condition(text: Any) -> Truth:
        truth = parse_condition(_formula(text))
        _require_input_sizes(truth.symbols if isinstance(truth, Condition) else frozenset(), sizes)
        return truth

    def output(_: str, entry: Any) -> Output:
        shape = member(entry, "shape", _shape)
        if shape.rank is not None:
            shape = Shape.of(dim if Shape(dim).symbols <= sizes else UNKNOWN for dim in shape)
        return Output(member(entry, "dtype", _text_or_null), shape)

    for name, each in inputs.items():
        with within(f"inputs: {name}: range"):
            _require_input_sizes(Shape(*each.range).symbols, sizes)
    return Interface(
        inputs,
        member(plain, "outputs", lambda table: entries(table, output)),
        member(plain, "conditions", lambda texts: list(map(condition, typed(texts, list)))),
        member(plain, "unproved", lambda nodes: list(map(_unproved, typed(nodes, list))), []),
    )


def _input(name: str, entry: Any) -> Input:
    shape = member(entry, "shape", _shape)
    if shape.rank is not None:
        shape = Shape.of(_input_size(dim, f"{name}[{axis}]") for axis, dim in enumerate(shape))
    return Input(
        member(entry, "dtype", _text_or_null),
        shape,
        member(entry, "range", _range, _OPEN_RANGE),
        member(entry, "features", lambda table: entries(table, _feature), {}),
        member(entry, "optional", lambda flag: typed(flag, bool), False),
    )


def _input_size(dim: Dim, spare_name: str) -> Dim:
    """A size that the contract leaves open gets a name, which no formula can spell."""
    if dim is UNKNOWN:
        return symbol(spare_name)
    if not isinstance(dim, int) and dim.operator != "symbol":
        raise LoadError(f"shape: an input's size is a number, a name or null, and not '{dim}'")
    return dim


def _feature(_: str, entry: Any) -> Feature:
    required = member(entry, "required", lambda flag: typed(flag, bool), False)
    return Feature(member(entry, "dtype", _text_or_null), member(entry, "shape", _shape, UNKNOWN_SHAPE), required)


def _unproved(entry: Any) -> Unproved:
    return Unproved(member(entry, "node", _text_or_null), member(entry, "reason", lambda text: typed(text, str)))


def _range(ends: Any) -> tuple[Dim, Dim]:
    if len(typed(ends, list)) != 2:
        raise LoadError("expected the least and the greatest value")
    return _dim(ends[0]), _dim(ends[1])


def _shape(dims: Any) -> Shape:
    if dims is None:
        return UNKNOWN_SHAPE
    if len(typed(dims, list)) > MAX_RANK:
        raise LoadError(f"no tensor has more than {MAX_RANK} dimensions")
    sizes = list(map(_dim, dims))
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise LoadError("a size cannot be negative")
    return Shape.of(sizes)


def _dim(plain: Any) -> Dim:
    if plain is None:
        return UNKNOWN
    dim = parse_dim(_formula(plain)) if isinstance(plain, str) else typed(plain, int)
    if isinstance(dim, int) and abs(dim) > 2 * MAX_INT + 1:
        raise LoadError("a number has more than 64 bits")
    return dim


def _formula(text: Any) -> str:
    if len(formula := typed(text, str)) > _LONGEST_FORMULA:
        raise LoadError(f"a formula is longer than {_LONGEST_FORMULA:,} characters")
    return formula


def _text_or_null(value: Any) -> str | None:
    return None if value is None else typed(value, str)


def _require_input_sizes(names: frozenset[str], sizes: set[Any]) -> None:
    if strange := sorted(name for name in names if name not in sizes):
        raise LoadError(f"'{strange[0]}' is no input's size")


# Reading JSON


def typed(value: Any, kind: type[_T]) -> _T:
    if type(value) is not kind:
        raise LoadError(f"expected {_JSON_NAMES[kind]}")
    return value


def member(table: Any, key: str, read: Callable[[Any], _T], *default: _T) -> _T:
    """With a default, the member may be absent or null."""
    if default and typed(table, dict).get(key) is None:
        return default[0]
    if key not in typed(table, dict):
        raise LoadError(f"'{key}' is missing")
    with within(key):
        return read(table[key])


def entries(table: Any, read: Callable[[str, Any], _T]) -> dict[str, _T]:
    found = {}
    for key, value in typed(table, dict).items():
        with within(key):
            found[key] = read(key, value)
    return found


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except (LoadError, UsageError) as error:
        raise LoadError(f"{place}: {error}") from None
