"""Raw bytes, CSV lines, serialised tensors and arbitrary protocol buffers."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_choice
from shapelint.ops.common.inputs import check_record_defaults, scalar_at_least
from shapelint.ops.common.sizes import exactly
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Dim, Shape, divides


def _numbers_in(c: InferenceContext, length: Dim) -> Dim:
    """How many numbers of the output's type ``length`` bytes hold."""
    dtype = c.attr("out_type")
    width: int = dtype.bits // 8
    c.require(divides(width, length), "{} bytes are not a whole number of {}, which takes {}", length, dtype, width)
    return length // width


@shape_fn("DecodeRaw")
def decode_raw(c: InferenceContext) -> Shape:
    lengths = sorted({len(text) for text in c.value("bytes") or () if isinstance(text, bytes)})
    if len(lengths) > 1:
        c.fail("the strings must be equally long, but have from {} to {} bytes", lengths[0], lengths[-1])
    strings = c.input("bytes")
    if lengths:
        return strings + Shape(_numbers_in(c, lengths[0]))
    return strings + Shape(0 if strings.size == 0 else c.fresh())


@shape_fn("DecodePaddedRaw")
def decode_padded_raw(c: InferenceContext) -> Shape:
    length = scalar_at_least(c, "fixed_length", 1)
    return c.input("input_bytes") + Shape(_numbers_in(c, length))


@shape_fn("DecodeCompressed")
def decode_compressed(c: InferenceContext) -> Shape:
    attr_choice(c, "compression_type", ("", "ZLIB", "GZIP", "ZSTD"))
    return c.input("bytes")


@shape_fn("DecodeCSV")
def decode_csv(c: InferenceContext) -> Shape:
    if len(delimiter := c.attr("field_delim")) != 1:
        c.fail("attr 'field_delim' must be one character, but is {!r}", delimiter, code=Code.INVALID_ATTR)
    if c.attr("select_cols"):
        columns = c.attr_list("select_cols", c.output_count)
        if any(a >= b for a, b in pairwise((-1, *columns))):
            c.fail("attr 'select_cols' must increase from 0 or more, but is {}", list(columns), code=Code.INVALID_ATTR)
    check_record_defaults(c)
    return c.input("records")


@shape_fn("SerializeTensor")
def serialize_tensor(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("ParseTensor")
def parse_tensor(c: InferenceContext) -> Shape:
    c.scalars("serialized")
    return UNKNOWN_SHAPE


@shape_fn("DecodeProtoV2")
def decode_proto(c: InferenceContext) -> Outputs:
    """Each field is padded to the most repetitions that any message has of it."""
    messages, fields = c.input("bytes"), c.attr_list("field_names", len(c.attr("output_types")))
    return [messages + Shape(len(fields)), *[messages + Shape(c.fresh()) for _ in fields]]


@shape_fn("EncodeProto")
def encode_proto(c: InferenceContext) -> Shape:
    sizes, fields = c.input("sizes", min_rank=1), c.inputs("values", min_rank=1)
    exactly(c, sizes[-1], len(c.attr_list("field_names", len(fields))), "the last size of input 'sizes'")
    return c.merge_all([shape[:-1] for shape in (sizes, *fields)], "the batch shapes of the sizes and values")
