"""Converting, measuring and hashing strings one by one."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import of_length, one_of
from shapelint.ops.common.coverage import BOOLEANS, INDICES, INTEGERS, PLAIN
from shapelint.registry import (
    ALL,
    INT64,
    Proof,
    Ranges,
    Results,
    Trait,
    Unprovable,
    any_value,
    checked,
    define,
    defines,
    named,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Attained, Dim, DType, Shape, ValueRange, eq

ELEMENTWISE = (Trait.ELEMENTWISE,)
_LENGTHS = range(-1, 2**16)
_FILLS = ("", " ", "+", "-", "0", "#")


def each_string(c: InferenceContext, strings: Input, /) -> Shape:
    return strings.shape


def _cannot_fail(**covers: Coverage) -> Proof:
    return Proof(data=ALL, any_shape=ALL, covers=covers)


# From strings


def _length_range(c: InferenceContext, results: Results) -> Ranges:
    return ValueRange.between(0, UNKNOWN)


define("StringLength", each_string, traits=ELEMENTWISE, ranges=_length_range, proof=_cannot_fail(unit=any_value))
define("StringStrip EncodeBase64", each_string, traits=ELEMENTWISE, proof=_cannot_fail(pad=BOOLEANS))
define("DecodeBase64", each_string, traits=ELEMENTWISE, proof=Unprovable("its input may not be web-safe base64"))
define("StringToNumber", each_string, traits=ELEMENTWISE, proof=Unprovable("a string may not spell a number"))
define("DecodeJSONExample", each_string, proof=Unprovable("its input may not be in the format that it reads"))


@defines("StringLower StringUpper", traits=ELEMENTWISE, proof=_cannot_fail(encoding=any_value))
def change_case(c: InferenceContext, strings: Input, /, encoding: str = checked(one_of("", "utf-8"))) -> Shape:
    return strings.shape


def _prove_prefix(c: InferenceContext, results: Results, pos: Input) -> None:
    """The one position that every string has is its start."""
    c.prove(pos.shape == SCALAR and eq(pos.element(), 0), "a position may lie outside its string")


@defines(
    "Substr", traits=ELEMENTWISE, proof=Proof(data=ALL, covers={"T": INDICES, "unit": any_value}, check=_prove_prefix)
)
def substr(c: InferenceContext, strings: Input, positions: Input, lengths: Input, /) -> Shape:
    ranges = c.merge(positions.shape, lengths.shape, "the shapes of the positions and lengths")
    return c.broadcast(strings.shape, ranges)


# To strings


@defines(
    "AsString",
    traits=ELEMENTWISE,
    proof=_cannot_fail(
        T=PLAIN, precision=_LENGTHS, width=_LENGTHS, scientific=BOOLEANS, shortest=BOOLEANS, fill=_FILLS
    ),
)
def as_string(
    c: InferenceContext,
    elements: Input,
    /,
    precision: int,
    scientific: bool,
    shortest: bool,
    fill: str,
    dtype: DType = named("T"),
) -> Shape:
    if dtype.kind == "string":  # Only padded, so most options are not looked at.
        c.prove(not (scientific and shortest), "two notations are asked for", concern=Concern.ATTR)
        return elements.shape
    if scientific and shortest:
        c.fail("attrs 'scientific' and 'shortest' cannot both be set", code=Code.INVALID_ATTR)
    if (scientific or shortest or precision >= 0) and dtype.kind not in ("float", "complex"):
        c.fail("a precision or notation is set, but {} has no fraction", dtype, code=Code.INVALID_ATTR)
    if len(fill) > 1:
        c.fail("attr 'fill' must be one character or none, but is {!r}", fill, code=Code.INVALID_ATTR)
    return elements.shape


# Hashes


def buckets(count: Dim) -> ValueRange:
    """The range of hashes among ``count`` buckets: data can fall into any."""
    return ValueRange.between(0, count - 1, Attained.SOMETIMES)


def _bucket_range(c: InferenceContext, results: Results, num_buckets: int) -> Ranges:
    return buckets(num_buckets)


_HASH = _cannot_fail(T=INTEGERS, num_buckets=INT64, key=lambda key: all(half in INT64 for half in key))
define(
    "StringToHashBucket StringToHashBucketFast _TensorToHashBucketFast",
    each_string,
    traits=ELEMENTWISE,
    ranges=_bucket_range,
    proof=_HASH,
)


@defines("StringToHashBucketStrong", traits=ELEMENTWISE, ranges=_bucket_range, proof=_HASH)
def keyed_hash(c: InferenceContext, strings: Input, /, key: tuple[int, ...] = checked(of_length(2))) -> Shape:
    return strings.shape


@defines("Fingerprint", proof=Proof(data="data", covers={"T": PLAIN}))
def fingerprint(c: InferenceContext, data: Input, method: Input) -> Shape:
    """There is only one method, so an unknown one is that or a failure."""
    rows, name = data.ranked(min_rank=1)[0], method.scalar()
    if isinstance(name, bytes) and name != b"farmhash64":
        c.fail("the only method is 'farmhash64', but input 'method' is '{}'", name.decode(errors="replace"))
    return Shape(rows, 8)
