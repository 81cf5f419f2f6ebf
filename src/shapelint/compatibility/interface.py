"""What one signature takes and gives, read back from the plain form of its contract."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from shapelint.compatibility.reading import Members, flag, list_of, table_of, text, text_or_null, typed, within
from shapelint.errors import LoadError
from shapelint.types import (
    MAX_INT,
    MAX_RANK,
    MAYBE,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Condition,
    Dim,
    Shape,
    Truth,
    dtypes,
    symbol,
)
from shapelint.types.limits import OPEN_RANGE, Key, Limit, Range
from shapelint.types.parsing import parse_condition, parse_dim

Axis: TypeAlias = tuple[str, int]
"""An input's name, and one of its axes."""

_LONGEST_FORMULA = 20_000


class KeptValues(NamedTuple):
    """What the elements of an input or a feature may be."""

    range: Range = OPEN_RANGE
    ranges: tuple[Range, ...] | None = None
    """One for each position along the last axis."""
    vocabulary: frozenset[Key] | None = None
    unknown: tuple[str, ...] = ()


class KeptFeature(NamedTuple):
    dtype: str | None
    shape: Shape
    required: bool
    values: KeptValues = KeptValues()
    unknown: tuple[str, ...] = ()


class KeptInput(NamedTuple):
    dtype: str | None
    shape: Shape
    """Each dim is a number or a symbol."""
    values: KeptValues
    features: Mapping[str, KeptFeature]
    optional: bool
    declared: Shape | None
    """What the model itself takes, if ``shape`` is one that the user gave."""
    unknown: tuple[str, ...] = ()


class KeptOutput(NamedTuple):
    dtype: str | None
    shape: Shape
    """What is not a formula in the input sizes is `UNKNOWN`."""
    unknown: tuple[str, ...] = ()


class KeptUnproved(NamedTuple):
    node: str | None
    function: str | None
    reason: str
    remedy: str | None
    op: str | None
    needs: list[str] | None
    """The conditions that the node puts on sizes and values which depend on data."""
    computation: str | None
    """A digest of the node and all that leads to it."""
    unknown: tuple[str, ...] = ()


class Interface(NamedTuple):
    """A part that is ``None`` was not recorded."""

    inputs: Mapping[str, KeptInput]
    outputs: Mapping[str, KeptOutput]
    conditions: list[Truth] | None
    unproved: list[KeptUnproved]
    options: Mapping[str, KeptInput] | None = None
    """What a client may feed beside the inputs, such as a scalar that has a default."""
    broadcasts: list[frozenset[Axis]] | None = None
    """Groups of axes that may be 1 and broadcast, although the contract ties them to a larger size."""
    method: str | None = None
    computation: str | None = None
    """A digest of the nodes that run, if the contract leaves something open."""
    runtime: str | None = None
    precautions: list[Truth] | None = None
    """The conditions that only the proof needs. Breaking one is not sure to make a node fail."""
    unknown: tuple[str, ...] = ()


def read_interface(plain: Any) -> Interface:
    """Raises `LoadError`, which says where in ``plain`` the fault is."""
    members = Members(plain)
    inputs = members.take("inputs", table_of(_input))
    options = members.take("options", table_of(_input), None)
    sizes = {name for each in inputs.values() for name in each.shape.symbols}
    for name, each in {**(options or {}), **inputs}.items():
        with within(f"inputs: {name}: range"):
            for values in (each.values, *(feature.values for feature in each.features.values())):
                ends = [end for pair in (values.range, *(values.ranges or ())) for end in pair]
                _require_input_sizes(Shape.of(end for end in ends if not isinstance(end, float)).symbols, sizes)

    def condition(formula: Any) -> Truth:
        truth = parse_condition(_formula(formula))
        if truth is MAYBE:
            raise _not_evaluable(formula)
        _require_input_sizes(truth.symbols if isinstance(truth, Condition) else frozenset(), sizes)
        return truth

    return Interface(
        inputs,
        members.take("outputs", table_of(lambda _, entry: _output(entry, sizes))),
        members.take("conditions", list_of(condition)),
        members.take("unproved", list_of(_unproved), []),
        options,
        members.take("broadcasts", list_of(lambda group: _axes(group, inputs)), None),
        members.take("method", text, None),
        members.take("computation", text, None),
        members.take("runtime", text, None),
        members.take("precautions", list_of(condition), None),
        members.unknown(),
    )


def read_signature(plain: Any) -> Interface:
    """The types in a report that has no contracts."""
    members = Members(plain)
    inputs = members.take("inputs", table_of(lambda name, entry: _input(name, _with_numbers_only(entry))))
    outputs = members.take("outputs", table_of(lambda _, entry: _output(_with_numbers_only(entry), set())))
    return Interface(inputs, outputs, None, [])


def _with_numbers_only(entry: Any) -> dict[str, Any]:
    members = Members(entry)
    shape = members.take("shape", list_of(lambda dim: None if isinstance(dim, str) else dim), None)
    return {"dtype": members.take("dtype", text_or_null), "shape": shape}


