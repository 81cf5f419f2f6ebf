"""Strings: converting, hashing, matching, joining and splitting them, as bytes or as Unicode."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_choice, check_not_both
from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.ragged import check_ends, check_splits_within, row_count
from shapelint.ops.common.sizes import at_least, merge_unless_scalar
from shapelint.ops.common.sparse import sparse_result
from shapelint.ops.math.reductions import reduction
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.rules.arguments import apply_rule
from shapelint.types import SCALAR, UNKNOWN, Shape, minimum


@shape_fn(
    "DecodeBase64", "DecodeJSONExample", "EncodeBase64", "RegexFullMatch", "RegexReplace", "StaticRegexFullMatch",
    "StaticRegexReplace", "StringLength", "StringStrip", "StringToHashBucket", "StringToHashBucketFast",
    "StringToNumber", "UnicodeScript", "UnicodeTranscode", "_TensorToHashBucketFast",
)  # fmt: skip
def each_string(c: InferenceContext) -> Shape:
    """Any input after the first is a pattern or its replacement."""
    scalars_from(c, 1)
    return c.input(0)


@shape_fn("StringLower", "StringUpper")
def change_case(c: InferenceContext) -> Shape:
    attr_choice(c, "encoding", ("", "utf-8"))
    return c.input("input")


@shape_fn("StringToHashBucketStrong")
def keyed_hash(c: InferenceContext) -> Shape:
    c.attr_list("key", 2)
    return c.input("input")


@shape_fn("Fingerprint")
def fingerprint(c: InferenceContext) -> Shape:
    """There is only one method, so an unknown one is that or a failure."""
    rows, method = c.input("data", min_rank=1)[0], c.scalar("method")
    if method not in (UNKNOWN, b"farmhash64"):
        c.fail("the only method is 'farmhash64', but input 'method' is '{}'", method.decode(errors="replace"))
    return Shape(rows, 8)


@shape_fn("AsString")
def as_string(c: InferenceContext) -> Shape:
    if c.attr("T").kind == "string":  # Only padded: the other options are not looked at.
        return c.input("input")
    check_not_both(c, "scientific", "shortest")
    fractional = c.attr("scientific") or c.attr("shortest") or c.attr("precision") >= 0
    if fractional and c.attr("T").kind not in ("float", "complex"):
        c.fail("a precision or notation is set, but {} has no fraction", c.attr("T"), code=Code.INVALID_ATTR)
    if len(c.attr("fill")) > 1:
        c.fail("attr 'fill' must be one character or none, but is {!r}", c.attr("fill"), code=Code.INVALID_ATTR)
    return c.input("input")


@shape_fn("StringFormat")
def string_format(c: InferenceContext) -> Shape:
    template, placeholder = c.attr("template"), c.attr("placeholder")
    if placeholder and (places := template.count(placeholder)) != len(c.arguments):
        c.fail("the template has {} placeholders, but there are {} inputs", places, len(c.arguments))
    return SCALAR


@shape_fn("StringJoin")
def string_join(c: InferenceContext) -> Shape:
    """Scalars go with any shape, and so may an input of unknown rank."""
    return merge_unless_scalar(c, c.inputs("inputs"), "the shapes of the strings to join")


@shape_fn("ReduceJoin")
def reduce_join(c: InferenceContext) -> Outputs:
    return apply_rule(reduction, c, {})


@shape_fn("Substr")
def substr(c: InferenceContext) -> Shape:
    ranges = c.merge(c.input("pos"), c.input("len"), "the shapes of the positions and lengths")
    return c.broadcast(c.input("input"), ranges)


@shape_fn("StringSplit", "StringSplitV2")
def string_split(c: InferenceContext) -> Outputs:
    c.scalars(1)
    tokens = c.fresh()
    return sparse_result(tokens, Shape(c.input("input", 1)[0], c.fresh(minimum(tokens, 1))))


@shape_fn("StringNGrams")
def string_ngrams(c: InferenceContext) -> Outputs:
    for width in c.attr("ngram_widths"):
        at_least(c, width, 1, "the width of an n-gram")
    (tokens,) = c.input("data", 1)
    check_ends(c, "data_splits", tokens)
    check_splits_within(c, "data_splits", tokens)
    return Shape(c.fresh()), c.input("data_splits", 1)


@shape_fn("UnicodeDecode", "UnicodeDecodeWithOffsets")
def unicode_decode(c: InferenceContext) -> Outputs:
    return [Shape(c.input("input").size + 1), *[Shape(c.fresh())] * (c.output_count - 1)]


@shape_fn("UnicodeEncode")
def unicode_encode(c: InferenceContext) -> Shape:
    return Shape(row_count(c, "input_splits", c.input("input_values", 1)[0]))
