"""Raw bytes, CSV lines, serialised tensors and arbitrary protocol buffers."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_length, one_of
from shapelint.ops.common.coverage import BOOLEANS, PLAIN
from shapelint.ops.common.inputs import check_record_defaults, scalar_at_least
from shapelint.ops.common.sizes import exactly
from shapelint.registry import ALL, Outputs, Proof, Trait, Unprovable, any_value, checked, defines
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Dim, DType, Shape, divides

_MAY_BE_MALFORMED = Unprovable("its input may not be in the format that it reads")


def _numbers_in(c: InferenceContext, length: Dim, dtype: DType) -> Dim:
    """How many numbers of ``dtype`` there are in ``length`` bytes."""
    width: int = dtype.bits // 8
    c.require(divides(width, length), "{} bytes are not a whole number of {}, which takes {}", length, dtype, width)
    return length // width


@defines("DecodeRaw", proof=Unprovable("its strings may differ in length, or not hold whole numbers of elements"))
def decode_raw(c: InferenceContext, strings: Input, /, out_type: DType) -> Shape:
    lengths = sorted({len(text) for text in strings.value() or () if isinstance(text, bytes)})
    if len(lengths) > 1:
        c.fail("the strings must be equally long, but have from {} to {} bytes", lengths[0], lengths[-1])
    if lengths:
        return strings.shape + Shape(_numbers_in(c, lengths[0], out_type))
    return strings.shape + Shape(0 if strings.shape.size == 0 else c.fresh())


@defines("DecodePaddedRaw", proof=Proof(data="input_bytes", covers={"out_type": any_value, "little_endian": BOOLEANS}))
def decode_padded_raw(c: InferenceContext, input_bytes: Input, fixed_length: Input, out_type: DType) -> Shape:
    length = scalar_at_least(c, fixed_length, 1)
    return input_bytes.shape + Shape(_numbers_in(c, length, out_type))


@defines("DecodeCompressed", proof=_MAY_BE_MALFORMED)
def decode_compressed(
    c: InferenceContext, strings: Input, /, compression_type: str = checked(one_of("", "ZLIB", "GZIP", "ZSTD"))
) -> Shape:
    return strings.shape


@defines("DecodeCSV", proof=Unprovable("a record may not have the fields that it expects"))
def decode_csv(c: InferenceContext, records: Input, field_delim: str, select_cols: tuple[int, ...]) -> Shape:
    if len(field_delim) != 1:
        c.fail("attr 'field_delim' must be one character, but is {!r}", field_delim, code=Code.INVALID_ATTR)
    if select_cols:
        columns = check_length(c, "select_cols", select_cols, c.output_count)
        if any(a >= b for a, b in pairwise((-1, *columns))):
            c.fail("attr 'select_cols' must increase from 0 or more, but is {}", list(columns), code=Code.INVALID_ATTR)
    check_record_defaults(c)
    return records.shape


@defines("SerializeTensor", proof=Proof(data=ALL, any_shape=ALL, covers={"T": PLAIN}))
def serialize_tensor(c: InferenceContext) -> Shape:
    return SCALAR


@defines("ParseTensor", traits=[Trait.DATA_SOURCE], proof=_MAY_BE_MALFORMED)
def parse_tensor(c: InferenceContext, serialized: Input) -> Shape:
    serialized.ranked(0)
    return UNKNOWN_SHAPE


@defines("DecodeProtoV2", proof=_MAY_BE_MALFORMED)
def decode_proto(
    c: InferenceContext, messages: Input, /, field_names: tuple[str, ...], output_types: tuple[DType, ...]
) -> Outputs:
    """Each field is padded to the most repetitions that any message has of it."""
    fields = check_length(c, "field_names", field_names, len(output_types))
    return [messages.shape + Shape(len(fields)), *[messages.shape + Shape(c.fresh()) for _ in fields]]


@defines("EncodeProto", proof=Unprovable("the values may not fit the message type, which is not in the graph"))
def encode_proto(c: InferenceContext, sizes: Input, values: Inputs, field_names: tuple[str, ...]) -> Shape:
    shapes = [tensor.ranked(min_rank=1) for tensor in (sizes, *values)]
    fields = check_length(c, "field_names", field_names, len(values))
    exactly(c, shapes[0][-1], len(fields), "the last size of input 'sizes'")
    return c.merge_all([shape[:-1] for shape in shapes], "the batch shapes of the sizes and values")