def _input(name: str, entry: Any) -> KeptInput:
    members = Members(entry)
    shape = members.take("shape", _shape)
    if shape.rank is not None:
        shape = Shape.of(_input_size(dim, f"{name}[{axis}]") for axis, dim in enumerate(shape))
    dtype = members.take("dtype", text_or_null)
    features: dict[str, KeptFeature] = members.take("features", table_of(_feature), {})
    if features and dtype != "string":
        raise LoadError("only an input of strings has features")
    return KeptInput(
        dtype,
        shape,
        _values(members, dtype, shape),
        features,
        members.take("optional", flag, False),
        members.take("declared", lambda declared: Members(declared).take("shape", _shape), None),
        members.unknown(),
    )


def _input_size(dim: Dim, spare_name: str) -> Dim:
    """An input's dim. An unknown one gets ``spare_name``, which cannot clash with a name in a formula."""
    if dim is UNKNOWN:
        return symbol(spare_name)
    if not isinstance(dim, int) and dim.operator != "symbol":
        raise LoadError(f"shape: an input's size is a number, a name or null, and not '{dim}'")
    return dim


def _output(entry: Any, sizes: set[Any]) -> KeptOutput:
    members = Members(entry)
    shape = members.take("shape", _shape)
    if shape.rank is not None:
        shape = Shape.of(dim if Shape(dim).symbols <= sizes else UNKNOWN for dim in shape)
    return KeptOutput(members.take("dtype", text_or_null), shape, members.unknown())


def _feature(_: str, entry: Any) -> KeptFeature:
    members = Members(entry)
    dtype, shape = members.take("dtype", text_or_null), members.take("shape", _shape, UNKNOWN_SHAPE)
    required = members.take("required", flag, False)
    return KeptFeature(dtype, shape, required, _values(members, dtype, shape), members.unknown())


def _values(members: Members, dtype_name: str | None, shape: Shape) -> KeptValues:
    dtype = dtypes.named(dtype_name or "")
    kind = dtype.kind if dtype else None

    def ends(plain: Any) -> Range:
        if kind not in ("int", "uint", "float"):
            raise LoadError("only numbers have a range")
        if len(typed(plain, list)) != 2:
            raise LoadError("expected the least and the greatest value")
        return _limit(plain[0], kind), _limit(plain[1], kind)

    def columns(plain: Any) -> tuple[Range, ...]:
        if not shape.rank or shape[-1] != len(typed(plain, list)):
            raise LoadError("expected a range for each position along the last axis")
        return tuple(map(ends, plain))

    stated = KeptValues(members.take("range", ends, OPEN_RANGE), members.take("ranges", columns, None))
    if stated.ranges and stated.range != OPEN_RANGE:
        raise LoadError("'ranges' takes the place of 'range'")
    if (vocabulary := members.take("vocabulary", Members, None)) is None:
        return stated
    with within("vocabulary"):
        if dtype_name and not dtype:
            raise LoadError(f"its keys cannot be read, since there is no dtype '{dtype_name}'")
        keys = frozenset(vocabulary.take("keys", list_of(lambda key: _key(key, kind))))
        if vocabulary.take("size", lambda size: typed(size, int)) != len(keys):
            raise LoadError("its size is not the number of its keys")
    return stated._replace(vocabulary=keys, unknown=vocabulary.unknown())


def _limit(plain: Any, kind: str) -> Limit:
    if kind == "float" and isinstance(plain, float) and math.isfinite(plain):
        return plain
    limit = _dim(plain)
    if limit is UNKNOWN and plain is not None:
        raise _not_evaluable(plain)
    return limit


def _not_evaluable(formula: str) -> LoadError:
    """The error for a condition or a bound. Treating it as unknown would accept requests that it rules out."""
    return LoadError(f"cannot evaluate {formula[:200]!r}: it is too large, divides by zero or has a '?'")


def _key(plain: Any, kind: str | None) -> Key:
    if kind != "string":
        return typed(plain, int)
    try:
        if isinstance(plain, dict):
            return base64.b64decode(Members(plain).take("b64", text), validate=True)
        return text(plain).encode()
    except ValueError:
        raise LoadError("a key is neither text nor base64") from None


def _unproved(entry: Any) -> KeptUnproved:
    members = Members(entry)
    return KeptUnproved(
        members.take("node", text_or_null),
        members.take("function", text, None),
        members.take("reason", text),
        members.take("remedy", text, None),
        members.take("op", text, None),
        members.take("needs", list_of(_formula), None),
        members.take("computation", text, None),
        members.unknown(),
    )


def _axes(group: Any, inputs: Mapping[str, KeptInput]) -> frozenset[Axis]:
    by_input = table_of(lambda _, axes: list_of(lambda axis: typed(axis, int))(axes))(group)
    axes = frozenset((name, axis) for name in by_input for axis in by_input[name])
    for name, axis in sorted(axes):
        if name not in inputs or not 0 <= axis < (inputs[name].shape.rank or 0):
            raise LoadError(f"no input '{name}' has an axis {axis}")
    return axes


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


def _formula(plain: Any) -> str:
    if len(formula := text(plain)) > _LONGEST_FORMULA:
        raise LoadError(f"a formula is longer than {_LONGEST_FORMULA:,} characters")
    return formula


def _require_input_sizes(names: frozenset[str], sizes: set[Any]) -> None:
    if strange := sorted(name for name in names if name not in sizes):
        raise LoadError(f"'{strange[0]}' is no input's size")
